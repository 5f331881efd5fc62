// Kernels that break rocSHMEM's rules, and the twins that keep them. A comment marks the line that
// the report of the scenario with that name must give.

#include <hip/hip_cooperative_groups.h>

#include "rocshmem_device.hpp"

// The receiver clears its flag, and the sender signals it.
__global__ void clear(uint64_t* flag) { *flag = 0; }

__global__ void signal_and_wait(int* data, const int* source, uint64_t* flag) {
  if (me() == 0) return rocshmem_int_put_signal(data, source, 1, flag, 1, ROCSHMEM_SIGNAL_SET, 1);
  rocshmem_uint64_wait_until(flag, ROCSHMEM_CMP_EQ, 1);  // @late_clear
  assert(*data == 42);
}

static void clear_then_signal(bool ordered) {
  int* data = zeros<int>(2);
  auto* flag = zeros<uint64_t>();
  data[1] = 42;
  if (me() == 1) clear<<<1, 1>>>(flag);
  if (ordered) finish();
  signal_and_wait<<<1, 1>>>(data, data + 1, flag);
  finish();
}
static void late_clear() { clear_then_signal(false); }
static void early_clear() { clear_then_signal(true); }

/// The second operation cleans a flag for next time, perhaps the one that the first still needs.
static void clean_during_operation(int cleaned) {
  long* flags = zeros<long>(2);
  run(1, 1, [=] __device__ {
    rocshmem_long_atomic_add(&flags[0], 1, next());
    flags[cleaned] = 0;
    rocshmem_long_wait_until(&flags[0], ROCSHMEM_CMP_NE, 0);  // @wiped_flag
  });
}
static void wiped_flag() { clean_during_operation(0); }
static void spared_flag() { clean_during_operation(1); }

static void foreign_signal_op() {
  auto* words = zeros<uint64_t>(3);
  run(1, 64, [=] __device__ {
    rocshmem_putmem_signal_wg(words, words + 1, 8, words + 2, 1, 10, 1);  // @foreign_signal_op
  });
}

static void foreign_comparison() {
  rocshmem_signal_wait_until_on_stream(zeros<uint64_t>(), 6, 1, nullptr);  // @foreign_comparison
  finish();
}

static void world_number() {
  int* word = zeros<int>();
  rocshmem_team_t odd = split(1, 2, 2);
  run(1, 64, [=] __device__ {
    __shared__ rocshmem_ctx_t ctx;
    if (rocshmem_wg_team_create_ctx(odd, 0, &ctx) != 0) return;
    rocshmem_ctx_int_atomic_add(ctx, word, 1, 2);  // @world_number
  });
}

static void failed_context() {
  int* word = zeros<int>();
  run(3, 64, [=] __device__ {
    __shared__ rocshmem_ctx_t ctx;
    rocshmem_wg_ctx_create(0, &ctx);      // @refusal
    rocshmem_ctx_int_p(ctx, word, 1, 0);  // @failed_context
  });
}

static void destroyed_context() {
  run(1, 128, [] __device__ {
    __shared__ rocshmem_ctx_t ctx;
    rocshmem_wg_ctx_create(0, &ctx);
    rocshmem_wg_ctx_destroy(&ctx);  // @destruction
    __syncthreads();
    rocshmem_ctx_quiet(ctx);  // @destroyed_context
  });
}

static void host_context() {
  rocshmem_ctx_t ctx;
  rocshmem_ctx_create(0, &ctx);
  run(1, 1, [=] __device__ { rocshmem_ctx_quiet(ctx); });  // @host_context
}

__global__ void allocator(void* (*allocate)(size_t)) {
  if (blockIdx.x == 2 && threadIdx.x == 7) allocate(8);  // @host_call
}
static void host_call() { allocator<<<3, 8>>>(rocshmem_malloc), finish(); }

static const auto& group_barrier = rocshmem_barrier_all_wg;
static void device_call() {
  group_barrier();  // @device_call
}

static void narrow_waves() {
  int* words = zeros<int>(8);
  run(1, 4 * 32, [=] __device__ {
    const unsigned wave = threadIdx.x / 32;
    rocshmem_int_put_wave(words + wave, words + 4 + wave, 1, next());  // @narrow_waves
  });
}

static void different_roots() {
  int* words = zeros<int>(2);
  run(1, 128, [=] __device__ {
    const int root = threadIdx.x < 64 ? 0 : 1;
    rocshmem_int_broadcast_wg(ROCSHMEM_TEAM_WORLD, words, words + 1, 1, root);  // @different_roots
  });
}

static void lone_thread() {
  run(1, 128, [] __device__ {
    if (threadIdx.x == 0) rocshmem_barrier_all_wg();  // @lone_thread
  });
}

static void uneven_counts() {
  int* words = zeros<int>(16);
  run(1, 1, [=] __device__ {
    const size_t in[] = {1, 1}, out[] = {1, 2}, at[] = {0, 4};
    const auto world = ROCSHMEM_TEAM_WORLD;
    rocshmem_int_alltoallv_wg(world, words, in, at, words + 8, out, at);  // @uneven_counts
  });
}

struct Vector {
  using element_type = int;
  static constexpr int ndim = 1;
  int* data;
  __device__ int* data_handle() const { return data; }
  __device__ int stride(int) const { return 2; }
};

struct Index {
  int value;
  __device__ int get(int) const { return value; }
};

static void long_tile() {
  const Vector dest{zeros<int>(8)};
  const Vector source{zeros<int>(16)};
  run(1, 1, [=] __device__ {
    rocshmem_tile_put(dest, source, Index{1}, Index{5}, 0, 0);  // @long_tile
  });
}

static void host_meets_device() {
  if (me() == 0) return rocshmem_barrier_all();
  run(1, 1, [] __device__ { rocshmem_barrier_all(); });  // @host_meets_device
}

// Collectives on one team, with and without an order between them.

__global__ void by_groups() { rocshmem_barrier_all_wg(); }   // @two_groups @two_kernels
__global__ void by_waves() { rocshmem_barrier_all_wave(); }  // @two_waves
__global__ void by_threads() { rocshmem_barrier_all(); }     // @two_threads

static void two_groups() { by_groups<<<2, 64>>>(), finish(); }
static void two_waves() { by_waves<<<1, 128>>>(), finish(); }
static void two_threads() { by_threads<<<1, 2>>>(), finish(); }

static void two_kernels() {
  by_groups<<<1, 64, 0, new_stream()>>>();
  by_groups<<<1, 64, 0, new_stream()>>>();
  finish();
}

static void two_streams() {
  rocshmem_barrier_all_on_stream(new_stream());  // @first_stream
  rocshmem_sync_all_on_stream(new_stream());     // @two_streams
  finish();
}

/// The first group has finished long before the second calls, and has used an atomic since.
static void far_apart() {
  int* done = zeros<int>();
  run(2, 1, [=] __device__ {
    for (unsigned naps = 0; naps < 2000 * blockIdx.x; ++naps) __builtin_amdgcn_s_sleep(100);
    rocshmem_barrier_all_wg();  // @far_apart
    atomicAdd(done, 1);
  });
}

static void ordered_in_a_group() {
  int* words = zeros<int>(2);
  run(1, 128, [=] __device__ {
    if (threadIdx.x == 1) rocshmem_barrier_all();
    if (threadIdx.x == 0) rocshmem_sync_all();
    if (int(threadIdx.x) < warpSize) rocshmem_barrier_all_wave();
    __syncthreads();
    if (threadIdx.x == 100) rocshmem_barrier_all();
    rocshmem_int_put_wg(words, words + 1, 1, next());
    if (threadIdx.x == 3) rocshmem_barrier_all();
    rocshmem_barrier_all_wg();
    if (threadIdx.x == 70) rocshmem_barrier_all();
  });
}

static void ordered_by_streams() {
  hipStream_t first = new_stream();
  hipStream_t second = new_stream();
  hipEvent_t event = nullptr;
  EXPECT(hipEventCreate(&event) == hipSuccess);
  by_groups<<<1, 64, 0, first>>>();
  rocshmem_barrier_all_on_stream(first);
  EXPECT(hipEventRecord(event, first) == hipSuccess &&
         hipStreamWaitEvent(second, event, 0) == hipSuccess);
  by_waves<<<1, 32, 0, second>>>();
  EXPECT(hipStreamSynchronize(second) == hipSuccess);
  by_threads<<<1, 1, 0, first>>>();
  finish();
}

__global__ void in_grid_turns() {
  for (unsigned turn = 0; turn < gridDim.x; ++turn) {
    if (blockIdx.x == turn) rocshmem_barrier_all_wg();
    cooperative_groups::this_grid().sync();
  }
}

static void ordered_by_grid_barrier() {
  EXPECT(hipLaunchCooperativeKernel(reinterpret_cast<const void*>(in_grid_turns), 3, 64, nullptr, 0,
                                    nullptr) == hipSuccess);
  finish();
}

/// Each group waits for its turn in another way. The host takes one too, and then starts a kernel.
static void ordered_by_flags() {
  int* turn = zeros<int>();
  volatile int* watched = turn;
  kernel_of<<<4, 128, 0, new_stream()>>>([=] __device__ {
    const int own = int(blockIdx.x);
    if (threadIdx.x == 70) {
      if (own == 1)
        while (*watched != own) continue;
      if (own == 2)
        while (atomicAdd(turn, 0) != own) continue;
      if (own == 3) rocshmem_int_wait_until(turn, ROCSHMEM_CMP_EQ, own);
    }
    rocshmem_barrier_all_wg();
    if (threadIdx.x == 0) *watched = own + 1;
  });
  while (*watched != 4) continue;
  rocshmem_barrier_all_on_stream(new_stream());
  finish();
}

int main(int argc, char** argv) {
  const Library library;
  SCENARIO(late_clear);
  SCENARIO(early_clear);
  SCENARIO(wiped_flag);
  SCENARIO(spared_flag);
  SCENARIO(foreign_signal_op);
  SCENARIO(foreign_comparison);
  SCENARIO(world_number);
  SCENARIO(failed_context);
  SCENARIO(destroyed_context);
  SCENARIO(host_context);
  SCENARIO(host_call);
  SCENARIO(device_call);
  SCENARIO(narrow_waves);
  SCENARIO(different_roots);
  SCENARIO(lone_thread);
  SCENARIO(uneven_counts);
  SCENARIO(long_tile);
  SCENARIO(host_meets_device);
  SCENARIO(two_groups);
  SCENARIO(two_waves);
  SCENARIO(two_threads);
  SCENARIO(two_kernels);
  SCENARIO(two_streams);
  SCENARIO(far_apart);
  SCENARIO(ordered_in_a_group);
  SCENARIO(ordered_by_streams);
  SCENARIO(ordered_by_grid_barrier);
  SCENARIO(ordered_by_flags);
  return no_scenario(argc, argv);
}
