/* The communication of small applications, whose time a calibrated machine should predict. The
 * model was not developed against them. Each line of output is a name and the median microseconds
 * of one step.
 *
 *   predicted [REPEATS] */
#include <shmem.h>
#include <stdlib.h>
#include <string.h>

#include "steps.h"

enum { buffer_bytes = 4 * 1000 * 1000 };

static long ledger_lock;

/* Alternate steps use different halves of `to`, so that one need not wait for the other's readers.
 */
static char* half_for(long step) { return to + (step % 2 * (buffer_bytes / 2)); }

static uint64_t scrambled(uint64_t number) {
  number = (number + 1) * 0x9e3779b97f4a7c15U;
  return (number ^ (number >> 29U)) >> 8U;
}

/* A step of a heat equation pulls a ghost plane of 36 by 36 doubles from each neighbour. */
static void heat(long step) {
  enum { plane = 36 * 36 };
  double* ghosts = (double*)half_for(step);
  shmem_sync_all();
  shmem_double_get(ghosts, (double*)from + (35 * plane), plane, left);
  shmem_double_get(ghosts + plane, (double*)from, plane, right);
}

/* Cannon's matrix product passes on the two blocks of 200 KB that it was given a step before. */
static void cannon(long step) {
  enum { block = 160 * 160 * 8 };
  shmem_putmem_nbi(half_for(step), half_for(step + 1), block, left);
  shmem_putmem_nbi(half_for(step) + block, half_for(step + 1) + block, block, right);
  shmem_barrier_all();
}

/* Each PE updates 64 random words of a table that has 2 MB on every PE. */
static void random_access(long step) {
  enum { words = 1 << 18 };
  for (long i = 0; i < 64; ++i) {
    const uint64_t random = scrambled((uint64_t)((((step * 64) + i) * pes) + me));
    shmem_uint64_atomic_xor((uint64_t*)to + (random % words), random,
                            (int)(random / words % (uint64_t)pes));
  }
  if (step % 8 == 0) shmem_barrier_all();
}

/* An iteration of k-means sums 50 centres of 32 floats and their counts, and asks if any moved. */
static void k_means(long step) {
  char* results = half_for(step);
  shmem_float_sum_reduce(SHMEM_TEAM_WORLD, (float*)results, (float*)from, 50 * 32);
  shmem_int_sum_reduce(SHMEM_TEAM_WORLD, (int*)(results + 8192), (int*)(from + 8192), 50);
  shmem_int_max_reduce(SHMEM_TEAM_WORLD, (int*)(results + 9216), (int*)(from + 9216), 1);
}

/* PE 0 hands four jobs of 400 bytes to PE 1, which reports each with a result of 64 bytes. */
static void task_farm(long step) {
  for (long job = 0; job < 4 && me == 0; ++job)
    shmem_putmem_signal_nbi(to + (job * 512), from, 400, signal_word, 1, SHMEM_SIGNAL_ADD, 1);
  if (me == 0) shmem_long_wait_until(counter, SHMEM_CMP_GE, 4 * step);
  for (long job = 0; job < 4 && me == 1; ++job) {
    shmem_signal_wait_until(signal_word, SHMEM_CMP_GT, (uint64_t)((4 * (step - 1)) + job));
    shmem_putmem(to + (job * 64), from, 64, 0);
    shmem_fence();
    shmem_long_atomic_inc(counter, 0);
  }
}

/* Each PE follows a path of 12 cells of 96 bytes down an octree that is spread over all PEs. */
static void tree_walk(long step) {
  enum { cells = 9000, cell_words = 12 };
  uint64_t cell[cell_words] = {0};
  for (long depth = 0; depth < 12; ++depth) {
    const uint64_t next = scrambled(cell[0] + (uint64_t)((step * 12) + depth));
    shmem_uint64_get(cell, (uint64_t*)from + (next % cells * cell_words), cell_words,
                     (int)(next / cells % (uint64_t)pes));
  }
}

/* PE 0 appends six records of 220 bytes to a replica's log, and waits until they are safe. */
static void replicated_log(long step) {
  enum { record = 220, records = 6, room = 3000 };
  if (me != 0) return;
  for (long i = 0; i < records; ++i)
    shmem_putmem(to + (((step * records) + i) % room * record), from, record, right);
  shmem_fence();
  shmem_long_p(flag, step, right);
  shmem_quiet();
}

/* A step of an LU factorisation swaps a strided row of 300 doubles, and shares a panel of 120 KB.
 */
static void lu_panel(long step) {
  enum { columns = 300, rows = 50 };
  const int owner = (int)(step % pes);
  if (me == owner) {
    double row[columns];
    double* theirs = (double*)(from + (buffer_bytes / 2)) + (step % rows);
    shmem_double_iget(row, theirs, 1, rows, columns, right);
    shmem_double_iput(theirs, row, rows, 1, columns, right);
    shmem_quiet();
  }
  shmem_double_broadcast(SHMEM_TEAM_WORLD, (double*)half_for(step), (double*)from, columns * rows,
                         owner);
  shmem_sync_all();
}

/* A sample sort shares 16 splitters and its counts, and then gives each PE about 50 KB of keys. */
static void sample_sort(long step) {
  enum { keys = 6000, room = 8192 };
  long* inbox = (long*)half_for(step);
  shmem_long_fcollect(SHMEM_TEAM_WORLD, inbox, (long*)from, 16);
  shmem_long_alltoall(SHMEM_TEAM_WORLD, inbox + 1024, (long*)from, 1);
  for (int pe = 0; pe < pes; ++pe) {
    shmem_long_put_nbi(inbox + ((1 + (me % 16)) * room), (long*)from + (pe % 16 * room),
                       keys + (size_t)((step + pe) % 5 * 130), pe);
  }
  shmem_barrier_all();
}

/* Each PE streams a file of 1.5 MB to its neighbour in ten parts, and waits for the other's last.
 */
static void file_copy(long step) {
  enum { part = 150000, parts = 10 };
  for (long i = 0; i < parts; ++i) {
    shmem_putmem_signal_nbi(to + (i * part), from + (i * part), part, signal_word, 1,
                            SHMEM_SIGNAL_ADD, right);
  }
  shmem_signal_wait_until(signal_word, SHMEM_CMP_GE, (uint64_t)(parts * step));
  shmem_quiet();
}

/* All PEs compete for one lock, under which each moves money between accounts on two PEs. */
static void ledger(long step) {
  long* account = (long*)to + (step % 40 * 8);
  shmem_set_lock(&ledger_lock);
  shmem_long_p(account, shmem_long_g(account, me) - 1, me);
  shmem_long_p(account, shmem_long_g(account, right) + 1, right);
  shmem_clear_lock(&ledger_lock);
}

/* An N-body step gathers 380 KB of positions from each PE, and agrees on the next time step. */
static void n_body(long step) {
  shmem_fcollectmem(SHMEM_TEAM_WORLD, half_for(step) + 4096, from, 760000 / (size_t)pes);
  shmem_double_min_reduce(SHMEM_TEAM_WORLD, (double*)half_for(step), (double*)from, 1);
}

static const struct Program programs[] = {
    {"heat", heat, 300},
    {"cannon", cannon, 30},
    {"random_access", random_access, 80},
    {"k_means", k_means, 150},
    {"task_farm", task_farm, 200},
    {"tree_walk", tree_walk, 200},
    {"replicated_log", replicated_log, 300},
    {"lu_panel", lu_panel, 60},
    {"sample_sort", sample_sort, 80},
    {"file_copy", file_copy, 10},
    {"ledger", ledger, 400},
    {"n_body", n_body, 20},
};

int main(int argc, char** argv) {
  return time_programs(argc, argv, programs, sizeof programs / sizeof *programs, buffer_bytes);
}
