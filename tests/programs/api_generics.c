/* The type-generic names, the deprecated forms and a profiler. This is both C11 and C++11. */
#include <pshmem.h>

#include "host_world.h"

/* A call that picked another type's function would move the wrong bytes, or not compile. */
#define MOVES(T) \
  do { \
    static T cells[8], all[8]; \
    const T pair[2] = {(T)(me + 1), 9}; \
    T back[2] = {0, 0}; \
    shmem_put(cells, pair, 2, next); \
    shmem_p(context, cells + 2, (T)3, next); \
    shmem_iput(cells + 3, pair, 2, 1, 2, next); \
    shmem_put_signal_nbi(context, cells + 4, pair, 1, &signal_word, 1, SHMEM_SIGNAL_ADD, next); \
    shmem_ctx_quiet(context); \
    shmem_barrier_all(); \
    EXPECT(cells[0] == (T)(previous + 1) && cells[1] == 9 && cells[2] == 3); \
    EXPECT(cells[4] == cells[0] && cells[5] == 9 && cells[6] == 0); \
    shmem_get(context, back, cells, 2, next); \
    EXPECT(back[0] == pair[0] && back[1] == 9 && shmem_g((const T*)cells + 2, next) == 3); \
    shmem_sync(WORLD); \
    EXPECT(shmem_fcollect(WORLD, all, cells, 1) == 0 && all[next] == pair[0]); \
    EXPECT(shmem_sum_reduce(WORLD, all + 6, cells + 1, 1) == 0 && all[6] == (T)(9 * pes)); \
    EXPECT(shmem_max_reduce(WORLD, all + 7, cells, 1) == 0 && all[7] == (T)pes); \
  } while (0)

#define SWAPS(T) \
  do { \
    static T cell; \
    T fetched = 0; \
    shmem_atomic_set(context, &cell, (T)2.5, next); \
    shmem_ctx_quiet(context); \
    EXPECT(shmem_atomic_swap(&cell, (T)4, next) == (T)2.5 && shmem_swap(&cell, (T)5, next) == 4); \
    shmem_atomic_fetch_nbi(&fetched, &cell, next); \
    shmem_quiet(); \
    EXPECT(fetched == 5 && shmem_fetch(&cell, next) == 5); \
  } while (0)

#define COUNTS(T) \
  do { \
    static T cell; \
    const T top = (T)((T)1 << (8 * sizeof(T) - 2)); \
    EXPECT(shmem_atomic_fetch_add(&cell, top, next) == 0 && shmem_finc(&cell, next) == top); \
    EXPECT(shmem_atomic_compare_swap(context, &cell, top, (T)0, next) == top + 1); \
    EXPECT(shmem_cswap(&cell, (T)(top + 1), (T)1, next) == top + 1); \
    shmem_inc(&cell, next); \
    shmem_atomic_add(&cell, (T)3, next); \
    shmem_wait_until(&cell, SHMEM_CMP_EQ, (T)5); \
    EXPECT(shmem_test_any(&cell, 1, NULL, SHMEM_CMP_LT, (T)6) == 0); \
  } while (0)

#define MASKS(T) \
  do { \
    static T cell, common; \
    EXPECT(shmem_atomic_fetch_or(&cell, (T)14, next) == 0); \
    EXPECT(shmem_atomic_fetch_and(context, &cell, (T)7, next) == 14); \
    shmem_atomic_xor(&cell, (T)3, next); \
    shmem_barrier_all(); \
    EXPECT(shmem_and_reduce(WORLD, &common, &cell, 1) == 0 && common == 5); \
  } while (0)

static shmem_ctx_t context;
static uint64_t signal_word;
static long psync[_SHMEM_BARRIER_SYNC_SIZE];

static void generics(void) {
  EXPECT(shmem_ctx_create(0, &context) == 0);
  MOVES(char);
  MOVES(signed char);
  MOVES(unsigned short);
  MOVES(int);
  MOVES(size_t);
  MOVES(long long);
  MOVES(float);
  MOVES(long double);
  SWAPS(float);
  SWAPS(double);
  SWAPS(unsigned);
  SWAPS(long);
  COUNTS(int);
  COUNTS(uint32_t);
  COUNTS(ptrdiff_t);
  COUNTS(unsigned long long);
  MASKS(int32_t);
  MASKS(unsigned long);
  shmem_sync(0, 0, pes, psync);
}

static void old_names(void) {
  static uint64_t wide;
  static long flag;
  static volatile int polled;
  EXPECT(shmem_uint64_fadd(&wide, 2, next) == 0 && shmem_size_finc(&wide, next) == 2);
  shmem_long_set(&flag, 1, next);
  shmem_wait(&flag, 0L);
  shmem_int_add((int*)&polled, 1, next);
  shmem_int_wait((int*)&polled, 0);
  int major = 0, minor = 0;
  char name[_SHMEM_MAX_NAME_LEN];
  shmem_info_get_version(&major, &minor);
  shmem_info_get_name(name);
  EXPECT(major == 1 && minor == 6 && strcmp(name, SHMEM_VENDOR_STRING) == 0);
}

static int counted_puts, counted_barriers;

void shmem_short_p(short* dest, short value, int pe) {
  ++counted_puts;
  pshmem_short_p(dest, value, pe);
}

void shmem_barrier_all(void) {
  ++counted_barriers;
  pshmem_barrier_all();
}

/* The library's own barriers do not go through the profiler. */
static void profiled(void) {
  short* cells = (short*)shmem_calloc(2, sizeof(short));
  shmem_pcontrol(1);
  shmem_short_p(cells, 1, next);
  shmem_p(cells + 1, (short)2, next);
  shmem_barrier_all();
  EXPECT(cells[0] == 1 && cells[1] == 2);
  shmem_free(cells);
  EXPECT(counted_puts == 2 && counted_barriers == 1);
}

int main(int argc, char** argv) {
  JOB(generics);
  JOB(old_names);
  JOB(profiled);
  return no_scenario(argc, argv);
}
