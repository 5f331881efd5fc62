// Defines rocSHMEM's rows as calls of the core. Where they are written, SHMEMLAB_SIDE says who may
// call.
#pragma once

#include "src/api/device_calls.hpp"
#include "src/api/rocshmem_expansion.hpp"
#include "src/api/rocshmem_implementations.hpp"

namespace rocshmem {
using namespace shmemlab;
using namespace shmemlab::roc;
}  // namespace rocshmem

#define SHMEMLAB_ROC_DEFINE(R, NAME, PARAMS, PROLOGUE, ...) \
  [[gnu::visibility("default")]] R NAME PARAMS { \
    [[maybe_unused]] const Call call = \
        begin_call(__func__, __builtin_return_address(0), Callers::SHMEMLAB_SIDE); \
    PROLOGUE; \
    return static_cast<R>(__VA_ARGS__); \
  }
