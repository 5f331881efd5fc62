/* shmemlab's extensions to OpenSHMEM: non-blocking broadcasts and reductions.
 *
 *   int shmemx_TYPE_broadcast_nb(team, dest, source, nelems, pe_root, shmemx_request_t* request);
 *   int shmemx_broadcastmem_nb(team, dest, source, bytes, pe_root, shmemx_request_t* request);
 *   int shmemx_TYPE_OP_reduce_nb(team, dest, source, nreduce, shmemx_request_t* request);
 *   int shmemx_request_test(shmemx_request_t* request);
 *   int shmemx_request_wait(shmemx_request_t* request);
 *
 * The types and operators are those of the blocking calls. C11 and C++ may leave out TYPE. */
#ifndef SHMEMLAB_SHMEMX_H
#define SHMEMLAB_SHMEMX_H

#include <shmem.h>

typedef struct shmemlab_request* shmemx_request_t;
#define SHMEMX_REQUEST_NULL ((shmemx_request_t)0)

/* Rows as in <shmemlab/api/operations.h>. */
/* clang-format off */
#define SHMEMLAB_BROADCAST_NB_ROW(T, N, U) \
  SHMEMLAB_FN(int, N, _broadcast##U##_nb, (shmem_team_t team, T* dest, const T* source, \
      size_t nelems, int pe_root, shmemx_request_t* request), \
    begin_collective(call, request, CollectiveKind::broadcast, handle(team), \
                     operands(dest, source, nelems), ReduceOp::sum, pe_root))
#define SHMEMLAB_REDUCE_NB_ROW(T, N, NAME, OP) \
  SHMEMLAB_FN(int, N, NAME##_reduce_nb, (shmem_team_t team, T* dest, const T* source, \
      size_t nreduce, shmemx_request_t* request), \
    begin_collective(call, request, CollectiveKind::reduce, handle(team), \
                     operands(dest, source, nreduce), ReduceOp::OP, 0))
#define SHMEMLAB_ORDERED_NB_ROWS(T, N, A) SHMEMLAB_BROADCAST_NB_ROW(T, N, ) \
  SHMEMLAB_REDUCE_NB_ROW(T, N, _max, max) SHMEMLAB_REDUCE_NB_ROW(T, N, _min, min)
#define SHMEMLAB_SUM_NB_ROWS(T, N, A) \
  SHMEMLAB_REDUCE_NB_ROW(T, N, _sum, sum) SHMEMLAB_REDUCE_NB_ROW(T, N, _prod, product)
#define SHMEMLAB_BITWISE_NB_ROWS(T, N, A) SHMEMLAB_REDUCE_NB_ROW(T, N, _and, bit_and) \
  SHMEMLAB_REDUCE_NB_ROW(T, N, _or, bit_or) SHMEMLAB_REDUCE_NB_ROW(T, N, _xor, bit_xor)

#define SHMEMLAB_EXTENSION_GENERIC_ROWS(D) \
  SHMEMLAB_##D##RMA_TYPES(SHMEMLAB_ORDERED_NB_ROWS, ) \
  SHMEMLAB_##D##SUM_TYPES(SHMEMLAB_SUM_NB_ROWS, ) \
  SHMEMLAB_##D##BITWISE_REDUCE_TYPES(SHMEMLAB_BITWISE_NB_ROWS, )
#define SHMEMLAB_EXTENSION_ROWS \
  SHMEMLAB_EXTENSION_GENERIC_ROWS() SHMEMLAB_BROADCAST_NB_ROW(void, , mem) \
  SHMEMLAB_FN(int, , _request_test, (shmemx_request_t* request), request_test(call, request)) \
  SHMEMLAB_FN(int, , _request_wait, (shmemx_request_t* request), request_wait(call, request))
/* clang-format on */

#ifdef __cplusplus
extern "C" {
#endif

#define SHMEMLAB_FN(R, N, OP, PARAMS, ...) \
  R shmemx##N##OP PARAMS; \
  R pshmemx##N##OP PARAMS;
SHMEMLAB_EXTENSION_ROWS
#undef SHMEMLAB_FN

#ifdef __cplusplus
}

extern "C++" {
#define SHMEMLAB_FN(R, N, OP, PARAMS, ...) R shmemx##OP PARAMS __asm__("shmemx" #N #OP);
SHMEMLAB_EXTENSION_GENERIC_ROWS(DISTINCT_)
#undef SHMEMLAB_FN
}

#elif defined(__STDC_VERSION__) && __STDC_VERSION__ >= 201112L

/* clang-format off */
#define SHMEMLAB_NB_CASE(T, N, OP) T*: shmemx##N##OP,
#define SHMEMLAB_NB(TYPES, OP, team, dest, ...) \
  SHMEMLAB_SELECT(DISTINCT_##TYPES, SHMEMLAB_NB_CASE, OP, dest)(team, dest, __VA_ARGS__)
/* clang-format on */
#define shmemx_broadcast_nb(...) SHMEMLAB_NB(RMA_TYPES, _broadcast_nb, __VA_ARGS__)
#define shmemx_max_reduce_nb(...) SHMEMLAB_NB(RMA_TYPES, _max_reduce_nb, __VA_ARGS__)
#define shmemx_min_reduce_nb(...) SHMEMLAB_NB(RMA_TYPES, _min_reduce_nb, __VA_ARGS__)
#define shmemx_sum_reduce_nb(...) SHMEMLAB_NB(SUM_TYPES, _sum_reduce_nb, __VA_ARGS__)
#define shmemx_prod_reduce_nb(...) SHMEMLAB_NB(SUM_TYPES, _prod_reduce_nb, __VA_ARGS__)
#define shmemx_and_reduce_nb(...) SHMEMLAB_NB(BITWISE_REDUCE_TYPES, _and_reduce_nb, __VA_ARGS__)
#define shmemx_or_reduce_nb(...) SHMEMLAB_NB(BITWISE_REDUCE_TYPES, _or_reduce_nb, __VA_ARGS__)
#define shmemx_xor_reduce_nb(...) SHMEMLAB_NB(BITWISE_REDUCE_TYPES, _xor_reduce_nb, __VA_ARGS__)

#endif

#endif
