// Programs that mistake which device or node their memory is on. With `fixed` they do not.
// clang-format off: a marker must stay on the line of its access.
#include <hip/hip_runtime.h>
#include <rocshmem/rocshmem.hpp>

#include "races.h"

using namespace rocshmem;

namespace {

bool fixed;
int* words;

void use_device(int device) { EXPECT(hipSetDevice(device) == hipSuccess); }
void finish() { EXPECT(hipDeviceSynchronize() == hipSuccess); }
void enable_peer(int device) { EXPECT(hipDeviceEnablePeerAccess(device, 0) == hipSuccess); }

constexpr int heap_device = 2;

__global__ void put(int* word) {
  rocshmem_int_p(word, 1, 0);  // @call
  rocshmem_quiet();
}
__global__ void store(int* word) { *word = 1; }  // @store
__global__ void greet(int* all, bool tests) {
  const int pe = threadIdx.x;
  int* there = static_cast<int*>(rocshmem_ptr(all, pe));  // @pointer
  if (tests && there == nullptr) rocshmem_int_p(all + rocshmem_my_pe(), 1, pe);
  else there[rocshmem_my_pe()] = 1;  // @use
  rocshmem_quiet();
}

void call() {
  use_device(0);
  enable_peer(heap_device);
  FIX(use_device(heap_device));
  put<<<1, 1>>>(words + rocshmem_my_pe());
  finish();
}

void on_stream() {
  if (!fixed) use_device(0);
  rocshmem_barrier_all_on_stream(nullptr);  // @on_stream
  finish();
}

void heap() {
  use_device(0);
  FIX(EXPECT(hipMemset(words, 0, sizeof(int)) == hipSuccess); enable_peer(heap_device));
  store<<<1, 1>>>(words);
  finish();
}

void kernel_pointer() {
  greet<<<1, rocshmem_n_pes()>>>(words, fixed);
  finish();
}

/// With `fixed` it crashes on a pointer that has nothing to do with the library.
void host_pointer() {
  const int last = rocshmem_n_pes() - 1;
  auto* there = static_cast<volatile int*>(rocshmem_ptr(words + 8, last - rocshmem_my_pe()));
  FIX(there = reinterpret_cast<int*>(std::uintptr_t{0x7} << 44));
  there[-1] = 1;  // @host_pointer
}

/// It tests the library's pointer, and crashes on another.
void other_null_pointer() {
  if (rocshmem_ptr(words, rocshmem_n_pes() - 1 - rocshmem_my_pe()) != nullptr) return;
  static int* volatile never_set = nullptr;
  *never_set = 1;
}

__global__ void greet_by_table(int* const* peers, bool tests) {
  int* there = peers[threadIdx.x];
  if (tests && there == nullptr) return;
  atomicAdd_system(there, 1);  // @use_of_table
}
/// With `fixed` it tests the table's pointers, and crashes on another.
void table_of_pointers() {
  int* peers[4];
  for (int pe = 0; pe < 4; ++pe) peers[pe] = static_cast<int*>(rocshmem_ptr(words, pe));  // @table
  int** copy = nullptr;
  EXPECT(hipMalloc(&copy, sizeof peers) == hipSuccess && hipMemcpy(copy, peers, sizeof peers, hipMemcpyHostToDevice) == hipSuccess);
  greet_by_table<<<1, 4>>>(copy, fixed);
  finish();
  static int* volatile never_set = nullptr;
  *never_set = 1;
}

void pointer_as_argument() {
  store<<<1, 1>>>(static_cast<int*>(rocshmem_ptr(words, rocshmem_n_pes() - 1 - rocshmem_my_pe())));
  finish();
}

/// It uses the library's pointer only on its own node, and crashes on another.
void pointer_for_own_node() {
  const int peer = rocshmem_n_pes() - 1 - rocshmem_my_pe();
  auto* there = static_cast<int*>(rocshmem_ptr(words, peer));
  if (peer / 2 == rocshmem_my_pe() / 2) *there = 1;
  static int* volatile never_set = nullptr;
  *never_set = 1;
}

int run(int argc, char** argv) {
  SCENARIO(call);
  SCENARIO(on_stream);
  SCENARIO(heap);
  SCENARIO(kernel_pointer);
  SCENARIO(host_pointer);
  SCENARIO(other_null_pointer);
  SCENARIO(table_of_pointers);
  SCENARIO(pointer_as_argument);
  SCENARIO(pointer_for_own_node);
  return no_scenario(argc, argv);
}

}  // namespace

int main(int argc, char** argv) {
  fixed = is_fixed(argc, argv) != 0;
  use_device(heap_device);
  rocshmem_init();
  words = static_cast<int*>(rocshmem_calloc(16, sizeof(int)));
  const int status = run(argc, argv);
  rocshmem_finalize();
  return status;
}
