/* The table of operations that OpenSHMEM and rocSHMEM share.
 *
 * A row is SHMEMLAB_FN(result, type name, operation, (parameters), meaning), or SHMEMLAB_CTX_FN for
 * a call that also has a form with a leading context. Whoever expands a table defines those two
 * macros: a header to declare the function, the library to define it as `meaning`, which names a
 * function of src/api. So a declaration and its definition cannot drift apart. */
#ifndef SHMEMLAB_API_OPERATIONS_H
#define SHMEMLAB_API_OPERATIONS_H

#include <shmemlab/api/types.h>

#define SHMEMLAB_UNPAREN(...) __VA_ARGS__

/* Traces and reports take a call's line from its return address, so each must keep its own. On the
 * emulator the plugin sees to that. */
#if defined(__clang__) && !defined(__HIP_DEVICE_COMPILE__) && \
    (defined(SHMEMLAB_BACKEND_MPI) || defined(SHMEMLAB_BACKEND_HIP))
#define SHMEMLAB_OWN_SITE __attribute__((__nomerge__, __not_tail_called__))
#else
#define SHMEMLAB_OWN_SITE
#endif

/* clang-format off */

/* T is the element type, or void with elements of BYTES bytes. U is the `mem` or the bit count in
 * an untyped name, and S a suffix such as `_wg`. */
#define SHMEMLAB_TRANSFER_ROWS(T, N, U, BYTES, S) \
  SHMEMLAB_PUT_GET_ROWS(T, N, U, BYTES, S) SHMEMLAB_PUT_SIGNAL_ROWS(T, N, U, BYTES, S)

#define SHMEMLAB_PUT_GET_ROWS(T, N, U, BYTES, S) \
  SHMEMLAB_CTX_FN(void, N, _put##U##S, (T* dest, const T* source, size_t nelems, int pe), \
    put(SHMEMLAB_CALL##S, ctx, dest, source, {BYTES, nelems}, pe, blocking)) \
  SHMEMLAB_CTX_FN(void, N, _put##U##_nbi##S, (T* dest, const T* source, size_t nelems, int pe), \
    put(SHMEMLAB_CALL##S, ctx, dest, source, {BYTES, nelems}, pe, nbi)) \
  SHMEMLAB_CTX_FN(void, N, _get##U##S, (T* dest, const T* source, size_t nelems, int pe), \
    get(SHMEMLAB_CALL##S, ctx, dest, source, {BYTES, nelems}, pe, blocking)) \
  SHMEMLAB_CTX_FN(void, N, _get##U##_nbi##S, (T* dest, const T* source, size_t nelems, int pe), \
    get(SHMEMLAB_CALL##S, ctx, dest, source, {BYTES, nelems}, pe, nbi))

#define SHMEMLAB_PUT_SIGNAL_ROWS(T, N, U, BYTES, S) \
  SHMEMLAB_CTX_FN(void, N, _put##U##_signal##S, (T* dest, const T* source, size_t nelems, \
      uint64_t* sig_addr, uint64_t sig_value, int sig_op, int pe), \
    put_signal(SHMEMLAB_CALL##S, ctx, dest, source, {BYTES, nelems}, \
      {sig_addr, sig_value, sig_op}, pe, blocking)) \
  SHMEMLAB_CTX_FN(void, N, _put##U##_signal_nbi##S, (T* dest, const T* source, size_t nelems, \
      uint64_t* sig_addr, uint64_t sig_value, int sig_op, int pe), \
    put_signal(SHMEMLAB_CALL##S, ctx, dest, source, {BYTES, nelems}, \
      {sig_addr, sig_value, sig_op}, pe, nbi))

#define SHMEMLAB_RMA_ROWS(T, N, A) \
  SHMEMLAB_TRANSFER_ROWS(T, N, , sizeof(T), ) SHMEMLAB_ELEMENT_ROWS(T, N)

#define SHMEMLAB_ELEMENT_ROWS(T, N) \
  SHMEMLAB_CTX_FN(void, N, _p, (T* dest, T value, int pe), put_one(call, ctx, dest, value, pe)) \
  SHMEMLAB_CTX_FN(T, N, _g, (const T* source, int pe), get_one(call, ctx, source, pe))

#define SHMEMLAB_UPDATE_ROWS(T, N, NAME, OP) \
  SHMEMLAB_CTX_FN(void, N, _atomic##NAME, (T* dest, T value, int pe), \
    update(call, ctx, AtomicOp::OP, dest, value, pe)) \
  SHMEMLAB_CTX_FN(T, N, _atomic_fetch##NAME, (T* dest, T value, int pe), \
    exchange(call, ctx, AtomicOp::OP, dest, value, pe))

#define SHMEMLAB_AMO_ROWS(T, N, A) \
  SHMEMLAB_UPDATE_ROWS(T, N, _add, add) \
  SHMEMLAB_CTX_FN(void, N, _atomic_inc, (T* dest, int pe), \
    update(call, ctx, AtomicOp::add, dest, 1, pe)) \
  SHMEMLAB_CTX_FN(T, N, _atomic_fetch_inc, (T* dest, int pe), \
    exchange(call, ctx, AtomicOp::add, dest, 1, pe)) \
  SHMEMLAB_CTX_FN(T, N, _atomic_compare_swap, (T* dest, T cond, T value, int pe), \
    exchange(call, ctx, AtomicOp::compare_swap, dest, value, pe, cond))

#define SHMEMLAB_EXTENDED_AMO_ROWS(T, N, A) \
  SHMEMLAB_CTX_FN(T, N, _atomic_fetch, (const T* source, int pe), \
    exchange(call, ctx, AtomicOp::fetch, source, 0, pe)) \
  SHMEMLAB_CTX_FN(void, N, _atomic_set, (T* dest, T value, int pe), \
    update(call, ctx, AtomicOp::set, dest, value, pe)) \
  SHMEMLAB_CTX_FN(T, N, _atomic_swap, (T* dest, T value, int pe), \
    exchange(call, ctx, AtomicOp::set, dest, value, pe))

#define SHMEMLAB_BITWISE_AMO_ROWS(T, N, A) \
  SHMEMLAB_UPDATE_ROWS(T, N, _and, bit_and) \
  SHMEMLAB_UPDATE_ROWS(T, N, _or, bit_or) \
  SHMEMLAB_UPDATE_ROWS(T, N, _xor, bit_xor)

/* VERB is `_wait_until` or `_test`. V is empty, or `_vector` with a value for each element. */
#define SHMEMLAB_WAIT_SET_ROWS(T, N, VERB, MEANING, ALL_RESULT, V, VALUES) \
  SHMEMLAB_FN(ALL_RESULT, N, VERB##_all##V, \
    (T* ivars, size_t nelems, const int* status, int cmp, VALUES cmp_value), \
    MEANING##_all(call, condition(call, ivars, nelems, status, cmp, cmp_value))) \
  SHMEMLAB_FN(size_t, N, VERB##_any##V, \
    (T* ivars, size_t nelems, const int* status, int cmp, VALUES cmp_value), \
    MEANING##_any(call, condition(call, ivars, nelems, status, cmp, cmp_value))) \
  SHMEMLAB_FN(size_t, N, VERB##_some##V, \
    (T* ivars, size_t nelems, size_t* indices, const int* status, int cmp, VALUES cmp_value), \
    MEANING##_some(call, condition(call, ivars, nelems, status, cmp, cmp_value), indices))

#define SHMEMLAB_WAIT_ROWS(T, N, A) \
  SHMEMLAB_FN(void, N, _wait_until, (T* ivar, int cmp, T cmp_value), \
    wait_all(call, condition(call, ivar, 1, nullptr, cmp, cmp_value))) \
  SHMEMLAB_FN(int, N, _test, (T* ivar, int cmp, T cmp_value), \
    test_all(call, condition(call, ivar, 1, nullptr, cmp, cmp_value))) \
  SHMEMLAB_WAIT_SET_ROWS(T, N, _wait_until, wait, void, , T) \
  SHMEMLAB_WAIT_SET_ROWS(T, N, _wait_until, wait, void, _vector, const T*)

#define SHMEMLAB_SIGNAL_ROWS \
  SHMEMLAB_CTX_FN(void, , _signal_set, (uint64_t* sig_addr, uint64_t sig_value, int pe), \
    update_word(call, ctx, sig_addr, signal_update(call, 0, sig_value), pe)) \
  SHMEMLAB_CTX_FN(void, , _signal_add, (uint64_t* sig_addr, uint64_t sig_value, int pe), \
    update_word(call, ctx, sig_addr, signal_update(call, 1, sig_value), pe)) \
  SHMEMLAB_FN(uint64_t, , _signal_fetch, (const uint64_t* sig_addr), signal_fetch(call, sig_addr)) \
  SHMEMLAB_FN(uint64_t, , _signal_wait_until, (uint64_t* sig_addr, int cmp, uint64_t cmp_value), \
    signal_wait(call, condition(call, sig_addr, 1, nullptr, cmp, cmp_value)))

#define SHMEMLAB_PE_QUIET_ROW \
  SHMEMLAB_CTX_FN(void, , _pe_quiet, (const int* target_pes, size_t npes), \
    quiet_pes(call, ctx, target_pes, npes))

/* TEAM and CONFIG are the API's own team and configuration types. */
#define SHMEMLAB_TEAM_QUERY_ROWS(TEAM) \
  SHMEMLAB_FN(int, , _my_pe, (void), my_pe(call)) \
  SHMEMLAB_FN(int, , _n_pes, (void), n_pes(call)) \
  SHMEMLAB_FN(void*, , _ptr, (const void* dest, int pe), \
    direct_pointer(call, TeamHandle::world, dest, pe)) \
  SHMEMLAB_FN(void, , _query_thread, (int* provided), query_thread(call, provided)) \
  SHMEMLAB_FN(int, , _team_my_pe, (TEAM team), team_my_pe(call, handle(team))) \
  SHMEMLAB_FN(int, , _team_n_pes, (TEAM team), team_n_pes(call, handle(team))) \
  SHMEMLAB_FN(int, , _team_translate_pe, (TEAM src_team, int src_pe, TEAM dest_team), \
    translate_pe(call, handle(src_team), src_pe, handle(dest_team))) \
  SHMEMLAB_FN(void, , _barrier_all, (void), barrier(call, default_context, TeamHandle::world)) \
  SHMEMLAB_FN(void, , _sync_all, (void), synchronize(call, TeamHandle::world))

#define SHMEMLAB_MANAGEMENT_ROWS(TEAM, CONFIG) \
  SHMEMLAB_FN(void, , _finalize, (void), finalize(call)) \
  SHMEMLAB_FN(void, , _info_get_version, (int* major_version, int* minor_version), \
    api_version(call, major_version, minor_version)) \
  SHMEMLAB_FN(void, , _info_get_name, (char* name), vendor_name(call, name)) \
  SHMEMLAB_FN(void*, , _malloc, (size_t bytes), allocate(call, bytes)) \
  SHMEMLAB_FN(void*, , _calloc, (size_t nelems, size_t bytes), \
    allocate_zeroed(call, nelems, bytes)) \
  SHMEMLAB_FN(void*, , _align, (size_t alignment, size_t bytes), \
    allocate_aligned(call, alignment, bytes)) \
  SHMEMLAB_FN(void, , _free, (void* ptr), deallocate(call, ptr)) \
  SHMEMLAB_FN(int, , _team_split_strided, (TEAM parent_team, int pe_start, int pe_stride, \
      int pe_size, const CONFIG* config, long config_mask, TEAM* new_team), \
    split_strided(call, parent_team, {pe_start, pe_stride, pe_size}, config, config_mask, \
      new_team)) \
  SHMEMLAB_FN(int, , _team_split_2d, (TEAM parent_team, int xrange, \
      const CONFIG* xaxis_config, long xaxis_mask, TEAM* xaxis_team, \
      const CONFIG* yaxis_config, long yaxis_mask, TEAM* yaxis_team), \
    split_2d(call, parent_team, xrange, xaxis_config, xaxis_mask, xaxis_team, yaxis_config, \
      yaxis_mask, yaxis_team)) \
  SHMEMLAB_FN(void, , _team_destroy, (TEAM team), destroy_team(call, handle(team)))

/* clang-format on */

#endif
