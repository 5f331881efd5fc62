// Ways for a job to go wrong. PE 1 is at fault, while the others wait for it in a barrier.

#include <hip/hip_runtime.h>
#include <unistd.h>

#include <csignal>
#include <rocshmem/rocshmem.hpp>

#include "../scenario.h"
#include "ranks.hpp"

using namespace rocshmem;

static long* word;

__global__ void wait_for_ever(long* flag) {
  rocshmem_long_wait_until(flag, ROCSHMEM_CMP_EQ, 7);  // @waits
}

__global__ void put_to(long* dest, int pe) { rocshmem_long_p(dest, 1, pe); }

__global__ void put_and_store(long* dest, volatile int* last) {
  for (long count = 0; count < 5000; ++count) rocshmem_long_p(dest, count, 0);
  *last = 1;
}

static void nothing() {}
static void killed() { raise(SIGKILL); }
/// The child has all of the PE's descriptors, and outlives the job.
static void killed_with_child() {
  const pid_t starter = getppid();
  if (fork() != 0) killed();
  for (int waits = 0; waits < 6000 && kill(starter, 0) == 0; ++waits) usleep(10000);
  _exit(0);
}
static void crash() { *static_cast<volatile int*>(nullptr) = 1; }
static void failure() { exit(3); }
static void early_exit() { exit(0); }
static void global_exit() { rocshmem_global_exit(5); }
static void sleeping() { sleep(100); }
static void host_wait() { rocshmem_long_wait_until(word, ROCSHMEM_CMP_EQ, 7); }  // @host_wait
static void survivable() { rocshmem_ctx_destroy(ROCSHMEM_CTX_DEFAULT); }         // @survivable
static void host_misuse() { rocshmem_long_p(word, 1, 99); }                      // @host_misuse

static void kernel_wait() {
  wait_for_ever<<<1, 1>>>(word);
  EXPECT(hipDeviceSynchronize() == hipSuccess);
}

static void kernel_misuse() {
  put_to<<<1, 64>>>(word, 99);
  EXPECT(hipDeviceSynchronize() == hipSuccess);
}

static void crashed_kernel() {
  put_and_store<<<1, 1>>>(word, nullptr);
  EXPECT(hipDeviceSynchronize() == hipSuccess);
}

/// Nobody asks HIP how the kernel went.
static void unchecked_crash() {
  put_and_store<<<1, 1>>>(word, nullptr);
  sleep(100);
}

static void killed_kernel() {
  signal(SIGSEGV, [](int) { kill(getpid(), SIGKILL); });
  crashed_kernel();
}

static int commit(int argc, char** argv) {
  SCENARIO(nothing);
  SCENARIO(killed);
  SCENARIO(killed_with_child);
  SCENARIO(crash);
  SCENARIO(failure);
  SCENARIO(early_exit);
  SCENARIO(global_exit);
  SCENARIO(sleeping);
  SCENARIO(host_wait);
  SCENARIO(survivable);
  SCENARIO(host_misuse);
  SCENARIO(kernel_wait);
  SCENARIO(kernel_misuse);
  SCENARIO(crashed_kernel);
  SCENARIO(unchecked_crash);
  SCENARIO(killed_kernel);
  exit(no_scenario(argc, argv));
}

int main(int argc, char** argv) {
  start_job();
  word = static_cast<long*>(rocshmem_calloc(1, sizeof(long)));
  if (rocshmem_my_pe() == 1) commit(argc, argv);
  rocshmem_barrier_all();
  rocshmem_finalize();
  puts("finished");
}
