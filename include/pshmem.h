/* The profiling interface. Each `shmem_` function is a weak alias of its `pshmem_` twin, so a tool
 * defines the first and calls the second. */
#ifndef SHMEMLAB_PSHMEM_H
#define SHMEMLAB_PSHMEM_H

#include <shmem.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SHMEMLAB_FN(R, N, OP, PARAMS, ...) R pshmem##N##OP PARAMS;
#define SHMEMLAB_CTX_FN(R, N, OP, PARAMS, ...) \
  R pshmem##N##OP PARAMS; \
  R pshmem_ctx##N##OP(shmem_ctx_t ctx, SHMEMLAB_UNPAREN PARAMS);
#define SHMEMLAB_UNPREFIXED_FN(R, NAME, PARAMS, ...) R p##NAME PARAMS;
SHMEMLAB_OPENSHMEM_ROWS
SHMEMLAB_OPENSHMEM_UNTYPED_LONG_ROWS
SHMEMLAB_OPENSHMEM_UNPREFIXED_ROWS(SHMEMLAB_UNPREFIXED_FN)
#undef SHMEMLAB_FN
#undef SHMEMLAB_CTX_FN
#undef SHMEMLAB_UNPREFIXED_FN

__attribute__((__noreturn__)) void pshmem_global_exit(int status);

#ifdef __cplusplus
}
#endif

#endif
