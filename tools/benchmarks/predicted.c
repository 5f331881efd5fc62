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

static long bucket_lock;

/* Alternate steps use different halves of `to`, so that one need not wait for the other's readers.
 */
static char* half_for(long step) { return to + (step % 2 * (buffer_bytes / 2)); }

/* A sweep of a grid of 180 by 180 doubles: a row goes one way, and a column the other. */
static void wavefront(long step) {
  enum { side = 180 };
  double* ghosts = (double*)half_for(step);
  shmem_double_iput(ghosts + side, (double*)from + side - 1, 1, side, side, right);
  shmem_fence();
  shmem_double_put_signal(ghosts, (double*)from, side, signal_word, 1, SHMEM_SIGNAL_ADD, left);
  shmem_signal_wait_until(signal_word, SHMEM_CMP_GE, step);
}

/* An iteration of conjugate gradients gathers the vector, and sums two products. */
static void solver(long step) {
  double* vector = (double*)half_for(step);
  shmem_double_fcollect(SHMEM_TEAM_WORLD, vector + 64, (double*)from, 2200);
  shmem_double_sum_reduce(SHMEM_TEAM_WORLD, vector, (double*)from, 2);
  shmem_double_sum_reduce(SHMEM_TEAM_WORLD, vector + 32, (double*)from, 3);
}

/* A round of a bucket sort reserves room at each PE, and sends it 27 KB of keys. */
static void bucket_sort(long step) {
  enum { keys = 6750, rooms = 16 };
  (void)step;
  for (int i = 1; i <= pes; ++i) {
    const int pe = (me + i) % pes;
    const long room = shmem_long_atomic_fetch_add(counter, 1, pe) % rooms;
    shmem_int_put((int*)to + (room * keys), (int*)from + (pe % rooms * keys), keys, pe);
  }
  shmem_barrier_all();
}

/* Each PE claims 12 slots of its neighbour's hash table, and fills them. */
static void hash_table(long step) {
  enum { slots = 5003, slot_words = 8 };
  for (long i = 0; i < 12; ++i) {
    long* slot = (long*)to + ((step * 12 + i) * 2654435761 % slots * slot_words);
    shmem_long_atomic_compare_swap(slot, 0, step, right);
    shmem_long_put(slot + 1, (long*)from, slot_words - 2, right);
  }
  shmem_quiet();
}

/* A block of a matrix product fetches two panels of 88 KB from the next of five places. */
static void matrix_product(long step) {
  enum { panel = 88000 };
  shmem_getmem_nbi(to, from + (step % 5 * panel), panel, left);
  shmem_getmem_nbi(to + panel, from + ((5 + step % 5) * panel), panel, right);
  shmem_quiet();
  shmem_sync_all();
}

/* PE 0 sends a request of 72 bytes, and PE 1 answers with 5 KB. */
static void remote_call(long step) {
  if (me == 0) shmem_putmem_signal(to, from, 72, signal_word, step, SHMEM_SIGNAL_SET, 1);
  if (me <= 1) shmem_signal_wait_until(signal_word, SHMEM_CMP_GE, step);
  if (me == 1) shmem_putmem_signal(to, from, 5000, signal_word, step, SHMEM_SIGNAL_SET, 0);
}

/* A level of a graph search marks 30 vertices at the neighbour, and counts the frontier. */
static void graph_search(long step) {
  for (long i = 0; i < 30; ++i)
    shmem_ulong_atomic_or((unsigned long*)to + 512 + ((step * 30 + i) * 613 % 9000), 1UL << i,
                          right);
  shmem_quiet();
  shmem_long_sum_reduce(SHMEM_TEAM_WORLD, (long*)to + (step % 2 * 64), (long*)from, 4);
}

/* PE 0 moves 1.5 KB of work from its neighbour's locked queue, while that PE waits. */
static void work_stealing(long step) {
  if (me != 0) return;
  shmem_set_lock(&bucket_lock);
  const long head = shmem_long_g(counter, right);
  shmem_getmem(to, from + (head % 8 * 1500), 1500, right);
  shmem_long_p(counter, step, right);
  shmem_clear_lock(&bucket_lock);
}

/* A Fourier transform transposes 1.3 MB, and transposes the result back. */
static void fourier(long step) {
  const size_t block = 1300000 / (size_t)pes;
  (void)step;
  shmem_alltoallmem(SHMEM_TEAM_WORLD, to, from, block);
  shmem_alltoallmem(SHMEM_TEAM_WORLD, to + (buffer_bytes / 2), to, block);
}

/* PE 1 fetches 700 KB of weights from PE 0, and sends back 170 KB of changes. */
static void parameter_server(long step) {
  if (me == 1) {
    shmem_getmem(to, from, 700000, 0);
    shmem_putmem_signal(to, to, 170000, signal_word, step, SHMEM_SIGNAL_SET, 0);
    shmem_long_wait_until(flag, SHMEM_CMP_GE, step);
  } else if (me == 0) {
    shmem_signal_wait_until(signal_word, SHMEM_CMP_GE, step);
    shmem_long_atomic_set(flag, step, 1);
  }
}

/* All PEs get each other's lists of migrating particles, which differ in length. */
static void particles(long step) {
  shmem_collectmem(SHMEM_TEAM_WORLD, half_for(step), from, 56 * (size_t)(150 + (90 * (me % 2))));
}

/* Each PE looks up 48 scattered rows of its neighbour's table of embeddings. */
static void embeddings(long step) {
  enum { row = 768, rows = 1500 };
  for (long i = 0; i < 48; ++i)
    shmem_getmem_nbi(to + (i * row), from + ((step * 48 + i) * 337 % rows * row), row, right);
  shmem_quiet();
}

static const struct Program programs[] = {
    {"wavefront", wavefront, 400},
    {"solver", solver, 200},
    {"bucket_sort", bucket_sort, 150},
    {"hash_table", hash_table, 100},
    {"matrix_product", matrix_product, 80},
    {"remote_call", remote_call, 500},
    {"graph_search", graph_search, 100},
    {"work_stealing", work_stealing, 300},
    {"fourier", fourier, 10},
    {"parameter_server", parameter_server, 30},
    {"particles", particles, 200},
    {"embeddings", embeddings, 100},
};

int main(int argc, char** argv) {
  return time_programs(argc, argv, programs, sizeof programs / sizeof *programs, buffer_bytes);
}
