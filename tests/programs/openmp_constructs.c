/* OpenMP's common constructs. GCC compiles this file too. */
#include <omp.h>
#include <shmem.h>
#include <unistd.h>

#include "tests/programs/scenario.h"

enum { SIZE = 37 };

static int counter;
static int hits[SIZE];
static int own = -1;
#pragma omp threadprivate(own)

/* Loses updates unless the caller excludes the others. */
static void slow_increment(int* value) {
  const int before = *value;
  usleep(1);
  *value = before + 1;
}

static void expect_hits(int count) {
  for (int i = 0; i < SIZE; i++) EXPECT(hits[i] == count);
}

static void regions(void) {
  int provided = 0;
  shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided);
  EXPECT(omp_get_max_threads() == 4 && omp_get_num_threads() == 1 && !omp_in_parallel());
#pragma omp parallel
  {
    EXPECT(omp_get_num_threads() == 4 && omp_in_parallel());
    shmem_int_atomic_add(&counter, 1 << omp_get_thread_num(), (shmem_my_pe() + 1) % shmem_n_pes());
#pragma omp barrier
#pragma omp master
    shmem_barrier_all();
#pragma omp barrier
    EXPECT(counter == 15);
#pragma omp parallel
    EXPECT(omp_get_num_threads() == 1 && omp_get_level() == 2 && omp_get_active_level() == 1);
  }
#pragma omp parallel if (counter == 0) num_threads(9)
  EXPECT(omp_get_num_threads() == 1 && omp_get_level() == 1);
  omp_set_num_threads(3);
  omp_set_max_active_levels(2);
#pragma omp parallel
#pragma omp parallel num_threads(5)
  {
    EXPECT(omp_get_team_size(1) == 3 && omp_get_team_size(2) == 5 && omp_get_team_size(3) == -1);
    hits[(omp_get_ancestor_thread_num(1) * 5) + omp_get_thread_num()]++;
  }
  for (int i = 0; i < SIZE; i++) EXPECT(hits[i] == (i < 15));
  shmem_finalize();
}

#define PRAGMA(...) _Pragma(#__VA_ARGS__)
#define CHECK_LOOP(type, first, step, ...) \
  do { \
    long sum = 0; \
    type last = 0; \
    PRAGMA(omp parallel for __VA_ARGS__ reduction(+ : sum) lastprivate(last)) \
    for (type i = (first); i < (first) + (type)size * (step); i += (step)) { \
      hits[(i - (first)) / (step)]++; \
      sum++; \
      last = i; \
    } \
    EXPECT(sum == size && (size == 0 || last == (first) + (type)(size - 1) * (step))); \
    for (int i = 0; i < SIZE; hits[i++] = 0) EXPECT(hits[i] == (i < size)); \
  } while (0)
#define CHECK_SCHEDULE(...) \
  CHECK_LOOP(int, -5, 3, schedule(__VA_ARGS__)); \
  CHECK_LOOP(unsigned long long, 1ULL << 63, 1, schedule(__VA_ARGS__))

static void loops_of(int size) {
  CHECK_SCHEDULE(static);
  CHECK_SCHEDULE(static, 5);
  CHECK_SCHEDULE(dynamic, 2);
  CHECK_SCHEDULE(guided);
  CHECK_SCHEDULE(runtime);
  CHECK_LOOP(unsigned, 7U, 2, schedule(auto));
}

static void loops(void) {
  const int sizes[] = {0, 1, 3, SIZE};
  for (int i = 0; i < 4; i++) {
    omp_set_schedule((omp_sched_t)(omp_sched_static + (i % 3)), i);
    loops_of(sizes[i]);
  }
#pragma omp parallel
  {
#pragma omp for schedule(static, 3) nowait
    for (int i = 0; i < SIZE; i++) EXPECT(i / 3 % 4 == omp_get_thread_num());
    for (int round = 0; round < 20; round++) {
#pragma omp for schedule(dynamic) nowait
      for (int i = SIZE - 1; i >= 0; i--) {
#pragma omp atomic
        hits[i]++;
      }
    }
  }
  expect_hits(20);
}

static void ordered(void) {
  for (int kind = omp_sched_static; kind <= omp_sched_guided; kind++) {
    omp_set_schedule((omp_sched_t)kind, 2);
    int next = 0;
#pragma omp parallel for ordered schedule(runtime)
    for (int i = 0; i < SIZE; i++) {
      usleep((unsigned)(SIZE - i));
      if (i % 3 != 0) continue;
#pragma omp ordered
      EXPECT(i == 3 * next++);
    }
    EXPECT(next == 13);
  }
}

static void sharing(void) {
  own = 5;
#pragma omp parallel copyin(own)
  {
    int value = 0;
    own += omp_get_thread_num();
#pragma omp single copyprivate(value)
    value = ++counter;
    EXPECT(value == 1);
    for (int i = 0; i < SIZE; i++) {
#pragma omp single nowait
      hits[i]++;
    }
#pragma omp sections reduction(+ : counter)
    {
#pragma omp section
      counter += 10;
#pragma omp section
      counter += 100;
    }
    EXPECT(counter == 111);
#pragma omp masked filter(2)
    EXPECT(omp_get_thread_num() == 2);
  }
  expect_hits(1);
#pragma omp parallel
  EXPECT(own == 5 + omp_get_thread_num());
}

static void exclusion(void) {
  omp_lock_t lock;
  omp_nest_lock_t nest;
  omp_init_lock(&lock);
  omp_init_nest_lock(&nest);
#pragma omp parallel for
  for (int i = 0; i < SIZE; i++) {
#pragma omp critical
    {
#pragma omp critical(inner)
      slow_increment(&hits[0]);
      slow_increment(&hits[1]);
    }
    if (!omp_test_lock(&lock)) omp_set_lock(&lock);
    slow_increment(&hits[2]);
    omp_unset_lock(&lock);
    omp_set_nest_lock(&nest);
    EXPECT(omp_test_nest_lock(&nest) == 2);
    omp_unset_nest_lock(&nest);
    slow_increment(&hits[3]);
    omp_unset_nest_lock(&nest);
  }
  for (int i = 0; i < 4; i++) EXPECT(hits[i] == SIZE);
}

static int fibonacci(int n) {
  if (n < 2) return n;
  int a = 0;
  int b = 0;
#pragma omp task shared(a) final(n < 5)
  a = fibonacci(n - 1);
#pragma omp task shared(b) untied if (n % 4 != 0)
  {
#pragma omp taskyield
    b = fibonacci(n - 2);
  }
#pragma omp taskwait
  return a + b;
}

static void tasks(void) {
#pragma omp parallel
#pragma omp single
  {
    EXPECT(fibonacci(13) == 233);
#pragma omp taskgroup
    for (int i = 0; i < SIZE; i++) {
#pragma omp task
#pragma omp task
      slow_increment(&hits[i]);
    }
    expect_hits(1);
    int last = 0;
#pragma omp taskloop grainsize(4) lastprivate(last)
    for (int i = 0; i < SIZE; i++) slow_increment(&hits[last = i]);
    EXPECT(last == SIZE - 1);
#pragma omp taskloop num_tasks(5) nogroup
    for (int i = SIZE - 1; i >= 0; i--) slow_increment(&hits[i]);
  }
  expect_hits(3);
  EXPECT(fibonacci(7) == 13);
}

static void dependences(void) {
  int value = 0;
#pragma omp parallel
#pragma omp single
  {
    for (int round = 1; round <= 8; round++) {
#pragma omp task depend(inout : value) if (round != 4)
      slow_increment(&value);
      for (int reader = 0; reader < 3; reader++) {
#pragma omp task depend(in : value)
        {
          usleep(5);
          EXPECT(value == round);
        }
      }
    }
    for (int i = 0; i < 4; i++) {
#pragma omp task depend(mutexinoutset : value)
      slow_increment(&value);
    }
#pragma omp taskwait depend(in : value)
    EXPECT(value == 12);
  }
}

static void cancelling(void) {
  EXPECT(omp_get_cancellation());
#pragma omp parallel
  {
#pragma omp for schedule(dynamic)
    for (int i = 0; i < 1 << 30; i++) {
#pragma omp cancel for if (i == 10)
#pragma omp cancellation point for
    }
#pragma omp for
    for (int i = 0; i < SIZE; i++) {
#pragma omp cancel for if (i < 0)
#pragma omp cancellation point for
      hits[i]++;
    }
#pragma omp single
#pragma omp taskgroup
    {
#pragma omp task depend(out : counter)
      {
#pragma omp cancel taskgroup
      }
#pragma omp task depend(in : counter)
      counter++;
    }
#pragma omp cancel parallel if (omp_get_thread_num() == 2)
#pragma omp barrier
    counter++;
  }
  expect_hits(1);
  EXPECT(counter == 0);
}

static void leagues(void) {
#pragma omp teams num_teams(3) thread_limit(2)
#pragma omp distribute parallel for dist_schedule(static, 4)
  for (int i = 0; i < SIZE; i++) {
    EXPECT(omp_get_num_teams() == 3 && omp_get_num_threads() == 2);
    hits[i] += i / 4 % 3 == omp_get_team_num();
  }
  expect_hits(1);
}

int main(int argc, char** argv) {
  SCENARIO(regions);
  SCENARIO(loops);
  SCENARIO(ordered);
  SCENARIO(sharing);
  SCENARIO(exclusion);
  SCENARIO(tasks);
  SCENARIO(dependences);
  SCENARIO(cancelling);
  SCENARIO(leagues);
  return no_scenario(argc, argv);
}
