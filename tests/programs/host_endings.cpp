// The ways in which a run can end, or fail to.
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <ctime>
#include <stdexcept>

#include "host_world.h"

std::atomic<int> atomic_flag;

namespace {

long flag;
long lock;
volatile long volatile_flag;

void world_barrier_in_subgroup() {
  if (me >= 2) return shmem_long_wait_until(&flag, SHMEM_CMP_EQ, 1);  // @outsiders
  shmem_barrier_all();                                                // @world_barrier_in_subgroup
  shmem_long_atomic_set(&flag, 1, me + 2);
}

void one_absent() {
  if (me == 5) shmem_long_wait_until(&flag, SHMEM_CMP_GE, 3);
  shmem_barrier_all();  // @one_absent
}

void early_exit() {
  if (me == 1) exit(0);
  shmem_barrier_all();  // @early_exit
}

void no_init() {
  if (strcmp(getenv("OMPI_COMM_WORLD_RANK"), "1") != 0) shmem_init();  // @no_init
}

void kept_lock() {
  if (me == 1) shmem_set_lock(&lock);
  shmem_sync_all();
  if (me == 0) shmem_set_lock(&lock);  // @kept_lock
}

void volatile_spin() {
  while (volatile_flag == 0) continue;  // @volatile_spin
}

void atomic_spin() {
  while (atomic_flag.load(std::memory_order_acquire) == 0) continue;  // @atomic_spin
}

/// The optimiser sees that nothing writes this flag, and leaves an empty loop.
void folded_spin() {
  static std::atomic<int> unwritten;
  while (unwritten.load(std::memory_order_acquire) == 0) continue;  // @folded_spin
}

void test_spin() {
  while (shmem_long_test(&flag, SHMEM_CMP_NE, 0) == 0) continue;  // @test_spin
}

void get_spin() {
  while (shmem_long_g(&flag, next) == 0) continue;  // @get_spin
}

void quiet_spin() {
  while (shmem_long_g(&flag, next) == 0) shmem_quiet();  // @quiet_spin
}

void swap_spin() {
  while (shmem_long_atomic_compare_swap(&flag, 1, 2, 0) != 1) continue;  // @swap_spin
}

void test_and_set_spin() {
  while (shmem_long_atomic_swap(&flag, 1, 0) != 0) continue;  // @test_and_set_spin
}

void test_lock_spin() {
  while (shmem_test_lock(&lock) != 0) continue;  // @test_lock_spin
}

void sleeping_spin() {
  while (volatile_flag == 0) usleep(100);  // @sleeping_spin
}

void answered_spins() {
  if (me == 0) {
    sleep(3600);
    *static_cast<volatile long*>(shmem_ptr(const_cast<long*>(&volatile_flag), 1)) = 1;
    return get_spin();
  }
  volatile_spin();
  shmem_long_p(&flag, 1, me);
}

void spin_with_deadline() {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(10);
  while (volatile_flag == 0 && std::chrono::steady_clock::now() < deadline) continue;
  const time_t begin = time(nullptr);
  while (shmem_long_test(&flag, SHMEM_CMP_NE, 0) == 0 && time(nullptr) - begin < 30) continue;
}

void spin_with_retries() {
  for (int tries = 0; tries < 500 && volatile_flag == 0; ++tries) sleep(1);
  for (int tries = 0; tries < 2000 && shmem_long_g(&flag, next) == 0; ++tries) continue;
}

void endless_compute() {
  unsigned state = static_cast<unsigned>(pes) | 1U;
  while (me == 1 && (state *= 3) != 0) asm volatile("" : "+r"(state));  // @endless_compute
}

void endless_barriers() {
  for (;;) shmem_barrier_all();  // @endless_barriers
}

__attribute__((no_sanitize("undefined"))) void null_store() {
  printf("PE %d was here\n", me);
  shmem_sync_all();
  long* volatile nowhere = nullptr;
  if (me == 2) *nowhere = 1;  // @null_store
}

void aborts() {
  if (me == 2) abort();  // @aborts
}

void throws() {
  if (me == 2) throw std::runtime_error("out of ideas");  // @throws
}

int descend(const volatile char* above) {
  const volatile char frame[200] = {*above};
  return frame[0] != 0 ? 0 : descend(frame) + frame[1];
}

void overflows() {
  if (me == 2) descend("");
}

void failure_then_hang() {
  if (me == 1) exit(3);
  shmem_barrier_all();
}

void two_failures() {
  start();
  shmem_finalize();
  sleep(static_cast<unsigned>(pes - me));
  if (me < 2) exit(10 + me);
}

void failure_then_misuse() {
  if (me == 1) exit(3);
  sleep(1);
  shmem_long_p(&flag, 1, pes);
}

void failure_then_crash() {
  if (me == 1) exit(3);
  sleep(1);
  abort();
}

int exit_code;

void global_exit() {
  printf("unfinished line of PE %d;", me);
  shmem_sync_all();
  if (me == 1) shmem_global_exit(exit_code);
  if (me == 2) volatile_spin();
  shmem_barrier_all();
  puts("not reached");
}

/// Prints what the schedule decides, and addresses of every kind.
void chatter() {
  const long ticket = shmem_long_atomic_fetch_inc(&flag, 0);
  void* own = malloc(100);
  printf("PE %d drew %ld; %p %p %p %p\n", me, ticket, static_cast<void*>(&flag), shmem_malloc(8),
         static_cast<const void*>(&ticket), own);
  free(own);
}

void chatter_then_hang() {
  chatter();
  shmem_long_wait_until(&flag, SHMEM_CMP_LT, 0);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc > 2) exit_code = atoi(argv[2]);
  if (argc > 3) printf("%s|%s\n", argv[2], argv[3]);
  SCENARIO(no_init);
  SCENARIO(two_failures);
  JOB(world_barrier_in_subgroup);
  JOB(one_absent);
  JOB(early_exit);
  JOB(kept_lock);
  JOB(volatile_spin);
  JOB(atomic_spin);
  JOB(folded_spin);
  JOB(test_spin);
  JOB(get_spin);
  JOB(quiet_spin);
  JOB(swap_spin);
  JOB(test_and_set_spin);
  JOB(test_lock_spin);
  JOB(sleeping_spin);
  JOB(answered_spins);
  JOB(spin_with_deadline);
  JOB(spin_with_retries);
  JOB(endless_compute);
  JOB(endless_barriers);
  JOB(null_store);
  JOB(aborts);
  JOB(throws);
  JOB(overflows);
  JOB(failure_then_hang);
  JOB(failure_then_misuse);
  JOB(failure_then_crash);
  JOB(global_exit);
  JOB(chatter);
  JOB(chatter_then_hang);
  return no_scenario(argc, argv);
}
