// The order that streams, barriers, and HIP's atomics and fences give, each left out and put in.
// clang-format off: a marker must stay on the line of its access.
#include <hip/hip_cooperative_groups.h>
#include <hip/hip_runtime.h>

#include <cassert>
#include <rocshmem/rocshmem.hpp>

#include "races.h"

using namespace rocshmem;

namespace {

constexpr int threads = 128;

struct Memory {
  long data[4 * threads];
  long out[4 * threads];
  long flag;
  unsigned counter;
  uint64_t signal;
};

bool fixed;
int me;
Memory* memory;

#define KERNEL(name) __global__ void name##_kernel(Memory* m, [[maybe_unused]] bool fixed, [[maybe_unused]] int me)
#define LAUNCH(name, blocks, stream) name##_kernel<<<blocks, threads, 0, stream>>>(memory, fixed, me)
#define KERNEL_SCENARIO(name, blocks) \
  KERNEL(name); \
  void name() { LAUNCH(name, blocks, nullptr); } \
  KERNEL(name)

__device__ Memory* on_pe(Memory* m, int pe) { return static_cast<Memory*>(rocshmem_ptr(m, pe)); }

template <int scope>
__device__ void acquire(long* flag) {
  while (__hip_atomic_load(flag, __ATOMIC_ACQUIRE, scope) == 0) continue;
}

KERNEL_SCENARIO(cheap_fence, 1) {
  if (me == 0) {
    Memory* peer = on_pe(m, 1);
    if (threadIdx.x >= 64) peer->data[threadIdx.x] = 1;  // @cheap_fence.1
    asm volatile("s_waitcnt vmcnt(0)" ::: "memory");
    __syncthreads();
    if (threadIdx.x == 0)
      __hip_atomic_store(&peer->flag, 1, fixed ? __ATOMIC_RELEASE : __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_SYSTEM);
  } else {
    acquire<__HIP_MEMORY_SCOPE_SYSTEM>(&m->flag);
    m->out[threadIdx.x] = m->data[threadIdx.x];  // @cheap_fence.2
  }
}

KERNEL_SCENARIO(agent_fence_for_peer, 1) {
  if (me == 0) {
    on_pe(m, 1)->data[threadIdx.x] = 1;  // @agent_fence_for_peer.1
    fixed ? __threadfence_system() : __threadfence();
    __syncthreads();
    if (threadIdx.x == 0) *static_cast<volatile long*>(&on_pe(m, 1)->flag) = 1;
  } else {
    if (threadIdx.x == 0) rocshmem_long_wait_until(&m->flag, ROCSHMEM_CMP_EQ, 1);
    __syncthreads();
    m->out[threadIdx.x] = m->data[threadIdx.x];  // @agent_fence_for_peer.2
  }
}

KERNEL_SCENARIO(narrow_release, 2) {
  if (threadIdx.x != 0) return;
  if (blockIdx.x == 0) {
    m->data[0] = 1;  // @narrow_release.1
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    FIX(__builtin_amdgcn_fence(__ATOMIC_RELEASE, "agent"));
    __hip_atomic_store(&m->flag, 1, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
  } else {
    acquire<__HIP_MEMORY_SCOPE_AGENT>(&m->flag);
    m->out[0] = m->data[0];  // @narrow_release.2
  }
}

KERNEL_SCENARIO(narrow_acquire, 2) {
  if (blockIdx.x == 0 && threadIdx.x == 0) {
    m->data[0] = 1;  // @narrow_acquire.1
    __hip_atomic_store(&m->flag, 1, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_AGENT);
  } else if (threadIdx.x == 64) {
    if (fixed && blockIdx.x == 1) acquire<__HIP_MEMORY_SCOPE_AGENT>(&m->flag);
    if (!fixed || blockIdx.x == 0) acquire<__HIP_MEMORY_SCOPE_WORKGROUP>(&m->flag);
    m->out[blockIdx.x] = m->data[0];  // @narrow_acquire.2
  }
}

KERNEL_SCENARIO(narrow_counter, 2) {
  long* counter = &m->data[fixed ? blockIdx.x : 0];
  __hip_atomic_fetch_add(counter, 1, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP);  // @narrow_counter.1 @narrow_counter.2
}

KERNEL_SCENARIO(no_group_barrier, 40) {
  __shared__ long tile[threads];
  tile[threadIdx.x] = 1;  // @no_group_barrier.1
  fixed ? __syncthreads() : __syncwarp();
  const long seen = tile[threads - 1 - threadIdx.x];  // @no_group_barrier.2
  assert(seen == 1 || !fixed);
}

KERNEL_SCENARIO(no_wave_barrier, 1) {
  m->data[threadIdx.x] = 1;  // @no_wave_barrier.1
  if (!fixed) m->out[0] = m->data[threadIdx.x ^ 1];  // @no_wave_barrier.2
  __syncwarp();
  m->out[threadIdx.x] = m->data[threadIdx.x ^ 1];
}

// Every thread reads, and the writer is in the wave of some of them.
KERNEL_SCENARIO(write_after_reads, 1) {
  m->out[threadIdx.x] = m->data[0];  // @write_after_reads.1
  fixed ? __syncthreads() : __syncwarp();
  if (threadIdx.x == 0) m->data[0] = 1;  // @write_after_reads.2
}

KERNEL_SCENARIO(last_block, 4) {
  __shared__ bool is_last;
  m->data[(blockIdx.x * threads) + threadIdx.x] = 1;  // @last_block.1
  FIX(__threadfence());
  __syncthreads();
  if (threadIdx.x == 0) is_last = atomicInc(&m->counter, 100) == gridDim.x - 1;
  __syncthreads();
  if (!is_last) return;
  __threadfence();
  for (unsigned block = 0; block < gridDim.x; ++block)
    m->out[threadIdx.x] += m->data[(block * threads) + threadIdx.x];  // @last_block.2
  if (threadIdx.x == 0) m->counter = 0;
}

KERNEL(no_grid_barrier) {
  m->data[(blockIdx.x * threads) + threadIdx.x] = 1;  // @no_grid_barrier.1
  fixed ? cooperative_groups::this_grid().sync() : __syncthreads();
  m->out[(blockIdx.x * threads) + threadIdx.x] = m->data[threadIdx.x];  // @no_grid_barrier.2
}

void no_grid_barrier() {
  void* arguments[] = {&memory, &fixed, &me};
  EXPECT(hipLaunchCooperativeKernel(no_grid_barrier_kernel, 4, threads, arguments, 0, nullptr) == hipSuccess);
}

// Whichever wave does the work here, on a card the other does a part of it.
KERNEL_SCENARIO(unfilled_source, 1) {
  if (threadIdx.x == 0) m->data[100] = 1;  // @unfilled_source.1
  FIX(__syncthreads());
  rocshmem_long_put_wg(m->out, m->data, threads, 1 - me);  // @unfilled_source.2
  m->data[threadIdx.x] = 2;
}

KERNEL_SCENARIO(quiet_before_barrier, 1) {
  if (me == 0) {
    rocshmem_long_p(&m->data[threadIdx.x], 1, 1);  // @quiet_before_barrier.1
    FIX(__syncthreads());
    if (threadIdx.x == 0) rocshmem_quiet();
    __syncthreads();
    if (threadIdx.x == 0) rocshmem_long_atomic_inc(&m->flag, 1);
  } else {
    rocshmem_long_wait_until(&m->flag, ROCSHMEM_CMP_EQ, 1);
    m->out[threadIdx.x] = m->data[threadIdx.x];  // @quiet_before_barrier.2
  }
}

KERNEL_SCENARIO(one_waiter, 1) {
  rocshmem_long_put_signal_wg(m->data, m->data + threads, threads, &m->signal, 1, ROCSHMEM_SIGNAL_SET, 1 - me);  // @one_waiter.1
  if (threadIdx.x == 0) rocshmem_uint64_wait_until(&m->signal, ROCSHMEM_CMP_EQ, 1);
  FIX(__syncthreads());
  m->out[threadIdx.x] = m->data[threadIdx.x];  // @one_waiter.2
}

KERNEL_SCENARIO(busy_local, 2) {
  long local = 0;
  rocshmem_long_get_nbi(&local, m->data, 1, 1 - me);  // @busy_local.1
  FIX(rocshmem_quiet());
  m->out[(blockIdx.x * threads) + threadIdx.x] = local;  // @busy_local.2
  rocshmem_quiet();
}

KERNEL_SCENARIO(group_sync_as_barrier, 1) {
  __shared__ rocshmem_ctx_t context;
  rocshmem_wg_ctx_create(0, &context);
  rocshmem_ctx_long_p(context, &m->data[threadIdx.x], 1, 1 - me);  // @group_sync_as_barrier.1
  fixed ? rocshmem_ctx_barrier_wg(context, ROCSHMEM_TEAM_WORLD) : rocshmem_sync_all_wg();
  m->out[threadIdx.x] = m->data[threads - 1 - threadIdx.x];  // @group_sync_as_barrier.2
  rocshmem_wg_ctx_destroy(&context);
}

KERNEL(fill) { m->data[threadIdx.x] = 1; }  // @no_event.1 @no_stream_wait.1 @copy_in_other_stream.1
KERNEL(use) { m->out[threadIdx.x] = m->data[threadIdx.x]; }  // @no_event.2
KERNEL(send) { rocshmem_long_p(&m->data[threadIdx.x], 1, 1 - me); }  // @barrier_before_kernel_ends.1

hipStream_t new_stream() {
  hipStream_t stream = nullptr;
  EXPECT(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking) == hipSuccess);
  return stream;
}

void no_event() {
  hipStream_t first = new_stream();
  hipStream_t second = new_stream();
  hipEvent_t filled = nullptr;
  EXPECT(hipEventCreate(&filled) == hipSuccess);
  LAUNCH(fill, 1, first);
  EXPECT(hipEventRecord(filled, first) == hipSuccess);
  FIX(EXPECT(hipStreamWaitEvent(second, filled) == hipSuccess));
  LAUNCH(use, 1, second);
}

void no_stream_wait() {
  LAUNCH(fill, 1, nullptr);
  FIX(while (hipStreamQuery(nullptr) != hipSuccess) continue);
  memory->out[0] = memory->data[5];  // @no_stream_wait.2
}

void copy_in_other_stream() {
  long host[2];
  hipStream_t stream = nullptr;
  EXPECT(hipStreamCreateWithFlags(&stream, fixed ? hipStreamDefault : hipStreamNonBlocking) == hipSuccess);
  LAUNCH(fill, 1, stream);
  EXPECT(hipMemcpy(host, memory->data, sizeof host, hipMemcpyDeviceToHost) == hipSuccess);  // @copy_in_other_stream.2
}

void barrier_before_kernel_ends() {
  long host[2];
  LAUNCH(send, 1, nullptr);
  FIX(EXPECT(hipDeviceSynchronize() == hipSuccess));
  rocshmem_barrier_all();
  EXPECT(hipMemcpy(host, memory->data, sizeof host, hipMemcpyDeviceToHost) == hipSuccess);  // @barrier_before_kernel_ends.2
}

void late_memset() {
  hipStream_t stream = new_stream();
  EXPECT(hipMemsetAsync(&memory->signal, 0, 8, stream) == hipSuccess);  // @late_memset.1
  FIX(EXPECT(hipStreamSynchronize(stream) == hipSuccess));
  rocshmem_barrier_all();
  rocshmem_putmem_signal_on_stream(memory->out, memory->data, 64, &memory->signal, 1, ROCSHMEM_SIGNAL_SET, 1 - me, stream);  // @late_memset.2
  rocshmem_signal_wait_until_on_stream(&memory->signal, ROCSHMEM_CMP_EQ, 1, stream);
  EXPECT(hipMemsetAsync(memory->out, 0, 64, stream) == hipSuccess);
}

// What kernels commonly do, and what is right on a card.
KERNEL_SCENARIO(idioms, 4) {
  __shared__ volatile long sums[threads];
  sums[threadIdx.x] = 1;
  __syncthreads();
  for (unsigned step = 64; threadIdx.x < 64 && step != 0; step /= 2) sums[threadIdx.x] = sums[threadIdx.x] + sums[threadIdx.x + step];
  m->out[0] = 1;

  auto* word = reinterpret_cast<unsigned long long*>(&m->data[0]);
  unsigned long long old = *word;
  for (unsigned long long assumed = ~old; assumed != old;) old = atomicCAS(word, assumed = old, old + 1);

  if (threadIdx.x != 0) return;
  while (atomicCAS(&m->counter, 0, 1) != 0) continue;
  __threadfence();
  m->out[1] += sums[0];
  __threadfence();
  atomicExch(&m->counter, 0);
}

// A volatile read happens, and orders nothing.
KERNEL_SCENARIO(unordered_barriers, 2) {
  if (threadIdx.x != 0) return;
  if (blockIdx.x == 1) {
    FIX(acquire<__HIP_MEMORY_SCOPE_AGENT>(&m->flag));
    const long start = wall_clock64();
    while (wall_clock64() - start < 100000) continue;
    m->out[0] = *static_cast<volatile long*>(&m->data[0]);
  }
  rocshmem_sync_all();
  __hip_atomic_store(&m->flag, 1, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_AGENT);
}

int run(int argc, char** argv) {
  SCENARIO(cheap_fence);
  SCENARIO(agent_fence_for_peer);
  SCENARIO(narrow_release);
  SCENARIO(narrow_acquire);
  SCENARIO(narrow_counter);
  SCENARIO(no_group_barrier);
  SCENARIO(no_wave_barrier);
  SCENARIO(write_after_reads);
  SCENARIO(last_block);
  SCENARIO(no_grid_barrier);
  SCENARIO(unfilled_source);
  SCENARIO(quiet_before_barrier);
  SCENARIO(one_waiter);
  SCENARIO(busy_local);
  SCENARIO(group_sync_as_barrier);
  SCENARIO(no_event);
  SCENARIO(no_stream_wait);
  SCENARIO(copy_in_other_stream);
  SCENARIO(barrier_before_kernel_ends);
  SCENARIO(late_memset);
  SCENARIO(idioms);
  SCENARIO(unordered_barriers);
  return no_scenario(argc, argv);
}

}  // namespace

int main(int argc, char** argv) {
  fixed = is_fixed(argc, argv) != 0;
  rocshmem_init();
  me = rocshmem_my_pe();
  memory = static_cast<Memory*>(rocshmem_calloc(1, sizeof(Memory)));
  const int status = run(argc, argv);
  if (strcmp(argv[1], "no_stream_wait") != 0) EXPECT(hipDeviceSynchronize() == hipSuccess);
  rocshmem_finalize();
  return status;
}
