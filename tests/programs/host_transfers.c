/* Locks, waits, signals and transfers, and some well-known races with their cures. */
#include "host_world.h"

enum { max_pes = 16 };

static long lock;
static long data;
static long flags[max_pes];
static uint64_t signal_word;

/* Whether the scenario runs in its corrected form. */
static int cured;

static void mutual_exclusion(void) {
  for (int round = 0; round < 20; ++round) {
    if ((round + me) % 3 != 0) {
      shmem_set_lock(&lock);
    } else {
      while (shmem_test_lock(&lock) != 0) continue;
    }
    shmem_long_p(&data, shmem_long_g(&data, pes - 1) + 1, pes - 1);
    shmem_clear_lock(&lock);
  }
  shmem_sync_all();
  EXPECT(shmem_long_g(&data, pes - 1) == 20 * pes && lock == 0);
}

static void busy_lock(void) {
  if (me == 1) EXPECT(shmem_test_lock(&lock) == 0);
  shmem_sync_all();
  if (me != 1) EXPECT(shmem_test_lock(&lock) == 1);
  shmem_sync_all();
  if (me == 1) shmem_clear_lock(&lock);
}

static void comparisons(void) {
  static short small = -2;
  static unsigned long large = ~0UL;
  for (short value = -3; value <= -1; ++value) {
    EXPECT(shmem_short_test(&small, SHMEM_CMP_EQ, value) == (small == value));
    EXPECT(shmem_short_test(&small, SHMEM_CMP_NE, value) == (small != value));
    EXPECT(shmem_short_test(&small, SHMEM_CMP_GT, value) == (small > value));
    EXPECT(shmem_short_test(&small, SHMEM_CMP_GE, value) == (small >= value));
    EXPECT(shmem_short_test(&small, SHMEM_CMP_LT, value) == (small < value));
    EXPECT(shmem_short_test(&small, SHMEM_CMP_LE, value) == (small <= value));
  }
  EXPECT(shmem_short_test(&small, SHMEM_CMP_LT, 1) && shmem_ulong_test(&large, SHMEM_CMP_GT, 1));
}

static void local_sets(void) {
  static int values[] = {1, 0, 1, 1};
  const int all_out[] = {1, 1, 1, 1}, second_out[] = {0, 9, 0, 0}, wanted[] = {1, 0, 0, 1};
  size_t found[4];
  shmem_int_wait_until_all(values, 4, all_out, SHMEM_CMP_EQ, 5);
  shmem_int_wait_until_all(NULL, 0, NULL, SHMEM_CMP_EQ, 5);
  EXPECT(shmem_int_wait_until_any(values, 4, all_out, SHMEM_CMP_EQ, 1) == SIZE_MAX);
  EXPECT(shmem_int_wait_until_some(values, 4, found, all_out, SHMEM_CMP_EQ, 1) == 0);
  EXPECT(shmem_int_test_all(values, 0, NULL, SHMEM_CMP_EQ, 5) == 1);
  EXPECT(shmem_int_test_all(values, 4, NULL, SHMEM_CMP_EQ, 1) == 0);
  EXPECT(shmem_int_test_all(values, 4, second_out, SHMEM_CMP_EQ, 1) == 1);
  EXPECT(shmem_int_test_any(values, 4, second_out, SHMEM_CMP_EQ, 0) == SIZE_MAX);
  EXPECT(shmem_int_test_any_vector(values, 4, NULL, SHMEM_CMP_NE, wanted) == 2);
  EXPECT(shmem_int_test_some_vector(values, 4, found, second_out, SHMEM_CMP_EQ, wanted) == 2);
  EXPECT(found[0] + found[1] == 3 && found[0] * found[1] == 0);
  unsigned seen = 0;
  for (int i = 0; i < 50; ++i) {
    seen |= 1U << shmem_int_wait_until_any(values, 4, NULL, SHMEM_CMP_EQ, 1);
    shmem_long_test_any(flags, 3, NULL, SHMEM_CMP_EQ, 0);
  }
  EXPECT(seen == 0xd);
}

static void remote_sets(void) {
  int done[max_pes] = {0};
  long wanted[max_pes];
  size_t found[max_pes];
  for (int pe = 0; pe < pes; ++pe) {
    shmem_long_atomic_set(&flags[me], me + 1, pe);
    wanted[pe] = pe + 1;
  }
  done[shmem_long_wait_until_any_vector(flags, pes, NULL, SHMEM_CMP_EQ, wanted)] = 1;
  for (size_t count;
       (count = shmem_long_wait_until_some(flags, pes, found, done, SHMEM_CMP_NE, 0));) {
    while (count-- > 0)
      EXPECT(!done[found[count]]++ && flags[found[count]] == wanted[found[count]]);
  }
  for (int pe = 0; pe < pes; ++pe) EXPECT(done[pe]);
  shmem_sync_all();
  for (int pe = 0; pe < pes; ++pe) shmem_long_atomic_add(&flags[me], 1, pe);
  shmem_long_wait_until_all_vector(flags, pes, NULL, SHMEM_CMP_GT, wanted);
  for (int pe = 0; pe < pes; ++pe) EXPECT(flags[pe] == pe + 2);
}

static void signals(void) {
  static int rows[max_pes][100];
  int row[100];
  for (int i = 0; i < 100; ++i) row[i] = me + i;
  for (int pe = 0; pe < pes; ++pe) {
    (pe % 2 ? shmem_int_put_signal : shmem_int_put_signal_nbi)(rows[me], row, 100, &signal_word, 2,
                                                               SHMEM_SIGNAL_ADD, pe);
  }
  EXPECT(shmem_signal_wait_until(&signal_word, SHMEM_CMP_GT, 2 * pes - 1) == 2U * pes);
  for (int i = 0; i < 100 * pes; ++i) EXPECT(rows[i / 100][i % 100] == i / 100 + i % 100);
  shmem_barrier_all();
  shmem_putmem_signal(NULL, NULL, 0, &signal_word, UINT64_MAX, SHMEM_SIGNAL_SET, next);
  while (shmem_signal_fetch(&signal_word) != UINT64_MAX) continue;
}

/* The blocks end where the allocation does, so a check that counts a last gap would object. */
static void check_strides(int to, int from, int block) {
  enum { blocks = 5 };
  const int extent = (blocks - 1) * to + block;
  short* remote = shmem_calloc(extent, sizeof(short));
  short source[64], back[64] = {0};
  for (int i = 0; i < 64; ++i) source[i] = (short)(100 * me + i + 1);
  if (block == 1) shmem_short_iput(remote, source, to, from, blocks, next);
  if (block != 1) shmem_ibput16(remote, source, to, from, block, blocks, next);
  shmem_barrier_all();
  for (int i = 0; i < extent; ++i) {
    EXPECT(remote[i] == (i % to < block ? 100 * previous + i / to * from + i % to + 1 : 0));
  }
  if (block == 1) shmem_iget16(back, remote, from, to, blocks, next);
  if (block != 1) shmem_short_ibget(back, remote, from, to, block, blocks, next);
  for (int i = 0; i < 64; ++i) {
    EXPECT(back[i] == (i % from < block && i / from < blocks ? source[i] : 0));
  }
  shmem_free(remote);
}

static void strided(void) {
  for (int block = 1; block <= 3; ++block) {
    for (int gaps = 0; gaps < 9; ++gaps) check_strides(block + gaps / 3, block + gaps % 3, block);
  }
}

/* With SHMEMLAB_MAX_PENDING=4K: puts both smaller and larger than that, from a reused source. */
static void beyond_pending(void) {
  enum { total = 60000 };
  static int source[total], fetched[total];
  int* dest = shmem_calloc(total, sizeof(int));
  for (int done = 0, count = 1; done < total; done += count, count = count * 7 % 3001) {
    if (count > total - done) count = total - done;
    for (int i = 0; i < count; ++i) source[i] = me + done + i;
    shmem_int_put(dest + done, source, count, next);
  }
  shmem_quiet();
  shmem_int_get_nbi(fetched, dest, total, next);
  shmem_barrier_all();
  for (int i = 0; i < total; ++i) EXPECT(dest[i] == previous + i && fetched[i] == me + i);
}

static void repeated_gets(void) {
  static char remote[1 << 16], local[1 << 16];
  remote[77] = 1;
  shmem_barrier_all();
  for (int round = 0; round < 2000; ++round) shmem_getmem(local, remote, sizeof local, next);
  EXPECT(local[77] == 1);
}

static void late_flag_reset(void) {
  const long payload = 42;
  if (me == 1) signal_word = 0;
  if (cured) shmem_barrier_all();
  if (me == 0)
    return shmem_long_put_signal(&data, &payload, 1, &signal_word, 1, SHMEM_SIGNAL_SET, 1);
  shmem_uint64_wait_until(&signal_word, SHMEM_CMP_EQ, 1); /* @late_flag_reset */
  printf("%ld\n", data);
}

static void missing_fence(void) {
  if (me == 1) {
    shmem_long_p(&data, 7, 0);
    if (cured) shmem_fence();
    return shmem_long_atomic_set(flags, 1, 0);
  }
  shmem_long_wait_until(flags, SHMEM_CMP_EQ, 1);
  printf("%ld\n", data);
}

static void wiped_flag(void) {
  shmem_long_atomic_add(flags, 1, next);
  flags[cured] = 0;
  shmem_long_wait_until(flags, SHMEM_CMP_NE, 0); /* @wiped_flag */
}

static void early_direct_read(void) {
  int* value = shmem_malloc(sizeof *value);
  *value = 100 + me;
  if (cured) shmem_sync_all();
  if (me == 0) puts(*(int*)shmem_ptr(value, next) == 100 + next ? "fresh" : "stale");
}

int main(int argc, char** argv) {
  cured = argc > 2;
  JOB(mutual_exclusion);
  JOB(busy_lock);
  JOB(comparisons);
  JOB(local_sets);
  JOB(remote_sets);
  JOB(signals);
  JOB(strided);
  JOB(beyond_pending);
  JOB(repeated_gets);
  JOB(late_flag_reset);
  JOB(missing_fence);
  JOB(wiped_flag);
  JOB(early_direct_read);
  return no_scenario(argc, argv);
}
