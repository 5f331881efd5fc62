// A kernel leaves a get and a put unfinished. The argument says what completes them, if anything.
// Each PE prints whether it found the data in place in every round.

#include <hip/hip_runtime.h>

#include <cstdio>
#include <rocshmem/rocshmem.hpp>
#include <string>

using namespace rocshmem;

struct Words {
  int value;
  int fetched;
  int received;
};

__global__ void start(Words* words, int round, int peer, bool quiet) {
  rocshmem_int_get_nbi(&words->fetched, &words->value, 1, peer);  // @get
  rocshmem_int_p(&words->received, round, peer);
  if (quiet) rocshmem_quiet();
}

__global__ void finish() { rocshmem_quiet(); }

static int read(const int* word) {
  int value = -1;
  (void)hipMemcpy(&value, word, sizeof value, hipMemcpyDeviceToHost);  // @read
  return value;
}

int main(int argc, char** argv) {
  const std::string how = argc > 1 ? argv[1] : "";
  rocshmem_init();
  const int peer = (rocshmem_my_pe() + 1) % rocshmem_n_pes();
  auto* words = static_cast<Words*>(rocshmem_calloc(1, sizeof(Words)));
  bool complete = true;
  for (int round = 1; round <= 50; ++round) {
    (void)hipMemcpy(&words->value, &round, sizeof round, hipMemcpyHostToDevice);
    rocshmem_barrier_all();
    start<<<1, 1>>>(words, round, peer, how == "in_the_kernel");
    if (how == "in_the_next_kernel") finish<<<1, 1>>>();
    if (how == "on_the_stream") rocshmem_barrier_all_on_stream(nullptr);
    (void)hipDeviceSynchronize();
    if (how == "by_the_host") rocshmem_quiet();
    if (how == "by_a_barrier") rocshmem_barrier_all();
    complete &= read(&words->fetched) == round;
    rocshmem_barrier_all();
    complete &= read(&words->received) == round;
  }
  std::fputs(complete ? "complete\n" : "stale\n", stdout);  // One write, even with no buffer.
  rocshmem_finalize();
}
