// PEs that synchronise in many small steps. The arguments are the kind of work, and how many steps
// each PE takes.
#include <shmem.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { bins = 1024, words = 8 };

static int scatter_atomics(long steps) {
  long* counts = shmem_calloc(bins, sizeof *counts);
  uint64_t state = 1 + (uint64_t)shmem_my_pe();
  for (long step = 0; step < steps; ++step) {
    state = (state * 6364136223846793005U) + 1442695040888963407U;
    shmem_long_atomic_add(&counts[(state >> 33U) % bins], 1,
                          (int)((state >> 20U) % (uint64_t)shmem_n_pes()));
  }
  shmem_barrier_all();
  static long own;
  static long total;
  for (int bin = 0; bin < bins; ++bin) own += counts[bin];
  shmem_sync_all();
  shmem_long_sum_reduce(SHMEM_TEAM_WORLD, &total, &own, 1);
  return total == steps * shmem_n_pes();
}

// A PE is at most one round ahead of another, so two buffers in turn are enough.
static int exchange_by_signals(long steps) {
  const int pes = shmem_n_pes();
  const int me = shmem_my_pe();
  long* inboxes = shmem_calloc(2 * (size_t)pes * words, sizeof *inboxes);
  uint64_t* signals = shmem_calloc(2 * (size_t)pes, sizeof *signals);
  int right = 1;
  for (long round = 1; round <= steps / pes; ++round) {
    const long message[words] = {round};
    const long half = round % 2 * pes;
    for (int pe = 0; pe < pes; ++pe) {
      shmem_long_put_signal(&inboxes[(half + me) * words], message, words, &signals[half + me],
                            (uint64_t)round, SHMEM_SIGNAL_SET, pe);
    }
    for (int pe = 0; pe < pes; ++pe) {
      shmem_signal_wait_until(&signals[half + pe], SHMEM_CMP_EQ, (uint64_t)round);
      right = right && inboxes[(half + pe) * words] == round;
    }
  }
  return right;
}

static int count_under_lock(long steps, int by_swaps) {
  static long lock;
  static long count;
  for (long step = 0; step < steps; ++step) {
    if (by_swaps) {
      while (shmem_long_atomic_compare_swap(&lock, 0, 1, 0) != 0) {
      }
    } else {
      shmem_set_lock(&lock);
    }
    shmem_long_p(&count, shmem_long_g(&count, 0) + 1, 0);
    if (by_swaps) {
      shmem_quiet();
      shmem_long_atomic_set(&lock, 0, 0);
    } else {
      shmem_clear_lock(&lock);
    }
  }
  shmem_barrier_all();
  return shmem_long_g(&count, 0) == steps * shmem_n_pes();
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const long steps = strtol(argv[2], NULL, 10);
  shmem_init();
  const int right = strcmp(argv[1], "atomics") == 0 ? scatter_atomics(steps)
                    : strcmp(argv[1], "signals") == 0
                        ? exchange_by_signals(steps)
                        : count_under_lock(steps, strcmp(argv[1], "swaps") == 0);
  shmem_finalize();
  return right ? 0 : 1;
}
