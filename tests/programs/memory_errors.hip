// Accesses outside an object, after a free, and of memory that nothing has written. With `fixed`,
// each only just keeps the rules.
// clang-format off: a marker must stay on the line of its access.
#include <hip/hip_runtime.h>
#include <mpi.h>
#include <shmem.h>
#include <sys/mman.h>

#include <rocshmem/rocshmem.hpp>
#include <algorithm>
#include <memory>
#include <vector>

#include "races.h"

using namespace rocshmem;

extern __shared__ double cells[];

namespace {

bool fixed;

int* zeros(int count) {
  int* memory = nullptr;
  EXPECT(hipMalloc(&memory, count * sizeof(int)) == hipSuccess);  // @allocation
  EXPECT(hipMemset(memory, 0, count * sizeof(int)) == hipSuccess);
  return memory;
}

int* fresh(int count) {
  int* memory = nullptr;
  EXPECT(hipMalloc(&memory, count * sizeof(int)) == hipSuccess);
  return memory;
}

__global__ void fill(int* to, long count) {
  const long i = (blockIdx.x * blockDim.x) + threadIdx.x;
  if (i < count) to[i] = 1;  // @fill
}
__global__ void poke(int* to, long index) { to[index] = 1; }  // @poke
__global__ void count_up(int* counters, int index) { atomicAdd(&counters[index], 1); }  // @count_up
__global__ void add(int* to, const int* from) { to[threadIdx.x] = from[threadIdx.x] + 1; }  // @add
__global__ void copy(int4* to, const int4* from) { to[threadIdx.x] = from[threadIdx.x]; }

void past_device_block() { fill<<<2, 64>>>(zeros(100), fixed ? 100 : 101); }
void before_device_block() { poke<<<1, 1>>>(zeros(100), fixed ? 0 : -1); }
void atomic_past_block() { count_up<<<1, 1>>>(zeros(4), fixed ? 3 : 4); }

void into_other_block() {
  int* first = zeros(1024);
  int* second = zeros(1024);
  poke<<<1, 1>>>(first, fixed ? 1023 : second - first);
}

// A pointer that stands for an index that does not start at zero may lie in any block.
void biased_pointer() {
  int* first = zeros(1024);
  int* second = zeros(1024);
  const long start = second - first - 10;
  poke<<<1, 1>>>(second - start, start + (fixed ? 1023 : 1024));
}

void past_peers_block() {
  auto* block = static_cast<int*>(rocshmem_calloc(64, sizeof(int)));
  if (rocshmem_my_pe() == 0) fill<<<1, 128>>>(static_cast<int*>(rocshmem_ptr(block, 1)), fixed ? 64 : 65);
}

void peer_by_distance() {
  auto* block = static_cast<int*>(rocshmem_calloc(64, sizeof(int)));
  const long distance = static_cast<int*>(rocshmem_ptr(block, 1)) - block;
  if (rocshmem_my_pe() == 0) poke<<<1, 1>>>(block, distance + (fixed ? 63 : 64));
}

__global__ void reverse(int* to, int shift) {
  __shared__ int tile[64];
  tile[threadIdx.x + shift] = 1;  // @static_shared
  __syncthreads();
  to[threadIdx.x] = tile[63 - threadIdx.x];
}
void past_static_shared() { reverse<<<1, 64>>>(zeros(64), fixed ? 0 : 1); }

__global__ void spread(int* to, int stride) {
  cells[threadIdx.x * stride] = 1;  // @dynamic_shared
  __syncthreads();
  to[threadIdx.x] = static_cast<int>(cells[0]);
}
void past_dynamic_shared() { spread<<<1, 256, fixed ? 256 * sizeof(double) : 256>>>(zeros(256), 1); }
void far_past_shared() { spread<<<4, 1024, 8>>>(zeros(1024), 4099); }

int table[8];
void past_global(int argc) {
  for (int i = 0; i < (fixed ? 5 : 7) + argc; ++i) table[i] = i;  // @past_global
  EXPECT(table[1] == 1);
}

void past_local(int argc) {
  int own[4] = {};
  own[fixed ? argc : argc + 2] = 1;  // @past_local
  EXPECT(own[argc - 1] == 0);
}

void past_vector() {
  std::vector<int> all(100);
  int* data = all.data();
  for (int i = 0; i < (fixed ? 100 : 101); ++i) data[i] = i;  // @past_vector
}

void copy_past_local() {
  int own[4];
  EXPECT(hipMemcpy(own, zeros(8), fixed ? sizeof own : 32, hipMemcpyDeviceToHost) == hipSuccess);  // @copy_past_local
}

void copy_past_device() {
  static int own[16];
  static_cast<void>(hipMemcpy(zeros(8), own, fixed ? 32 : sizeof own, hipMemcpyHostToDevice));  // @copy_past_device
}

void rows_past_device() {
  static int own[128];
  static_cast<void>(hipMemcpy2D(zeros(64), 64, own, 64, 64, fixed ? 4 : 5, hipMemcpyHostToDevice));  // @rows_past_device
}

void set_past_device() { static_cast<void>(hipMemsetD32(zeros(64), 0, fixed ? 64 : 65)); }  // @set_past_device

void long_after_free() {
  int* old = zeros(64);
  EXPECT(hipDeviceSynchronize() == hipSuccess);
  if (!fixed) EXPECT(hipFree(old) == hipSuccess);  // @free
  for (int i = 0; i < 3000; ++i) EXPECT(hipFree(fresh(i % 100 == 0 ? 1 << 24 : 64)) == hipSuccess);
  zeros(64);
  poke<<<1, 1>>>(old, 0);
}

void after_host_free() {
  auto values = std::make_unique<std::vector<int>>(100);
  volatile int* first = values->data();
  if (!fixed) values.reset();
  for (int i = 0; i < 3000; ++i) {
    std::vector<int> other(100);
    *static_cast<volatile int*>(other.data()) = i;
  }
  *first = 1;  // @after_host_free
}

// Far more is freed meanwhile than a quarantine of whole blocks could hold.
void long_after_host_free() {
  auto* old = static_cast<volatile int*>(malloc(400));
  if (!fixed) free(const_cast<int*>(old));
  for (int i = 0; i < 20000; ++i) {
    auto* other = static_cast<volatile int*>(malloc(i % 2 == 0 ? 400 : 60000));
    *other = i;
    free(const_cast<int*>(other));
  }
  *old = 1;  // @long_after_host_free
}

void after_realloc() {
  auto* old = static_cast<volatile int*>(malloc(400));
  auto* moved = static_cast<volatile int*>(realloc(const_cast<int*>(old), 4000));
  *(fixed ? moved : old) = 1;  // @after_realloc
}

void after_aligned_free() {
  void* block = nullptr;
  EXPECT(posix_memalign(&block, 64, 400) == 0);
  if (!fixed) free(block);
  *static_cast<volatile int*>(block) = 1;  // @after_aligned_free
}

/// A kernel stores in the memory, which `fixed` registers.
void give_to_kernel(int* words, long count, long index) {
  FIX(EXPECT(hipHostRegister(words, count * sizeof(int), 0) == hipSuccess));
  poke<<<1, 1>>>(words, index);
  EXPECT(hipDeviceSynchronize() == hipSuccess && words[index] == 1);
}
void pageable_vector() { give_to_kernel(std::vector<int>(100).data(), 100, 7); }
void pageable_global() { give_to_kernel(table, 8, 7); }
void pageable_local() {
  int own[4];
  give_to_kernel(own, 4, 3);
}
void pageable_mapping() {
  give_to_kernel(static_cast<int*>(mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)), 1024, 0);
}
void pageable_constant() {
  static const int ones[64] = {1};
  add<<<1, 64>>>(fresh(64), fixed ? zeros(64) : ones);
}
__global__ void count_letters(int* to, const char* text, bool takes_own) {
  const char* volatile own = "the same text";
  *to = static_cast<unsigned char>(own[0]);
  for (const char* next = takes_own ? own : text; *next != 0; ++next) ++*to;  // @count_letters
}
void pageable_literal() { count_letters<<<1, 1>>>(fresh(1), "the same text", fixed); }
void partly_registered() {
  std::vector<int> words(8192);
  EXPECT(hipHostRegister(words.data(), (fixed ? 8192 : 4096) * sizeof(int), 0) == hipSuccess);
  fill<<<128, 64>>>(words.data(), 8192);
  EXPECT(hipDeviceSynchronize() == hipSuccess);
}

__device__ int on_device[2] = {1, 2};
__managed__ int managed;
struct Arguments { int words[8]; };
__device__ __noinline__ int first_of(const void* words) { return *static_cast<const int*>(words); }
struct Both { static constexpr int constants[] = {1, 2}; };
__device__ const char* greeting = "greeting";
__global__ void use_own_memory(Arguments given, int* pinned) {
  static const int constants[] = {1, 2};
  const char* names[] = {"first", "second", __func__, greeting};
  static int kept;
  [[clang::annotate("for the compiler alone")]] int annotated = 0;
  int* allocated = new int(1);
  kept = first_of(&given) + first_of(&threadIdx) + first_of(&blockDim) + first_of(on_device) + first_of(constants) + first_of("text");
  for (const char* name : names) kept += *name;
  kept += first_of(Both::constants) + annotated;
  managed = *pinned = first_of(&kept) + first_of(allocated);
  delete allocated;
}
void kernels_own_memory() {
  int* pinned = nullptr;
  EXPECT(hipHostMalloc(&pinned, sizeof(int)) == hipSuccess);
  const int* volatile constants = Both::constants;
  EXPECT(constants[1] == 2);
  use_own_memory<<<1, 1>>>({}, pinned);
}

void long_after_symmetric_free() {
  auto* old = static_cast<int*>(rocshmem_calloc(64, sizeof(int)));
  if (!fixed) rocshmem_free(old);
  for (int i = 0; i < 200; ++i) rocshmem_free(rocshmem_malloc(i % 2 == 0 ? 256 : 1 << 29));
  rocshmem_malloc(256);
  poke<<<1, 1>>>(old, 0);
}

void unwritten_device() {
  int* half = fresh(64);
  fill<<<1, 64>>>(half, fixed ? 64 : 40);
  add<<<1, 64>>>(fresh(64), half);
}

void unwritten_counter() { count_up<<<1, 64>>>(fixed ? zeros(1) : fresh(1), 0); }

__global__ void add_to_atomic(int* to, int* from) { *to = __atomic_load_n(from, __ATOMIC_RELAXED) + 1; }  // @unwritten_atomic
void unwritten_atomic() { add_to_atomic<<<1, 1>>>(fresh(1), fixed ? zeros(1) : fresh(1)); }

void unwritten_symmetric() {
  auto* words = static_cast<long*>(fixed ? rocshmem_calloc(64, sizeof(long)) : rocshmem_malloc(64 * sizeof(long)));
  words[0] = 1;
  for (int i = 1; i < 64; ++i) words[i] += words[i - 1];  // @unwritten_symmetric
  EXPECT(words[63] == 1);
}

void unwritten_target() {
  auto* count = static_cast<long*>(rocshmem_malloc(sizeof(long)));
  if (fixed) *count = 0;
  rocshmem_barrier_all();
  rocshmem_long_atomic_add(count, 1, 0);  // @unwritten_target
}

__global__ void sum_tile(int* to, unsigned count) {
  __shared__ int tile[128];
  if (threadIdx.x < count) tile[threadIdx.x] = 1;
  __syncthreads();
  if (threadIdx.x < 64) to[(blockIdx.x * 64) + threadIdx.x] = tile[threadIdx.x] + tile[threadIdx.x + 64];  // @unwritten_shared
}
void unwritten_shared() { sum_tile<<<40, 128>>>(fresh(40 * 64), fixed ? 128 : 100); }

/// The last of its 64 words is unwritten, unless `fixed`.
int* all_but_last(int* words) {
  EXPECT(hipMemset(words, 0, (fixed ? 64 : 63) * sizeof(int)) == hipSuccess && hipDeviceSynchronize() == hipSuccess);
  return words;
}
int* symmetric(int count) { return static_cast<int*>(rocshmem_malloc(count * sizeof(int))); }

[[gnu::noinline]] void sum_up(const int* words, int count = 64) {
  int sum = 0;
  for (int i = 0; i < count; ++i) sum += words[i];  // @sum_up
  EXPECT(sum == 0);
}

void copy_by_put() {
  int* from = all_but_last(symmetric(64));
  int* to = symmetric(64);
  rocshmem_int_put(to, from, 64, 1 - rocshmem_my_pe());  // @put
  rocshmem_barrier_all();
  sum_up(to);
}

void copy_by_get() {
  int* from = all_but_last(symmetric(64));
  std::vector<int> to(64);
  rocshmem_barrier_all();
  rocshmem_int_get(to.data(), from, 64, 0);
  sum_up(to.data());
}

void get_of_value() {
  int* from = all_but_last(symmetric(64));
  rocshmem_barrier_all();
  EXPECT(rocshmem_int_g(from + 63, 0) == 0);  // @get_of_value
}

void copy_by_broadcast() {
  int* from = all_but_last(symmetric(64));
  int* to = all_but_last(symmetric(64));
  rocshmem_barrier_all();
  rocshmem_ctx_int_broadcast(ROCSHMEM_CTX_DEFAULT, ROCSHMEM_TEAM_WORLD, to, from, 64, 0);
  if (rocshmem_my_pe() == 1) sum_up(to);
}

void unwritten_summand() {
  int* from = all_but_last(symmetric(64));
  rocshmem_ctx_int_sum_reduce(ROCSHMEM_CTX_DEFAULT, ROCSHMEM_TEAM_WORLD, symmetric(64), from, 64);  // @unwritten_summand
}

void copy_to_local() {
  int own[64];
  EXPECT(hipMemcpy(own, all_but_last(fresh(64)), sizeof own, hipMemcpyDeviceToHost) == hipSuccess);
  sum_up(own);
}

void copy_by_memcpy() {
  std::vector<int> to(64);
  memcpy(to.data(), all_but_last(symmetric(64)), to.size() * sizeof(int));
  sum_up(to.data());
}

[[gnu::noinline]] void copy_backwards(int* to, const int* from) {
  for (int i = 0; i < 64; ++i) to[63 - i] = from[i];
}
void copy_by_realloc() { sum_up(static_cast<int*>(shmem_realloc(all_but_last(symmetric(64)), 4096))); }

void copy_by_message() {
  int own[64];
  const int peer = 1 - rocshmem_my_pe();
  MPI_Sendrecv(all_but_last(symmetric(64)), 64, MPI_INT, peer, 0, own, 64, MPI_INT, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  sum_up(own);
}

void copy_of_structure() {
  struct Pair { int first, second; };
  const Pair pair = reinterpret_cast<Pair*>(all_but_last(symmetric(64)))[31];  // @copy_of_structure
  EXPECT(pair.first == pair.second);
}

void copy_by_loop() {
  int* to = symmetric(64);
  copy_backwards(to, all_but_last(symmetric(64)));
  sum_up(to, 1);
}

void copy_by_kernel() {
  int* to = zeros(64);
  copy<<<1, 16>>>(reinterpret_cast<int4*>(to), reinterpret_cast<int4*>(all_but_last(fresh(64))));
  add<<<1, 64>>>(fresh(64), to);
}

__global__ void add_mirrored(int* to, const int* from) {
  __shared__ int tile[64];
  tile[threadIdx.x] = from[threadIdx.x];
  __syncthreads();
  to[threadIdx.x] = tile[63 - threadIdx.x] + 1;  // @add_mirrored
}
void copy_to_shared() { add_mirrored<<<1, 64>>>(fresh(64), all_but_last(fresh(64))); }

[[gnu::noinline]] __host__ __device__ static int same(int value) { return value; }
[[gnu::noinline]] __host__ __device__ static void set(int* word, int value) { *word = value; }
int (*volatile same_by_pointer)(int) = same;

void copy_by_calls() {
  const int* from = all_but_last(symmetric(64));
  int* to = symmetric(64);
  for (int i = 0; i < 64; ++i) set(to + i, same_by_pointer(same(from[i])));
  sum_up(to);
}

__global__ void copy_through_calls(int* to, const int* from) { set(to + threadIdx.x, same(from[threadIdx.x])); }
void copy_by_kernels_calls() {
  int* to = zeros(64);
  copy_through_calls<<<1, 64>>>(to, all_but_last(fresh(64)));
  add<<<1, 64>>>(fresh(64), to);
}

__global__ void rotate(int* to, const int* from) { to[threadIdx.x] = __shfl(from[threadIdx.x], (threadIdx.x + 5) % 64); }
void copy_by_shuffle() {
  int* to = zeros(64);
  rotate<<<1, 64>>>(to, all_but_last(fresh(64)));
  add<<<1, 64>>>(fresh(64), to);
}

// Every lane loads and shuffles, and only those below `count` compute.
__global__ void add_next(int* to, const int* from, unsigned count) {
  const int next = __shfl_down(from[threadIdx.x], 1);
  int sum = 0;
  if (threadIdx.x < count) sum = next + 3;
  if (sum > 100) to[threadIdx.x] = 1;
}
__global__ void add_some(int* to, const int* from, unsigned count) {
  const int own = from[threadIdx.x];
  int sum = 0;
  if (threadIdx.x < count) sum = own + 3;
  to[threadIdx.x] = sum;
}
int* without_last() {
  int* words = fresh(64);
  EXPECT(hipMemset(words, 0, 63 * sizeof(int)) == hipSuccess);
  return words;
}
void use_after_shuffle() { add_next<<<1, 64>>>(fresh(64), without_last(), fixed ? 62 : 63); }
void use_in_branch() {
  int* to = fresh(64);
  add_some<<<1, 64>>>(to, without_last(), fixed ? 63 : 64);
  add<<<1, 64>>>(fresh(64), to);
}

void copy_by_swap() {
  int* words = symmetric(64);
  for (int i = 0; i < 63; ++i) words[i] = 0;
  std::reverse(words, words + 64);
  sum_up(words + (fixed ? 1 : 0), 63);
}

void copy_by_values() {
  int* from = all_but_last(symmetric(64));
  int* to = symmetric(64);
  rocshmem_barrier_all();
  for (int i = 0; i < 64; ++i) rocshmem_int_p(to + i, rocshmem_int_g(from + i, 0), 1 - rocshmem_my_pe());
  rocshmem_barrier_all();
  sum_up(to);
}

// Each PE keeps its first 20 words, and sends the other 44.
__global__ void exchange(int* to, int* from) {
  const bool is_first = rocshmem_my_pe() == 0;
  const size_t counts[] = {is_first ? 20U : 44U, is_first ? 44U : 20U};
  const size_t offsets[] = {is_first ? 0U : 20U, is_first ? 20U : 0U};
  __shared__ size_t own_counts[2], own_offsets[2];
  for (int i = 0; i < 2; ++i) own_counts[i] = counts[i], own_offsets[i] = offsets[i];
  rocshmem_int_alltoallv_wg(ROCSHMEM_TEAM_WORLD, to, own_counts, own_offsets, from, own_counts, own_offsets);
}
void copy_by_alltoallv() {
  int* from = all_but_last(symmetric(64));
  int* to = symmetric(64);
  rocshmem_barrier_all();
  exchange<<<1, 1>>>(to, from);
  EXPECT(hipDeviceSynchronize() == hipSuccess);
  sum_up(to);
}

// The library writes a zero unseen, where an earlier call had a copy of unwritten memory.
[[gnu::noinline]] void use_local(const int* unwritten) {
  int own[64];
  if (unwritten != nullptr) EXPECT(hipMemcpy(own, unwritten, sizeof own, hipMemcpyDeviceToHost) == hipSuccess);
  else EXPECT(hipGetDevice(own) == hipSuccess && own[0] == 0);
}

// None of these computes with what it reads before something has written it.
void copies_are_no_use() {
  int* from = fresh(256);
  copy<<<1, 64>>>(reinterpret_cast<int4*>(fresh(256)), reinterpret_cast<int4*>(from));
  int own[256];
  EXPECT(hipMemcpy(own, from, sizeof own, hipMemcpyDeviceToHost) == hipSuccess);
  auto* words = static_cast<long*>(rocshmem_malloc(64 * sizeof(long)));
  words[0] = 1;
  for (int i = 1; i < 32; ++i) words[i] = 2 * words[i - 1];
  rocshmem_long_put(words + 48, words + 32, 16, 1 - rocshmem_my_pe());
  use_local(from);
  use_local(nullptr);
  own[0] = 0;
  sum_up(own, 1);
}

// The reader is early, and so the memory is unwritten only by chance.
void race_on_new_memory() {
  int* data = fresh(64);
  hipStream_t other = nullptr;
  EXPECT(hipStreamCreateWithFlags(&other, hipStreamNonBlocking) == hipSuccess);
  add<<<1, 64, 0, other>>>(fresh(64), data);
  fill<<<1, 64>>>(data, 64);
}

int run(int argc, char** argv) {
  SCENARIO(past_device_block); SCENARIO(before_device_block); SCENARIO(atomic_past_block);
  SCENARIO(into_other_block); SCENARIO(biased_pointer); SCENARIO(past_peers_block);
  SCENARIO(peer_by_distance); SCENARIO(past_static_shared); SCENARIO(past_dynamic_shared);
  SCENARIO(far_past_shared); SCENARIO(past_vector); SCENARIO(copy_past_local);
  SCENARIO(copy_past_device); SCENARIO(long_after_free); SCENARIO(long_after_symmetric_free);
  SCENARIO(after_host_free); SCENARIO(rows_past_device); SCENARIO(set_past_device); SCENARIO(unwritten_atomic);
  SCENARIO(unwritten_device); SCENARIO(unwritten_counter); SCENARIO(unwritten_symmetric);
  SCENARIO(unwritten_target); SCENARIO(unwritten_shared); SCENARIO(copies_are_no_use);
  SCENARIO(copy_by_put); SCENARIO(copy_by_get); SCENARIO(get_of_value); SCENARIO(copy_by_broadcast);
  SCENARIO(unwritten_summand); SCENARIO(copy_to_local); SCENARIO(copy_by_memcpy);
  SCENARIO(copy_by_loop); SCENARIO(copy_by_kernel); SCENARIO(copy_to_shared);
  SCENARIO(copy_by_realloc); SCENARIO(copy_by_message); SCENARIO(copy_of_structure);
  SCENARIO(race_on_new_memory); SCENARIO(long_after_host_free); SCENARIO(after_realloc);
  SCENARIO(after_aligned_free); SCENARIO(pageable_vector); SCENARIO(pageable_global);
  SCENARIO(pageable_local); SCENARIO(pageable_mapping); SCENARIO(pageable_constant); SCENARIO(pageable_literal);
  SCENARIO(partly_registered); SCENARIO(kernels_own_memory); SCENARIO(copy_by_calls);
  SCENARIO(copy_by_kernels_calls); SCENARIO(copy_by_shuffle); SCENARIO(use_after_shuffle);
  SCENARIO(use_in_branch); SCENARIO(copy_by_swap); SCENARIO(copy_by_values); SCENARIO(copy_by_alltoallv);
  if (strcmp(argv[1], "past_global") == 0) return past_global(argc), 0;
  if (strcmp(argv[1], "past_local") == 0) return past_local(argc), 0;
  return no_scenario(argc, argv);
}

}  // namespace

int main(int argc, char** argv) {
  fixed = is_fixed(argc, argv) != 0;
  rocshmem_init();
  const int status = run(argc, argv);
  EXPECT(hipDeviceSynchronize() == hipSuccess);
  rocshmem_finalize();
  return status;
}
