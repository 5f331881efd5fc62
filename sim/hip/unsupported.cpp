// The functions that link, and fail by name when called.

#include "sim/hip/api.hpp"
#include "src/backend/misuse.hpp"

namespace shmemlab::sim::hip {
namespace {

[[noreturn]] void refuse(const Call& call) {
  fatal_misuse(call, Rule::unsupported, "the emulator does not provide {}; see docs/hip-runtime.md",
               call.name);
}

}  // namespace

#undef SHMEMLAB_HIP_OR
#define SHMEMLAB_HIP_OR(VALUE)
#define SHMEMLAB_HIP_ROW(NAME, PARAMETERS) \
  SHMEMLAB_EXPORT hipError_t NAME PARAMETERS { refuse(SHMEMLAB_THIS_CALL()); }
#include <shmemlab/hip_api/unsupported.h>

}  // namespace shmemlab::sim::hip
