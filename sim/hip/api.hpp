// What every function of the HIP runtime shares: how it fails, and the calling thread's state.
#pragma once

#include <hip/hip_runtime_api.h>

#include <cstdint>
#include <type_traits>
#include <vector>

#include "sim/gpu/launch.hpp"
#include "sim/system/interpose.hpp"
#include "src/backend/call.hpp"
#include "src/support/function_ref.hpp"

namespace shmemlab::sim::hip {

/// Makes the API call return `error`.
[[noreturn]] void fail(hipError_t error);

inline void require(bool condition, hipError_t error = hipErrorInvalidValue) {
  if (!condition) fail(error);
}

/// An argument that must not be null.
template <class T>
T& given(T* pointer) {
  require(pointer != nullptr);
  return *pointer;
}

struct Request {
  gpu::Launch launch;
  hipStream_t stream = nullptr;
  hipEvent_t start = nullptr;
  hipEvent_t stop = nullptr;
};

struct HostThread {
  int device = 0;
  hipError_t last_error = hipSuccess;
  hipStreamCaptureMode capture_mode = hipStreamCaptureModeGlobal;
  std::vector<int> pushed_over;  ///< The devices to which hipCtxPopCurrent returns.
  /// The call in progress comes from a source with -fgpu-default-stream=per-thread.
  bool null_is_per_thread = false;
  /// The thread's `<<<>>>` launches that have begun. An argument of one may itself launch a kernel.
  std::vector<Request> configured;
};

HostThread& this_host_thread();

/// What the null handle stands for in the call in progress.
inline hipStream_t explicit_stream(hipStream_t handle) {
  if (handle != nullptr) return handle;
  return this_host_thread().null_is_per_thread ? hipStreamPerThread : hipStreamLegacy;
}

/// While it lives, the thread's null handle is hipStreamPerThread.
struct ThreadStreamByDefault {
  ThreadStreamByDefault() { this_host_thread().null_is_per_thread = true; }
  ~ThreadStreamByDefault() { this_host_thread().null_is_per_thread = false; }
  ThreadStreamByDefault(const ThreadStreamByDefault&) = delete;
  ThreadStreamByDefault& operator=(const ThreadStreamByDefault&) = delete;
};

/// Runs the body of an API call, and keeps its error as the thread's last.
hipError_t invoke(FunctionRef<hipError_t()> body);
/// As invoke(), for a body that uses only its HostThread, and so needs no task.
hipError_t invoke_in_place(FunctionRef<hipError_t()> body);

template <class Body>
hipError_t status_of(const Body& body) {
  if constexpr (std::is_same_v<decltype(body()), hipError_t>) {
    return body();
  } else {
    body();
    return hipSuccess;
  }
}

/// The program holds a HandleTable's handles as pointers.
template <class Handle>
Handle handle_of(const void* pointer) {
  return static_cast<Handle>(reinterpret_cast<std::uintptr_t>(pointer));
}

template <class Pointer, class Handle>
Pointer pointer_of(Handle handle) {
  return reinterpret_cast<Pointer>(static_cast<std::uintptr_t>(handle));
}

template <class Handle, class Value, template <class, class> class Table>
Value& live_value(Table<Handle, Value>& table, const void* pointer,
                  hipError_t error = hipErrorInvalidHandle) {
  auto* entry = table.find(handle_of<Handle>(pointer));
  require(entry != nullptr && entry->live, error);
  return entry->value;
}

template <class Pointer, class Table, class Value>
Pointer new_handle(Table& table, const Value& value) {
  return pointer_of<Pointer>(table.insert(table.free_slot(), value));
}

}  // namespace shmemlab::sim::hip

/// Defines a function by one expression, which may use `call`. Its value counts if it is an error.
#define SHMEMLAB_HIP(...) SHMEMLAB_HIP_THROUGH(invoke, __VA_ARGS__)
/// Also defines NAME_spt, which <shmemlab/hip_api/per_thread.h> may put in its place.
#define SHMEMLAB_HIP_AND_SPT(...) SHMEMLAB_HIP_AND_SPT_THROUGH(invoke, __VA_ARGS__)
#define SHMEMLAB_HIP_AND_SPT_THROUGH(INVOKE, NAME, PARAMETERS, ...) \
  SHMEMLAB_HIP_THROUGH(INVOKE, NAME, PARAMETERS, __VA_ARGS__) \
  SHMEMLAB_EXPORT hipError_t NAME##_spt PARAMETERS { \
    [[maybe_unused]] const Call call{#NAME, SHMEMLAB_THIS_SITE()}; \
    return INVOKE([&] { \
      const ThreadStreamByDefault in_this_call; \
      return status_of([&] { return __VA_ARGS__; }); \
    }); \
  }
#define SHMEMLAB_HIP_IN_PLACE(...) SHMEMLAB_HIP_THROUGH(invoke_in_place, __VA_ARGS__)
#define SHMEMLAB_HIP_THROUGH(INVOKE, NAME, PARAMETERS, ...) \
  SHMEMLAB_EXPORT hipError_t NAME PARAMETERS { \
    [[maybe_unused]] const Call call = SHMEMLAB_THIS_CALL(); \
    return INVOKE([&] { return status_of([&] { return __VA_ARGS__; }); }); \
  }
