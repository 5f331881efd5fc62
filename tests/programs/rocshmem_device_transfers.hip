// One-sided calls, contexts and streams. A scenario whose outcome is open prints it.

#include "rocshmem_device.hpp"

constexpr int count = 200;

static void every_scope() {
  const int* source = ramp<int>(count, 1000);
  int* dest = zeros<int>(12 * count);
  auto* signal = zeros<uint64_t>();
  run(1, 192, [=] __device__ {
    const auto part = [=](int index) { return dest + (index * count); };
    constexpr int add = ROCSHMEM_SIGNAL_ADD;
    __shared__ rocshmem_ctx_t ctx;
    assert(rocshmem_wg_ctx_create(ROCSHMEM_CTX_WG_PRIVATE, &ctx) == 0);
    if (threadIdx.x == 5) {
      rocshmem_int_put(part(0), source, count, next());
      rocshmem_ctx_int_get(ctx, part(1), source, count, previous());
      rocshmem_int_put_signal(part(2), source, count, signal, 1, add, next());
    }
    if (threadIdx.x / warpSize == 1) {
      rocshmem_ctx_int_put_wave(ctx, part(3), source, count, next());
      rocshmem_getmem_nbi_wave(part(4), source, count * sizeof(int), previous());
      rocshmem_int_put_signal_nbi_wave(part(5), source, count, signal, 10, add, next());
      rocshmem_int_get_wave(part(6), source, count, previous());
      assert(part(6)[threadIdx.x] == 1000 * previous() + int(threadIdx.x));
    }
    rocshmem_ctx_putmem_nbi_wg(ctx, part(7), source, count * sizeof(int), next());
    rocshmem_int_put_wg(part(8), source, count, next());
    rocshmem_ctx_int_put_signal_wg(ctx, part(9), source, count, signal, 100, add, next());
    rocshmem_ctx_int_get_nbi_wg(ctx, part(10), source, count, previous());
    rocshmem_int_get_wg(part(11), source, count, previous());
    assert(part(11)[threadIdx.x] == 1000 * previous() + int(threadIdx.x));
    while (rocshmem_signal_fetch_wg(signal) != 111) continue;
    assert(rocshmem_signal_fetch_wave(signal) == 111);
    assert(part(9)[threadIdx.x] == 1000 * previous() + int(threadIdx.x));
    rocshmem_wg_ctx_destroy(&ctx);
  });
  for (int i = 0; i < 12 * count; ++i) EXPECT(dest[i] == 1000 * previous() + i % count);
  EXPECT(*signal == 111);
}

static void atomics() {
  auto* words = zeros<unsigned long>(3);
  int* taken = zeros<int>(pes() * 2 * 64);
  run(2, 64, [=] __device__ {
    const unsigned long ticket = rocshmem_ulong_atomic_fetch_inc(&words[0], 0);
    rocshmem_int_atomic_add(&taken[ticket], 1, 0);
    rocshmem_ulong_atomic_or(&words[1], 1UL << threadIdx.x, next());
    if (threadIdx.x == 0) rocshmem_ulong_wait_until(&words[1], ROCSHMEM_CMP_EQ, ~0UL);
    if (rocshmem_ulong_atomic_compare_swap(&words[2], 0, 1UL << 40U, next()) == 0) {
      assert(rocshmem_ulong_g(&words[2], next()) == 1UL << 40U);
    }
  });
  for (int i = 0; i < pes() * 2 * 64; ++i) EXPECT(taken[i] == (me() == 0 ? 1 : 0));
  EXPECT(words[2] == 1UL << 40U);
}

static void data_then_flag(bool fenced) {
  int* words = zeros<int>(2);
  run(1, 1, [=] __device__ {
    if (me() == 1) {
      rocshmem_int_p(&words[0], 7, 0);
      if (fenced) rocshmem_fence();
      rocshmem_int_atomic_set(&words[1], 1, 0);
    } else {
      rocshmem_int_wait_until(&words[1], ROCSHMEM_CMP_EQ, 1);
      printf("%d\n", words[0]);
    }
  });
}
static void unfenced() { data_then_flag(false); }
static void fenced() { data_then_flag(true); }

static void fill_then_put(bool with_barrier) {
  int* source = zeros<int>(128);
  int* dest = zeros<int>(128);
  run(1, 128, [=] __device__ {
    source[threadIdx.x] = 1;
    if (with_barrier) __syncthreads();
    rocshmem_int_put_wg(dest, source, 128, next());
  });
  int sum = 0;
  for (int i = 0; i < 128; ++i) sum += dest[i];
  if (me() == 0) puts(sum == 128 ? "whole" : "partial");
}
static void no_entry_barrier() { fill_then_put(false); }
static void own_entry_barrier() { fill_then_put(true); }

/// The lanes of a wave are in step, so they need no barrier.
static void wave_in_step() {
  int* source = zeros<int>(128);
  int* dest = zeros<int>(128);
  run(1, 128, [=] __device__ {
    const unsigned first = threadIdx.x / warpSize * warpSize;
    source[threadIdx.x] = 1;
    rocshmem_int_put_wave(dest + first, source + first, warpSize, next());
  });
  for (int i = 0; i < 128; ++i) EXPECT(dest[i] == 1);
}

/// The kernel issues a put and stays alive. The host's barrier does not complete that put.
static void separate_defaults() {
  int* word = zeros<int>();
  volatile int* stage = zeros<int>();
  if (me() == 0) {
    kernel_of<<<1, 1>>>([=] __device__ {
      rocshmem_int_p(word, 1, 1);
      *stage = 1;
      while (*stage != 2) continue;
    });
    while (*stage != 1) continue;
  }
  rocshmem_barrier_all();
  if (me() == 1) printf("%d\n", *word);
  *stage = 2;
  finish();
  EXPECT(*word == me());
}

static void team_context() {
  auto* words = zeros<uint64_t>(4);
  const auto* source = ramp<uint64_t>(1, 10);
  rocshmem_team_t odd = split(1, 2, 2);
  run(1, 64, [=] __device__ {
    __shared__ rocshmem_ctx_t ctx;
    assert((rocshmem_wg_team_create_ctx(odd, 0, &ctx) == 0) == (me() % 2 == 1));
    if (odd == ROCSHMEM_TEAM_INVALID) return;
    assert(rocshmem_ctx_my_pe(ctx) == me() / 2 && rocshmem_ctx_n_pes(ctx) == 2);
    assert(rocshmem_team_translate_pe(odd, 1, ROCSHMEM_TEAM_WORLD) == 3);
    if (me() == 1) {
      rocshmem_ctx_uint64_put_wg(ctx, &words[0], source, 1, 1);
      rocshmem_ctx_uint64_put_wave(ctx, &words[1], source, 1, 1);
      if (threadIdx.x < 10) rocshmem_ctx_uint64_atomic_add(ctx, &words[2], 1, 1);
      if (threadIdx.x == 0) rocshmem_ctx_signal_add(ctx, &words[3], 10, 1);
    }
    rocshmem_wg_ctx_destroy(&ctx);
  });
  for (int i = 0; i < 4; ++i) EXPECT(words[i] == (me() == 3 ? 10 : 0));
}

/// With a limit of two.
static void context_pool() {
  rocshmem_ctx_t on_host;
  EXPECT(rocshmem_ctx_create(0, &on_host) == 0);
  run(1, 128, [] __device__ {
    __shared__ rocshmem_ctx_t first, second, third;
    assert(rocshmem_wg_ctx_create(&first) == 0 && rocshmem_wg_ctx_create(0, &second) == 0);
    assert(rocshmem_wg_ctx_create(0, &third) != 0 && third == ROCSHMEM_CTX_INVALID);
    assert(first != second && first != ROCSHMEM_CTX_DEFAULT);
    rocshmem_wg_ctx_destroy(&third);
    for (int round = 0; round < 4; ++round) {
      rocshmem_wg_ctx_destroy(&second);
      assert(rocshmem_wg_ctx_create(0, &second) == 0);
    }
  });
}

static const auto& create_context = rocshmem_wg_ctx_create;
static const auto& destroy_context = rocshmem_wg_ctx_destroy;
static const auto& put_by_wave = rocshmem_ctx_int_put_nbi_wave;

/// One wave uses the context after the other has destroyed it. The source is the group's own.
static void late_wave() {
  int* dest = zeros<int>(4);
  run(4, 128, [=] __device__ {
    __shared__ rocshmem_ctx_t ctx;
    __shared__ int value;
    __shared__ volatile int destroyed;
    value = int(blockIdx.x) + 1;
    destroyed = 0;
    create_context(0, &ctx);
    if (threadIdx.x >= 64) {
      while (destroyed == 0) continue;
      put_by_wave(ctx, dest + blockIdx.x, &value, 1, next());
    }
    destroy_context(&ctx);
    destroyed = 1;
  });
  for (int i = 0; i < 4; ++i) EXPECT(dest[i] == i + 1);
}

static void context_in_each_thread() {
  int* dest = zeros<int>(128);
  run(1, 128, [=] __device__ {
    rocshmem_ctx_t ctx = ROCSHMEM_CTX_INVALID;
    rocshmem_wg_ctx_create(0, &ctx);
    rocshmem_ctx_int_p(ctx, dest + threadIdx.x, 1, next());
    rocshmem_wg_ctx_destroy(&ctx);
  });
  for (int i = 0; i < 128; ++i) EXPECT(dest[i] == 1);
}

/// A fence orders the put before a store through the pointer.
static void pointers() {
  int* words = zeros<int>(2);
  run(1, 1, [=] __device__ {
    rocshmem_int_p(&words[0], 5, next());
    rocshmem_fence();
    *static_cast<volatile int*>(rocshmem_ptr(&words[1], next())) = 1;
    rocshmem_int_wait_until(&words[1], ROCSHMEM_CMP_EQ, 1);
    assert(words[0] == 5);
  });
}

static void local_buffer() {
  const long* source = ramp<long>(1, 10);
  long* local = nullptr;
  EXPECT(hipMalloc(&local, sizeof(long)) == hipSuccess);
  run(1, 1, [=] __device__ { rocshmem_getmem(local, source, sizeof(long), next()); });
  EXPECT(*local == 10 * next() && hipFree(local) == hipSuccess);
}

/// The host believes in waves of 32.
static void chunk_for_each_wave() {
  const int* source = ramp<int>(4, 0);
  auto* delivered = zeros<uint64_t>();
  int* dest = zeros<int>(4);
  run(1, 4 * 32, [=] __device__ {
    const unsigned wave = threadIdx.x / warpSize;
    rocshmem_int_put_signal_wave(dest + wave, source + wave, 1, delivered, 1, ROCSHMEM_SIGNAL_ADD,
                                 next());
  });
  if (me() == 0) printf("%d\n", int(*delivered));
}

static void streams() {
  const int* source = ramp<int>(count, 1000);
  int* dest = zeros<int>(3 * count);
  auto* signal = zeros<uint64_t>();
  const size_t bytes = count * sizeof(int);
  hipStream_t waiter = new_stream();
  hipStream_t sender = new_stream();
  rocshmem_signal_wait_until_on_stream(signal, ROCSHMEM_CMP_EQ, 1, waiter);
  kernel_of<<<1, 2 * count, 0, waiter>>>([=] __device__ {
    assert(dest[threadIdx.x] == 1000 * previous() + int(threadIdx.x) % count);
  });
  rocshmem_putmem_on_stream(dest, source, bytes, next(), sender);
  rocshmem_putmem_signal_on_stream(dest + count, source, bytes, signal, 1, ROCSHMEM_SIGNAL_SET,
                                   next(), sender);
  rocshmem_getmem_on_stream(dest + (2 * count), source, bytes, previous(), sender);
  rocshmem_quiet_on_stream(sender);
  finish();
  for (int i = 0; i < 3 * count; ++i) EXPECT(dest[i] == 1000 * previous() + i % count);
}

/// Nothing orders the target's set before the put, so the set may wipe it.
static void cleared_on_a_stream() {
  hipStream_t stream = new_stream();
  int* flag = zeros<int>();
  EXPECT(hipMemsetAsync(flag, 0, sizeof(int), stream) == hipSuccess);
  if (me() == 0) kernel_of<<<1, 1, 0, stream>>>([=] __device__ { rocshmem_int_p(flag, 7, 1); });
  finish();
  if (me() == 1) printf("%d\n", *flag);
}

int main(int argc, char** argv) {
  const Library library;
  SCENARIO(every_scope);
  SCENARIO(atomics);
  SCENARIO(unfenced);
  SCENARIO(fenced);
  SCENARIO(no_entry_barrier);
  SCENARIO(own_entry_barrier);
  SCENARIO(wave_in_step);
  SCENARIO(separate_defaults);
  SCENARIO(team_context);
  SCENARIO(context_pool);
  SCENARIO(late_wave);
  SCENARIO(context_in_each_thread);
  SCENARIO(pointers);
  SCENARIO(local_buffer);
  SCENARIO(chunk_for_each_wave);
  SCENARIO(streams);
  SCENARIO(cleared_on_a_stream);
  return no_scenario(argc, argv);
}
