// Turns the rows of rocSHMEM's tables into uses of SHMEMLAB_ROC_DEFINE(result, name, (parameters),
// prologue, implementation). Where the rows are written, SHMEMLAB_ROC(NAME) gives the spelling.
#pragma once

#include <shmemlab/api/rocshmem_device.hpp>

#define SHMEMLAB_FN(R, N, OP, PARAMS, ...) \
  SHMEMLAB_ROC_DEFINE(R, SHMEMLAB_ROC(N##OP), PARAMS, , __VA_ARGS__)
#define SHMEMLAB_CTX_FN(R, N, OP, PARAMS, ...) \
  SHMEMLAB_ROC_DEFINE(R, SHMEMLAB_ROC(N##OP), PARAMS, const ContextHandle ctx = default_context, \
                      __VA_ARGS__) \
  SHMEMLAB_ROC_DEFINE(R, SHMEMLAB_ROC(_ctx##N##OP), \
                      (rocshmem_ctx_t context, SHMEMLAB_UNPAREN PARAMS), \
                      const ContextHandle ctx = handle(context), __VA_ARGS__)
