// As contention.c, with the calls in kernels.
#include <hip/hip_runtime.h>

#include <cstdlib>
#include <rocshmem/rocshmem.hpp>
#include <string_view>

using namespace rocshmem;

namespace {

constexpr int bins = 1024;
constexpr int words = 8;
constexpr int threads = 256;

template <class T>
T* zeros(std::size_t count) {
  return static_cast<T*>(rocshmem_calloc(count, sizeof(T)));
}

__global__ void scatter_atomics(long* counts, long steps) {
  uint64_t state = 1 + (rocshmem_my_pe() * threads) + threadIdx.x;
  for (long step = threadIdx.x; step < steps; step += threads) {
    state = (state * 6364136223846793005U) + 1442695040888963407U;
    rocshmem_long_atomic_add(&counts[(state >> 33U) % bins], 1,
                             static_cast<int>((state >> 20U) % rocshmem_n_pes()));
  }
}

// Each PE has a block for each other PE.
__global__ void exchange_by_signals(long* inboxes, long* outboxes, uint64_t* signals, long rounds,
                                    long* wrong) {
  const long me = rocshmem_my_pe();
  const int pe = static_cast<int>(blockIdx.x);
  long* message = &outboxes[long{pe} * words];
  for (long round = 1; round <= rounds; ++round) {
    const long half = round % 2 * gridDim.x;
    if (threadIdx.x < words) message[threadIdx.x] = round;
    __syncthreads();
    rocshmem_long_put_signal_wg(&inboxes[(half + me) * words], message, words, &signals[half + me],
                                round, ROCSHMEM_SIGNAL_SET, pe);
    if (threadIdx.x == 0) rocshmem_uint64_wait_until(&signals[half + pe], ROCSHMEM_CMP_EQ, round);
    __syncthreads();
    if (threadIdx.x < words && inboxes[((half + pe) * words) + threadIdx.x] != round) *wrong = 1;
  }
}

__global__ void count_under_lock(long* lock, long* count, long steps) {
  for (long step = 0; step < steps; ++step) {
    while (rocshmem_long_atomic_compare_swap(lock, 0, 1, 0) != 0) {
    }
    rocshmem_long_p(count, rocshmem_long_g(count, 0) + 1, 0);
    rocshmem_quiet();
    rocshmem_long_atomic_set(lock, 0, 0);
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const std::string_view kind = argv[1];
  const long steps = std::strtol(argv[2], nullptr, 10);
  rocshmem_init();
  const std::size_t pes = rocshmem_n_pes();
  long* wrong = zeros<long>(1);
  if (kind == "atomics") {
    scatter_atomics<<<1, threads>>>(zeros<long>(bins), steps);
  } else if (kind == "signals") {
    long* inboxes = zeros<long>(2 * pes * words);
    long* outboxes = zeros<long>(pes * words);
    exchange_by_signals<<<pes, 64>>>(inboxes, outboxes, zeros<uint64_t>(2 * pes),
                                     steps / static_cast<long>(pes), wrong);
  } else {
    long* lock = zeros<long>(2);
    count_under_lock<<<1, 1>>>(lock, lock + 1, steps);
  }
  const bool ran = hipDeviceSynchronize() == hipSuccess;
  rocshmem_barrier_all();
  const bool right = ran && rocshmem_long_g(wrong, rocshmem_my_pe()) == 0;
  rocshmem_finalize();
  return right ? 0 : 1;
}
