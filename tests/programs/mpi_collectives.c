/* Correct programs that call collectives. */
#include <complex.h>
#include <stdbool.h>

#include "mpi_world.h"

static int triangle(int n) { return n * (n + 1) / 2; }

static void broadcast(void) {
  static double data[20000];
  for (int root = 0; root < pes; ++root) {
    const int count = root % 2 == 0 ? 3 : 20000;
    data[count - 1] = me;
    MPI_Bcast(data, count, MPI_DOUBLE, root, WORLD);
    EXPECT(data[count - 1] == root);
  }
  for (int round = 0; round < 40; ++round) {
    int value = me == 0 ? round : -1;
    MPI_Bcast(&value, 1, MPI_INT, 0, WORLD);
    EXPECT(value == round);
  }
}

static void gather_and_scatter(void) {
  const int root = pes / 2;
  int all[2 * max_pes] = {0};
  int own[2] = {me, -me};
  MPI_Gather(own, 2, MPI_INT, me == root ? all : NULL, 2, MPI_INT, root, WORLD);
  for (int i = 0; me == root && i < 2 * pes; ++i) EXPECT(all[i]++ == (i % 2 ? -1 : 1) * (i / 2));
  MPI_Scatter(me == root ? all : NULL, 2, MPI_INT, own, 2, MPI_INT, root, WORLD);
  EXPECT(own[0] == me + 1 && own[1] == 1 - me);

  all[root] = 100 + root;
  own[0] = 100 + me;
  MPI_Gather(me == root ? MPI_IN_PLACE : own, 1, MPI_INT, all, 1, MPI_INT, root, WORLD);
  own[0] = 0;
  MPI_Scatter(all, 1, MPI_INT, me == root ? MPI_IN_PLACE : own, 1, MPI_INT, root, WORLD);
  EXPECT(own[0] == (me == root ? 0 : 100 + me));

  all[me] = 200 + me;
  MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, all, 1, MPI_INT, WORLD);
  for (int pe = 0; pe < pes; ++pe) EXPECT(all[pe] == 200 + pe);
}

/* PE i has i elements, and the pieces lie in reverse order. */
static void uneven_pieces(void) {
  int counts[max_pes];
  int places[max_pes];
  int own[max_pes];
  int all[max_pes][max_pes] = {{0}};
  for (int pe = 0; pe < pes; ++pe) {
    counts[pe] = pe;
    places[pe] = (pes - 1 - pe) * max_pes;
    own[pe] = 1 + me;
  }
  MPI_Gatherv(own, me, MPI_INT, all, me == 0 ? counts : NULL, places, MPI_INT, 0, WORLD);
  memset(own, 0, sizeof own);
  MPI_Scatterv(all, me == 0 ? counts : NULL, places, MPI_INT, own, me, MPI_INT, 0, WORLD);
  for (int i = 0; i < pes; ++i) EXPECT(own[i] == (i < me ? 1 + me : 0));
  MPI_Allgatherv(own, me, MPI_INT, all, counts, places, MPI_INT, WORLD);
  for (int pe = 0; pe < pes; ++pe) {
    for (int i = 0; i < pes; ++i) EXPECT(all[pes - 1 - pe][i] == (i < pe ? 1 + pe : 0));
  }
}

static void all_to_all(void) {
  int out[max_pes][3];
  int in[max_pes][3] = {{0}};
  int counts[max_pes];
  int places[max_pes];
  for (int pe = 0; pe < pes; ++pe) {
    out[pe][0] = out[pe][1] = out[pe][2] = (100 * me) + pe + 1;
    counts[pe] = (me + pe) % 3;
    places[pe] = 3 * pe;
  }
  MPI_Alltoallv(out, counts, places, MPI_INT, in, counts, places, MPI_INT, WORLD);
  for (int pe = 0; pe < pes; ++pe) {
    for (int i = 0; i < 3; ++i) EXPECT(in[pe][i] == (i < counts[pe] ? (100 * pe) + me + 1 : 0));
  }
  MPI_Alltoall(out, 3, MPI_INT, in, 3, MPI_INT, WORLD);
  for (int pe = 0; pe < pes; ++pe) EXPECT(in[pe][2] == (100 * pe) + me + 1);
  MPI_Alltoall(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, 3, MPI_INT, WORLD);
  EXPECT(memcmp(in, out, sizeof in[0] * (size_t)pes) == 0);
}

static void reductions(void) {
  int value = me + 1;
  int result = -1;
  MPI_Reduce(&value, me == 0 ? &result : NULL, 1, MPI_INT, MPI_SUM, 0, WORLD);
  EXPECT(result == (me == 0 ? triangle(pes) : -1));
  MPI_Scan(&value, &result, 1, MPI_INT, MPI_SUM, WORLD);
  EXPECT(result == triangle(me + 1));
  MPI_Exscan(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, WORLD);
  EXPECT(me == 0 || value == triangle(me));

  int data[2 * max_pes];
  int counts[max_pes];
  int own[2] = {0};
  for (int i = 0; i < 2 * pes; ++i) data[i] = i;
  for (int pe = 0; pe < pes; ++pe) counts[pe] = pe % 2;
  MPI_Reduce_scatter(data, own, counts, MPI_INT, MPI_SUM, WORLD);
  EXPECT(own[0] == (me % 2) * (me / 2) * pes);
  MPI_Reduce_scatter_block(MPI_IN_PLACE, data, 2, MPI_INT, MPI_SUM, WORLD);
  EXPECT(data[0] == 2 * me * pes && data[1] == ((2 * me) + 1) * pes);
}

#define EXPECT_REDUCES(T, type, op, own, expected) \
  do { \
    T value = (T)(own); \
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, type, op, WORLD); \
    EXPECT(value == (T)(expected)); \
  } while (0)

static void operators(void) {
  EXPECT_REDUCES(short, MPI_SHORT, MPI_MIN, -me, 1 - pes);
  EXPECT_REDUCES(unsigned, MPI_UNSIGNED, MPI_MAX, me - 1, -1);
  EXPECT_REDUCES(long long, MPI_LONG_LONG, MPI_PROD, 8, 1LL << (3 * pes));
  EXPECT_REDUCES(float, MPI_FLOAT, MPI_SUM, 0.5, pes / 2.0);
  EXPECT_REDUCES(long double, MPI_LONG_DOUBLE, MPI_MAX, me, pes - 1);
  EXPECT_REDUCES(double complex, MPI_C_DOUBLE_COMPLEX, MPI_SUM, I, pes* I);
  EXPECT_REDUCES(long double complex, MPI_C_LONG_DOUBLE_COMPLEX, MPI_PROD, me == 0 ? I : 2,
                 (1 << (pes - 1)) * I);
}

static void bits_and_logic(void) {
  EXPECT_REDUCES(long, MPI_LONG, MPI_BOR, 1L << me, (1L << pes) - 1);
  EXPECT_REDUCES(int, MPI_INT, MPI_BAND, ~(1 << me), -(1 << pes));
  EXPECT_REDUCES(unsigned char, MPI_BYTE, MPI_BXOR, 5, pes % 2 * 5);
  EXPECT_REDUCES(int, MPI_INT, MPI_LAND, 1 << me, 1);
  EXPECT_REDUCES(int, MPI_INT, MPI_LAND, me, 0);
  EXPECT_REDUCES(int, MPI_INT, MPI_LXOR, me + 1, pes % 2);
  EXPECT_REDUCES(bool, MPI_C_BOOL, MPI_LOR, me == pes - 1, true);
}

#define EXPECT_LOCATES(T, type) \
  do { \
    struct { \
      T value; \
      int index; \
    } own[2] = {{(T)(me / 2), me}, {(T)(-me), me}}, best[2]; \
    MPI_Allreduce(own, best, 2, type, MPI_MINLOC, WORLD); \
    EXPECT(best[0].index == 0 && best[1].value == (T)(1 - pes) && best[1].index == pes - 1); \
    MPI_Allreduce(own, best, 2, type, MPI_MAXLOC, WORLD); \
    EXPECT(best[0].index == (pes - 1) / 2 * 2 && best[1].index == 0); \
  } while (0)

static void locations(void) {
  EXPECT_LOCATES(short, MPI_SHORT_INT);
  EXPECT_LOCATES(int, MPI_2INT);
  EXPECT_LOCATES(long, MPI_LONG_INT);
  EXPECT_LOCATES(float, MPI_FLOAT_INT);
  EXPECT_LOCATES(double, MPI_DOUBLE_INT);
  EXPECT_LOCATES(long double, MPI_LONG_DOUBLE_INT);
}

/* Joining is associative and does not commute. The volatile reads let other PEs run meanwhile. */
struct Interval {
  int first;
  int unsent;
  int last;
};

static void join(void* in, void* in_out, int* count, MPI_Datatype* type) {
  const volatile struct Interval* left = in;
  struct Interval* right = in_out;
  EXPECT(*type != MPI_INT);
  for (int i = 0; i < *count; ++i) {
    EXPECT(left[i].last + 1 == right[i].first);
    right[i].first = left[i].first;
  }
}

static void own_operator(void) {
  MPI_Datatype ends;
  MPI_Op op;
  int commutes = 1;
  MPI_Type_vector(2, 1, 2, MPI_INT, &ends);
  MPI_Type_commit(&ends);
  MPI_Op_create(join, 0, &op);
  MPI_Op_commutative(op, &commutes);
  struct Interval own[2] = {{me, 1, me}, {me + 5, 1, me + 5}};
  struct Interval joined[2] = {{0, 9, 0}, {0, 9, 0}};
  MPI_Allreduce(own, joined, 2, ends, op, WORLD);
  EXPECT(!commutes && joined[1].first == 5 && joined[1].unsent == 9 && joined[1].last == pes + 4);
  MPI_Scan(own, joined, 2, ends, op, WORLD);
  EXPECT(joined[0].first == 0 && joined[0].last == me);
  struct Interval after = {me + 1, 0, 50};
  MPI_Reduce_local(joined, &after, 1, ends, op);
  EXPECT(after.first == 0 && after.last == 50);
  MPI_Op_free(&op);
  MPI_Type_free(&ends);
  EXPECT(op == MPI_OP_NULL && ends == MPI_DATATYPE_NULL);
}

static void non_blocking(void) {
  int sum = 0;
  int from_last = me;
  int all[max_pes];
  MPI_Request requests[4];
  /* Each PE starts its collectives only after the one before it has, so they must not block. */
  if (me != 0) MPI_Recv(NULL, 0, MPI_INT, me - 1, 0, WORLD, MPI_STATUS_IGNORE);
  MPI_Ibarrier(WORLD, &requests[0]);
  MPI_Iallreduce(&me, &sum, 1, MPI_INT, MPI_SUM, WORLD, &requests[1]);
  MPI_Ibcast(&from_last, 1, MPI_INT, pes - 1, WORLD, &requests[2]);
  MPI_Iallgather(&me, 1, MPI_INT, all, 1, MPI_INT, WORLD, &requests[3]);
  int done = 0;
  if (me != pes - 1) {
    MPI_Test(&requests[0], &done, MPI_STATUS_IGNORE);
    EXPECT(!done);
    MPI_Send(NULL, 0, MPI_INT, me + 1, 0, WORLD);
  }
  while (!done) MPI_Test(&requests[3], &done, MPI_STATUS_IGNORE);
  MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
  EXPECT(sum == triangle(pes - 1) && from_last == pes - 1 && all[pes - 1] == pes - 1);
}

/* The root of a broadcast, and the others in a reduction, wait for nobody. */
static void no_needless_waits(void) {
  int value = me;
  int sum = 0;
  if (me == 1) MPI_Recv(NULL, 0, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
  MPI_Bcast(&value, 1, MPI_INT, 0, WORLD);
  MPI_Reduce(&me, &sum, 1, MPI_INT, MPI_SUM, 1, WORLD);
  if (me == 0) MPI_Send(NULL, 0, MPI_INT, 1, 0, WORLD);
  EXPECT(value == 0 && sum == (me == 1 ? triangle(pes - 1) : 0));
}

static void rounded_sum(void) {
  float sum = me % 2 == 0 ? 1e8F / (float)(me + 3) : 0.7F * (float)me;
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_FLOAT, MPI_SUM, WORLD);
  if (me == 0) printf("%a\n", (double)sum);
}

static void many_pes(void) {
  MPI_Comm half;
  long sum = me;
  int first = me;
  MPI_Barrier(WORLD);
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_LONG, MPI_SUM, WORLD);
  EXPECT(sum == (long)pes * (pes - 1) / 2);
  MPI_Comm_split(WORLD, me % 2, me ^ 2, &half);
  MPI_Bcast(&first, 1, MPI_INT, 0, half);
  EXPECT(first == 2 + (me % 2) && rank_in(half) == (me ^ 2) / 2);
  MPI_Comm_free(&half);
}

int main(int argc, char** argv) {
  MPI_SCENARIO(broadcast);
  MPI_SCENARIO(gather_and_scatter);
  MPI_SCENARIO(uneven_pieces);
  MPI_SCENARIO(all_to_all);
  MPI_SCENARIO(reductions);
  MPI_SCENARIO(operators);
  MPI_SCENARIO(bits_and_logic);
  MPI_SCENARIO(locations);
  MPI_SCENARIO(own_operator);
  MPI_SCENARIO(non_blocking);
  MPI_SCENARIO(no_needless_waits);
  MPI_SCENARIO(rounded_sum);
  MPI_SCENARIO(many_pes);
  return no_scenario(argc, argv);
}
