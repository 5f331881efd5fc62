/* Nodes have 4 PEs. Near: 1 us and 10 GB/s. Far: 10 us and 1 GB/s, with two PEs to a card. */
#include <mpi.h>
#include <pthread.h>
#include <shmem.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "timing.h"

enum { near = 1, far = 4, rounds = 100 };

static int me;
static int pes;
static char* from;
static char* to;
static long flag;
static uint64_t signal_word;

static void start(void) {
  shmem_init();
  me = shmem_my_pe();
  pes = shmem_n_pes();
  from = shmem_malloc((size_t)8 * mega);
  to = shmem_malloc((size_t)8 * mega);
}

/* All PEs return at the same moment, with nothing in flight. */
static double together(void) {
  static double moments[2];
  shmem_barrier_all();
  moments[0] = now_us() + 1000;
  shmem_double_max_reduce(SHMEM_TEAM_WORLD, &moments[1], &moments[0], 1);
  usleep((useconds_t)(moments[1] - now_us() - 2));
  while (now_us() < moments[1]) {
  }
  return now_us();
}

static void by_wait(long value) { shmem_long_wait_until(&flag, SHMEM_CMP_GE, value); }
static void by_test(long value) {
  while (!shmem_long_test(&flag, SHMEM_CMP_GE, value)) {
  }
}
static void by_load(long value) {
  while (*(volatile long*)&flag < value) {
  }
}

static double round_trip(int peer, void (*await)(long)) {
  flag = 0;
  const double began = together();
  for (long round = 1; round <= rounds && (me == 0 || me == peer); ++round) {
    if (me != 0) await(round);
    shmem_long_atomic_set(&flag, round, peer - me);
    if (me == 0) await(round);
  }
  return (now_us() - began) / rounds;
}

static void latencies(void) {
  start();
  void (*const ways[])(long) = {by_wait, by_test, by_load};
  for (int way = 0; way < 3; ++way) {
    const double near_trip = round_trip(near, ways[way]);
    const double far_trip = round_trip(far, ways[way]);
    if (me == 0) EXPECT_US(near_trip, 2);
    if (me == 0) EXPECT_US(far_trip, 20);
  }
  shmem_finalize();
}

static void blocking_reads(void) {
  start();
  double began = together();
  if (me == 1) usleep(mega);
  if (me == 0) {
    for (int i = 0; i < 5000; ++i) (void)shmem_long_g(&flag, far);
    EXPECT_US(now_us() - began, 5000 * 20);
    for (int i = 0; i < 1000; ++i) {
      began = now_us();
      (void)shmem_long_atomic_fetch(&flag, near);
      EXPECT_US(now_us() - began, 2);
    }
    began = now_us();
    shmem_getmem(to, from, mega, far);
    EXPECT_US(now_us() - began, 1020);
  }
  shmem_finalize();
}

/* The slowest PE's time when each puts a megabyte to each of its targets. */
static double exchange(int first_sender, int senders, int first_target, int targets, int shift) {
  static double times[2];
  const double began = together();
  for (int i = 0; i < targets && me >= first_sender && me < first_sender + senders; ++i) {
    const int turn = me - first_sender;
    shmem_putmem_nbi(to + ((size_t)turn * mega), from, mega, first_target + i + (shift * turn));
  }
  shmem_quiet();
  times[0] = now_us() - began;
  shmem_double_max_reduce(SHMEM_TEAM_WORLD, &times[1], &times[0], 1);
  return times[1];
}

static void contention(void) {
  start();
  EXPECT_US(exchange(0, 1, 1, 1, 0), 102);  /* A link. */
  EXPECT_US(exchange(2, 1, 3, 1, 0), 202);  /* The slow one. */
  EXPECT_US(exchange(0, 1, 1, 2, 0), 102);  /* Two side by side. */
  EXPECT_US(exchange(0, 1, 1, 3, 0), 152);  /* More than a PE can send, */
  EXPECT_US(exchange(1, 3, 0, 1, 0), 152);  /* or take. */
  EXPECT_US(exchange(0, 1, 4, 1, 0), 1020); /* A card. */
  EXPECT_US(exchange(1, 2, 5, 1, 1), 1020); /* Two cards at each end. */
  EXPECT_US(exchange(0, 2, 5, 1, 1), 2020); /* One at the senders', */
  EXPECT_US(exchange(0, 4, 4, 1, 0), 4020); /* or at the target's. */
  shmem_finalize();
}

static double time_a_put(char* dest, const char* source, int caller, int target) {
  const double began = together();
  if (me == caller) shmem_putmem(dest, source, mega, target);
  return now_us() - began;
}

/* Bytes in another PE's cache are read at 1 GB/s, and overwritten at 2 GB/s. */
static void caches(void) {
  start();
  const double first = time_a_put(to, from, 0, 1);
  const double again = time_a_put(to, from, 0, 1);
  const double passed_on = time_a_put(from, to + (mega / 2), 1, 2);
  const double once_more = time_a_put(from, to + (mega / 2), 1, 2);
  const double after_reader = time_a_put(to, from, 0, 1);
  const double after_writer = time_a_put(to, from, 3, 1);
  if (me == 0) EXPECT_US(first, 100);
  if (me == 0) EXPECT_US(again, 100);
  if (me == 1) EXPECT_US(passed_on, 100 + 500);
  if (me == 1) EXPECT_US(once_more, 100);
  if (me == 0) EXPECT_US(after_reader, 100 + 250);
  if (me == 3) EXPECT_US(after_writer, 100 + 500);
  shmem_finalize();
}

/* Copies of a megabyte go at 10 GB/s, and those of four at 5 GB/s. */
static void working_sets(void) {
  start();
  double again = 0;
  double in_turn = 0;
  double to_self = 0;
  for (int i = 0; i < 2; ++i) again = time_a_put(to, from, 0, 1);
  for (size_t i = 0; i < 8; ++i)
    in_turn = time_a_put(to + (i % 4 * mega), from + (i % 4 * mega), 0, 1);
  for (int i = 0; i < 2; ++i) to_self = time_a_put(to, from, 0, 0);
  if (me == 0) EXPECT_US(again, 100);
  if (me == 0) EXPECT_US(in_turn, 200);
  if (me == 0) EXPECT_US(to_self, 100);
  shmem_finalize();
}

/* Reading a flag takes 30 us. */
static void distant_flags(void) {
  start();
  const double began = together();
  by_wait(0);
  by_test(0);
  EXPECT_US(now_us() - began, 60);
  shmem_finalize();
}

static void overlap(void) {
  start();
  double began = together();
  if (me == 0) {
    shmem_putmem_nbi(to, from, mega, far);
    EXPECT(now_us() - began < 1);
    usleep(500);
    shmem_quiet();
    EXPECT_US(now_us() - began, 1020);
    began = now_us();
    shmem_putmem(to, from, mega, far);
    EXPECT_US(now_us() - began, 1000);
  }
  shmem_finalize();
}

/* Prints how long a flag takes that follows a megabyte, without a fence and with one. */
static void flag_after_data(void) {
  start();
  for (long fenced = 0; fenced < 2; ++fenced) {
    const double began = together();
    if (me == 0) {
      shmem_putmem_nbi(to, from, mega, far);
      if (fenced) shmem_fence();
      shmem_long_atomic_set(&flag, 1 + fenced, far);
    }
    if (me != far) continue;
    by_wait(1 + fenced);
    printf("%.0f\n", now_us() - began);
  }
  shmem_finalize();
}

/* More than may be in flight must not land early. */
static void flood(void) {
  start();
  from[mega - 1] = 7;
  const double began = together();
  for (int i = 0; i < 100 && me == 0; ++i) shmem_char_p(to + i, 1, far);
  if (me == 0) {
    shmem_putmem_signal(to + mega, from, mega, &signal_word, 1, SHMEM_SIGNAL_SET, far);
    from[mega - 1] = 8;
  }
  if (me == far) {
    shmem_signal_wait_until(&signal_word, SHMEM_CMP_EQ, 1);
    EXPECT(now_us() - began >= 1010 && to[(2 * mega) - 1] == 7);
  }
  shmem_finalize();
}

static void* store_later(void* address) {
  usleep(100);
  *(volatile long*)address = 1;
  usleep(mega);
  return NULL;
}

static void plain_stores(void) {
  start();
  long* theirs = shmem_ptr(&flag, near);
  const double began = together();
  if (me == 3) shmem_putmem(to, from, (size_t)8 * mega, far);
  if (me == 0) store_later(theirs);
  pthread_t thread;
  if (me == 2) pthread_create(&thread, NULL, store_later, &flag);
  if (me == near || me == 2) {
    by_load(1);
    EXPECT_US(now_us() - began, 100);
  }
  if (me == 2) pthread_join(thread, NULL);
  shmem_finalize();
}

static void time_outs(void) {
  start();
  const double began = together();
  if (me == 1) shmem_putmem(to, from, (size_t)8 * mega, far);
  if (me == 0) {
    while (now_us() - began < 50) {
    }
    EXPECT_US(now_us() - began, 50);
    for (double limit = 1000; limit < 100.0 * mega; limit *= 200) {
      double waited = 0;
      while (!shmem_long_test(&flag, SHMEM_CMP_EQ, 1) && waited < limit) waited = now_us() - began;
      EXPECT_US(waited, limit);
    }
  }
  shmem_finalize();
}

static void messages(void) {
  MPI_Init(NULL, NULL);
  start();
  const double began = together();
  const double wall = MPI_Wtime();
  if (me == 0) MPI_Send(from, mega, MPI_CHAR, far, 0, MPI_COMM_WORLD);
  if (me == far) {
    MPI_Recv(to, mega, MPI_CHAR, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    EXPECT_US(now_us() - began, 1010);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  EXPECT_US((MPI_Wtime() - wall) * 1e6, 1010 + 1 + 1 + 10);
  shmem_finalize();
  MPI_Finalize();
}

static void nodes(void) {
  MPI_Init(NULL, NULL);
  shmem_init();
  me = shmem_my_pe();
  pes = shmem_n_pes();
  MPI_Comm node;
  int rank = 0;
  int size = 0;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  MPI_Comm_rank(node, &rank);
  MPI_Comm_size(node, &size);
  EXPECT(shmem_team_my_pe(SHMEM_TEAM_SHARED) == rank &&
         shmem_team_n_pes(SHMEM_TEAM_SHARED) == size);
  EXPECT(atoi(getenv("OMPI_COMM_WORLD_LOCAL_RANK")) == rank &&
         atoi(getenv("SLURM_LOCALID")) == rank);
  EXPECT(atoi(getenv("OMPI_COMM_WORLD_LOCAL_SIZE")) == size && atoi(getenv("PMI_RANK")) == me);
  for (int pe = 0; pe < pes; ++pe)
    EXPECT((shmem_ptr(&flag, pe) != NULL) == (pe >= me - rank && pe < me - rank + size));
  static int one = 1;
  static int count;
  shmem_int_sum_reduce(SHMEM_TEAM_SHARED, &count, &one, 1);
  EXPECT(count == size);
  char name[MPI_MAX_PROCESSOR_NAME];
  int length = 0;
  struct utsname system;
  MPI_Get_processor_name(name, &length);
  EXPECT(uname(&system) == 0 && strcmp(system.nodename, name) == 0);
  if (me == pes - 1) printf("%d of %d on %s\n", rank, size, name);
  shmem_finalize();
  MPI_Finalize();
}

/* Prints PE 0's time for many puts that each wait for the last. */
static void steady_work(void) {
  start();
  const double began = now_us();
  for (int i = 0; i < 2000 && me == 0; ++i) {
    shmem_putmem(to, from, 100 * 1000, near);
    shmem_quiet();
  }
  if (me == 0) printf("%.3f\n", now_us() - began);
  shmem_finalize();
}

/* Prints the job's peak memory in KiB. */
static void barriers(void) {
  shmem_init();
  for (int i = 0; i < 3; ++i) shmem_barrier_all();
  FILE* status = shmem_my_pe() == 0 ? fopen("/proc/self/status", "r") : NULL;
  for (char line[256]; status != NULL && fgets(line, sizeof line, status) != NULL;) {
    if (strncmp(line, "VmHWM:", 6) == 0) printf("%s", line + 6);
  }
  if (status != NULL) fclose(status);
  shmem_finalize();
}

static void unfenced(void) {
  start();
  from[0] = 1;
  if (me == 0) {
    shmem_putmem_nbi(to, from, mega, far); /* @unfenced_put */
    shmem_long_atomic_set(&flag, 1, far);
  }
  if (me == far) {
    by_wait(1);
    shmem_getmem(from, to, 1, me);
    EXPECT(from[0] == 1);
  }
  shmem_finalize();
}

static void stuck(void) {
  start();
  if (me == 0) by_wait(1);
  if (me == 1) by_test(1);
  if (me == 2) by_load(1);
  for (long seen = 0; me == 3 && seen == 0;) seen = shmem_long_g(&flag, far); /* @stuck_get */
  shmem_finalize();
}

/* The emulator does not send each attempt of a crowd that only spins. A loop with a counter might
 * end by itself, so there it does. Each pattern must take as long either way. */
#define SPIN_WHILE(condition) \
  if (counts) { \
    for (long left = 100L * mega; left > 0 && (condition); --left) { \
    } \
  } else { \
    while (condition) { \
    } \
  }

enum Crowd { plain_lock, named_lock, turns_by_swaps, tickets, one_flag, crowd_kinds };

/* Each PE has one turn, so that it does not matter who wins a lock. */
static double crowd_time(enum Crowd kind, int counts) {
  static long count;
  static long next;
  flag = count = next = 0;
  const double began = together();
  if (kind == one_flag && me == 0) {
    usleep(500);
    *(volatile long*)&flag = 1;
  } else if (kind == one_flag) {
    SPIN_WHILE(shmem_long_g(&flag, 0) == 0)
  } else if (kind == tickets) {
    const long ticket = shmem_long_atomic_fetch_inc(&next, 0);
    SPIN_WHILE(shmem_long_atomic_fetch(&flag, 0) != ticket)
  } else if (kind == turns_by_swaps) {
    const long turn = 2L * me;
    SPIN_WHILE(shmem_long_atomic_compare_swap(&flag, turn, turn + 1, 0) != turn)
  } else {
    SPIN_WHILE(shmem_long_atomic_compare_swap(&flag, 0, kind == named_lock ? me + 1 : 1, 0) != 0)
  }
  if (kind != one_flag) {
    shmem_long_p(&count, shmem_long_g(&count, 0) + 1, 0);
    shmem_quiet();
    kind <= named_lock ? shmem_long_atomic_set(&flag, 0, 0) : shmem_long_atomic_inc(&flag, 0);
  }
  shmem_barrier_all();
  if (me == 0 && kind != one_flag) EXPECT(count == pes);
  return now_us() - began;
}

static void crowds(void) {
  start();
  for (enum Crowd kind = plain_lock; kind < crowd_kinds; ++kind) {
    const double ratio = crowd_time(kind, 0) / crowd_time(kind, 1);
    if (me != 0 || (ratio > 0.9 && ratio < 1.1)) continue;
    fprintf(stderr, "crowd %d took %.2f times as long\n", kind, ratio);
    exit(1);
  }
  shmem_finalize();
}

static void crowded_lock(void) {
  start();
  long attempts = 0;
  while (shmem_long_atomic_compare_swap(&flag, 0, me + 1, 0) != 0) ++attempts;
  usleep(10);
  shmem_long_atomic_set(&flag, 0, 0);
  EXPECT(attempts < 100);
  shmem_finalize();
}

static void crowd_called_off(void) {
  static long called_off;
  static long elsewhere;
  start();
  const double began = together();
  if (me == 0) {
    usleep(500);
    for (int pe = 1; pe < pes; ++pe) shmem_long_p(&called_off, 1, pe);
    for (int round = 0; round < 1000; ++round) shmem_long_atomic_fetch_inc(&elsewhere, 1);
  } else {
    while (!called_off && shmem_long_atomic_fetch(&flag, 0) == 0) continue;
    EXPECT(now_us() - began < 550);
  }
  shmem_finalize();
}

static void stuck_crowd(void) {
  start();
  while (shmem_long_atomic_compare_swap(&flag, 0, 1, 0) != 0) continue; /* @stuck_swap */
  shmem_finalize();
}

int main(int argc, char** argv) {
  SCENARIO(latencies);
  SCENARIO(blocking_reads);
  SCENARIO(contention);
  SCENARIO(caches);
  SCENARIO(working_sets);
  SCENARIO(distant_flags);
  SCENARIO(overlap);
  SCENARIO(flag_after_data);
  SCENARIO(flood);
  SCENARIO(plain_stores);
  SCENARIO(time_outs);
  SCENARIO(messages);
  SCENARIO(nodes);
  SCENARIO(steady_work);
  SCENARIO(barriers);
  SCENARIO(unfenced);
  SCENARIO(stuck);
  SCENARIO(crowds);
  SCENARIO(crowded_lock);
  SCENARIO(crowd_called_off);
  SCENARIO(stuck_crowd);
  return no_scenario(argc, argv);
}
