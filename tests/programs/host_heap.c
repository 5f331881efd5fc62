/* The symmetric heap, and the library's lifetime. */
#include "host_world.h"

#define MIB ((size_t)1 << 20)

static long word;

/* Each end of the block is written by a neighbour, and read directly by another. */
static void exchange_ends(char* block, size_t bytes) {
  EXPECT(block != NULL);
  shmem_char_p(block, (char)me, next);
  shmem_char_p(block + bytes - 1, (char)~me, next);
  shmem_barrier_all();
  EXPECT(block[0] == (char)previous && block[bytes - 1] == (char)~previous);
  EXPECT(((char*)shmem_ptr(block, next))[bytes - 1] == (char)~me);
  shmem_sync_all();
}

static void whole_quota(void) {
  char* pieces[64];
  for (size_t count = 1; count <= 64; count *= 8) {
    const size_t bytes = 1024 * MIB / count;
    for (size_t i = 0; i < count; ++i) exchange_ends(pieces[i] = shmem_malloc(bytes), bytes);
    for (size_t i = 0; i < count; ++i) shmem_free(pieces[i]);
  }
}

/* With a heap of 1 MiB. */
static void exhaustion(void) {
  EXPECT(shmem_malloc(2 * MIB) == NULL); /* @exhaustion */
  char* block = shmem_malloc(1024);
  exchange_ends(block, 1024);
  EXPECT(shmem_malloc(MIB) == NULL && shmem_malloc(SIZE_MAX) == NULL);
  EXPECT(shmem_calloc(SIZE_MAX / 2 + 2, 2) == NULL);
  EXPECT(shmem_realloc(block, MIB + 1) == NULL && block[0] == previous);
  block = shmem_realloc(block, MIB);
  EXPECT(block != NULL && block[0] == previous);
}

/* With a heap of 1 MiB. A block fits whenever the quota has room for it. */
static void growing_block(void) {
  char* block = NULL;
  for (size_t bytes = MIB / 64; bytes <= MIB; bytes += MIB / 64) {
    exchange_ends(block = shmem_realloc(block, bytes), bytes);
  }
}

/* With a heap of 1 MiB. */
static void small_blocks(void) {
  for (size_t used = 0; used < MIB; used += 256) EXPECT(shmem_malloc(256) != NULL);
}

/* Only one PE calls these, so a barrier in any of them would be noticed. */
static void empty_requests(void) {
  if (me != 0) return;
  EXPECT(shmem_malloc(0) == NULL && shmem_calloc(0, 8) == NULL && shmem_calloc(8, 0) == NULL);
  EXPECT(shmem_align(64, 0) == NULL && shmem_realloc(NULL, 0) == NULL);
  shmem_free(NULL);
}

static void reallocation(void) {
  const size_t counts[] = {1, 300, 7, 100000, 100001, 40, 3000};
  int* block = NULL;
  size_t filled = 0;
  for (size_t step = 0; step < sizeof counts / sizeof *counts; ++step) {
    const size_t count = counts[step];
    block = shmem_realloc(block, count * sizeof *block);
    for (size_t i = 0; i < count && i < filled; ++i)
      EXPECT(block[i] == (i ? (int)i + me : previous));
    for (filled = 0; filled < count; ++filled) block[filled] = (int)filled + me;
    shmem_sync_all();
    shmem_int_p(block, me, next); /* The next call completes it. */
  }
  EXPECT(shmem_realloc(block, 0) == NULL);
}

static void alignment(void) {
  for (size_t unit = sizeof(void*); unit <= 64 * MIB; unit *= 2) {
    char* block = shmem_align(unit, 24);
    EXPECT((uintptr_t)block % unit == 0);
    exchange_ends(block, 24);
    EXPECT((uintptr_t)shmem_malloc_with_hints(1, SHMEM_MALLOC_ATOMICS_REMOTE) % 16 == 0);
  }
}

static void zeroed_again(void) {
  for (size_t round = 0; round < 60; ++round) {
    const size_t bytes = 1 + (round % 6 * 3001);
    char* block = shmem_calloc(bytes, 1);
    for (size_t i = 0; i < bytes; ++i) EXPECT(block[i] == 0);
    memset(block, -1, bytes);
    shmem_free(block);
  }
}

/* Small and large blocks live side by side, and one grows from small to large. */
static void mixed_sizes(void) {
  char* small = shmem_calloc(40, 1);
  char* large = shmem_malloc(900 * MIB);
  char* late = shmem_malloc(100);
  exchange_ends(small, 40);
  exchange_ends(large, 900 * MIB);
  exchange_ends(late, 100);
  shmem_free(large);
  small = shmem_realloc(small, MIB);
  EXPECT(small[39] == (char)~previous && late[0] == (char)previous);
  EXPECT(shmem_char_g(small + 39, next) == (char)~me);
}

static int initialized(void) {
  int answer = -1;
  shmem_query_initialized(&answer);
  return answer;
}

static void nested_init(void) {
  EXPECT(!initialized());
  start();
  char* block = shmem_malloc(8);
  int level = -1;
  EXPECT(!shmem_init_thread(SHMEM_THREAD_MULTIPLE, &level) && level == SHMEM_THREAD_MULTIPLE);
  shmem_long_p(&word, 1, next);
  shmem_finalize();
  EXPECT(initialized() && word == 1);
  exchange_ends(block, 8);
  shmem_finalize();
  EXPECT(!initialized());
}

/* Each round uses all the heap, teams and contexts that the settings give, and frees nothing. */
static void repeated_init(void) {
  for (long round = 1; round <= 20; ++round) {
    start();
    exchange_ends(shmem_malloc(1024 * MIB), 1024 * MIB);
    shmem_ctx_t context;
    EXPECT(shmem_team_create_ctx(split(WORLD, 0, 1, pes), 0, &context) == 0);
    shmem_ctx_long_p(context, &word, round, next);
    shmem_finalize();
    EXPECT(word == round);
  }
}

static void implicit_finalize(void) {
  start_pes(0);
  long* block = shrealloc(shmalloc(8), 16);
  shfree(shmemalign(64, 8));
  shmem_long_p(block + 1, _my_pe(), (_my_pe() + 1) % _num_pes());
  shmem_barrier_all();
  EXPECT((block[1] + 1) % _num_pes() == _my_pe());
}

static void nothing(void) {}

int main(int argc, char** argv) {
  JOB(whole_quota);
  JOB(exhaustion);
  JOB(growing_block);
  JOB(small_blocks);
  JOB(empty_requests);
  JOB(reallocation);
  JOB(alignment);
  JOB(zeroed_again);
  JOB(mixed_sizes);
  JOB(nothing);
  SCENARIO(nested_init);
  SCENARIO(repeated_init);
  SCENARIO(implicit_finalize);
  return no_scenario(argc, argv);
}
