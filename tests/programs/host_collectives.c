/* Every collective against a serial reference, on teams and on active sets. */
#include <complex.h>

#include "host_world.h"

enum { room = 4096, untouched = -7 };

/* The PEs under test: a team, or else an active set. */
static shmem_team_t team;
static int first, log_stride, size, rank;

static long psync[SHMEM_SYNC_SIZE];
static long work[room];
static long source[room];
static long* dest;
static long expected[room];

#define SET first, log_stride, size
#define EACH(i, count) for (int i = 0; i < (count); ++i)

static long input(int member, int i) { return (member * 37 + i * 11) % 23 - 9; }

static void meet(void) { team ? (void)shmem_team_sync(team) : shmem_barrier(SET, psync); }

static void prepare(void) {
  EACH(i, room) source[i] = input(rank, i), dest[i] = expected[i] = untouched;
  meet();
}

/* The source may be reused at once, and nothing beyond the result may have been written. */
static void verify(const char* what, int count) {
  memset(source, 0, sizeof source);
  if (memcmp(dest, expected, sizeof expected) != 0) {
    fprintf(stderr, "%s of %d is wrong on rank %d of %d\n", what, count, rank, size);
    exit(1);
  }
  meet();
}

static void broadcast(int count, int root) {
  prepare();
  if (team) EXPECT(shmem_long_broadcast(team, dest, source, count, root) == 0);
  if (!team) shmem_broadcast64(dest, source, count, root, SET, psync);
  if (team || rank != root) EACH(i, count) expected[i] = input(root, i);
  verify("broadcast", count);
}

static void collect(int count) {
  prepare();
  if (team) EXPECT(shmem_long_collect(team, dest, source, rank % 3 * count) == 0);
  if (!team) shmem_collect32(dest, source, rank % 3 * count * 2, SET, psync);
  long* end = expected;
  EACH(member, size) EACH(i, member % 3 * count)* end++ = input(member, i);
  verify("collect", count);
}

static void fcollect(int count) {
  prepare();
  if (team) EXPECT(shmem_fcollectmem(team, dest, source, count * sizeof(long)) == 0);
  if (!team) shmem_fcollect64(dest, source, count, SET, psync);
  EACH(i, size * count) expected[i] = input(i / count, i % count);
  verify("fcollect", count);
}

static void alltoall(int count, int to, int from) {
  prepare();
  if (to == 1 && from == 1) {
    if (team) EXPECT(shmem_long_alltoall(team, dest, source, count) == 0);
    if (!team) shmem_alltoall64(dest, source, count, SET, psync);
  } else {
    if (team) EXPECT(shmem_long_alltoalls(team, dest, source, to, from, count) == 0);
    if (!team) shmem_alltoalls64(dest, source, to, from, count, SET, psync);
  }
  EACH(i, size * count) expected[i * to] = input(i / count, (rank * count + i % count) * from);
  verify("alltoall", count);
}

/* Returns the source of a fold, which may be its dest. */
static long* prepare_fold(int count, int in_place) {
  prepare();
  return in_place ? memcpy(dest, source, count * sizeof(long)) : source;
}

#define REDUCE(NAME, FORMULA) \
  do { \
    const long* from = prepare_fold(count, in_place); \
    if (team) EXPECT(shmem_int64_##NAME##_reduce(team, dest, from, count) == 0); \
    if (!team) shmem_long_##NAME##_to_all(dest, from, count, SET, work, psync); \
    EACH(i, count) EACH(member, size) { \
      const long a = expected[i], b = input(member, i); \
      expected[i] = member == 0 ? b : (FORMULA); \
    } \
    verify(#NAME, count); \
  } while (0)

static void reductions(int count, int in_place) {
  REDUCE(sum, a + b);
  REDUCE(prod, a * b);
  REDUCE(min, a < b ? a : b);
  REDUCE(max, a > b ? a : b);
  REDUCE(and, a & b);
  REDUCE(or, a | b);
  REDUCE(xor, a ^ b);
}

static void scan(int count, int in_place, int inclusive) {
  const long* from = prepare_fold(count, in_place);
  EXPECT((inclusive ? shmem_long_sum_inscan : shmem_long_sum_exscan)(team, dest, from, count) == 0);
  EACH(i, count) {
    expected[i] = 0;
    EACH(member, rank + inclusive) expected[i] += input(member, i);
  }
  verify("scan", count);
}

static void run_all(void) {
  const int counts[] = {0, 1, 5, 131};
  EACH(step, 4) {
    const int count = counts[step];
    broadcast(count, (size - 1 + step) % size);
    collect(count);
    fcollect(count);
    alltoall(count, 1, 1);
    alltoall(count, 2, 3);
    EACH(in_place, 2) {
      reductions(count, in_place);
      if (team) EACH(inclusive, 2) scan(count, in_place, inclusive);
    }
  }
}

static void run_on_team(shmem_team_t chosen) {
  team = chosen;
  rank = shmem_team_my_pe(team);
  size = shmem_team_n_pes(team);
  if (team != SHMEM_TEAM_INVALID) run_all();
}

/* On 7 PEs. */
static void teams(void) {
  dest = shmem_malloc(sizeof expected);
  run_on_team(WORLD);
  run_on_team(split(WORLD, 6, -1, 5));
  run_on_team(split(split(WORLD, 6, -1, 7), 1, 2, 3));
  run_on_team(split(WORLD, 3, 0, 1));
  shmem_team_t row, column;
  EXPECT(shmem_team_split_2d(WORLD, 3, NULL, 0, &row, NULL, 0, &column) == 0);
  run_on_team(column);
}

/* On 7 PEs. */
static void active_sets(void) {
  const int sets[][3] = {{0, 0, 7}, {1, 1, 3}, {2, 2, 2}, {5, 0, 1}};
  dest = shmem_malloc(sizeof expected);
  EACH(i, 4) {
    first = sets[i][0], log_stride = sets[i][1], size = sets[i][2];
    EACH(member, size) {
      rank = member;
      if (me == first + (member << log_stride)) run_all();
    }
    shmem_barrier_all();
    EACH(word, SHMEM_SYNC_SIZE) EXPECT(psync[word] == SHMEM_SYNC_VALUE);
    shmem_barrier_all();
  }
}

/* With a buffer for each call nothing needs a sync, so a root may run far ahead. */
static void back_to_back(void) {
  static long copies[200], sums[200];
  EACH(i, 200) source[i] = input(me, i);
  EACH(i, 200) shmem_long_broadcast(WORLD, &copies[i], &source[i], 1, i / 100);
  EACH(i, 200) shmem_long_sum_reduce(WORLD, &sums[i], &copies[i], 1);
  EACH(i, 200) EXPECT(sums[i] == pes * input(i / 100, i));
}

static void other_types(void) {
  static unsigned char byte;
  static signed char lowest;
  static long double wide;
  static double _Complex turn;
  static float inexact, all[64];
  byte = 200, lowest = (signed char)(1 - me), wide = 1 + 0x1p-60L, turn = I;
  inexact = 1.0F / (float)(3 + me);
  shmem_uchar_sum_reduce(WORLD, &byte, &byte, 1);
  shmem_schar_min_reduce(WORLD, &lowest, &lowest, 1);
  shmem_longdouble_sum_reduce(WORLD, &wide, &wide, 1);
  shmem_complexd_prod_reduce(WORLD, &turn, &turn, 1);
  shmem_float_sum_reduce(WORLD, &inexact, &inexact, 1);
  shmem_float_fcollect(WORLD, all, &inexact, 1);
  EXPECT(byte == 7 * 200 % 256 && lowest == -5 && wide == 7 + 7 * 0x1p-60L && turn == -I);
  EACH(pe, pes) EXPECT(all[pe] == inexact);
}

int main(int argc, char** argv) {
  JOB(teams);
  JOB(active_sets);
  JOB(back_to_back);
  JOB(other_types);
  return no_scenario(argc, argv);
}
