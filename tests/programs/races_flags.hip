// What counts as a flag, and how reports name one. With `fixed`, each program is right.
// clang-format off: a marker must stay on the line of its access.
#include <hip/hip_runtime.h>
#include <shmem.h>
#include <unistd.h>

#include "races.h"

namespace {

bool fixed;
int me;
long data[64];
long flag;
long others[512];

template <class T>
T* zeroed(unsigned flags = hipDeviceMallocDefault) {
  T* memory = nullptr;
  EXPECT(hipExtMallocWithFlags(reinterpret_cast<void**>(&memory), 256 * sizeof(T), flags) == hipSuccess);  // @wrapper
  EXPECT(hipMemset(memory, 0, 256 * sizeof(T)) == hipSuccess && hipDeviceSynchronize() == hipSuccess);
  return memory;
}

void old_flag() {
  if (me == 0) {
    if (!fixed) shmem_long_atomic_set(&flag, 1, 1);
    shmem_long_p(data, 7, 1);  // @old_flag.1
    shmem_quiet();
    if (fixed) shmem_long_atomic_set(&flag, 1, 1);
    for (int i = 0; i < 70000; ++i) {
      shmem_long_atomic_set(&others[i % 512], i, 0);
      shmem_quiet();
    }
  } else {
    sleep(60);
    shmem_long_wait_until(&flag, SHMEM_CMP_EQ, 1);
    EXPECT(data[0] == 7);  // @old_flag.2
  }
}

// All the messages have arrived when the reader asks for the first.
void late_wait() {
  for (int i = 0; me == 0 && i < 64; ++i) {
    shmem_long_p(&data[i], 1, 1);  // @late_wait.1
    shmem_fence();
    shmem_long_atomic_inc(&flag, 1);
    shmem_fence();
  }
  if (me == 0) return;
  sleep(1);
  shmem_long_wait_until(&flag, SHMEM_CMP_GE, fixed ? 2 : 1);
  EXPECT(data[1] == 1);  // @late_wait.2
}

// Each fetch reads the newest value, and the wait still ends at the first.
void very_late_wait() {
  if (me == 0) {
    FIX(shmem_long_p(data, 1, 1); shmem_quiet());
    shmem_long_atomic_fetch_inc(&flag, 1);
    if (!fixed) shmem_long_p(data, 1, 1);  // @very_late_wait.1
    shmem_quiet();
    for (int i = 0; i < 10000; ++i) shmem_long_atomic_fetch_inc(&flag, 1);
    return;
  }
  sleep(60);
  shmem_long_wait_until(&flag, SHMEM_CMP_GE, 1);
  EXPECT(data[0] == 1);  // @very_late_wait.2
}

// A sync completes none of the messages, however long their target waits in it.
void wait_after_sync() {
  constexpr int count = 20000;
  static long inbox[count];
  static uint64_t arrived;
  for (long i = 0; me == 0 && i < count; ++i)
    shmem_long_put_signal(&inbox[i], &i, 1, &arrived, 1, SHMEM_SIGNAL_ADD, 1), shmem_fence();  // @wait_after_sync.1
  shmem_sync_all();
  if (me != 1) return;
  sleep(60);
  shmem_signal_wait_until(&arrived, SHMEM_CMP_GE, fixed ? 2 : 1);
  EXPECT(inbox[1] == 1);  // @wait_after_sync.2
}

// The values repeat, so most of them are dropped. The last zero comes before the data, or after it.
void repeating_values() {
  if (me == 0) {
    for (int i = 0; i < 3000; ++i) {
      if (i == (fixed ? 1498 : 1502)) shmem_long_p(data, 1, 1), shmem_quiet();  // @repeating_values.1
      shmem_long_atomic_swap(&flag, i <= 1500 ? i % 3 : 1 + (i % 2), 1);
    }
    return;
  }
  sleep(60);
  shmem_long_wait_until(&flag, SHMEM_CMP_NE, 0);
  EXPECT(data[0] == 1);  // @repeating_values.2
}

void late_puts(void (*order)()) {
  for (int i = 1; me == 0 && i <= 10000; ++i) {
    if (i == 2) shmem_long_p(data, 1, 1);  // @fenced_puts.1 @quiet_puts.1
    order();
    shmem_long_p(&flag, i, 1);
  }
  if (me == 0) return shmem_quiet();
  sleep(60);
  shmem_long_wait_until(&flag, SHMEM_CMP_GE, fixed ? 2 : 1);
  EXPECT(data[0] == 1);  // @fenced_puts.2 @quiet_puts.2
}
void fenced_puts() { late_puts(shmem_fence); }
void quiet_puts() { late_puts(shmem_quiet); }

// The last PE clears its copy of the lock between the first PE's two turns.
void far_lock_copy() {
  for (int turn = 0; turn < 2; ++turn) {
    if (me == 0) shmem_set_lock(&flag), shmem_clear_lock(&flag);  // @far_lock_copy.1
    if (turn == 0 || fixed) shmem_barrier_all();
    if (me == shmem_n_pes() - 1 && turn == 0) flag = 0;  // @far_lock_copy.2
    FIX(shmem_barrier_all());
  }
}

// Loops that touch every element but those of one class, in no order or field by field.
template <class T>
void scattered(void (*loop)(T*, unsigned), unsigned touched, unsigned spared) {
  constexpr unsigned count = 1 << 14;
  T* all = static_cast<T*>(shmem_calloc(count, sizeof(T)));
  const T zero{};
  if (me == 0) loop(all, count);
  else shmem_putmem(&all[fixed ? spared : touched], &zero, sizeof zero, 0);  // @gather.1 @scatter.1 @columns.1 @fields.1
}
void gather() {
  scattered<long>([](long* all, unsigned count) {
    for (unsigned i = 0; i < count; ++i) data[0] += all[(i * (i + 1) / 2 % count) | 1U];  // @gather.2
  }, 8193, 8192);
}
void scatter() {
  scattered<char>([](char* all, unsigned count) {
    for (unsigned i = 0; i < count; ++i) all[(i * (i + 1) / 2 % count) | 1U] = 1;  // @scatter.2
  }, 8193, 8192);
}
void columns() {
  scattered<int>([](int* all, unsigned count) {
    for (std::size_t x = 0; x < 127; ++x) {
      for (std::size_t y = 0; y < count / 128; ++y) all[(y * 128) + x] = 1;  // @columns.2
    }
  }, 8190, 8191);
}
void fields() {
  scattered<int>([](int* all, unsigned count) {
    for (std::size_t i = 0; i < count / 3; ++i) all[(3 * i) + 1] = 1;  // @fields.2
  }, 9001, 9002);
}

void lone_fetch() {
  if (me == 0) return shmem_long_p(&flag, 100, 1);  // @lone_fetch.1
  if (!fixed) printf("%ld\n", shmem_long_atomic_fetch(&flag, 1));  // @lone_fetch.2
  while (shmem_long_atomic_fetch(&flag, 1) != 100) {}
}

// A test that would fail anyway shows nothing.
void failed_test() {
  if (me == 1) {
    printf("%ld\n", data[0]);  // @failed_test.1
    return shmem_long_atomic_add(&flag, 1, 0);
  }
  sleep(1);
  while (shmem_long_test(&flag, SHMEM_CMP_EQ, fixed ? 0 : 5) != 0) {}
  shmem_long_p(data, 7, 1);  // @failed_test.2
}

__global__ void gather_readers(int* words, int* seen, unsigned late) {
  if (blockIdx.x == 0) {
    while (atomicAdd(&words[1], 0) < static_cast<int>(gridDim.x) - 1) {}
    __threadfence();
    words[0] = 1;  // @many_readers.1
    return;
  }
  if (blockIdx.x == late) atomicAdd(&words[1], 1);
  seen[blockIdx.x] = words[0];  // @many_readers.2
  __threadfence();
  if (blockIdx.x != late) atomicAdd(&words[1], 1);
}
void many_readers() { gather_readers<<<200, 1>>>(zeroed<int>(), zeroed<int>(), fixed ? 0 : 137); }

__global__ void halve(int* sum, bool with_barriers) {
  __shared__ volatile int parts[256];
  const unsigned own = threadIdx.x;
  parts[own] = 1;
  __syncthreads();
  for (unsigned half = 128; half != 0; half /= 2) {
    if (own < half) parts[own] += parts[own + half];  // @volatile_sum.1 @volatile_sum.2
    if (with_barriers && half > 32) __syncthreads();
  }
  if (own == 0) *sum = parts[0];
}
void volatile_sum() { halve<<<1, 256>>>(zeroed<int>(), fixed); }

template <int scope>
__global__ void await(int* word) {
  while (__hip_atomic_load(word, __ATOMIC_RELAXED, scope) == 0) {}  // @host_flag.1 @coarse_flag.1
}
__global__ void raise(int* word) { __hip_atomic_store(word, 1, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_SYSTEM); }  // @coarse_flag.2

void host_flag() {
  int* word = nullptr;
  EXPECT(hipHostMalloc(&word, sizeof *word) == hipSuccess);
  *word = 0;
  (fixed ? await<__HIP_MEMORY_SCOPE_SYSTEM> : await<__HIP_MEMORY_SCOPE_AGENT>)<<<1, 1>>>(word);
  __atomic_store_n(word, 1, __ATOMIC_RELEASE);  // @host_flag.2
}

void coarse_flag() {
  int* word = zeroed<int>(fixed ? hipDeviceMallocFinegrained : hipDeviceMallocDefault);
  await<__HIP_MEMORY_SCOPE_SYSTEM><<<1, 1>>>(word);
  EXPECT(hipSetDevice(1) == hipSuccess && hipDeviceEnablePeerAccess(0, 0) == hipSuccess);
  raise<<<1, 1>>>(word);
  EXPECT(hipDeviceSynchronize() == hipSuccess && hipSetDevice(0) == hipSuccess);
}

__global__ void send(int* word, int* ready, bool writes, bool signals) {
  if (writes) *word = 1;  // @coarse_data.1
  if (signals) __hip_atomic_store(ready, 1, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_SYSTEM);
}
__global__ void receive(int* word, int* ready) {
  while (__hip_atomic_load(ready, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_SYSTEM) == 0) {}
  word[1] = *word;  // @coarse_data.2 @coarse_host_data.2
}

// The flag is fine-grained. It is enough that the kernel that wrote the data has ended.
void coarse_data() {
  int* word = zeroed<int>();
  int* ready = zeroed<int>(hipDeviceMallocFinegrained);
  receive<<<1, 1>>>(word, ready);
  EXPECT(hipSetDevice(1) == hipSuccess && hipDeviceEnablePeerAccess(0, 0) == hipSuccess);
  send<<<1, 1>>>(word, ready, true, !fixed);
  FIX(send<<<1, 1>>>(word, ready, false, true));
  EXPECT(hipDeviceSynchronize() == hipSuccess && hipSetDevice(0) == hipSuccess);
}

void coarse_host_data() {
  int* word = nullptr;
  int* ready = nullptr;
  EXPECT(hipHostMalloc(&word, 8, fixed ? hipHostMallocCoherent : hipHostMallocNonCoherent) == hipSuccess);
  EXPECT(hipHostMalloc(&ready, 4) == hipSuccess);
  *ready = 0;
  receive<<<1, 1>>>(word, ready);
  *word = 1;  // @coarse_host_data.1
  __atomic_store_n(ready, 1, __ATOMIC_RELEASE);
}

__global__ void add_one(int* word) { atomicAdd_system(word, 1); }  // @coarse_atomics.1 @coarse_atomics.2
void coarse_atomics() {
  int* word = zeroed<int>(fixed ? hipDeviceMallocUncached : hipDeviceMallocDefault);
  add_one<<<1, 1>>>(word);
  EXPECT(hipSetDevice(1) == hipSuccess && hipDeviceEnablePeerAccess(0, 0) == hipSuccess);
  add_one<<<1, 1>>>(word);
  EXPECT(hipDeviceSynchronize() == hipSuccess && hipSetDevice(0) == hipSuccess);
}

__global__ void exchange_flag(int* word, bool reaches) {
  reaches ? atomicExch_system(word, 1) : atomicExch(word, 1);  // @poll_by_update.1 @poll_by_swap.1
}
__global__ void poll_by(int* word, bool swaps) {
  while (!swaps && atomicAdd_system(word, 0) == 0) {}    // @poll_by_update.2
  while (swaps && atomicCAS_system(word, 7, 8) == 0) {}  // @poll_by_swap.2
}
void poll_other_device(bool swaps) {
  int* word = zeroed<int>(hipDeviceMallocFinegrained);
  poll_by<<<1, 1>>>(word, swaps);
  EXPECT(hipSetDevice(1) == hipSuccess && hipDeviceEnablePeerAccess(0, 0) == hipSuccess);
  exchange_flag<<<1, 1>>>(word, fixed);
  EXPECT(hipDeviceSynchronize() == hipSuccess && hipSetDevice(0) == hipSuccess);
}
void poll_by_update() { poll_other_device(false); }
void poll_by_swap() { poll_other_device(true); }

__global__ void tell_other_block(int* word, int scope) {
  if (blockIdx.x == 0) __hip_atomic_store(word, 1, __ATOMIC_RELAXED, scope);  // @group_store.1
  else while (__hip_atomic_load(word, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT) == 0) {}  // @group_store.2
}
void group_store() { tell_other_block<<<2, 1>>>(zeroed<int>(), fixed ? __HIP_MEMORY_SCOPE_AGENT : __HIP_MEMORY_SCOPE_WORKGROUP); }

__device__ void store_word(int* word, int value) { *word = value; }  // @helper

// The flag lacks its fence, which leaves two words unordered. After it, nothing orders a third.
__global__ void hand_over(int* words) {
  if (blockIdx.x == 0) {
    store_word(&words[1], 1);  // @first_word
    store_word(&words[2], 2);  // @second_word
    atomicExch(words, 42);     // @flag
    return;
  }
  while (atomicAdd(words, 0) == 0) {}  // @poll
  __threadfence();
  words[8] = words[1];
  words[9] = words[2];
}
__global__ void all_store(int* words) { words[16] = static_cast<int>(blockIdx.x); }  // @no_order
void causes() {
  int* words = zeroed<int>();  // @caller
  hand_over<<<2, 1>>>(words);
  all_store<<<2, 1>>>(words);
}

int run(int argc, char** argv) {
  SCENARIO(old_flag); SCENARIO(late_wait); SCENARIO(lone_fetch); SCENARIO(failed_test);
  SCENARIO(very_late_wait); SCENARIO(repeating_values); SCENARIO(fenced_puts); SCENARIO(quiet_puts);
  SCENARIO(wait_after_sync);
  SCENARIO(far_lock_copy); SCENARIO(gather); SCENARIO(scatter); SCENARIO(columns); SCENARIO(fields);
  if (me != 0) return 0;
  SCENARIO(many_readers); SCENARIO(volatile_sum); SCENARIO(host_flag); SCENARIO(coarse_flag);
  SCENARIO(coarse_data); SCENARIO(coarse_host_data); SCENARIO(coarse_atomics);
  SCENARIO(group_store); SCENARIO(poll_by_update); SCENARIO(poll_by_swap); SCENARIO(causes);
  return no_scenario(argc, argv);
}

}  // namespace

int main(int argc, char** argv) {
  fixed = is_fixed(argc, argv) != 0;
  shmem_init();
  me = shmem_my_pe();
  const int status = run(argc, argv);
  EXPECT(hipDeviceSynchronize() == hipSuccess);
  shmem_finalize();
  return status;
}
