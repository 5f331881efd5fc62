/* Every function of OpenSHMEM 1.6, as rows of the table that operations.h describes. */
#ifndef SHMEMLAB_API_OPENSHMEM_H
#define SHMEMLAB_API_OPENSHMEM_H

#include <shmemlab/api/operations.h>

/* clang-format off */
#define SHMEMLAB_STRIDED_ROWS(T, N, U, BYTES) \
  SHMEMLAB_CTX_FN(void, N, _iput##U, \
    (T* dest, const T* source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems, int pe), \
    move_strided(call, Direction::put, ctx, dest, source, {BYTES, 1}, {nelems, dst, sst}, pe)) \
  SHMEMLAB_CTX_FN(void, N, _iget##U, \
    (T* dest, const T* source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems, int pe), \
    move_strided(call, Direction::get, ctx, dest, source, {BYTES, 1}, {nelems, dst, sst}, pe)) \
  SHMEMLAB_CTX_FN(void, N, _ibput##U, (T* dest, const T* source, ptrdiff_t dst, ptrdiff_t sst, \
      size_t bsize, size_t nblocks, int pe), \
    move_strided(call, Direction::put, ctx, dest, source, {BYTES, bsize}, {nblocks, dst, sst}, \
                 pe)) \
  SHMEMLAB_CTX_FN(void, N, _ibget##U, (T* dest, const T* source, ptrdiff_t dst, ptrdiff_t sst, \
      size_t bsize, size_t nblocks, int pe), \
    move_strided(call, Direction::get, ctx, dest, source, {BYTES, bsize}, {nblocks, dst, sst}, pe))

#define SHMEMLAB_SIZED_ROWS(BITS) \
  SHMEMLAB_TRANSFER_ROWS(void, , BITS, (BITS) / 8, ) SHMEMLAB_STRIDED_ROWS(void, , BITS, (BITS) / 8)

#define SHMEMLAB_TEAM_DATA_ROWS(T, N, U) \
  SHMEMLAB_FN(int, N, _broadcast##U, \
    (shmem_team_t team, T* dest, const T* source, size_t nelems, int pe_root), \
    broadcast(call, handle(team), operands(dest, source, nelems), pe_root)) \
  SHMEMLAB_FN(int, N, _collect##U, (shmem_team_t team, T* dest, const T* source, size_t nelems), \
    call_collective(call, CollectiveKind::collect, handle(team), operands(dest, source, nelems))) \
  SHMEMLAB_FN(int, N, _fcollect##U, (shmem_team_t team, T* dest, const T* source, size_t nelems), \
    call_collective(call, CollectiveKind::fcollect, handle(team), operands(dest, source, nelems))) \
  SHMEMLAB_FN(int, N, _alltoall##U, (shmem_team_t team, T* dest, const T* source, size_t nelems), \
    alltoall(call, handle(team), operands(dest, source, nelems))) \
  SHMEMLAB_FN(int, N, _alltoalls##U, (shmem_team_t team, T* dest, const T* source, \
      ptrdiff_t dst, ptrdiff_t sst, size_t nelems), \
    alltoall(call, handle(team), operands(dest, source, nelems), dst, sst))

#define SHMEMLAB_OPENSHMEM_RMA_ROWS(T, N, A) \
  SHMEMLAB_RMA_ROWS(T, N, A) SHMEMLAB_STRIDED_ROWS(T, N, , sizeof(T)) \
  SHMEMLAB_TEAM_DATA_ROWS(T, N, ) \
  SHMEMLAB_REDUCE_ROW(T, N, _max, max) SHMEMLAB_REDUCE_ROW(T, N, _min, min)

#define SHMEMLAB_NBI_UPDATE_ROW(T, N, NAME, OP) \
  SHMEMLAB_CTX_FN(void, N, NAME##_nbi, (T* fetch, T* dest, T value, int pe), \
    exchange_nbi(call, ctx, AtomicOp::OP, fetch, dest, value, pe))

#define SHMEMLAB_OPENSHMEM_AMO_ROWS(T, N, A) \
  SHMEMLAB_AMO_ROWS(T, N, A) SHMEMLAB_NBI_UPDATE_ROW(T, N, _atomic_fetch_add, add) \
  SHMEMLAB_CTX_FN(void, N, _atomic_fetch_inc_nbi, (T* fetch, T* dest, int pe), \
    exchange_nbi(call, ctx, AtomicOp::add, fetch, dest, 1, pe)) \
  SHMEMLAB_CTX_FN(void, N, _atomic_compare_swap_nbi, (T* fetch, T* dest, T cond, T value, int pe), \
    exchange_nbi(call, ctx, AtomicOp::compare_swap, fetch, dest, value, pe, cond))

#define SHMEMLAB_OPENSHMEM_EXTENDED_AMO_ROWS(T, N, A) \
  SHMEMLAB_EXTENDED_AMO_ROWS(T, N, A) SHMEMLAB_NBI_UPDATE_ROW(T, N, _atomic_swap, set) \
  SHMEMLAB_CTX_FN(void, N, _atomic_fetch_nbi, (T* fetch, const T* source, int pe), \
    exchange_nbi(call, ctx, AtomicOp::fetch, fetch, source, 0, pe))

#define SHMEMLAB_OPENSHMEM_BITWISE_AMO_ROWS(T, N, A) \
  SHMEMLAB_BITWISE_AMO_ROWS(T, N, A) \
  SHMEMLAB_NBI_UPDATE_ROW(T, N, _atomic_fetch_and, bit_and) \
  SHMEMLAB_NBI_UPDATE_ROW(T, N, _atomic_fetch_or, bit_or) \
  SHMEMLAB_NBI_UPDATE_ROW(T, N, _atomic_fetch_xor, bit_xor)

#define SHMEMLAB_OPENSHMEM_WAIT_ROWS(T, N, A) \
  SHMEMLAB_WAIT_ROWS(T, N, A) \
  SHMEMLAB_WAIT_SET_ROWS(T, N, _test, test, int, , T) \
  SHMEMLAB_WAIT_SET_ROWS(T, N, _test, test, int, _vector, const T*)

#define SHMEMLAB_REDUCE_ROW(T, N, NAME, OP) \
  SHMEMLAB_FN(int, N, NAME##_reduce, (shmem_team_t team, T* dest, const T* source, size_t nreduce), \
    reduce(call, handle(team), operands(dest, source, nreduce), ReduceOp::OP))

#define SHMEMLAB_SUM_ROWS(T, N, A) \
  SHMEMLAB_REDUCE_ROW(T, N, _sum, sum) SHMEMLAB_REDUCE_ROW(T, N, _prod, product) \
  SHMEMLAB_FN(int, N, _sum_inscan, (shmem_team_t team, T* dest, const T* source, size_t nelems), \
    call_collective(call, CollectiveKind::inscan, handle(team), operands(dest, source, nelems))) \
  SHMEMLAB_FN(int, N, _sum_exscan, (shmem_team_t team, T* dest, const T* source, size_t nelems), \
    call_collective(call, CollectiveKind::exscan, handle(team), operands(dest, source, nelems)))

#define SHMEMLAB_BITWISE_REDUCE_ROWS(T, N, A) \
  SHMEMLAB_REDUCE_ROW(T, N, _and, bit_and) SHMEMLAB_REDUCE_ROW(T, N, _or, bit_or) \
  SHMEMLAB_REDUCE_ROW(T, N, _xor, bit_xor)

/* Deprecated: the old names of atomics and waits, and the collectives on active sets. */
#define SHMEMLAB_CLASSIC_AMO_ROWS(T, N, A) \
  SHMEMLAB_FN(void, N, _add, (T* dest, T value, int pe), \
    update(call, default_context, AtomicOp::add, dest, value, pe)) \
  SHMEMLAB_FN(void, N, _inc, (T* dest, int pe), \
    update(call, default_context, AtomicOp::add, dest, 1, pe)) \
  SHMEMLAB_FN(T, N, _fadd, (T* dest, T value, int pe), \
    exchange(call, default_context, AtomicOp::add, dest, value, pe)) \
  SHMEMLAB_FN(T, N, _finc, (T* dest, int pe), \
    exchange(call, default_context, AtomicOp::add, dest, 1, pe)) \
  SHMEMLAB_FN(T, N, _cswap, (T* dest, T cond, T value, int pe), \
    exchange(call, default_context, AtomicOp::compare_swap, dest, value, pe, cond))

#define SHMEMLAB_CLASSIC_SWAP_ROW(T, N) \
  SHMEMLAB_FN(T, N, _swap, (T* dest, T value, int pe), \
    exchange(call, default_context, AtomicOp::set, dest, value, pe))

#define SHMEMLAB_CLASSIC_EXTENDED_AMO_ROWS(T, N, A) \
  SHMEMLAB_CLASSIC_SWAP_ROW(T, N) \
  SHMEMLAB_FN(T, N, _fetch, (const T* source, int pe), \
    exchange(call, default_context, AtomicOp::fetch, source, 0, pe)) \
  SHMEMLAB_FN(void, N, _set, (T* dest, T value, int pe), \
    update(call, default_context, AtomicOp::set, dest, value, pe))

#define SHMEMLAB_CLASSIC_WAIT_ROW(T, N, A) \
  SHMEMLAB_FN(void, N, _wait, (T* ivar, T cmp_value), \
    wait_all(call, condition(call, ivar, 1, nullptr, SHMEM_CMP_NE, cmp_value)))

#define SHMEMLAB_ACTIVE_SET int pe_start, int log_pe_stride, int pe_size
#define SHMEMLAB_ACTIVE_SET_VALUE ActiveSet{pe_start, log_pe_stride, pe_size, psync}

#define SHMEMLAB_ACTIVE_SET_DATA_ROWS(BITS) \
  SHMEMLAB_FN(void, , _broadcast##BITS, (void* dest, const void* source, size_t nelems, \
      int pe_root, SHMEMLAB_ACTIVE_SET, long* psync), \
    broadcast(call, SHMEMLAB_ACTIVE_SET_VALUE, words<BITS>(dest, source, nelems), pe_root)) \
  SHMEMLAB_FN(void, , _collect##BITS, \
    (void* dest, const void* source, size_t nelems, SHMEMLAB_ACTIVE_SET, long* psync), \
    call_collective(call, CollectiveKind::collect, SHMEMLAB_ACTIVE_SET_VALUE, \
                    words<BITS>(dest, source, nelems))) \
  SHMEMLAB_FN(void, , _fcollect##BITS, \
    (void* dest, const void* source, size_t nelems, SHMEMLAB_ACTIVE_SET, long* psync), \
    call_collective(call, CollectiveKind::fcollect, SHMEMLAB_ACTIVE_SET_VALUE, \
                    words<BITS>(dest, source, nelems))) \
  SHMEMLAB_FN(void, , _alltoall##BITS, \
    (void* dest, const void* source, size_t nelems, SHMEMLAB_ACTIVE_SET, long* psync), \
    alltoall(call, SHMEMLAB_ACTIVE_SET_VALUE, words<BITS>(dest, source, nelems))) \
  SHMEMLAB_FN(void, , _alltoalls##BITS, (void* dest, const void* source, ptrdiff_t dst, \
      ptrdiff_t sst, size_t nelems, SHMEMLAB_ACTIVE_SET, long* psync), \
    alltoall(call, SHMEMLAB_ACTIVE_SET_VALUE, words<BITS>(dest, source, nelems), dst, sst))

#define SHMEMLAB_TO_ALL_ROW(T, N, NAME, OP) \
  SHMEMLAB_FN(void, N, NAME##_to_all, \
    (T* dest, const T* source, int nreduce, SHMEMLAB_ACTIVE_SET, T* pwrk, long* psync), \
    reduce(call, SHMEMLAB_ACTIVE_SET_VALUE, operands(dest, source, counted(call, nreduce)), \
      ReduceOp::OP))
#define SHMEMLAB_BITWISE_TO_ALL_ROWS(T, N, A) \
  SHMEMLAB_TO_ALL_ROW(T, N, _and, bit_and) SHMEMLAB_TO_ALL_ROW(T, N, _or, bit_or) \
  SHMEMLAB_TO_ALL_ROW(T, N, _xor, bit_xor)
#define SHMEMLAB_SUM_TO_ALL_ROWS(T, N, A) \
  SHMEMLAB_TO_ALL_ROW(T, N, _sum, sum) SHMEMLAB_TO_ALL_ROW(T, N, _prod, product)
#define SHMEMLAB_REAL_TO_ALL_ROWS(T, N, A) \
  SHMEMLAB_SUM_TO_ALL_ROWS(T, N, A) \
  SHMEMLAB_TO_ALL_ROW(T, N, _max, max) SHMEMLAB_TO_ALL_ROW(T, N, _min, min)

/* The rows that also have a type-generic name. D is empty, or DISTINCT_ for overloading. */
#define SHMEMLAB_OPENSHMEM_GENERIC_ROWS(D) \
  SHMEMLAB_##D##RMA_TYPES(SHMEMLAB_OPENSHMEM_RMA_ROWS, ) \
  SHMEMLAB_##D##AMO_TYPES(SHMEMLAB_OPENSHMEM_AMO_ROWS, ) \
  SHMEMLAB_##D##EXTENDED_AMO_TYPES(SHMEMLAB_OPENSHMEM_EXTENDED_AMO_ROWS, ) \
  SHMEMLAB_##D##BITWISE_AMO_TYPES(SHMEMLAB_OPENSHMEM_BITWISE_AMO_ROWS, ) \
  SHMEMLAB_##D##WAIT_TYPES(SHMEMLAB_OPENSHMEM_WAIT_ROWS, ) \
  SHMEMLAB_##D##SUM_TYPES(SHMEMLAB_SUM_ROWS, ) \
  SHMEMLAB_##D##BITWISE_REDUCE_TYPES(SHMEMLAB_BITWISE_REDUCE_ROWS, ) \
  SHMEMLAB_##D##AMO_TYPES(SHMEMLAB_CLASSIC_AMO_ROWS, ) \
  SHMEMLAB_##D##EXTENDED_AMO_TYPES(SHMEMLAB_CLASSIC_EXTENDED_AMO_ROWS, ) \
  SHMEMLAB_CLASSIC_INTEGERS(SHMEMLAB_CLASSIC_WAIT_ROW, )

/* Deprecated functions on `long` whose names C++ needs for its overloads. */
#define SHMEMLAB_OPENSHMEM_UNTYPED_LONG_ROWS \
  SHMEMLAB_CLASSIC_SWAP_ROW(long, ) SHMEMLAB_CLASSIC_WAIT_ROW(long, , ) \
  SHMEMLAB_FN(void, , _wait_until, (long* ivar, int cmp, long cmp_value), \
    wait_all(call, condition(call, ivar, 1, nullptr, cmp, cmp_value)))

#define SHMEMLAB_OPENSHMEM_ROWS \
  SHMEMLAB_OPENSHMEM_GENERIC_ROWS() \
  SHMEMLAB_TRANSFER_ROWS(void, , mem, 1, ) SHMEMLAB_TEAM_DATA_ROWS(void, , mem) \
  SHMEMLAB_SIZED_ROWS(8) SHMEMLAB_SIZED_ROWS(16) SHMEMLAB_SIZED_ROWS(32) \
  SHMEMLAB_SIZED_ROWS(64) SHMEMLAB_SIZED_ROWS(128) \
  SHMEMLAB_SIGNAL_ROWS SHMEMLAB_PE_QUIET_ROW \
  SHMEMLAB_TEAM_QUERY_ROWS(shmem_team_t) \
  SHMEMLAB_MANAGEMENT_ROWS(shmem_team_t, shmem_team_config_t) \
  SHMEMLAB_FN(void, , _init, (void), initialize(call, ThreadLevel::single)) \
  SHMEMLAB_FN(int, , _init_thread, (int requested, int* provided), \
    init_thread(call, requested, provided)) \
  SHMEMLAB_FN(void, , _query_initialized, (int* initialized), \
    query_initialized(call, initialized)) \
  SHMEMLAB_FN(int, , _pe_accessible, (int pe), pe_accessible(call, pe)) \
  SHMEMLAB_FN(int, , _addr_accessible, (const void* addr, int pe), \
    address_accessible(call, addr, pe)) \
  SHMEMLAB_FN(void*, , _malloc_with_hints, (size_t bytes, long hints), allocate(call, bytes)) \
  SHMEMLAB_FN(void*, , _realloc, (void* ptr, size_t bytes), reallocate(call, ptr, bytes)) \
  SHMEMLAB_FN(int, , _team_get_config, \
    (shmem_team_t team, long config_mask, shmem_team_config_t* config), \
    get_config(call, team, config_mask, config)) \
  SHMEMLAB_FN(void*, , _team_ptr, (shmem_team_t team, const void* dest, int pe), \
    direct_pointer(call, handle(team), dest, pe)) \
  SHMEMLAB_FN(int, , _team_sync, (shmem_team_t team), synchronize(call, handle(team))) \
  SHMEMLAB_FN(int, , _ctx_create, (long options, shmem_ctx_t* ctx), \
    new_context(call, TeamHandle::world, options, ctx)) \
  SHMEMLAB_FN(int, , _team_create_ctx, (shmem_team_t team, long options, shmem_ctx_t* ctx), \
    new_context(call, handle(team), options, ctx)) \
  SHMEMLAB_FN(void, , _ctx_destroy, (shmem_ctx_t ctx), destroy_context(call, handle(ctx))) \
  SHMEMLAB_FN(int, , _ctx_get_team, (shmem_ctx_t ctx, shmem_team_t* team), \
    get_team(call, ctx, team)) \
  SHMEMLAB_FN(void, , _ctx_session_start, (shmem_ctx_t ctx, long options, \
      const shmem_ctx_session_config_t* config, long config_mask), \
    accept_hint(call, handle(ctx))) \
  SHMEMLAB_FN(void, , _ctx_session_stop, (shmem_ctx_t ctx), accept_hint(call, handle(ctx))) \
  SHMEMLAB_FN(void, , _fence, (void), fence(call, default_context)) \
  SHMEMLAB_FN(void, , _ctx_fence, (shmem_ctx_t ctx), fence(call, handle(ctx))) \
  SHMEMLAB_FN(void, , _quiet, (void), quiet(call, default_context)) \
  SHMEMLAB_FN(void, , _ctx_quiet, (shmem_ctx_t ctx), quiet(call, handle(ctx))) \
  SHMEMLAB_FN(void, , _set_lock, (long* lock), set_lock(call, lock)) \
  SHMEMLAB_FN(int, , _test_lock, (long* lock), test_lock(call, lock)) \
  SHMEMLAB_FN(void, , _clear_lock, (long* lock), clear_lock(call, lock)) \
  SHMEMLAB_FN(void, , _pcontrol, (int level, ...), no_effect(call)) \
  SHMEMLAB_FN(void, , _barrier, (SHMEMLAB_ACTIVE_SET, long* psync), \
    barrier(call, default_context, SHMEMLAB_ACTIVE_SET_VALUE)) \
  SHMEMLAB_FN(void, , _sync, (SHMEMLAB_ACTIVE_SET, long* psync), \
    synchronize(call, SHMEMLAB_ACTIVE_SET_VALUE)) \
  SHMEMLAB_ACTIVE_SET_DATA_ROWS(32) SHMEMLAB_ACTIVE_SET_DATA_ROWS(64) \
  SHMEMLAB_CLASSIC_INTEGERS(SHMEMLAB_BITWISE_TO_ALL_ROWS, ) \
  SHMEMLAB_CLASSIC_REAL_TYPES(SHMEMLAB_REAL_TO_ALL_ROWS, ) \
  SHMEMLAB_COMPLEX_TYPES(SHMEMLAB_SUM_TO_ALL_ROWS, ) \
  SHMEMLAB_FN(void, , _clear_cache_inv, (void), no_effect(call)) \
  SHMEMLAB_FN(void, , _set_cache_inv, (void), no_effect(call)) \
  SHMEMLAB_FN(void, , _clear_cache_line_inv, (void* dest), no_effect(call)) \
  SHMEMLAB_FN(void, , _set_cache_line_inv, (void* dest), no_effect(call)) \
  SHMEMLAB_FN(void, , _udcflush, (void), no_effect(call)) \
  SHMEMLAB_FN(void, , _udcflush_line, (void* dest), no_effect(call))

/* Deprecated names without the `shmem` prefix: X(result, name, (parameters), meaning). */
#define SHMEMLAB_OPENSHMEM_UNPREFIXED_ROWS(X) \
  X(void, start_pes, (int npes), start_with_implicit_finalize(call)) \
  X(int, _my_pe, (void), my_pe(call)) \
  X(int, _num_pes, (void), n_pes(call)) \
  X(void*, shmalloc, (size_t bytes), allocate(call, bytes)) \
  X(void*, shmemalign, (size_t alignment, size_t bytes), allocate_aligned(call, alignment, bytes)) \
  X(void*, shrealloc, (void* ptr, size_t bytes), reallocate(call, ptr, bytes)) \
  X(void, shfree, (void* ptr), deallocate(call, ptr))
/* clang-format on */

#endif
