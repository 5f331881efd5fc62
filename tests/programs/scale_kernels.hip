// Launches of many blocks in several shapes, and many threads that wait for one word.
#include <hip/hip_runtime.h>

#include <climits>
#include <rocshmem/rocshmem.hpp>

#include "tests/programs/scenario.h"

constexpr int blocks = 160;
constexpr int threads = 200;
constexpr int total = blocks * threads;

int* zeroed(int count) {
  int* memory = nullptr;
  EXPECT(hipMallocManaged(&memory, count * sizeof(int)) == hipSuccess);
  EXPECT(hipMemset(memory, 0, count * sizeof(int)) == hipSuccess);
  return memory;
}

/// Checks the first `total` values, and frees them.
template <class Expected>
void expect_all(int* values, const Expected& expected) {
  EXPECT(hipGetLastError() == hipSuccess && hipDeviceSynchronize() == hipSuccess);
  for (int i = 0; i < total; ++i) EXPECT(values[i] == static_cast<int>(expected(i)));
  EXPECT(hipFree(values) == hipSuccess);
}

__device__ __forceinline__ int place() {
  const unsigned in_block = threadIdx.x + (blockDim.x * (threadIdx.y + (blockDim.y * threadIdx.z)));
  return static_cast<int>((blockIdx.x * threads) + in_block);
}

__device__ __attribute__((noinline)) int place_from_afar() { return place(); }

__global__ void count_once(int* out) { out[place()] += 1 + static_cast<int>(threadIdx.y); }
__global__ void count_by_call(int* out) { out[place_from_afar()] += 1; }

void shapes() {
  for (const dim3 shape : {dim3(threads), dim3(10, 4, 5), dim3(1, 100, 2)}) {
    int* out = zeroed(total);
    count_once<<<blocks, shape>>>(out);
    count_by_call<<<blocks, shape>>>(out);
    expect_all(out, [&](int i) { return 2 + (i % threads / shape.x % shape.y); });
  }
}

__host__ __device__ int passed_guards(unsigned i, unsigned shift, unsigned bound) {
  const unsigned wrapped = i + shift;
  return (wrapped < bound ? 1 : 0) + (static_cast<int>(wrapped) > static_cast<int>(bound) ? 2 : 0) +
         (size_t{wrapped} + 7 >= bound ? 4 : 0) + (i - bound <= 3 ? 8 : 0);
}

__global__ void guard(int* out, unsigned shift, unsigned bound) {
  const unsigned i = (blockIdx.x * blockDim.x) + threadIdx.x;
  if (i + 3 < total) out[i] = passed_guards(i, shift, bound);
}

void guards() {
  for (const unsigned shift : {0U, UINT_MAX - 1050, INT_MAX - 1050U}) {
    for (const unsigned bound : {0U, 5U, 1077U, UINT_MAX - 5, INT_MAX - 5U}) {
      int* out = zeroed(total);
      guard<<<blocks, threads>>>(out, shift, bound);
      expect_all(out, [&](int i) { return i + 3 < total ? passed_guards(i, shift, bound) : 0; });
    }
  }
}

struct Table {
  int values[16];
};

template <class T>
__global__ void change_parameter(T table, int* out) {
  table.values[place() % 16] += 1;
  out[place()] = table.values[place() % 16] + table.values[(place() + 15) % 16];
}

struct CopiedTable : Table {
  CopiedTable() : Table{} {}
  CopiedTable(const CopiedTable& other) : Table(other) {}  // NOLINT(modernize-use-equals-default)
};

void own_parameters() {
  int* out = zeroed(total);
  change_parameter<<<blocks, threads>>>(Table{}, out);
  expect_all(out, [](int) { return 1; });
  out = zeroed(total);
  change_parameter<<<blocks, threads>>>(CopiedTable{}, out);
  expect_all(out, [](int) { return 1; });
}

/// A thread in the middle of a wave waits for one of a later wave, and two lanes meet.
__global__ void wait_in_part(int* out, volatile int* flags) {
  int value = 1;
  if (threadIdx.x == 150) flags[blockIdx.x] = 7;
  if (threadIdx.x == 70) {
    while (flags[blockIdx.x] == 0) {
    }
    value = flags[blockIdx.x];
  }
  if (threadIdx.x == 20 || threadIdx.x == 41) value = __popcll(__ballot(1));
  atomicAdd(&out[place()], value);
}

__global__ void shuffle_rarely(int* out) {
  out[place()] += 1;
  if (threadIdx.x % 50 == 17) out[place()] += __popcll(__ballot(1));
}

void few_lanes_wait() {
  int* out = zeroed(total + blocks);
  wait_in_part<<<blocks, threads>>>(out, out + total);
  expect_all(out, [](int i) {
    const int thread = i % threads;
    return 1 + (thread == 70 ? 6 : 0) + (thread == 20 || thread == 41 ? 1 : 0);
  });
  out = zeroed(total);
  shuffle_rarely<<<blocks, threads>>>(out);
  expect_all(out, [](int i) {
    const int thread = i % threads;
    return thread % 50 != 17 ? 1 : (thread == 67 || thread == 117 ? 3 : 2);
  });
}

__device__ __attribute__((noinline)) void meet() { __syncthreads(); }

__global__ void meet_in_part(int* out, bool leaves) {
  if (leaves && threadIdx.x < 100) return;
  if (leaves || blockIdx.x != 90 || threadIdx.x >= 100) meet();
  out[place()] = 1;
}

void early_returns() {
  int* out = zeroed(total);
  meet_in_part<<<blocks, threads>>>(out, true);
  expect_all(out, [](int i) { return i % threads >= 100; });
}

void passed_barrier() {
  meet_in_part<<<blocks, threads>>>(zeroed(total), false);
  EXPECT(hipDeviceSynchronize() == hipSuccess);
}

/// Locals, a changed parameter and loop counters all outlive barriers, and some threads leave.
template <class T>
__global__ void mix(T table, int* out, int rounds) {
  __shared__ int slots[threads];
  const int me = place_from_afar() % threads;
  int history[4] = {};
  table.values[me % 16] = me;
  double sum = 0;
  for (int round = 0; round < rounds; ++round) {
    if (me >= threads - round) return;
    slots[me] = me + round;
    sum += __syncthreads_count(me % 2);
    history[(me + round) % 4] += slots[(me + 1) % (threads - round)];
    __syncthreads();
  }
  atomicAdd(&out[place()], static_cast<int>(sum) + history[me % 4] + table.values[me % 16] +
                               table.values[(me + 1) % 16]);
}

void values_across_barriers() {
  const auto expected = [](int i) {
    const int me = i % threads;
    return me >= threads - 2 ? 0 : 100 + 99 + 99 + (me + 1) + me;
  };
  for (const dim3 shape : {dim3(threads), dim3(10, 4, 5)}) {
    int* out = zeroed(total);
    mix<<<blocks, shape>>>(Table{}, out, 3);
    expect_all(out, expected);
  }
  int* out = zeroed(total);
  mix<<<blocks, threads>>>(CopiedTable{}, out, 3);
  expect_all(out, expected);
}

__global__ void take_tickets(int* out) {
  const int before = atomicAdd(&out[total], 1);
  __syncthreads();
  atomicExch(&out[place()], before ^ atomicAdd(&out[total], 1));
}

void order() {
  int* out = zeroed(2 * (total + 1));
  hipStream_t streams[2];
  for (hipStream_t& stream : streams) EXPECT(hipStreamCreate(&stream) == hipSuccess);
  for (hipStream_t stream : streams) take_tickets<<<blocks, threads, 0, stream>>>(out);
  EXPECT(hipDeviceSynchronize() == hipSuccess);
  unsigned hash = 0;
  for (int i = 0; i < total; ++i) hash = (hash * 31) + out[i];
  printf("%d %u\n", out[total], hash);
  EXPECT(hipFree(out) == hipSuccess);
}

__global__ void note_first_waves(int* first) {
  __shared__ int last_block;
  if (__lane_id() == 0 && atomicExch(&last_block, blockIdx.x) != static_cast<int>(blockIdx.x))
    first[blockIdx.x] = static_cast<int>(threadIdx.x) / warpSize;
}

/// Prints how many of a long grid's last 1,000 blocks start with their first wave.
void late_blocks() {
  int* first = zeroed(total);
  note_first_waves<<<total, 256>>>(first);
  EXPECT(hipDeviceSynchronize() == hipSuccess);
  printf("%td\n", std::count(first + total - 1000, first + total, 0));
  EXPECT(hipFree(first) == hipSuccess);
}

__global__ void follow(int* const* pointers) { *pointers[place()] += 1; }  // @follow

void crash_in_grid() {
  int** pointers = nullptr;
  EXPECT(hipMallocManaged(&pointers, total * sizeof(int*)) == hipSuccess);
  std::fill_n(pointers, total, zeroed(1));
  pointers[(77 * threads) + 130] = nullptr;
  follow<<<blocks, threads>>>(pointers);
  EXPECT(hipDeviceSynchronize() == hipSuccess);
}

__global__ void put_badly(int* word) {
  if (blockIdx.x == 77 && threadIdx.x == 130) rocshmem::rocshmem_int_p(word, 1, 99);
}

void misuse_in_grid() {
  rocshmem::rocshmem_init();
  put_badly<<<blocks, threads>>>(static_cast<int*>(rocshmem::rocshmem_calloc(1, sizeof(int))));
  EXPECT(hipDeviceSynchronize() == hipSuccess);
}

/// Each block waits for its own count, which the one before it brings about.
__global__ void take_turns(int* turn, int* seen) {
  rocshmem::rocshmem_int_wait_until(turn, rocshmem::ROCSHMEM_CMP_EQ, static_cast<int>(blockIdx.x));
  seen[place()] = *turn;
  __syncthreads();
  if (threadIdx.x == 0) rocshmem::rocshmem_int_atomic_inc(turn, rocshmem::rocshmem_my_pe());
}

void shared_waits() {
  rocshmem::rocshmem_init();
  int* seen = zeroed(total);
  take_turns<<<12, threads>>>(static_cast<int*>(rocshmem::rocshmem_calloc(1, sizeof(int))), seen);
  expect_all(seen, [](int i) { return i < 12 * threads ? i / threads : 0; });
  rocshmem::rocshmem_finalize();
}

/// Each block polls until the one before it has made a call and set its flag. It counts its reads.
__global__ void follow_chain(int* flags, int* remote, unsigned long long* reads) {
  unsigned long long own_reads = 1;
  while (blockIdx.x != 0 && atomicAdd(&flags[blockIdx.x - 1], 0) == 0) ++own_reads;
  rocshmem::rocshmem_int_atomic_fetch_inc(remote, rocshmem::rocshmem_my_pe());
  atomicAdd(reads, own_reads);
  atomicExch(&flags[blockIdx.x], 1);
}

/// Prints the reads of a block.
void chained_blocks() {
  rocshmem::rocshmem_init();
  int* flags = zeroed(total);
  auto* remote = static_cast<int*>(rocshmem::rocshmem_calloc(1, sizeof(int)));
  auto* reads = reinterpret_cast<unsigned long long*>(zeroed(2));
  follow_chain<<<blocks, 1>>>(flags, remote, reads);
  expect_all(flags, [](int i) { return i < blocks ? 1 : 0; });
  printf("%llu\n", *reads / blocks);
  rocshmem::rocshmem_finalize();
}

void too_many_waits() {
  rocshmem::rocshmem_init();
  int* turn = static_cast<int*>(rocshmem::rocshmem_calloc(1, sizeof(int)));
  *turn = -1;
  take_turns<<<2432, threads>>>(turn, nullptr);
  EXPECT(hipDeviceSynchronize() == hipSuccess);
}

int main(int argc, char** argv) {
  SCENARIO(shapes);
  SCENARIO(guards);
  SCENARIO(own_parameters);
  SCENARIO(few_lanes_wait);
  SCENARIO(early_returns);
  SCENARIO(passed_barrier);
  SCENARIO(values_across_barriers);
  SCENARIO(order);
  SCENARIO(late_blocks);
  SCENARIO(crash_in_grid);
  SCENARIO(misuse_in_grid);
  SCENARIO(shared_waits);
  SCENARIO(chained_blocks);
  SCENARIO(too_many_waits);
  return no_scenario(argc, argv);
}
