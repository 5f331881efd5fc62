/* Runs whose traces are known, for the commands that look at traces. */
#include <shmem.h>
#include <stdlib.h>
#include <string.h>

static long cell, flag, counter, lock, sum;

/* Each round has a put of 64 bytes and a barrier. In round 2, PE 1 makes the `twist`. */
static void ring(int rounds, const char* twist) {
  static long inbox[8];
  const int me = shmem_my_pe();
  const int next = (me + 1) % shmem_n_pes();
  for (int round = 0; round < rounds; ++round) {
    const char* now = me == 1 && round == 2 ? twist : "";
    const long outbox[8] = {strcmp(now, "data") == 0 ? -1 : round};
    if (strcmp(now, "call") == 0) shmem_fence();                            /* @extra_fence */
    shmem_long_put(inbox, outbox, 8, strcmp(now, "peer") == 0 ? me : next); /* @ring_put */
    shmem_barrier_all();                                                    /* @ring_barrier */
  }
}

/* For 4 PEs or a multiple. */
static void tour(void) {
  const int me = shmem_my_pe();
  const int next = (me + 1) % shmem_n_pes();
  long* block = shmem_calloc(128, sizeof(long));
  shmem_team_t row, column, first;
  shmem_team_split_2d(SHMEM_TEAM_WORLD, 2, NULL, 0, &row, NULL, 0, &column);
  shmem_team_split_strided(column, 0, 1, 1, NULL, 0, &first);

  cell = 100 + me;
  shmem_barrier_all();
  long copy[64];
  shmem_long_get_nbi(copy, block, 64, next); /* @get */
  shmem_quiet();
  shmem_long_put(block + 64, copy, 32, next); /* @put */
  shmem_fence();
  shmem_long_atomic_set(&flag, 1, next);
  shmem_long_wait_until(&flag, SHMEM_CMP_EQ, 1); /* @wait */

  shmem_ctx_t context;
  shmem_team_create_ctx(column, 0, &context);
  shmem_ctx_long_g(context, &cell, 1); /* @team_get */
  shmem_ctx_destroy(context);

  shmem_set_lock(&lock);
  shmem_long_atomic_fetch_add(&counter, 1, 0); /* @count */
  shmem_clear_lock(&lock);
  shmem_long_sum_reduce(row, &sum, &cell, 1);
  shmem_free(block);
}

/* PE 0 writes to the last PE, which reads that by a load or a get. Round 37 of 50 lacks a barrier.
 */
static void race(const char* read) {
  static long inbox[8];
  const int last = shmem_n_pes() - 1;
  for (int round = 1; round <= 50; ++round) {
    long values[8] = {round};
    if (shmem_my_pe() == 0) shmem_long_put(inbox, values, 8, last);
    if (round != 37) shmem_barrier_all();
    if (shmem_my_pe() == last && strcmp(read, "get") == 0) shmem_long_get(values, inbox, 8, last);
    if (shmem_my_pe() == last && strcmp(read, "load") == 0) sum += inbox[0];
    shmem_barrier_all();
  }
}

/* For 256 PEs. The four pairs from PEs 8-9 to PEs 2-3 together send more than the busiest pair. */
static void hot_pair(void) {
  static char inbox[4096];
  static const char outbox[4096];
  const int me = shmem_my_pe();
  shmem_team_t row, column;
  shmem_team_split_2d(SHMEM_TEAM_WORLD, 2, NULL, 0, &row, NULL, 0, &column);
  shmem_putmem(inbox, outbox, 8, me);
  for (int peer = 2; me / 2 == 4 && peer <= 3; ++peer) shmem_putmem(inbox, outbox, 3000, peer);
  if (me == 201) shmem_putmem(inbox, outbox, 4096, 77);
}

static void hang(void);

int main(int argc, char** argv) {
  shmem_init();
  if (strcmp(argv[1], "ring") == 0) ring(atoi(argv[2]), argc > 3 ? argv[3] : "");
  if (strcmp(argv[1], "tour") == 0) tour();
  if (strcmp(argv[1], "race") == 0) race(argv[2]);
  if (strcmp(argv[1], "hot_pair") == 0) hot_pair();
  if (strcmp(argv[1], "hang") == 0) hang();
  shmem_finalize();
  return 0;
}

static void hang(void) {
#line 7 "</script><img src=x onerror=alert(1)>\"{{run}}\033[2J\377.c"
  if (shmem_my_pe() % 2 == 1) shmem_long_wait_until(&flag, SHMEM_CMP_EQ, 1);
}
