// Unwritten values on their way through arguments, structures, kernels' variables and the C
// library. Each scenario uses one. With `fixed`, the value is just as unwritten, and is only moved.
// clang-format off: a marker must stay on the line of its access.
#include <hip/hip_runtime.h>
#include <rocshmem/rocshmem.hpp>

#include "races.h"

using namespace rocshmem;

namespace {

bool fixed;

/// Its last field is not written. It is too large for registers.
struct Big { int words[7]; int last; };
struct Pair { int first, second; };
struct Padded { char tag; int value; };

template <class Value>
Value* fresh(int count = 1) { return static_cast<Value*>(rocshmem_malloc(count * sizeof(Value))); }

/// Only the last of the lanes' has its last field unwritten.
Big* bigs(int count = 64) {
  Big* all = fresh<Big>(count);
  memset(all, 0, (count * sizeof(Big)) - sizeof(int));
  return all;
}
int* results() { return static_cast<int*>(rocshmem_calloc(64, sizeof(int))); }

template <class Value>
Value fetched(const void* from) {
  Value own;
  EXPECT(hipMemcpy(&own, from, sizeof own, hipMemcpyDeviceToHost) == hipSuccess);
  return own;
}

[[gnu::noinline]] void expect_zero(const int* word) {
  EXPECT(hipDeviceSynchronize() == hipSuccess);
  EXPECT(*word == 0);  // @expect_zero
}

// A kernel's arguments.

__global__ void scale(int* to, float factor, unsigned count) {
  if (threadIdx.x + count > 64) to[threadIdx.x] = static_cast<int>(factor * 2);  // @scale
}
void argument() { scale<<<1, 64>>>(results(), fetched<float>(fresh<float>()), fixed ? 0 : 2); }  // @launch

void argument_by_address() {
  int* to = results();
  unsigned count = fixed ? 0 : 2;
  void* arguments[] = {&to, fresh<float>(), &count};
  EXPECT(hipLaunchKernel(reinterpret_cast<const void*>(scale), 1, 64, arguments, 0, nullptr) == hipSuccess);  // @by_address
}

void argument_in_graph() {
  hipStream_t stream = nullptr;
  hipGraph_t graph = nullptr;
  hipGraphExec_t ready = nullptr;
  int* to = results();
  const float factor = *fresh<float>();
  EXPECT(hipStreamCreate(&stream) == hipSuccess && hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal) == hipSuccess);
  scale<<<1, 64, 0, stream>>>(to, factor, fixed ? 0 : 2);
  EXPECT(hipStreamEndCapture(stream, &graph) == hipSuccess && hipGraphInstantiate(&ready, graph, nullptr, nullptr, 0) == hipSuccess);
  EXPECT(hipGraphLaunch(ready, stream) == hipSuccess);
}

__global__ void keep(int* to, int value) { *to = value; }
void argument_that_is_stored() {
  int* to = results();
  keep<<<1, 1>>>(to, *fresh<int>());
  expect_zero(to + (fixed ? 1 : 0));
}

__global__ void add_pair(int* to, Pair pair, bool both) {
  to[threadIdx.x] = pair.first + 1;
  if (both) to[threadIdx.x] = pair.second * 3;  // @add_pair
}
void small_argument() { add_pair<<<1, 64>>>(results(), fetched<Pair>(&bigs(1)->words[6]), !fixed); }

__global__ void add_big(int* to, Big big, bool all) {
  to[threadIdx.x] = big.words[threadIdx.x % 7] + 1;
  if (all) to[threadIdx.x] = big.last * 3;  // @add_big
}
void large_argument() { add_big<<<1, 64>>>(results(), *bigs(1), !fixed); }

[[gnu::noinline]] __host__ __device__ int triple_field(const Big* big, bool last) {
  return (last ? big->last : big->words[0]) * 3;  // @triple_field
}
__global__ void lend_big(int* to, Big big, bool last) { to[threadIdx.x] = triple_field(&big, last); }
void argument_by_reference() { lend_big<<<1, 64>>>(results(), *bigs(1), !fixed); }

// Structures by value.

[[gnu::noinline]] __host__ __device__ int triple_of_copy(Big other, Big big, bool last) {
  return ((last ? big.last : big.words[0]) * 3) + other.words[1];  // @triple_of_copy
}
int (*volatile triple_by_pointer)(Big, Big, bool) = triple_of_copy;

void by_value() { EXPECT(triple_of_copy({}, *bigs(1), !fixed) == 0); }
void by_value_and_pointer() { EXPECT(triple_by_pointer({}, fetched<Big>(bigs(1)), !fixed) == 0); }

// The second call's copy lies where the first's did.
void by_value_twice() {
  const Big* all = bigs(2);
  for (int i = 1; i >= 0; --i) EXPECT(triple_by_pointer({}, all[i], !fixed || i == 0) == 0);
}

__global__ void pass_by_value(int* to, const Big* all, unsigned count) { to[threadIdx.x] = triple_of_copy({}, all[threadIdx.x], threadIdx.x < count); }
void by_value_in_kernel() { pass_by_value<<<1, 64>>>(results(), bigs(), fixed ? 63 : 64); }

[[gnu::always_inline]] __host__ __device__ inline int lend_copy(Big big, bool last) { return triple_field(&big, last); }
void by_value_inlined() {
  const Big* all = bigs(2);
  for (int i = 1; i >= 0; --i) EXPECT(lend_copy(all[i], !fixed || i == 0) == 0);
}

__global__ void pass_inlined(int* to, const Big* all, bool last) {
  for (int i = 1; i >= 0; --i) to[i] = lend_copy(all[i], last || i == 0);
}
void by_value_inlined_in_kernel() { pass_inlined<<<1, 1>>>(results(), bigs(2), !fixed); }

[[gnu::noinline]] __host__ __device__ Big changed(Big big) {
  big.words[0] = 0;
  return big;
}
void returned() {
  const Big big = changed(*bigs(1));
  expect_zero(fixed ? &big.words[6] : &big.last);
}

__global__ void return_big(int* to, const Big* all, unsigned count) {
  const Big big = changed(all[threadIdx.x]);
  if (threadIdx.x < count) to[threadIdx.x] = big.last * 3;  // @return_big
}
void returned_in_kernel() { return_big<<<1, 64>>>(results(), bigs(), fixed ? 63 : 64); }

[[gnu::always_inline]] __host__ __device__ inline void change(Big* to, const Big* from) {
  Big big = *from;
  big.words[0] = big.words[6];
  big.words[1] = big.last;
  *to = big;
}
void changed_and_stored() {
  Big* to = fresh<Big>();
  change(to, bigs(1));
  expect_zero(&to->words[fixed ? 0 : 1]);
}

__global__ void change_each(Big* to, const Big* from) { change(to + threadIdx.x, from + threadIdx.x); }
void changed_in_kernel() {
  Big* to = fresh<Big>(64);
  change_each<<<1, 64>>>(to, bigs());
  expect_zero(&to[fixed ? 62 : 63].words[1]);
}

__global__ void add_parts(int* to, const int4* from, bool all) {
  const int4 parts = from[threadIdx.x];
  to[threadIdx.x] = parts.x + parts.y + parts.z;
  if (all) to[threadIdx.x] = parts.w * 3;  // @add_parts
}
void part_of_vector() { add_parts<<<1, 64>>>(results(), reinterpret_cast<int4*>(bigs(32)), !fixed); }

__global__ void add_all_parts(int* to, const int4* from) {
  const int4 parts = from[threadIdx.x];  // @add_all_parts
  to[threadIdx.x] = parts.x + parts.y + parts.z + parts.w;
}
void all_of_vector() { add_all_parts<<<1, fixed ? 63 : 64>>>(results(), reinterpret_cast<int4*>(bigs(32))); }

// A kernel's local variables.

[[gnu::noinline]] __device__ int triple(const int* word) { return *word * 3; }  // @triple
[[gnu::noinline]] __device__ void fetch(int* own, const int* from) { *own = *from; }
[[gnu::noinline]] __device__ void clear(int* own) { *own = 0; }

__global__ void lend_local(int* to, const Big* all, bool clears) {
  int own = all[threadIdx.x].last;
  if (clears) clear(&own);
  to[threadIdx.x] = triple(&own);
}
void local() { lend_local<<<1, 64>>>(results(), bigs(), fixed); }

__global__ void fill_local(int* to, const Big* all, unsigned count) {
  int own = 1;
  fetch(&own, &all[threadIdx.x].last);
  if (threadIdx.x < count) to[threadIdx.x] = own * 3;  // @fill_local
}
void local_from_callee() { fill_local<<<1, 64>>>(results(), bigs(), fixed ? 63 : 64); }

__global__ void get_local(int* to, Big* big, bool last) {
  Big own;
  rocshmem_getmem(&own, big, sizeof own, rocshmem_my_pe());
  *to = triple_field(&own, last);
}
void local_from_get() { get_local<<<1, 1>>>(results(), bigs(1), !fixed); }

__global__ void put_local(Big* to, const Big* big) {
  const Big own = *big;
  rocshmem_putmem(to, &own, sizeof own, rocshmem_my_pe());
  rocshmem_quiet();
}
void local_to_put() {
  Big* to = fresh<Big>();
  put_local<<<1, 1>>>(to, bigs(1));
  expect_zero(fixed ? to->words : &to->last);
}

// The lanes, and then the blocks, have this function's variable at one address.
[[gnu::noinline]] __device__ int triple_own(const Big* big, bool last) {
  const Big own = *big;
  return triple_field(&own, last);
}
__global__ void call_in_turn(int* to, const Big* all, bool each) {
  const unsigned self = (blockIdx.x * blockDim.x) + threadIdx.x;
  to[self] = triple_own(all + (63 - self), each || self != 0);
}
void local_of_lanes() { call_in_turn<<<2, 32>>>(results(), bigs(), !fixed); }

// The C library.

/// With `fixed` it has its zero.
char* text() {
  char* letters = fresh<char>(64);
  memcpy(letters, "12", fixed ? 3 : 2);
  return letters;
}
void length() { EXPECT(strlen(text()) == 2); }  // @length
void comparison() { EXPECT(strcmp(text(), "12") == 0 && strcmp(text(), "2") < 0); }  // @comparison
void number() { EXPECT(atoi(text()) == 12); }  // @number
void appended() { strcat(text(), "3"); }  // @appended
void seed() { rand_r(reinterpret_cast<unsigned*>(&bigs(1)->last) - (fixed ? 1 : 0)); }  // @seed
void printed() {
  char line[16];
  char* letters = fresh<char>(64);
  memcpy(letters, "12", 2);
  EXPECT(snprintf(line, sizeof line, "%.*s.", fixed ? 2 : 3, letters) == 3);  // @printed
}
void searched() { EXPECT(memchr(bigs(1), 1, sizeof(Big) - (fixed ? sizeof(int) : 0)) == nullptr); }  // @searched

// With `fixed`, the written bytes decide.
void equality() {
  const Big expected{{0, fixed ? 1 : 0}};
  const Big found = fetched<Big>(bigs(1));
  EXPECT((memcmp(&expected, &found, sizeof found) != 0) == fixed);  // @equality
}

Padded* padded(int value) {
  Padded* one = fresh<Padded>();
  one->tag = 'a';
  one->value = value;
  return one;
}
// The padding comes before the field that differs, and so it decides the order.
void order() {
  Padded other;
  memset(&other, 0, sizeof other);
  other.tag = 'a';
  if (fixed) EXPECT(memcmp(padded(1), &other, sizeof other) != 0);
  else EXPECT(memcmp(padded(1), &other, sizeof other) > 0);  // @order
}

void padding() {
  Padded* first = padded(1);
  Padded* second = padded(1);
  if (fixed) rocshmem_getmem(second, first, sizeof *first, rocshmem_my_pe());
  Padded copies[2];
  EXPECT(hipMemcpy(&copies[0], first, sizeof *first, hipMemcpyDefault) == hipSuccess);
  EXPECT(hipMemcpy(&copies[1], second, sizeof *first, hipMemcpyDefault) == hipSuccess);
  EXPECT(memcmp(&copies[0], &copies[1], sizeof *first) == 0);  // @padding
}

// Output only copies the padding. HIP writes the name unseen, and its zero too.
void library_only_copies() {
  FILE* file = tmpfile();
  EXPECT(fwrite(padded(1), sizeof(Padded), 1, file) == 1 && fclose(file) == 0);
  char* name = fresh<char>(256);
  EXPECT(hipDeviceGetName(name, 256, 0) == hipSuccess && strlen(name) > 1);
  strcat(name, "!");
}

int run(int argc, char** argv) {
  SCENARIO(argument); SCENARIO(argument_by_address); SCENARIO(argument_in_graph);
  SCENARIO(argument_that_is_stored); SCENARIO(small_argument); SCENARIO(large_argument);
  SCENARIO(argument_by_reference); SCENARIO(by_value); SCENARIO(by_value_and_pointer);
  SCENARIO(by_value_twice); SCENARIO(by_value_in_kernel); SCENARIO(by_value_inlined);
  SCENARIO(by_value_inlined_in_kernel); SCENARIO(returned); SCENARIO(returned_in_kernel);
  SCENARIO(changed_and_stored); SCENARIO(changed_in_kernel); SCENARIO(part_of_vector); SCENARIO(all_of_vector);
  SCENARIO(local); SCENARIO(local_from_callee); SCENARIO(local_from_get); SCENARIO(local_to_put);
  SCENARIO(local_of_lanes); SCENARIO(length); SCENARIO(comparison); SCENARIO(number);
  SCENARIO(appended); SCENARIO(printed); SCENARIO(searched); SCENARIO(equality); SCENARIO(order);
  SCENARIO(padding); SCENARIO(seed); SCENARIO(library_only_copies);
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
