/* Large puts, crowds of PEs, and jobs that take much memory or time. */
#include <fenv.h>
#include <shmem.h>
#include <unistd.h>

#include "tests/programs/scenario.h"

enum { words = 40001, rounds = 80 };

static int source[2 * words], dest[2 * words];
static long flag;

static void fill(int round) {
  for (int i = 0; i < 2 * words; ++i) source[i] = round + i;
}

/* Long after the first puts, which are held whole. */
static void large_puts(void) {
  shmem_init();
  for (int round = 0; round < rounds; ++round) {
    const int stride = 1 + (round % 2);
    if (shmem_my_pe() == 0) {
      fill(-round);
      for (int i = 0; i < 8; ++i) shmem_putmem(dest, source, sizeof dest - i, 1);
      shmem_fence();
      fill(round);
      shmem_int_iput(dest, source, stride, stride, words, 1);
      fill(7);
      shmem_fence();
      shmem_long_p(&flag, round + 1, 1);
    } else {
      shmem_long_wait_until(&flag, SHMEM_CMP_EQ, round + 1);
      for (int i = 0; i < 2 * words; ++i)
        EXPECT(dest[i] == i + (i % stride == 0 && i / stride < words ? round : -round));
    }
    shmem_barrier_all();
  }
  shmem_finalize();
}

/* Prints which parts of a late put a flag has overtaken. */
static void unfenced_large_puts(void) {
  shmem_init();
  int stale[3] = {0};
  for (int round = 1; round <= 10 * rounds; ++round) {
    if (shmem_my_pe() == 0) {
      source[0] = source[words / 2] = source[words - 1] = round;
      shmem_int_put(dest, source, words, 1);
      shmem_long_p(&flag, round, 1);
    } else {
      shmem_long_wait_until(&flag, SHMEM_CMP_EQ, round);
      for (int part = 0; part < 3; ++part)
        stale[part] |= round > rounds && dest[part * (words / 2)] != round;
    }
    shmem_barrier_all();
  }
  if (shmem_my_pe() == 1) printf("%d%d%d", stale[0], stale[1], stale[2]);
  shmem_finalize();
}

/* Prints in how many of the first and of the last rounds the middle of the put was late. */
static void late_large_puts(void) {
  enum { each = 200 };
  shmem_init();
  int late[3] = {0};
  for (int round = 0; round < 3 * each; ++round) {
    if (shmem_my_pe() == 0) {
      source[0] = source[words / 2] = source[words - 1] = round + 1;
      shmem_int_put(dest, source, words, 1);
      shmem_long_p(&flag, round + 1, 1);
    } else {
      shmem_long_wait_until(&flag, SHMEM_CMP_EQ, round + 1);
      late[round / each] += dest[words / 2] != round + 1;
    }
    shmem_barrier_all();
  }
  if (shmem_my_pe() == 1) printf("%d %d", late[0], late[2]);
  shmem_finalize();
}

/* Nobody blocks, and everybody needs everybody else to run. */
static void crowd(void) {
  static long arrived, busy;
  shmem_init();
  shmem_long_atomic_fetch_inc(&arrived, 0);
  while (*(long*)shmem_ptr(&arrived, 0) != shmem_n_pes()) shmem_long_atomic_fetch_inc(&busy, 0);
  shmem_finalize();
}

/* PE 0 prints the attempts for each time that the lock is taken. */
static void contended_lock(void) {
  enum { turns = 4 };
  static long lock, count, attempts, all_attempts;
  shmem_init();
  for (int turn = 0; turn < turns; ++turn) {
    for (++attempts; shmem_long_atomic_compare_swap(&lock, 0, shmem_my_pe() + 1, 0) != 0;)
      ++attempts;
    shmem_long_p(&count, shmem_long_g(&count, 0) + 1, 0);
    shmem_quiet();
    shmem_long_atomic_set(&lock, 0, 0);
  }
  shmem_barrier_all();
  shmem_long_sum_reduce(SHMEM_TEAM_WORLD, &all_attempts, &attempts, 1);
  if (shmem_my_pe() == 0) {
    EXPECT(count == (long)turns * shmem_n_pes());
    printf("%ld\n", all_attempts / count);
  }
  shmem_finalize();
}

/* All poll one word, which PE 0 changes once they have settled. It stays busy until all have seen
 * that. */
static void polled_flag(void) {
  static long seen, busy;
  shmem_init();
  if (shmem_my_pe() == 0) {
    usleep(100);
    shmem_long_atomic_set(&flag, 1, 0);
    while (shmem_long_atomic_fetch(&seen, 0) != shmem_n_pes() - 1)
      shmem_long_atomic_fetch_inc(&busy, 0);
  } else {
    while (shmem_long_atomic_fetch(&flag, 0) == 0) {
    }
    shmem_long_atomic_fetch_inc(&seen, 0);
  }
  shmem_finalize();
}

static void rounding_modes(void) {
  static const int modes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD};
  static volatile float one = 1, tiny = 1e-20F;
  shmem_init();
  const int mode = modes[shmem_my_pe() % 3];
  EXPECT(fegetround() == FE_TONEAREST);
  fesetround(mode);
  shmem_barrier_all();
  EXPECT(fegetround() == mode && (one + tiny > one) == (mode == FE_UPWARD));
  shmem_finalize();
}

static void fill_heap(void) {
  enum { bytes = 512 << 20 };
  shmem_init();
  char* block = shmem_malloc(bytes);
  puts("filling");
  memset(block, 1, bytes);
  shmem_finalize();
}

/* Computes without a call of the library, until its standard error has text. */
static void compute_until_told(void) {
  shmem_init();
  for (unsigned state = 1; lseek(STDERR_FILENO, 0, SEEK_END) == 0;) {
    for (int i = 0; i < 1000000; ++i) state = (state * state) + 3;
    flag = state;
  }
  shmem_finalize();
}

int main(int argc, char** argv) {
  SCENARIO(large_puts);
  SCENARIO(unfenced_large_puts);
  SCENARIO(late_large_puts);
  SCENARIO(crowd);
  SCENARIO(contended_lock);
  SCENARIO(polled_flag);
  SCENARIO(rounding_modes);
  SCENARIO(fill_heap);
  SCENARIO(compute_until_told);
  return no_scenario(argc, argv);
}
