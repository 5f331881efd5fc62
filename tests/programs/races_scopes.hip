// Block 0 hands data to block 1, and one step of that has a scope that the host chooses: the
// work-group's, or with `fixed` the agent's.
// clang-format off: a marker must stay on the line of its access.
#include <hip/hip_runtime.h>

#include "races.h"

namespace {

enum Step { store, load, add, swap, scoped, fence, comma, text };
constexpr int agent = __HIP_MEMORY_SCOPE_AGENT;
bool fixed;

__device__ int data, flag, seen;
__device__ char words[8] = "ab";

template <class, int value>
constexpr int second = value;

__device__ __noinline__ void publish(Step step, int scope, int order) {
  const int generic = __HIP_MEMORY_SCOPE_SYSTEM - scope;
  int zero = 0;
  if (step == store) __hip_atomic_store(&flag, 1, __ATOMIC_RELEASE, scope);
  if (step == load) __hip_atomic_store(&flag, 1, __ATOMIC_RELEASE, agent);
  if (step == add) __hip_atomic_fetch_add(&flag, 1, order, scope);
  if (step == swap) __hip_atomic_compare_exchange_strong(&flag, &zero, 1, order, zero, scope);
  if (step == scoped) __scoped_atomic_store_n(&flag, 1, __ATOMIC_RELEASE, generic);
  if (step == fence) {
    __scoped_atomic_thread_fence(order, generic);
    __hip_atomic_store(&flag, 1, __ATOMIC_RELAXED, agent);
  }
  if (step == comma && scope == agent) __hip_atomic_store(&flag, 1, order, second<int, agent>);
  if (step == comma && scope != agent) __hip_atomic_store(&flag, second<int, 1>, order, __HIP_MEMORY_SCOPE_WORKGROUP);
}

__global__ void hand_over(Step step, int scope, int order) {
  if (blockIdx.x == 0) {
    data = 1;  // @write
    publish(step, scope, order);
  } else {
    while (__hip_atomic_load(&flag, __ATOMIC_ACQUIRE, step == load ? scope : agent) == 0) {}
    seen = data;  // @read
  }
}

__global__ void print_words(int changed) {
  if (blockIdx.x == 0) words[changed] = 0;  // @change
  else printf("%s\n", words);               // @print
}

}  // namespace

int main(int argc, char** argv) {
  fixed = is_fixed(argc, argv) != 0;
  const auto step = static_cast<Step>(atoi(argv[1]));
  if (step == text) print_words<<<2, 1>>>(fixed ? 3 : 2);
  else hand_over<<<2, 1>>>(step, fixed ? agent : __HIP_MEMORY_SCOPE_WORKGROUP, __ATOMIC_RELEASE);
  EXPECT(hipDeviceSynchronize() == hipSuccess);
}
