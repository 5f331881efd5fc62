// Turns the rows of rocSHMEM's tables into definitions. Where the rows are written,
// SHMEMLAB_ROC(NAME) gives the spelling and SHMEMLAB_SIDE says who may call.
#pragma once

#include <shmemlab/api/rocshmem_device.hpp>

#include "src/api/device_meanings.hpp"

namespace rocshmem {
using namespace shmemlab;
using namespace shmemlab::roc;
}  // namespace rocshmem

#define SHMEMLAB_ROC_DEFINE(R, NAME, PARAMS, PROLOGUE, ...) \
  [[gnu::visibility("default")]] R NAME PARAMS { \
    [[maybe_unused]] const Call call = \
        begin_call(__func__, __builtin_return_address(0), Side::SHMEMLAB_SIDE); \
    PROLOGUE; \
    return static_cast<R>(__VA_ARGS__); \
  }
#define SHMEMLAB_FN(R, N, OP, PARAMS, ...) \
  SHMEMLAB_ROC_DEFINE(R, SHMEMLAB_ROC(N##OP), PARAMS, , __VA_ARGS__)
#define SHMEMLAB_CTX_FN(R, N, OP, PARAMS, ...) \
  SHMEMLAB_ROC_DEFINE(R, SHMEMLAB_ROC(N##OP), PARAMS, const ContextHandle ctx = default_context, \
                      __VA_ARGS__) \
  SHMEMLAB_ROC_DEFINE(R, SHMEMLAB_ROC(_ctx##N##OP), \
                      (rocshmem_ctx_t context, SHMEMLAB_UNPAREN PARAMS), \
                      const ContextHandle ctx = handle(context), __VA_ARGS__)
