/* Programs that break OpenSHMEM's rules. Where one PE is enough it is PE 1. Those that hardware
 * survives go on to check what hardware would have done. */
#include <pthread.h>

#include "host_world.h"

#define ON_ONE if (me == 1)

static long data[4];
static long result[4];
static long lock;
static long psync[SHMEM_SYNC_SIZE];
static uint64_t signal_word;
static shmem_ctx_t context;

static void in_thread(void* (*body)(void*), void (*meanwhile)(void)) {
  pthread_t thread;
  EXPECT(pthread_create(&thread, NULL, body, NULL) == 0);
  meanwhile();
  pthread_join(thread, NULL);
}

static void put_before_init(void) { shmem_long_p(data, 1, 0); /* @put_before_init */ }

static void query_before_init(void) { EXPECT(shmem_n_pes() == 2); /* @query_before_init */ }

static void free_after_finalize(void) {
  start();
  void* block = shmem_malloc(8);
  shmem_finalize();
  ON_ONE shmem_free(block); /* @free_after_finalize */
}

static void put_after_finalize(void) {
  start();
  shmem_finalize();                /* @finalize */
  ON_ONE shmem_long_p(data, 1, 0); /* @put_after_finalize */
}

static void pe_too_large(void) { ON_ONE shmem_long_p(data, 1, pes); /* @pe_too_large */ }

static void world_number(void) {
  shmem_team_create_ctx(split(WORLD, 1, 1, 1), 0, &context);
  ON_ONE shmem_ctx_signal_add(context, &signal_word, 1, 1); /* @world_number */
}

static void bad_root(void) {
  ON_ONE shmem_long_broadcast(WORLD, result, data, 1, -1); /* @bad_root */
}

static void outside_set(void) { ON_ONE shmem_barrier(0, 0, 1, psync); /* @outside_set */ }

static void stack_dest(void) {
  long local = 0;
  ON_ONE shmem_long_put(&local, data, 1, 0); /* @stack_dest */
}

static void malloc_source(void) {
  ON_ONE shmem_getmem(data, calloc(1, 8), 8, 0); /* @malloc_source */
}

static void direct_dest(void) {
  ON_ONE shmem_long_atomic_inc(shmem_ptr(data, 0), 0); /* @direct_dest */
}

static void past_block(void) {
  char* block = shmem_malloc(20);          /* @small_block */
  ON_ONE shmem_putmem(block, data, 21, 0); /* @past_block */
}

static void past_global(void) {
  long local[5];
  ON_ONE shmem_long_get(local, data, 5, 0); /* @past_global */
}

static void huge_count(void) {
  long* block = shmem_malloc(8);
  ON_ONE shmem_long_put(block, block, SIZE_MAX / 8 + 2, 0); /* @huge_count */
}

static void short_collect(void) { shmem_long_collect(WORLD, result, data, 3); /* @short_collect */ }

static void freed_block(void) {
  long* block = shmem_malloc(8);
  shmem_free(block);                /* @first_free */
  ON_ONE shmem_long_p(block, 1, 0); /* @freed_block */
}

static void double_free(void) {
  void* block = shmem_malloc(8);
  shmem_free(block);
  shmem_free(block); /* @double_free */
}

static void inner_free(void) { shmem_free((char*)shmem_malloc(64) + 8); /* @inner_free */ }

static void unchecked_malloc(void) {
  long* block = shmem_malloc((size_t)2 << 30); /* @failed_malloc */
  ON_ONE shmem_long_p(block + 2, 1, 0);        /* @unchecked_malloc */
}

static void null_output(void) { ON_ONE shmem_ctx_get_team(context, NULL); /* @null_output */ }

static void odd_address(void) {
  ON_ONE shmem_int_atomic_set((int*)((char*)data + 1), 1, 0); /* @odd_address */
  shmem_barrier_all();
  EXPECT(data[0] == (me == 0 ? 256 : 0));
}

static void odd_alignment(void) { EXPECT(shmem_align(24, 8) == NULL); /* @odd_alignment */ }

static void foreign_signal(void) {
  ON_ONE shmem_putmem_signal(result, data, 8, &signal_word, 1, 10, 0); /* @foreign_signal */
  shmem_signal_wait_until(&signal_word, SHMEM_CMP_EQ, 1);
}

static void bad_comparison(void) {
  ON_ONE shmem_long_wait_until(data, 99, 1); /* @bad_comparison */
}

static void zero_stride(void) {
  ON_ONE shmem_long_iput(result, data, 0, 1, 2, 0); /* @zero_stride */
}

static void destroyed_team(void) {
  const shmem_team_t team = split(WORLD, 0, 1, pes);
  shmem_team_destroy(team);                     /* @team_destroy */
  ON_ONE EXPECT(shmem_team_n_pes(team) == pes); /* @destroyed_team */
}

static void replaced_team(void) {
  const shmem_team_t team = split(WORLD, 0, 1, pes);
  shmem_team_destroy(team);
  split(WORLD, 0, 1, pes);
  ON_ONE shmem_team_sync(team); /* @replaced_team */
}

static void destroyed_context(void) {
  shmem_ctx_create(0, &context);
  shmem_ctx_destroy(context);                   /* @context_destroy */
  ON_ONE shmem_ctx_long_p(context, data, 1, 0); /* @destroyed_context */
  shmem_barrier_all();
  EXPECT(data[0] == (me == 0));
}

static void non_member(void) { shmem_team_sync(split(WORLD, 0, 1, 1)); /* @non_member */ }

static void wild_team(void) { ON_ONE shmem_team_my_pe((shmem_team_t)data); /* @wild_team */ }

static void refused_context(void) {
  while (shmem_ctx_create(0, &context) == 0) continue;
  ON_ONE shmem_ctx_long_p(context, data, 1, 0); /* @refused_context */
}

static void destroyed_world(void) { ON_ONE shmem_team_destroy(WORLD); /* @destroyed_world */ }

static void destroyed_default(void) {
  ON_ONE shmem_ctx_destroy(SHMEM_CTX_DEFAULT); /* @destroyed_default */
}

static void* quiet_context(void* unused) {
  shmem_ctx_quiet(context); /* @borrowed_context */
  return unused;
}

static void borrowed_context(void) {
  shmem_ctx_create(SHMEM_CTX_PRIVATE, &context);
  ON_ONE in_thread(quiet_context, shmem_fence);
}

static void surviving_context(void) {
  const shmem_team_t team = split(WORLD, 0, 1, pes);
  ON_ONE shmem_team_create_ctx(team, SHMEM_CTX_PRIVATE, &context);
  shmem_team_destroy(team); /* @surviving_context */
}

static void other_order(void) {
  if (me == 0) shmem_malloc(64);                   /* @other_order */
  shmem_long_broadcast(WORLD, result, data, 1, 0); /* @broadcast */
  ON_ONE shmem_malloc(64);
}

static void other_root(void) { shmem_long_broadcast(WORLD, result, data, 1, me); /* @other_root */ }

static void other_count(void) {
  shmem_long_sum_reduce(WORLD, result, data, 1 + me); /* @other_count */
}

static void other_triplet(void) {
  shmem_team_t team;
  shmem_team_split_strided(WORLD, me, 1, 1, NULL, 0, &team); /* @other_triplet */
}

static void other_size(void) {
  char* block = shmem_malloc(64 << me); /* @other_size */
  shmem_char_p(block + 127, 1, 1);
}

static void other_dest(void) {
  data[0] = 1;
  shmem_long_sum_reduce(WORLD, result + me, data, 1); /* @other_dest */
  EXPECT(result[me] == 2);
}

static void lone_broadcast(void) {
  const shmem_team_t team = split(WORLD, 0, 1, pes);
  ON_ONE shmem_long_broadcast(team, result, data, 1, 1); /* @lone_broadcast */
}

static void* sync_world(void* unused) {
  shmem_team_sync(WORLD); /* @two_threads */
  return unused;
}

static void two_threads(void) {
  if (me == 0) shmem_long_wait_until(data, SHMEM_CMP_NE, 0);
  in_thread(sync_world, shmem_sync_all);
}

static void stack_reduce(void) {
  long local = 3;
  shmem_long_sum_reduce(WORLD, result, &local, 1); /* @stack_reduce */
  EXPECT(result[0] == 6);
}

static void stack_wait(void) {
  long local = 3;
  ON_ONE shmem_long_wait_until(&local, SHMEM_CMP_EQ, 3); /* @stack_wait */
}

static void shifted_reduce(void) {
  shmem_long_max_reduce(WORLD, data + 1, data, 2); /* @shifted_reduce */
}

static void free_lock(void) { ON_ONE shmem_clear_lock(&lock); /* @free_lock */ }

static void held_lock(void) {
  ON_ONE shmem_set_lock(&lock);
  ON_ONE shmem_set_lock(&lock); /* @held_lock */
}

int main(int argc, char** argv) {
  SCENARIO(put_before_init);
  SCENARIO(query_before_init);
  SCENARIO(free_after_finalize);
  SCENARIO(put_after_finalize);
  JOB(pe_too_large);
  JOB(world_number);
  JOB(bad_root);
  JOB(outside_set);
  JOB(stack_dest);
  JOB(malloc_source);
  JOB(direct_dest);
  JOB(past_block);
  JOB(past_global);
  JOB(huge_count);
  JOB(short_collect);
  JOB(freed_block);
  JOB(double_free);
  JOB(inner_free);
  JOB(unchecked_malloc);
  JOB(null_output);
  JOB(odd_address);
  JOB(odd_alignment);
  JOB(foreign_signal);
  JOB(bad_comparison);
  JOB(zero_stride);
  JOB(destroyed_team);
  JOB(replaced_team);
  JOB(destroyed_context);
  JOB(non_member);
  JOB(wild_team);
  JOB(refused_context);
  JOB(destroyed_world);
  JOB(destroyed_default);
  JOB(borrowed_context);
  JOB(surviving_context);
  JOB(other_order);
  JOB(other_root);
  JOB(other_count);
  JOB(other_triplet);
  JOB(other_size);
  JOB(other_dest);
  JOB(lone_broadcast);
  JOB(two_threads);
  JOB(stack_reduce);
  JOB(stack_wait);
  JOB(shifted_reduce);
  JOB(free_lock);
  JOB(held_lock);
  return no_scenario(argc, argv);
}
