// rocSHMEM's functions that the host calls, as rows of the table that operations.h describes. Where
// releases differ in a name or a signature, the table has both.
#ifndef SHMEMLAB_API_ROCSHMEM_HPP
#define SHMEMLAB_API_ROCSHMEM_HPP

#include <shmemlab/api/operations.h>

// clang-format off
#define SHMEMLAB_ROC_ON_TEAM rocshmem_ctx_t ctx, rocshmem_team_t team
#define SHMEMLAB_ROC_ACTIVE_SET int pe_start, int log_pe_stride, int pe_size
#define SHMEMLAB_ROC_SET on(call, ctx, ActiveSet{pe_start, log_pe_stride, pe_size, p_sync})
#define SHMEMLAB_ROC_TEAM on(call, ctx, handle(team))
#define SHMEMLAB_ROC_OPERANDS operands(dest, source, counted(call, nelems))
// A PE outside a team has TEAM_INVALID for it, and may still make these calls.
#define SHMEMLAB_ROC_IF_MEMBER(...) \
  handle(team) == TeamHandle::invalid ? void() : void(__VA_ARGS__)

#define SHMEMLAB_ROC_TYPED_ROWS(T, N, A) \
  SHMEMLAB_PUT_GET_ROWS(T, N, , sizeof(T), ) SHMEMLAB_ELEMENT_ROWS(T, N) \
  SHMEMLAB_WAIT_ROWS(T, N, A) SHMEMLAB_WAIT_SET_ROWS(T, N, _wait_until, wait, void, _vector, T)
#define SHMEMLAB_ROC_TYPED_SIGNALS(T, N, A) SHMEMLAB_PUT_SIGNAL_ROWS(T, N, , sizeof(T), )

// The calls that the library has for both hosts and kernels.
#define SHMEMLAB_ROC_COMMON_ROWS SHMEMLAB_ROC_EITHER_SIDE_ROWS SHMEMLAB_ROC_THREAD_ROWS

#define SHMEMLAB_ROC_EITHER_SIDE_ROWS \
  SHMEMLAB_GPU_TYPES(SHMEMLAB_ROC_TYPED_ROWS, ) \
  SHMEMLAB_PUT_GET_ROWS(void, , mem, 1, ) \
  SHMEMLAB_AMO_TYPES(SHMEMLAB_AMO_ROWS, ) \
  SHMEMLAB_EXTENDED_AMO_TYPES(SHMEMLAB_EXTENDED_AMO_ROWS, ) \
  SHMEMLAB_BITWISE_AMO_TYPES(SHMEMLAB_BITWISE_AMO_ROWS, ) \
  SHMEMLAB_TEAM_QUERY_ROWS(rocshmem_team_t) \
  SHMEMLAB_FN(void, , _fence, (), fence(call, default_context)) \
  SHMEMLAB_FN(void, , _ctx_fence, (rocshmem_ctx_t ctx), fence(call, handle(ctx))) \
  SHMEMLAB_FN(void, , _quiet, (), quiet(call, default_context)) \
  SHMEMLAB_FN(void, , _ctx_quiet, (rocshmem_ctx_t ctx), quiet(call, handle(ctx))) \
  SHMEMLAB_FN(void, , _team_sync, (rocshmem_team_t team), \
    SHMEMLAB_ROC_IF_MEMBER(synchronize(call, handle(team))))

// rocSHMEM has these only for a kernel's thread.
#define SHMEMLAB_ROC_THREAD_ROWS \
  SHMEMLAB_GPU_TYPES(SHMEMLAB_ROC_TYPED_SIGNALS, ) SHMEMLAB_PUT_SIGNAL_ROWS(void, , mem, 1, ) \
  SHMEMLAB_SIGNAL_ROWS SHMEMLAB_PE_QUIET_ROW \
  SHMEMLAB_CTX_FN(void, , _fence, (int pe), fence(call, ctx, pe)) \
  SHMEMLAB_FN(int, , _ctx_my_pe, (rocshmem_ctx_t ctx), \
    team_my_pe(call, context_team(call, handle(ctx)))) \
  SHMEMLAB_FN(int, , _ctx_n_pes, (rocshmem_ctx_t ctx), \
    team_n_pes(call, context_team(call, handle(ctx)))) \
  SHMEMLAB_FN(void, , _barrier, (), barrier(call, default_context, TeamHandle::world)) \
  SHMEMLAB_FN(void, , _ctx_barrier, (SHMEMLAB_ROC_ON_TEAM), \
    barrier(call, handle(ctx), handle(team))) \
  SHMEMLAB_FN(void, , _ctx_sync, (SHMEMLAB_ROC_ON_TEAM), synchronize(call, SHMEMLAB_ROC_TEAM))

// ROWS(T, N, name, operator) for each reduction that rocSHMEM has.
#define SHMEMLAB_ROC_ARITHMETIC(T, N, ROWS) \
  ROWS(T, N, _sum, sum) ROWS(T, N, _prod, product) ROWS(T, N, _min, min) ROWS(T, N, _max, max)
#define SHMEMLAB_ROC_BITWISE(T, N, ROWS) \
  ROWS(T, N, _and, bit_and) ROWS(T, N, _or, bit_or) ROWS(T, N, _xor, bit_xor)
#define SHMEMLAB_ROC_REDUCTIONS(ROWS) \
  SHMEMLAB_GPU_TYPES(SHMEMLAB_ROC_ARITHMETIC, ROWS) \
  SHMEMLAB_CLASSIC_INTEGERS(SHMEMLAB_ROC_BITWISE, ROWS) \
  SHMEMLAB_BITWISE_REDUCE_TYPES(SHMEMLAB_ROC_BITWISE, ROWS)

#define SHMEMLAB_ROC_HOST_REDUCE_ROWS(T, N, NAME, OP) \
  SHMEMLAB_FN(int, _ctx##N, NAME##_reduce, \
    (SHMEMLAB_ROC_ON_TEAM, T* dest, const T* source, int nelems), \
    reduce(call, SHMEMLAB_ROC_TEAM, SHMEMLAB_ROC_OPERANDS, ReduceOp::OP)) \
  SHMEMLAB_FN(int, _ctx##N, NAME##_reduce_scatter, \
    (SHMEMLAB_ROC_ON_TEAM, T* dest, const T* source, int nelems), \
    call_collective(call, CollectiveKind::reduce_scatter, SHMEMLAB_ROC_TEAM, \
                    SHMEMLAB_ROC_OPERANDS, ReduceOp::OP)) \
  SHMEMLAB_FN(void, _ctx##N, NAME##_to_all, \
    (SHMEMLAB_ROC_ON_TEAM, T* dest, const T* source, int nelems), \
    reduce(call, SHMEMLAB_ROC_TEAM, SHMEMLAB_ROC_OPERANDS, ReduceOp::OP)) \
  SHMEMLAB_FN(void, _ctx##N, NAME##_to_all, (rocshmem_ctx_t ctx, T* dest, const T* source, \
      int nelems, SHMEMLAB_ROC_ACTIVE_SET, T* p_wrk, long* p_sync), \
    reduce(call, SHMEMLAB_ROC_SET, SHMEMLAB_ROC_OPERANDS, ReduceOp::OP))

#define SHMEMLAB_ROC_HOST_BROADCAST_ROWS(T, N, A) \
  SHMEMLAB_FN(void, _ctx##N, _broadcast, \
    (SHMEMLAB_ROC_ON_TEAM, T* dest, const T* source, int nelems, int pe_root), \
    broadcast(call, SHMEMLAB_ROC_TEAM, SHMEMLAB_ROC_OPERANDS, pe_root)) \
  SHMEMLAB_FN(void, _ctx##N, _broadcast, (rocshmem_ctx_t ctx, T* dest, const T* source, \
      int nelems, int pe_root, SHMEMLAB_ROC_ACTIVE_SET, long* p_sync), \
    broadcast(call, SHMEMLAB_ROC_SET, SHMEMLAB_ROC_OPERANDS, pe_root))

#define SHMEMLAB_ROC_INIT_ROWS \
  SHMEMLAB_FN(void, , _init, (), init_on(call, MPI_COMM_WORLD)) \
  SHMEMLAB_FN(void, , _init, (MPI_Comm comm), init_on(call, comm)) \
  SHMEMLAB_FN(int, , _init_thread, (int requested, int* provided), \
    init_thread_on(call, provided, MPI_COMM_WORLD)) \
  SHMEMLAB_FN(int, , _init_thread, (int requested, int* provided, MPI_Comm comm), \
    init_thread_on(call, provided, comm)) \
  SHMEMLAB_FN(int, , _init_attr, (unsigned int flags, rocshmem_init_attr_t* attr), \
    init_attr(call, flags, attr))

#define SHMEMLAB_ROC_HOST_ROWS \
  SHMEMLAB_MANAGEMENT_ROWS(rocshmem_team_t, rocshmem_team_config_t) \
  SHMEMLAB_ROC_REDUCTIONS(SHMEMLAB_ROC_HOST_REDUCE_ROWS) \
  SHMEMLAB_GPU_TYPES(SHMEMLAB_ROC_HOST_BROADCAST_ROWS, ) \
  SHMEMLAB_FN(void, , _barrier, (rocshmem_team_t team), \
    SHMEMLAB_ROC_IF_MEMBER(barrier(call, default_context, handle(team)))) \
  SHMEMLAB_FN(int, , _get_uniqueid, (rocshmem_uniqueid_t* uid), get_unique_id(uid)) \
  SHMEMLAB_FN(int, , _set_attr_uniqueid_args, \
    (int rank, int nranks, rocshmem_uniqueid_t* uid, rocshmem_init_attr_t* attr), \
    set_unique_id(rank, nranks, uid, attr)) \
  SHMEMLAB_FN(void, , _global_exit, (int status), global_exit(call, status)) \
  SHMEMLAB_FN(void, , _vendor_get_version_info, (int* major_version, int* minor_version, \
      int* patch_version), vendor_version(call, major_version, minor_version, patch_version)) \
  SHMEMLAB_FN(BackendType, , _query_backend_type, (), backend_type(call)) \
  SHMEMLAB_FN(void, , _dump_stats, (), print_statistics(call)) \
  SHMEMLAB_FN(void, , _reset_stats, (), reset_statistics(call)) \
  SHMEMLAB_FN(int, , _ctx_create, (int64_t options, rocshmem_ctx_t* ctx), \
    new_context(call, TeamHandle::world, ctx)) \
  SHMEMLAB_FN(void, , _ctx_destroy, (rocshmem_ctx_t ctx), destroy_context(call, handle(ctx))) \
  SHMEMLAB_FN(int, , _buffer_register, (void* addr, size_t length), \
    status_of(register_buffer(call, addr, length))) \
  SHMEMLAB_FN(int, , _buffer_unregister, (void* addr), status_of(unregister_buffer(call, addr))) \
  SHMEMLAB_FN(void, , _buffer_unregister_all, (), unregister_all_buffers(call)) \
  SHMEMLAB_FN(void*, , _buffer_register_symmetric, (void* addr, size_t length), \
    register_symmetric(call, addr, length)) \
  SHMEMLAB_FN(int, , _buffer_unregister_symmetric, (void* addr), \
    status_of(unregister_symmetric(call, addr))) \
  SHMEMLAB_FN(void*, , _get_device_ctx, (), default_context_token()) \
  SHMEMLAB_FN(int, , _hipmodule_init, (hipModule_t hip_module), module_init(call, hip_module)) \
  SHMEMLAB_FN(int, , _hipmodule_init, (hipModule_t hip_module, hipStream_t stream), \
    module_init(call, hip_module))

// The calls that wait their turn in a stream, and then run on the device.
#define SHMEMLAB_ROC_STREAM_REDUCE_ROW(T, N, NAME, OP) \
  SHMEMLAB_FN(int, _ctx##N, NAME##_reduce_on_stream, \
    (SHMEMLAB_ROC_ON_TEAM, T* dest, const T* source, int nelems, hipStream_t stream), \
    on_stream(call, stream, {.kind = StreamWork::Kind::reduce, \
      .team = SHMEMLAB_ROC_TEAM.team, .operands = SHMEMLAB_ROC_OPERANDS, .op = ReduceOp::OP}))

#define SHMEMLAB_ROC_ON_STREAM(NAME, PARAMS, KIND, ...) \
  SHMEMLAB_FN(void, , NAME##_on_stream, PARAMS, \
    on_stream(call, stream, {.kind = StreamWork::Kind::KIND, __VA_ARGS__}))
#define SHMEMLAB_ROC_BYTES .operands = operands(dest, source, bytes)

#define SHMEMLAB_ROC_STREAM_ROWS \
  SHMEMLAB_ROC_REDUCTIONS(SHMEMLAB_ROC_STREAM_REDUCE_ROW) \
  SHMEMLAB_ROC_ON_STREAM(_quiet, (hipStream_t stream), quiet, ) \
  SHMEMLAB_ROC_ON_STREAM(_barrier_all, (hipStream_t stream), barrier, ) \
  SHMEMLAB_ROC_ON_STREAM(_sync_all, (hipStream_t stream), sync, ) \
  SHMEMLAB_ROC_ON_STREAM(_barrier, (rocshmem_team_t team, hipStream_t stream), \
    barrier, .team = handle(team)) \
  SHMEMLAB_ROC_ON_STREAM(_team_sync, (rocshmem_team_t team, hipStream_t stream), \
    sync, .team = handle(team)) \
  SHMEMLAB_ROC_ON_STREAM(_putmem, \
    (void* dest, const void* source, size_t bytes, int pe, hipStream_t stream), \
    put, SHMEMLAB_ROC_BYTES, .peer = pe) \
  SHMEMLAB_ROC_ON_STREAM(_getmem, \
    (void* dest, const void* source, size_t bytes, int pe, hipStream_t stream), \
    get, SHMEMLAB_ROC_BYTES, .peer = pe) \
  SHMEMLAB_ROC_ON_STREAM(_putmem_signal, (void* dest, const void* source, size_t bytes, \
      uint64_t* sig_addr, uint64_t sig_value, int sig_op, int pe, hipStream_t stream), \
    put_signal, SHMEMLAB_ROC_BYTES, .signal = {sig_addr, sig_value, sig_op}, .peer = pe) \
  SHMEMLAB_ROC_ON_STREAM(_signal_wait_until, \
    (uint64_t* sig_addr, int cmp, uint64_t cmp_value, hipStream_t stream), \
    signal_wait, .signal = {sig_addr, cmp_value, cmp}) \
  SHMEMLAB_ROC_ON_STREAM(_alltoallmem, \
    (rocshmem_team_t team, void* dest, const void* source, size_t bytes, hipStream_t stream), \
    alltoall, .team = handle(team), SHMEMLAB_ROC_BYTES) \
  SHMEMLAB_ROC_ON_STREAM(_broadcastmem, (rocshmem_team_t team, void* dest, const void* source, \
      size_t bytes, int pe_root, hipStream_t stream), \
    broadcast, .team = handle(team), SHMEMLAB_ROC_BYTES, .peer = pe_root)

// The 16-bit floating-point types came with 3.x.
#define SHMEMLAB_ROC_SHORT_FLOAT_EITHER_SIDE_ROWS SHMEMLAB_SHORT_FLOATS(SHMEMLAB_ROC_TYPED_ROWS, )
#define SHMEMLAB_ROC_SHORT_FLOAT_THREAD_ROWS SHMEMLAB_SHORT_FLOATS(SHMEMLAB_ROC_TYPED_SIGNALS, )
#define SHMEMLAB_ROC_SHORT_FLOAT_COMMON_ROWS \
  SHMEMLAB_ROC_SHORT_FLOAT_EITHER_SIDE_ROWS SHMEMLAB_ROC_SHORT_FLOAT_THREAD_ROWS
#define SHMEMLAB_ROC_SHORT_FLOAT_HOST_ROWS \
  SHMEMLAB_SHORT_FLOATS(SHMEMLAB_ROC_HOST_BROADCAST_ROWS, ) \
  SHMEMLAB_SHORT_FLOATS(SHMEMLAB_ROC_ARITHMETIC, SHMEMLAB_ROC_HOST_REDUCE_ROWS) \
  SHMEMLAB_SHORT_FLOATS(SHMEMLAB_ROC_ARITHMETIC, SHMEMLAB_ROC_STREAM_REDUCE_ROW)
// clang-format on

#endif
