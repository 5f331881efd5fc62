// The executor and the compiler's device steps: launches, waves, barriers and their misuse.
#include <hip/hip_runtime.h>

#include <cassert>
#include <tuple>

#include "tests/programs/scenario.h"

/// Zeroed device memory that the host reads after a synchronisation.
template <class T = int>
struct Buffer {
  explicit Buffer(size_t count) {
    EXPECT(hipMalloc(&data, count * sizeof(T)) == hipSuccess);
    EXPECT(hipMemset(data, 0, count * sizeof(T)) == hipSuccess);
  }
  ~Buffer() { EXPECT(hipFree(data) == hipSuccess); }
  T operator[](size_t index) const {
    EXPECT(hipDeviceSynchronize() == hipSuccess);
    return data[index];
  }
  T* data = nullptr;
};

void finish() { EXPECT(hipGetLastError() == hipSuccess && hipDeviceSynchronize() == hipSuccess); }

int argument = 0;

struct Odd {
  char a;
  short b[2];
};
struct Mixed {
  float x;
  int y, z;
};
struct Large {
  double values[9];
};
struct Counted {
  explicit Counted(int start) : value(start) {}
  Counted(const Counted& other) : value(other.value) {}
  int value;
};

__global__ void take_all(Odd odd, bool flag, Mixed mixed, Large large, Counted counted,
                         std::tuple<int, long> pair, short small, double converted, double* out) {
  large.values[8] += threadIdx.x;
  counted.value += static_cast<int>(threadIdx.x);
  out[threadIdx.x] = odd.a + odd.b[1] + flag + mixed.x + mixed.z + large.values[8] + counted.value +
                     static_cast<double>(std::get<1>(pair)) + small + converted;
}

template <class Function>
__global__ void apply(Function function) {
  function(threadIdx.x);
}

extern "C" __global__ void unmangled(int* out) { *out = 5; }

#define LAUNCH(kernel, ...) kernel<<<1, 4>>>(__VA_ARGS__)

void arguments() {
  const Buffer<double> out(4);
  LAUNCH(take_all, Odd{1, {0, 2}}, true, Mixed{0.5F, 0, 8}, Large{{0, 0, 0, 0, 0, 0, 0, 0, 16}},
         Counted(32), {0, 64}, -128, 256, out.data);
  for (int i = 0; i < 4; ++i) EXPECT(out[i] == 252.5 + (2 * i));
  LAUNCH(apply, [data = out.data] __device__(unsigned i) { data[i] = i; });
  EXPECT(out[3] == 3);
  LAUNCH(apply, [] __device__(unsigned) {});
  const Buffer number(1);
  void (*pointer)(int*) = unmangled;
  pointer<<<1, 1>>>(number.data);
  EXPECT(number[0] == 5);
}

__global__ void count_visits(int* visits) {
  const unsigned block = blockIdx.x + (gridDim.x * (blockIdx.y + (gridDim.y * blockIdx.z)));
  const unsigned thread = threadIdx.x + (blockDim.x * (threadIdx.y + (blockDim.y * threadIdx.z)));
  assert(__lane_id() == thread % warpSize);
  ++visits[(block * blockDim.x * blockDim.y * blockDim.z) + thread];
}

void three_dimensions() {
  constexpr int threads = 2 * 3 * 4 * 5 * 7 * 3;
  const Buffer visits(threads);
  count_visits<<<dim3(2, 3, 4), dim3(5, 7, 3)>>>(visits.data);
  for (int i = 0; i < threads; ++i) EXPECT(visits[i] == 1);
}

__device__ int counter = 7;
__device__ int* counter_address = &counter;
__constant__ int table[2];

__host__ __device__ int side() {
#ifdef __HIP_DEVICE_COMPILE__
  return 1;
#else
  return 2;
#endif
}

struct Shape {
  __device__ virtual int sides() const { return 0; }
};
struct Square : Shape {
  __device__ int sides() const override { return 4 * side(); }
};

__global__ void use_variables() {
  const Square square;
  const Shape* volatile shape = &square;
  atomicAdd(counter_address, table[1] + shape->sides());
}

void variables() {
  const int mine[2] = {0, atoi(getenv("OMPI_COMM_WORLD_RANK"))};
  EXPECT(hipMemcpyToSymbol(HIP_SYMBOL(table), mine, sizeof mine) == hipSuccess);
  use_variables<<<2, 5>>>();
  int total = 0;
  EXPECT(hipMemcpyFromSymbol(&total, HIP_SYMBOL(counter), sizeof total) == hipSuccess);
  EXPECT(total == 7 + (10 * (mine[1] + 4)) && side() == 2);
}

__device__ int* scratch() {
  extern __shared__ int also_dynamic[];
  return also_dynamic;
}

__global__ void reverse(int* out, int count, bool synchronise) {
  __shared__ int fixed[256];
  extern __shared__ int dynamic[];
  if (static_cast<int>(threadIdx.x) >= count) return;
  fixed[threadIdx.x] = static_cast<int>(threadIdx.x) + 1;
  dynamic[threadIdx.x] = static_cast<int>(blockIdx.x) * 1000;
  if (synchronise) __syncthreads();
  const int other = count - 1 - static_cast<int>(threadIdx.x);
  out[(blockIdx.x * count) + threadIdx.x] = fixed[other] + scratch()[other];
}

bool reverses(bool synchronise) {
  constexpr int blocks = 20;
  constexpr int count = 200;
  const Buffer out(blocks * count);
  reverse<<<blocks, 256, 256 * sizeof(int)>>>(out.data, count, synchronise);
  for (int i = 0; i < blocks * count; ++i) {
    if (out[i] != (i / count * 1000) + count - (i % count)) return false;
  }
  return true;
}

void shared_memory() { EXPECT(reverses(true) && !reverses(false)); }

__global__ void lean_on_the_card(float* words, int* out) {
  const float4 vector = *reinterpret_cast<const float4*>(words + 1);
  *reinterpret_cast<float4*>(words + 5) = vector + vector;
  out[0] = static_cast<int>(words[8]);
  out[1] = static_cast<int>(static_cast<unsigned>(-words[8]));
}

void undefined_in_cxx() {
  const Buffer<float> words(9);
  const Buffer out(2);
  EXPECT(words[4] == 0);
  words.data[4] = 1e20F;
  lean_on_the_card<<<1, 1>>>(words.data, out.data);
  EXPECT(words[8] == 2e20F && out[0] == 0x7fffffff && out[1] == 0);
}

__device__ __noinline__ unsigned long long everyone_here() { return __ballot(1); }

__global__ void diverge() {
  const unsigned lane = __lane_id();
  constexpr unsigned long long odd = 0xaaaaaaaaaaaaaaaaULL;
  const unsigned long long all = ~0ULL >> (64 - warpSize);
  if (lane % 2 != 0) {
    assert(everyone_here() == (all & odd));
  } else {
    assert(everyone_here() == (all & ~odd));
  }
  assert(__ballot(1) == all);
  for (unsigned i = 0; i < lane; ++i) assert(__ballot(1) == ((all << (i + 1)) & all));
  // Lanes that skip the end of one iteration must not meet the next one early.
  for (unsigned i = 0; i < 4; ++i) {
    assert(__ballot(1) == all);
    if (lane != i) continue;
    assert(__ballot(1) == 1ULL << i);
  }
  if (lane >= 8) return;
  assert(__ballot(1) == 0xff && __shfl(lane, 7) == 7);
}

void divergence() {
  diverge<<<3, 128>>>();
  finish();
}

__global__ void sum_in_lock_step(int* out) {
  __shared__ int values[128];
  volatile int* mine = values + threadIdx.x;
  mine[0] = static_cast<int>(threadIdx.x);
  for (int step = warpSize / 2; step > 0; step /= 2) {
    if (static_cast<int>(threadIdx.x) < step) mine[0] = mine[0] + mine[step];
  }
  if (threadIdx.x == 0) *out = mine[0] - (warpSize * (warpSize - 1) / 2) + 1;
}

/// Block 1 waits through one lane, and block 0 publishes through one.
__global__ void pass_on(int* data, int* flag, int* out) {
  if (blockIdx.x == 0) {
    for (const long long start = clock64(); clock64() - start < 100'000;) asm volatile("s_sleep 1");
    data[threadIdx.x] = 3;
    asm volatile("s_waitcnt vmcnt(0) lgkmcnt(0)\n\tbuffer_wbl2 sc0 sc1" ::: "memory");
    if (threadIdx.x == 0) atomicExch(flag, 1);
    return;
  }
  if (threadIdx.x == 5) {
    while (__hip_atomic_load(flag, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_AGENT) == 0) {
    }
  }
  atomicAdd(out, data[threadIdx.x]);
}

void lock_step() {
  const Buffer memory(64);
  sum_in_lock_step<<<1, 64>>>(memory.data);
  EXPECT(memory[0] == 1);
  pass_on<<<2, 32>>>(memory.data + 8, memory.data + 1, memory.data + 2);
  EXPECT(memory[2] == 3 * 32);
}

__global__ void await_all_blocks(unsigned* arrived) {
  if (threadIdx.x == 0) {
    atomicAdd(arrived, 1);
    while (*static_cast<volatile unsigned*>(arrived) != gridDim.x) {  // @grid_spin
    }
  }
  __syncthreads();
}

void grid_barrier(unsigned threads, size_t shared_bytes) {
  const Buffer<unsigned> arrived(1);
  await_all_blocks<<<argument, threads, shared_bytes>>>(arrived.data);  // @grid_launch
  finish();
}
void small_blocks() { grid_barrier(64, 0); }
void one_block_a_unit() { grid_barrier(2, 40'000); }

__global__ void count_and_await_all(unsigned* arrived) {
  atomicAdd(arrived, 1);
  while (atomicAdd(arrived, 0) != gridDim.x * blockDim.x) __builtin_amdgcn_s_sleep(1);
}

void every_thread_polls() {
  const Buffer<unsigned> arrived(1);
  count_and_await_all<<<64, 256>>>(arrived.data);
  EXPECT(arrived[0] == 64 * 256);
}

__global__ void poll_in_step(const volatile int* flag) {
  while (*flag == 0) __threadfence();  // @wave_poll
}

void endless_wave_poll() {
  const Buffer flag(1);
  poll_in_step<<<4, 256>>>(flag.data);
  finish();
}

__global__ void poll_together(const volatile int* flag) {
  __shared__ int seen;
  do {
    __syncthreads();
    if (threadIdx.x == 0) seen = *flag;  // @group_poll
    __syncthreads();
  } while (seen == 0);
}

void endless_group_poll() {
  const Buffer flag(1);
  poll_together<<<1, 128>>>(flag.data);
  finish();
}

__global__ void poll_and_count(const volatile int* flag, int* turns) {
  while (*flag == 0) turns[blockIdx.x] ^= 1;  // @counted_poll
}

void many_endless_polls() {
  const Buffer flag(1);
  const Buffer turns(100);
  poll_and_count<<<100, 1>>>(flag.data, turns.data);
  finish();
}

__global__ void mark(unsigned char* out) {
  out[((blockIdx.x * blockDim.x) + threadIdx.x) % 4096] = 1;
}

long peak_kib() {
  long kib = 0;
  char line[256];
  FILE* status = fopen("/proc/self/status", "r");
  EXPECT(status != nullptr);
  while (fgets(line, sizeof line, status) != nullptr) sscanf(line, "VmHWM: %ld", &kib);
  fclose(status);
  return kib;
}

void sixteen_million() {
  const Buffer<unsigned char> out(4096);
  mark<<<64, 256>>>(out.data);
  finish();
  const long before = peak_kib();
  mark<<<65536, 256>>>(out.data);
  EXPECT(out[4095] == 1 && before > 0 && peak_kib() - before < 2048);
}

__global__ void skip_barrier(int* out) {
  if (threadIdx.x < 32) __syncthreads();  // @skipped
  out[threadIdx.x] = 1;
}

__global__ void two_barriers() {
  if (threadIdx.x < 64) {
    __syncthreads();  // @first_barrier
  } else {
    __syncthreads();  // @second_barrier
  }
}

void skipped_barrier() {
  const Buffer out(128);
  skip_barrier<<<1, 128>>>(out.data);
  EXPECT(out[0] == 1 && out[127] == 1);
}

void different_barriers() {
  two_barriers<<<1, 128>>>();
  finish();
}

__global__ void store_through(int* pointer) {
  if (blockIdx.x == 1 && threadIdx.y == 2 && threadIdx.x == 3) *pointer = 1;  // @bad_store
}

void crash() {
  store_through<<<2, dim3(4, 4)>>>(reinterpret_cast<int*>(64));
  finish();
}

static __device__ int file_local = 4;
namespace {
__constant__ int unnamed[2];
}  // namespace
extern __device__ const int exported = 3;
static __device__ int only_named[1];

__global__ void use_statics() { file_local += unnamed[1] + only_named[0]; }
template <int* Where>
__global__ void set_to_twenty() {
  *Where = 20;
}

void static_variables() {
  const int values[2] = {0, 100};
  EXPECT(hipMemcpyToSymbol(HIP_SYMBOL(unnamed), values, sizeof values) == hipSuccess);
  set_to_twenty<only_named><<<1, 1>>>();
  use_statics<<<1, 1>>>();
  int value = 0;
  EXPECT(hipMemcpyFromSymbol(&value, file_local, sizeof value) == hipSuccess && value == 124);
  EXPECT(hipMemcpyFromSymbol(&value, exported, sizeof value) == hipSuccess && value == 3);
}

__global__ void double_buffer() {
  __shared__ unsigned front[64], back[64];
  unsigned* buffers[2] = {front, back};
  const unsigned* indices[2] = {&threadIdx.x, &blockIdx.x};
  for (int i = 0; i < 2; ++i) buffers[i][threadIdx.x] = *indices[i] + 1;
  __syncthreads();
  assert(front[5] == 6 && back[5] == blockIdx.x + 1);
}

void shared_pointers() {
  double_buffer<<<3, 64>>>();
  finish();
}

__global__ void wait_for_both(int first, long second) {
  asm volatile("s_waitcnt vmcnt(%2)" : "+v"(first), "+v"(second) : "n"(0));
  asm volatile("" : "+v"(first));
  assert(first == 1 && second == 2);
}

void tied_operands() {
  wait_for_both<<<1, 1>>>(1, 2);
  finish();
}

__global__ void reserve_for_wave(int* next) {
  int first;
  if (__lane_id() == 0) first = atomicAdd(next, warpSize);
  first = __shfl(first, 0);
  atomicAdd(next + 1 + first + __lane_id(), 1);
}

void unset_lanes() {
  const Buffer memory(1 + 128);
  reserve_for_wave<<<1, 128>>>(memory.data);
  EXPECT(memory[0] == 128 && memory[1] == 1 && memory[128] == 1);
}

__global__ void leave_in_turn(int* out) {
  const unsigned me = threadIdx.x;
  if (me < 120) {
    ++out[me];
  } else {
    return;
  }
  assert(__syncthreads_count(1) == 120);
  if (me >= 110) {
    --out[me];
    return;
  } else {
    ++out[me];
  }
  assert(__syncthreads_count(1) == 110);
  switch (me / 100) {
    case 0: break;
    default: return;
  }
  for (unsigned left = 100; left > 97; --left) {
    if (me < left) {
      ++out[me];
    } else {
      break;
    }
    assert(__syncthreads_count(1) == static_cast<int>(left));
  }
}

void early_exits() {
  const Buffer out(128);
  leave_in_turn<<<1, 128>>>(out.data);
  EXPECT(out[0] == 5 && out[115] == 0);
}

__global__ void search_and_skip(const int* values) {
  for (int i = 0; i < 4; ++i) {
    if (values[i] == 0) break;
  }
  if (threadIdx.x < 32) __syncthreads();  // @after_break
}

void skipped_after_break() {
  const Buffer values(4);
  search_and_skip<<<1, 128>>>(values.data);
  finish();
}

__global__ void reread(int* flag) {
  if (blockIdx.x == 0) {
    for (long tries = 0; *flag == 0; ++tries) {
      assert(tries < 100'000'000);
      __threadfence();
    }
  } else {
    __builtin_amdgcn_s_sleep(1);
    *flag = 1;
  }
}

__global__ void reread_together(int* flag) {
  if (blockIdx.x == 1) *flag = 1;
  for (int tries = 0; __syncthreads_or(*flag) == 0; ++tries) assert(tries < 100'000);
}

void fenced_poll() {
  const Buffer flags(2);
  reread<<<2, 1>>>(flags.data);
  reread_together<<<2, 32>>>(flags.data + 1);
  finish();
}

int main(int argc, char** argv) {
  if (argc > 2) argument = atoi(argv[2]);
  SCENARIO(arguments);
  SCENARIO(three_dimensions);
  SCENARIO(variables);
  SCENARIO(shared_memory);
  SCENARIO(undefined_in_cxx);
  SCENARIO(divergence);
  SCENARIO(lock_step);
  SCENARIO(small_blocks);
  SCENARIO(one_block_a_unit);
  SCENARIO(every_thread_polls);
  SCENARIO(endless_wave_poll);
  SCENARIO(endless_group_poll);
  SCENARIO(many_endless_polls);
  SCENARIO(sixteen_million);
  SCENARIO(skipped_barrier);
  SCENARIO(different_barriers);
  SCENARIO(crash);
  SCENARIO(static_variables);
  SCENARIO(shared_pointers);
  SCENARIO(tied_operands);
  SCENARIO(unset_lanes);
  SCENARIO(early_exits);
  SCENARIO(skipped_after_break);
  SCENARIO(fenced_poll);
  return no_scenario(argc, argv);
}
