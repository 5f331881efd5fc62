#include <utility>

#include "sim/hip/api.hpp"
#include "sim/hooks/host_process.hpp"

namespace shmemlab::sim::hip {
namespace {

struct CallFailed {
  hipError_t error;
};

struct ErrorText {
  const char* name = "hipErrorUnknown";
  const char* text = "unknown error";
  bool known = false;
};

ErrorText error_text_for(int error) {
  switch (error) {
#define SHMEMLAB_HIP_CASE(NAME, VALUE, TEXT) \
  case VALUE: return {#NAME, TEXT, true};
    SHMEMLAB_HIP_ERRORS(SHMEMLAB_HIP_CASE)
#undef SHMEMLAB_HIP_CASE
    default: return {};
  }
}

void give_words(hipError_t error, const char* ErrorText::* which, const char** result) {
  const ErrorText words = error_text_for(error);
  require(words.known);
  given(result) = words.*which;
}

hipError_t last_error(bool clear) {
  HostThread* thread = host_process::host_thread();
  if (thread == nullptr) return hipErrorNotInitialized;
  return clear ? std::exchange(thread->last_error, hipSuccess) : thread->last_error;
}

hipError_t keep_error(FunctionRef<hipError_t()> body) try {
  return body();
} catch (const CallFailed& refused) {
  return this_host_thread().last_error = refused.error;
}

}  // namespace

void fail(hipError_t error) { throw CallFailed{error}; }

HostThread& this_host_thread() { return *host_process::host_thread(); }

hipError_t invoke(FunctionRef<hipError_t()> body) {
  hipError_t status = hipErrorNotInitialized;
  host_process::run_on_task([&] { status = keep_error(body); });
  return status;
}

hipError_t invoke_in_place(FunctionRef<hipError_t()> body) {
  return host_process::host_thread() != nullptr ? keep_error(body) : hipErrorNotInitialized;
}

SHMEMLAB_EXPORT hipError_t hipGetLastError() { return last_error(true); }
SHMEMLAB_EXPORT hipError_t hipExtGetLastError() { return last_error(true); }
SHMEMLAB_EXPORT hipError_t hipPeekAtLastError() { return last_error(false); }
SHMEMLAB_EXPORT const char* hipGetErrorName(hipError_t error) { return error_text_for(error).name; }
SHMEMLAB_EXPORT const char* hipGetErrorString(hipError_t error) {
  return error_text_for(error).text;
}
SHMEMLAB_HIP(hipDrvGetErrorName, (hipError_t error, const char** name),
             give_words(error, &ErrorText::name, name))
SHMEMLAB_HIP(hipDrvGetErrorString, (hipError_t error, const char** text),
             give_words(error, &ErrorText::text, text))

}  // namespace shmemlab::sim::hip
