/* OpenSHMEM's type-generic names for C11. */
#ifndef SHMEMLAB_API_GENERICS_H
#define SHMEMLAB_API_GENERICS_H

/* Selected for a pointer type that the operation does not have; calling it names the mistake. */
void shmem_has_no_such_call_for_this_type(void);

/* clang-format off */
#define SHMEMLAB_CASE(T, N, OP) \
  T*: shmem##N##OP, const T*: shmem##N##OP, volatile T*: shmem##N##OP,
#define SHMEMLAB_CTX_CASE(T, N, OP) \
  T*: shmem_ctx##N##OP, const T*: shmem_ctx##N##OP, volatile T*: shmem_ctx##N##OP,
#define SHMEMLAB_SELECT(TYPES, CASE, OP, pointer) \
  _Generic((pointer), SHMEMLAB_##TYPES(CASE, OP) default: shmem_has_no_such_call_for_this_type)

#define SHMEMLAB_BY_FIRST(TYPES, OP, first, ...) \
  SHMEMLAB_SELECT(TYPES, SHMEMLAB_CASE, OP, first)(first, __VA_ARGS__)
#define SHMEMLAB_BY_SECOND(TYPES, OP, team, second, ...) \
  SHMEMLAB_SELECT(TYPES, SHMEMLAB_CASE, OP, second)(team, second, __VA_ARGS__)
#define SHMEMLAB_CHOOSE(TYPES, OP, first, second, ...) \
  _Generic((first), shmem_ctx_t: SHMEMLAB_SELECT(TYPES, SHMEMLAB_CTX_CASE, OP, second), \
           default: SHMEMLAB_SELECT(TYPES, SHMEMLAB_CASE, OP, first))
#define SHMEMLAB_MAYBE_CTX(TYPES, OP, ...) SHMEMLAB_CHOOSE(TYPES, OP, __VA_ARGS__, 0)(__VA_ARGS__)

#define SHMEMLAB_FIFTH(first, second, third, fourth, fifth, ...) fifth
#define shmem_sync(...) \
  SHMEMLAB_FIFTH(__VA_ARGS__, (shmem_sync), 0, 0, shmem_team_sync, 0)(__VA_ARGS__)

#define shmem_put(...) SHMEMLAB_MAYBE_CTX(DISTINCT_RMA_TYPES, _put, __VA_ARGS__)
#define shmem_put_nbi(...) SHMEMLAB_MAYBE_CTX(DISTINCT_RMA_TYPES, _put_nbi, __VA_ARGS__)
#define shmem_p(...) SHMEMLAB_MAYBE_CTX(DISTINCT_RMA_TYPES, _p, __VA_ARGS__)
#define shmem_iput(...) SHMEMLAB_MAYBE_CTX(DISTINCT_RMA_TYPES, _iput, __VA_ARGS__)
#define shmem_ibput(...) SHMEMLAB_MAYBE_CTX(DISTINCT_RMA_TYPES, _ibput, __VA_ARGS__)
#define shmem_put_signal(...) SHMEMLAB_MAYBE_CTX(DISTINCT_RMA_TYPES, _put_signal, __VA_ARGS__)
#define shmem_put_signal_nbi(...) \
  SHMEMLAB_MAYBE_CTX(DISTINCT_RMA_TYPES, _put_signal_nbi, __VA_ARGS__)
#define shmem_get(...) SHMEMLAB_MAYBE_CTX(DISTINCT_RMA_TYPES, _get, __VA_ARGS__)
#define shmem_get_nbi(...) SHMEMLAB_MAYBE_CTX(DISTINCT_RMA_TYPES, _get_nbi, __VA_ARGS__)
#define shmem_g(...) SHMEMLAB_MAYBE_CTX(DISTINCT_RMA_TYPES, _g, __VA_ARGS__)
#define shmem_iget(...) SHMEMLAB_MAYBE_CTX(DISTINCT_RMA_TYPES, _iget, __VA_ARGS__)
#define shmem_ibget(...) SHMEMLAB_MAYBE_CTX(DISTINCT_RMA_TYPES, _ibget, __VA_ARGS__)

#define shmem_atomic_add(...) SHMEMLAB_MAYBE_CTX(DISTINCT_AMO_TYPES, _atomic_add, __VA_ARGS__)
#define shmem_atomic_inc(...) SHMEMLAB_MAYBE_CTX(DISTINCT_AMO_TYPES, _atomic_inc, __VA_ARGS__)
#define shmem_atomic_fetch_add(...) \
  SHMEMLAB_MAYBE_CTX(DISTINCT_AMO_TYPES, _atomic_fetch_add, __VA_ARGS__)
#define shmem_atomic_fetch_inc(...) \
  SHMEMLAB_MAYBE_CTX(DISTINCT_AMO_TYPES, _atomic_fetch_inc, __VA_ARGS__)
#define shmem_atomic_compare_swap(...) \
  SHMEMLAB_MAYBE_CTX(DISTINCT_AMO_TYPES, _atomic_compare_swap, __VA_ARGS__)
#define shmem_atomic_fetch_add_nbi(...) \
  SHMEMLAB_MAYBE_CTX(DISTINCT_AMO_TYPES, _atomic_fetch_add_nbi, __VA_ARGS__)
#define shmem_atomic_fetch_inc_nbi(...) \
  SHMEMLAB_MAYBE_CTX(DISTINCT_AMO_TYPES, _atomic_fetch_inc_nbi, __VA_ARGS__)
#define shmem_atomic_compare_swap_nbi(...) \
  SHMEMLAB_MAYBE_CTX(DISTINCT_AMO_TYPES, _atomic_compare_swap_nbi, __VA_ARGS__)

#define shmem_atomic_fetch(...) \
  SHMEMLAB_MAYBE_CTX(DISTINCT_EXTENDED_AMO_TYPES, _atomic_fetch, __VA_ARGS__)
#define shmem_atomic_set(...) \
  SHMEMLAB_MAYBE_CTX(DISTINCT_EXTENDED_AMO_TYPES, _atomic_set, __VA_ARGS__)
#define shmem_atomic_swap(...) \
  SHMEMLAB_MAYBE_CTX(DISTINCT_EXTENDED_AMO_TYPES, _atomic_swap, __VA_ARGS__)
#define shmem_atomic_fetch_nbi(...) \
  SHMEMLAB_MAYBE_CTX(DISTINCT_EXTENDED_AMO_TYPES, _atomic_fetch_nbi, __VA_ARGS__)
#define shmem_atomic_swap_nbi(...) \
  SHMEMLAB_MAYBE_CTX(DISTINCT_EXTENDED_AMO_TYPES, _atomic_swap_nbi, __VA_ARGS__)

#define shmem_atomic_and(...) \
  SHMEMLAB_MAYBE_CTX(DISTINCT_BITWISE_AMO_TYPES, _atomic_and, __VA_ARGS__)
#define shmem_atomic_or(...) SHMEMLAB_MAYBE_CTX(DISTINCT_BITWISE_AMO_TYPES, _atomic_or, __VA_ARGS__)
#define shmem_atomic_xor(...) \
  SHMEMLAB_MAYBE_CTX(DISTINCT_BITWISE_AMO_TYPES, _atomic_xor, __VA_ARGS__)
#define shmem_atomic_fetch_and(...) \
  SHMEMLAB_MAYBE_CTX(DISTINCT_BITWISE_AMO_TYPES, _atomic_fetch_and, __VA_ARGS__)
#define shmem_atomic_fetch_and_nbi(...) \
  SHMEMLAB_MAYBE_CTX(DISTINCT_BITWISE_AMO_TYPES, _atomic_fetch_and_nbi, __VA_ARGS__)
#define shmem_atomic_fetch_or(...) \
  SHMEMLAB_MAYBE_CTX(DISTINCT_BITWISE_AMO_TYPES, _atomic_fetch_or, __VA_ARGS__)
#define shmem_atomic_fetch_or_nbi(...) \
  SHMEMLAB_MAYBE_CTX(DISTINCT_BITWISE_AMO_TYPES, _atomic_fetch_or_nbi, __VA_ARGS__)
#define shmem_atomic_fetch_xor(...) \
  SHMEMLAB_MAYBE_CTX(DISTINCT_BITWISE_AMO_TYPES, _atomic_fetch_xor, __VA_ARGS__)
#define shmem_atomic_fetch_xor_nbi(...) \
  SHMEMLAB_MAYBE_CTX(DISTINCT_BITWISE_AMO_TYPES, _atomic_fetch_xor_nbi, __VA_ARGS__)

#define shmem_wait_until(...) SHMEMLAB_BY_FIRST(DISTINCT_WAIT_TYPES, _wait_until, __VA_ARGS__)
#define shmem_test(...) SHMEMLAB_BY_FIRST(DISTINCT_WAIT_TYPES, _test, __VA_ARGS__)
#define shmem_wait_until_all(...) \
  SHMEMLAB_BY_FIRST(DISTINCT_WAIT_TYPES, _wait_until_all, __VA_ARGS__)
#define shmem_wait_until_all_vector(...) \
  SHMEMLAB_BY_FIRST(DISTINCT_WAIT_TYPES, _wait_until_all_vector, __VA_ARGS__)
#define shmem_wait_until_any(...) \
  SHMEMLAB_BY_FIRST(DISTINCT_WAIT_TYPES, _wait_until_any, __VA_ARGS__)
#define shmem_wait_until_any_vector(...) \
  SHMEMLAB_BY_FIRST(DISTINCT_WAIT_TYPES, _wait_until_any_vector, __VA_ARGS__)
#define shmem_wait_until_some(...) \
  SHMEMLAB_BY_FIRST(DISTINCT_WAIT_TYPES, _wait_until_some, __VA_ARGS__)
#define shmem_wait_until_some_vector(...) \
  SHMEMLAB_BY_FIRST(DISTINCT_WAIT_TYPES, _wait_until_some_vector, __VA_ARGS__)
#define shmem_test_all(...) SHMEMLAB_BY_FIRST(DISTINCT_WAIT_TYPES, _test_all, __VA_ARGS__)
#define shmem_test_all_vector(...) \
  SHMEMLAB_BY_FIRST(DISTINCT_WAIT_TYPES, _test_all_vector, __VA_ARGS__)
#define shmem_test_any(...) SHMEMLAB_BY_FIRST(DISTINCT_WAIT_TYPES, _test_any, __VA_ARGS__)
#define shmem_test_any_vector(...) \
  SHMEMLAB_BY_FIRST(DISTINCT_WAIT_TYPES, _test_any_vector, __VA_ARGS__)
#define shmem_test_some(...) SHMEMLAB_BY_FIRST(DISTINCT_WAIT_TYPES, _test_some, __VA_ARGS__)
#define shmem_test_some_vector(...) \
  SHMEMLAB_BY_FIRST(DISTINCT_WAIT_TYPES, _test_some_vector, __VA_ARGS__)

#define shmem_broadcast(...) SHMEMLAB_BY_SECOND(DISTINCT_RMA_TYPES, _broadcast, __VA_ARGS__)
#define shmem_collect(...) SHMEMLAB_BY_SECOND(DISTINCT_RMA_TYPES, _collect, __VA_ARGS__)
#define shmem_fcollect(...) SHMEMLAB_BY_SECOND(DISTINCT_RMA_TYPES, _fcollect, __VA_ARGS__)
#define shmem_alltoall(...) SHMEMLAB_BY_SECOND(DISTINCT_RMA_TYPES, _alltoall, __VA_ARGS__)
#define shmem_alltoalls(...) SHMEMLAB_BY_SECOND(DISTINCT_RMA_TYPES, _alltoalls, __VA_ARGS__)
#define shmem_max_reduce(...) SHMEMLAB_BY_SECOND(DISTINCT_RMA_TYPES, _max_reduce, __VA_ARGS__)
#define shmem_min_reduce(...) SHMEMLAB_BY_SECOND(DISTINCT_RMA_TYPES, _min_reduce, __VA_ARGS__)

#define shmem_sum_reduce(...) SHMEMLAB_BY_SECOND(DISTINCT_SUM_TYPES, _sum_reduce, __VA_ARGS__)
#define shmem_prod_reduce(...) SHMEMLAB_BY_SECOND(DISTINCT_SUM_TYPES, _prod_reduce, __VA_ARGS__)
#define shmem_sum_inscan(...) SHMEMLAB_BY_SECOND(DISTINCT_SUM_TYPES, _sum_inscan, __VA_ARGS__)
#define shmem_sum_exscan(...) SHMEMLAB_BY_SECOND(DISTINCT_SUM_TYPES, _sum_exscan, __VA_ARGS__)

#define shmem_and_reduce(...) \
  SHMEMLAB_BY_SECOND(DISTINCT_BITWISE_REDUCE_TYPES, _and_reduce, __VA_ARGS__)
#define shmem_or_reduce(...) \
  SHMEMLAB_BY_SECOND(DISTINCT_BITWISE_REDUCE_TYPES, _or_reduce, __VA_ARGS__)
#define shmem_xor_reduce(...) \
  SHMEMLAB_BY_SECOND(DISTINCT_BITWISE_REDUCE_TYPES, _xor_reduce, __VA_ARGS__)

/* Deprecated. */
#define shmem_add(...) SHMEMLAB_BY_FIRST(DISTINCT_AMO_TYPES, _add, __VA_ARGS__)
#define shmem_inc(...) SHMEMLAB_BY_FIRST(DISTINCT_AMO_TYPES, _inc, __VA_ARGS__)
#define shmem_fadd(...) SHMEMLAB_BY_FIRST(DISTINCT_AMO_TYPES, _fadd, __VA_ARGS__)
#define shmem_finc(...) SHMEMLAB_BY_FIRST(DISTINCT_AMO_TYPES, _finc, __VA_ARGS__)
#define shmem_cswap(...) SHMEMLAB_BY_FIRST(DISTINCT_AMO_TYPES, _cswap, __VA_ARGS__)

#define shmem_fetch(...) SHMEMLAB_BY_FIRST(DISTINCT_EXTENDED_AMO_TYPES, _fetch, __VA_ARGS__)
#define shmem_set(...) SHMEMLAB_BY_FIRST(DISTINCT_EXTENDED_AMO_TYPES, _set, __VA_ARGS__)
#define shmem_swap(...) SHMEMLAB_BY_FIRST(DISTINCT_EXTENDED_AMO_TYPES, _swap, __VA_ARGS__)

#define shmem_wait(...) SHMEMLAB_BY_FIRST(CLASSIC_INTEGERS, _wait, __VA_ARGS__)

/* clang-format on */

#endif
