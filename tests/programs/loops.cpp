// Loops that read a flag: long ones that end by themselves, ones that wait for a plain variable,
// and ones that never end. The long ones make more reads than the tests' budget for polling.

#include <shmem.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <thread>
#include <vector>

#include "scenario.h"

namespace {

constexpr long many = 6000000;

volatile int stop;
std::atomic<bool> cancelled;
long flag, flags[8], spins;
bool done;

[[gnu::noinline]] bool should_stop() { return cancelled.load(std::memory_order_relaxed); }

void counted() {
  double sum = 0;
  for (long i = 0; i < many && stop == 0; ++i) sum += 1.0 / static_cast<double>(i + 1);
  EXPECT(sum > 16);
}

void flag_in_a_callee() {
  long left = many;
  while (left-- > 0) {
    if (should_stop()) break;
  }
  EXPECT(left == -1);
}

[[gnu::noinline]] long sweep() {
  long cells = 0;
  for (int i = 0; i < 200 && stop == 0; ++i) ++cells;
  return cells;
}

void nested_across_calls() {
  long cells = 0;
  for (int outer = 0; outer < 200; ++outer) {
    for (int step = 0; step < 200; ++step) cells += sweep();
  }
  EXPECT(cells == 200 * 200 * 200);
}

void converging() {
  double error = 1;
  while (stop == 0 && error > 1e-3) error *= 1 - 1e-6;
  EXPECT(error <= 1e-3);
}

void sets_its_own_flag() {
  std::uint64_t turns = 0;
  while (stop == 0) {
    if (++turns == many) stop = 1;
  }
}

void to_a_sentinel() {
  std::vector<char> text(many, 'x');
  text.back() = '\0';
  const char* at = text.data();
  while (*at != '\0' && stop == 0) ++at;
  EXPECT(at == &text.back());
}

void bounded_tests() {
  int tries = 0;
  while (tries < many / 8 && shmem_long_test(&flag, SHMEM_CMP_NE, 0) == 0) ++tries;
  EXPECT(tries == many / 8);
}

/// The other PEs really are waiting, all the while.
void beside_pollers() {
  if (shmem_my_pe() == 1) {
    counted();
    for (int pe = 0; pe < shmem_n_pes(); ++pe) shmem_long_atomic_set(&flag, 1, pe);
  }
  while (shmem_long_test(&flag, SHMEM_CMP_NE, 0) == 0) continue;
}

[[gnu::noinline]] void step() { done = ++spins == many; }

/// It waits for nobody, so a sleeper's time must not run out meanwhile.
void ended_by_a_callee() {
  std::thread([] {
    sleep(60);
    abort();
  }).detach();
  while (!done) step();
}

void set_flag_later() {
  usleep(1000);
  shmem_long_p(&flag, 1, 0);
  shmem_quiet();
}

void plain_with_a_query() {
  if (shmem_my_pe() == 1) set_flag_later();
  while (shmem_my_pe() == 0 && flag == 0) shmem_n_pes();
}

void plain_with_work() {
  if (shmem_my_pe() == 1) set_flag_later();
  if (shmem_my_pe() != 0) return;
  while (flag == 0) EXPECT(access("/", F_OK) == 0);
}

// An optimiser reads the variable once in these two, as it would for any other machine.

void plain_with_a_counter() {
  if (shmem_my_pe() == 1) set_flag_later();
  if (shmem_my_pe() != 0) return;
  while (flag == 0) spins++;
}

struct Mailbox {
  [[nodiscard]] bool is_full() const { return *word != 0; }
  const long* word;
};

void plain_behind_an_accessor() {
  if (shmem_my_pe() == 1) set_flag_later();
  const Mailbox mailbox{&flag};
  while (shmem_my_pe() == 0 && !mailbox.is_full()) continue;
}

void endless_plain() {
  while (flag == 0) spins += shmem_my_pe() + 1;
}

void endless_with_a_counter() {
  long turns = 0;
  while (shmem_long_test(&flag, SHMEM_CMP_NE, 0) == 0) {
    if (++turns % 1024 == 0) sched_yield();
  }
}

[[gnu::noinline]] bool try_for_a_while() {
  for (int i = 0; i < 3000; ++i) {
    if (stop != 0) return true;
  }
  return false;
}

void endless_retries() {
  while (!try_for_a_while()) continue;
}

void endless_after_a_clock_read() {
  static_cast<void>(std::chrono::steady_clock::now());
  while (shmem_long_atomic_fetch(&flag, 0) == 0) continue;
}

void rare_clock_reads() {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(20);
  do {
    for (int i = 0; i < 2000 && shmem_long_atomic_fetch(&flag, 0) == 0; ++i) continue;
  } while (std::chrono::steady_clock::now() < deadline);
}

void endless_round_robin() {
  bool seen[8] = {};
  flags[2] = flags[5] = 1;
  for (int i = 0, arrived = 0; arrived < 8; i = (i + 1) % 8) {
    if (seen[i] || shmem_long_test(&flags[i], SHMEM_CMP_NE, 0) == 0) continue;
    seen[i] = true;
    ++arrived;
  }
}

void endless_without_a_real_limit() {
  for (std::int64_t i = 0; i < INT64_MAX && stop == 0; ++i) spins++;
}

int run(int argc, char** argv) {
  SCENARIO(counted);
  SCENARIO(flag_in_a_callee);
  SCENARIO(nested_across_calls);
  SCENARIO(converging);
  SCENARIO(sets_its_own_flag);
  SCENARIO(to_a_sentinel);
  SCENARIO(bounded_tests);
  SCENARIO(beside_pollers);
  SCENARIO(ended_by_a_callee);
  SCENARIO(plain_with_a_query);
  SCENARIO(plain_with_work);
  SCENARIO(plain_with_a_counter);
  SCENARIO(plain_behind_an_accessor);
  SCENARIO(endless_plain);
  SCENARIO(endless_with_a_counter);
  SCENARIO(endless_retries);
  SCENARIO(endless_after_a_clock_read);
  SCENARIO(rare_clock_reads);
  SCENARIO(endless_round_robin);
  SCENARIO(endless_without_a_real_limit);
  return no_scenario(argc, argv);
}

}  // namespace

int main(int argc, char** argv) {
  shmem_init();
  const int status = run(argc, argv);
  shmem_finalize();
  return status;
}
