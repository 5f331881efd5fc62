// The all-to-all of a mixture-of-experts layer. Each PE is one expert. It sends each of its tokens
// to the expert that the router picks, works on the tokens that it is sent, and returns them. How
// many tokens an expert gets is known only at run time, so the count travels in the signal.
//
//   shmemlab-hipcc -O2 experts.hip -o experts && shmemlab run -n 8 ./experts
#include <hip/hip_runtime.h>

#include <cstdio>
#include <rocshmem/rocshmem.hpp>

using namespace rocshmem;

constexpr int tokens = 32;
constexpr int width = 128;

using Batch = float[tokens][width];

// What this PE keeps for one peer.
struct Link {
  Batch sent;
  Batch received;
  Batch returned;
  uint64_t received_plus_one;  // Zero means that nothing has arrived, not that no tokens have.
  uint64_t has_returned;
};

__host__ __device__ int route(int pe, int token, int pes) {
  return ((pe * 7) + (token * token)) % pes;
}
__host__ __device__ float input(int pe, int token, int i) {
  return static_cast<float>((pe * 100) + token + i);
}
__host__ __device__ float expert_output(int expert, float value) {
  return value * static_cast<float>(expert + 2);
}

// In each kernel, block b deals with PE b, and thread i with element i of every token.

__global__ void dispatch(Link* links) {
  const int me = rocshmem_my_pe();
  const int expert = static_cast<int>(blockIdx.x);
  const int i = static_cast<int>(threadIdx.x);
  size_t count = 0;
  for (int token = 0; token < tokens; ++token) {
    if (route(me, token, rocshmem_n_pes()) == expert)
      links[expert].sent[count++][i] = input(me, token, i);
  }
  __syncthreads();
  rocshmem_float_put_nbi_wg(links[me].received[0], links[expert].sent[0], count * width, expert);
  if (i != 0) return;
  // Not put-with-signal: rocSHMEM drops the signal of an empty put.
  rocshmem_fence();
  rocshmem_uint64_atomic_set(&links[me].received_plus_one, count + 1, expert);
}

__global__ void serve(Link* links) {
  const int me = rocshmem_my_pe();
  const int client = static_cast<int>(blockIdx.x);
  Link& link = links[client];
  if (threadIdx.x == 0) rocshmem_uint64_wait_until(&link.received_plus_one, ROCSHMEM_CMP_NE, 0);
  __syncthreads();
  const size_t count = link.received_plus_one - 1;
  if (count == 0) return;
  for (size_t row = 0; row < count; ++row)
    link.received[row][threadIdx.x] = expert_output(me, link.received[row][threadIdx.x]);
  __syncthreads();
  rocshmem_float_put_signal_nbi_wg(links[me].returned[0], link.received[0], count * width,
                                   &links[me].has_returned, 1, ROCSHMEM_SIGNAL_SET, client);
}

__global__ void combine(Link* links, Batch* output) {
  const int expert = static_cast<int>(blockIdx.x);
  int row = 0;
  for (int token = 0; token < tokens; ++token) {
    if (route(rocshmem_my_pe(), token, rocshmem_n_pes()) != expert) continue;
    if (row == 0) rocshmem_uint64_wait_until(&links[expert].has_returned, ROCSHMEM_CMP_EQ, 1);
    (*output)[token][threadIdx.x] = links[expert].returned[row++][threadIdx.x];
  }
}

int main() {
  rocshmem_init();
  const int me = rocshmem_my_pe();
  const int pes = rocshmem_n_pes();
  auto* links = static_cast<Link*>(rocshmem_calloc(pes, sizeof(Link)));
  Batch* output = nullptr;
  if (links == nullptr || hipHostMalloc(&output, sizeof(Batch)) != hipSuccess) return 1;

  dispatch<<<pes, width>>>(links);
  serve<<<pes, width>>>(links);
  combine<<<pes, width>>>(links, output);
  if (hipDeviceSynchronize() != hipSuccess) return 1;

  int wrong = 0;
  for (int token = 0; token < tokens; ++token) {
    for (int i = 0; i < width; ++i)
      wrong += (*output)[token][i] != expert_output(route(me, token, pes), input(me, token, i));
  }
  std::printf("PE %d: %d tokens came back from their experts, with %d wrong values\n", me, tokens,
              wrong);

  if (hipHostFree(output) != hipSuccess) return 1;
  rocshmem_free(links);
  rocshmem_finalize();
  return wrong == 0 ? 0 : 1;
}
