/* Small programs whose time a calibrated machine should predict. `shmemlab calibrate` uses none of
 * them, nor their sizes. Each line of output is a name and the median microseconds of one step.
 *
 *   calibrated [REPEATS] */
#include <shmem.h>
#include <stdlib.h>
#include <string.h>

#include "../../tools/benchmarks/steps.h"

enum { buffer_bytes = 12 * 1000 * 1000, table_words = 3000 };

/* A token with 600 bytes goes round. */
static void ring(long step) {
  if (me != 0) shmem_signal_wait_until(signal_word, SHMEM_CMP_GE, step);
  shmem_putmem_signal(to, from, 600, signal_word, step, SHMEM_SIGNAL_SET, right);
  if (me == 0) shmem_signal_wait_until(signal_word, SHMEM_CMP_GE, step);
}

/* The same, but each PE passes on the 40 KB that it has been given. */
static void relay(long step) {
  if (me != 0) shmem_signal_wait_until(signal_word, SHMEM_CMP_GE, step);
  shmem_putmem_signal(to, to, 40000, signal_word, step, SHMEM_SIGNAL_SET, right);
  if (me == 0) shmem_signal_wait_until(signal_word, SHMEM_CMP_GE, step);
}

/* Each PE gives both neighbours an edge of 24 KB, and waits for theirs. */
static void halo(long step) {
  enum { edge = 24000 };
  shmem_putmem_nbi(to, from, edge, left);
  shmem_putmem_nbi(to + edge, from + edge, edge, right);
  shmem_fence();
  shmem_long_atomic_inc(flag, left);
  shmem_long_atomic_inc(flag, right);
  shmem_long_wait_until(flag, SHMEM_CMP_GE, 2 * step);
}

/* PE 0 draws a task from its neighbour's counter, fetches 12 KB, and hands back 3 KB. */
static void tasks(long step) {
  (void)step;
  if (me != 0) return;
  const long task = shmem_long_atomic_fetch_inc(counter, right) % 4;
  shmem_getmem(to, from + (task * 12000), 12000, right);
  shmem_putmem(to + 12000, to, 3000, right);
  shmem_quiet();
}

/* Each PE adds to 100 scattered words of its neighbour's table. */
static void histogram(long step) {
  for (long i = 0; i < 100; ++i)
    shmem_long_atomic_add((long*)to + (((step * 100) + i) * 7919 % table_words), 1, right);
  shmem_barrier_all();
}

/* A pointer chase through the neighbour's memory. */
static void lookups(long step) {
  long place = step;
  for (int i = 0; i < 20 && me == 0; ++i)
    place = 1 + place + shmem_char_g(from + (place * 61 % 20000), right);
}

/* A checkpoint of 6 MB goes to the neighbour. */
static void checkpoint(long step) {
  (void)step;
  shmem_putmem(to, from, 6 * 1000 * 1000, right);
  shmem_barrier_all();
}

static void transpose(long step) {
  (void)step;
  shmem_alltoallmem(SHMEM_TEAM_WORLD, to, from, 360000 / (size_t)pes);
}

static void broadcast(long step) {
  shmem_broadcastmem(SHMEM_TEAM_WORLD, to, from, 3 * 1000 * 1000, (int)(step % pes));
  shmem_barrier_all();
}

static void gradients(long step) {
  (void)step;
  shmem_float_sum_reduce(SHMEM_TEAM_WORLD, (float*)to, (float*)from, 400000);
}

static void dot_product(long step) {
  shmem_double_sum_reduce(SHMEM_TEAM_WORLD, (double*)to + (8 * (step % 2)), (double*)from, 1);
}

static void barrier(long step) {
  (void)step;
  shmem_barrier_all();
}

static const struct Program programs[] = {
    {"ring", ring, 1000},
    {"relay", relay, 200},
    {"halo", halo, 300},
    {"tasks", tasks, 500},
    {"histogram", histogram, 50},
    {"lookups", lookups, 200},
    {"checkpoint", checkpoint, 6},
    {"transpose", transpose, 50},
    {"broadcast", broadcast, 8},
    {"gradients", gradients, 10},
    {"dot_product", dot_product, 500},
    {"barrier", barrier, 1000},
};

int main(int argc, char** argv) {
  return time_programs(argc, argv, programs, sizeof programs / sizeof *programs, buffer_bytes);
}
