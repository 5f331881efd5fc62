/* OpenSHMEM's rules of order, each broken and kept. */
// clang-format off: a marker must stay on the line of its access.
#include <errno.h>
#include <shmem.h>
#include <stdint.h>
#include <unistd.h>

#include "races.h"

static int fixed, me, pes;
static long data, other, flag, lock, result;
static long source[64], dest[64];
static uint64_t signal_word;
static volatile long polled;
static long sink;

static void await(long value) { shmem_long_wait_until(&flag, SHMEM_CMP_EQ, value); }
static void raise_flag(int pe) { shmem_long_atomic_set(&flag, 1, pe); }

static void late_zero(void) {
  if (me == 1) signal_word = 0; /* @late_zero.1 */
  FIX(shmem_barrier_all());
  const long value = 42;
  if (me == 0) shmem_long_put_signal(&data, &value, 1, &signal_word, 1, SHMEM_SIGNAL_SET, 1); /* @late_zero.2 */
  if (me == 1) {
    shmem_signal_wait_until(&signal_word, SHMEM_CMP_EQ, 1);
    EXPECT(data == 42);
  }
}

static void no_fence(void) {
  if (me == 1) {
    shmem_long_p(&data, 7, 0); /* @no_fence.1 */
    FIX(shmem_fence());
    shmem_signal_set(&signal_word, 1, 0);
  } else {
    shmem_uint64_wait_until(&signal_word, SHMEM_CMP_EQ, 1);
    EXPECT(data == 7); /* @no_fence.2 */
  }
}

static void wiped_flag(void) {
  shmem_long_atomic_inc(&flag, 1 - me); /* @wiped_flag.1 */
  FIX(await(1));
  flag = 0; /* @wiped_flag.2 */
  if (!fixed) await(1);
}

static void early_pointer(void) {
  int* mine = shmem_malloc(sizeof *mine);
  *mine = me; /* @early_pointer.1 */
  FIX(shmem_sync_all());
  const int seen = *(int*)shmem_ptr(mine, (me + 1) % pes); /* @early_pointer.2 */
  FIX(EXPECT(seen == (me + 1) % pes));
  shmem_free(mine);
}

static void flag_by_put(void) {
  if (me == 0) {
    shmem_long_p(&data, 7, 1); /* @flag_by_put.1 */
    FIX(shmem_fence());
    shmem_long_p(&flag, 1, 1); /* @put_of_flag */
  } else {
    await(1);
    flag = 0;
    sink = data; /* @flag_by_put.2 */
  }
}

static void volatile_poll(void) {
  if (me == 0) {
    shmem_long_p(&data, 7, 1); /* @volatile_poll.1 */
    FIX(shmem_fence());
    shmem_long_p((long*)&polled, 1, 1);
  } else {
    while (polled == 0) continue;
    polled = 0;
    sink = data; /* @volatile_poll.2 */
  }
}

static void volatile_data(void) {
  if (me == 0) shmem_long_p((long*)&polled, 1, 1); /* @volatile_data.1 */
  FIX(shmem_barrier_all());
  if (me == 1) sink = polled; /* @volatile_data.2 */
}

/* The PEs' copies of a small variable lie side by side. */
static void adds_to_two_pes(void) {
  if (me != 0) return;
  for (int pe = 1; pe < pes; ++pe) shmem_long_atomic_add(&data, 1, pe); /* @adds_to_two_pes.1 */
  FIX(shmem_fence());
  shmem_long_p(&data, 7, 1); /* @adds_to_two_pes.2 */
}

/* Any of the additions may be the one that has not arrived. */
static void one_add_short(void) {
  for (int i = 0; me == 0 && i < 100; ++i) shmem_long_atomic_add(&flag, 1, 1); /* @one_add_short.1 */
  if (me != 1) return;
  sleep(1);
  shmem_long_wait_until(&flag, SHMEM_CMP_GE, fixed ? 100 : 99);
  flag = 0; /* @one_add_short.2 */
}

/* The later messages' signals say nothing of the first one's source. */
static void one_signal_short(void) {
  static uint64_t signals[64];
  for (int i = 0; me == 0 && i < 64; ++i) shmem_long_put_signal_nbi(&dest[i], &data, 1, &signals[i], 1, SHMEM_SIGNAL_SET, 1); /* @one_signal_short.1 */
  for (int i = fixed ? 0 : 1; me == 1 && i < 64; ++i) shmem_uint64_wait_until(&signals[i], SHMEM_CMP_EQ, 1);
  if (me == 1) raise_flag(0);
  if (me == 0) await(1), data = 1; /* @one_signal_short.2 */
}

static void fence_and_other_target(void) {
  if (me == 0) {
    shmem_long_p(&data, 7, 2); /* @fence_and_other_target.1 */
    fixed ? shmem_quiet() : shmem_fence();
    raise_flag(1);
  } else if (me == 1) {
    await(1);
    sink = shmem_long_g(&data, 2); /* @fence_and_other_target.2 */
  }
}

static void fence_and_other_context(void) {
  shmem_ctx_t context;
  EXPECT(shmem_ctx_create(0, &context) == 0);
  if (me == 0) {
    shmem_ctx_long_p(context, &data, 7, 1); /* @fence_and_other_context.1 */
    shmem_ctx_fence(context);
    shmem_fence();
    shmem_ctx_long_atomic_set(fixed ? context : SHMEM_CTX_DEFAULT, &flag, 1, 1);
  } else {
    await(1);
    sink = data; /* @fence_and_other_context.2 */
  }
  shmem_ctx_destroy(context);
}

static void barrier_and_other_context(void) {
  shmem_ctx_t context;
  /* A new context is a new one, even where an old one was. */
  EXPECT(shmem_ctx_create(0, &context) == 0);
  shmem_ctx_destroy(context);
  EXPECT(shmem_ctx_create(0, &context) == 0);
  shmem_ctx_long_p(context, &data, 7, 1 - me); /* @barrier_and_other_context.1 */
  FIX(shmem_ctx_quiet(context));
  shmem_barrier_all();
  sink = data; /* @barrier_and_other_context.2 */
  shmem_ctx_destroy(context);
}

static void sync_without_quiet(void) {
  shmem_long_p(&data, 7, 1 - me); /* @sync_without_quiet.1 */
  FIX(shmem_quiet());
  shmem_sync_all();
  sink = data; /* @sync_without_quiet.2 */
}

static void quiet_of_other_pe(void) {
  const int target = fixed ? 1 : 2;
  if (me == 0) {
    shmem_long_p(&data, 7, 1); /* @quiet_of_other_pe.1 */
    shmem_pe_quiet(&target, 1);
  }
  shmem_sync_all();
  sink = data; /* @quiet_of_other_pe.2 */
}

static void two_puts(void) {
  shmem_long_p(&data, 1, 1 - me); /* @two_puts.1 */
  FIX(shmem_fence());
  shmem_long_p(&data, 2, 1 - me); /* @two_puts.2 */
}

static void get_after_put(void) {
  shmem_long_p(&data, 1, 1 - me); /* @get_after_put.1 */
  fixed ? shmem_quiet() : shmem_fence();
  sink = shmem_long_g(&data, 1 - me); /* @get_after_put.2 */
}

static void busy_source(void) {
  long local[4] = {0};
  shmem_long_put_nbi(dest, local, 4, 1 - me); /* @busy_source.1 */
  sink = local[3];
  fixed ? shmem_quiet() : shmem_fence();
  local[3] = 1; /* @busy_source.2 */
  shmem_quiet();
}

static void busy_dest(void) {
  long* local = malloc(4 * sizeof *local); /* @busy_dest.block */
  shmem_long_get_nbi(local, source, 4, 1 - me); /* @busy_dest.1 */
  fixed ? shmem_quiet() : shmem_fence();
  memcpy(dest, local + 2, sizeof *local); /* @busy_dest.2 */
  shmem_quiet();
  free(local);
}

static void busy_fetch(void) {
  long fetched = 0;
  shmem_long_atomic_fetch_inc_nbi(&fetched, &data, 0); /* @busy_fetch.1 */
  fixed ? shmem_quiet() : shmem_fence();
  sink = fetched; /* @busy_fetch.2 */
  shmem_quiet();
}

static void freed_source(void) {
  long* local = calloc(4, sizeof *local);
  shmem_long_put_nbi(dest, local, 4, 1 - me); /* @freed_source.1 */
  FIX(shmem_quiet());
  free(local); /* @freed_source.2 */
  if (!fixed) _Exit(0);
}

static void earlier_put_and_signal(void) {
  if (me == 0) {
    shmem_long_p(&other, 1, 1); /* @earlier_put_and_signal.1 */
    FIX(shmem_fence());
    shmem_long_put_signal(dest, source, 64, &signal_word, 1, SHMEM_SIGNAL_ADD, 1);
  } else {
    shmem_signal_wait_until(&signal_word, SHMEM_CMP_EQ, 1);
    sink = dest[63];
    sink = other; /* @earlier_put_and_signal.2 */
  }
}

static void last_element(void) {
  source[63] = 1;
  if (me == 0) shmem_long_put(dest, source, 64, 1); /* @last_element.1 */
  if (me == 1) shmem_long_wait_until(&dest[63], SHMEM_CMP_EQ, 1);
  if (me == 1) dest[63] = 0;
  FIX(shmem_barrier_all());
  sink = dest[0]; /* @last_element.2 */
}

/* The producer is done before the consumer looks. */
static void count_too_low(void) {
  for (int i = 0; me == 0 && i < 2; ++i) {
    shmem_long_p(&dest[i], 1, 1); /* @count_too_low.1 */
    shmem_fence();
    shmem_long_atomic_inc(&flag, 1);
  }
  if (me == 0) return;
  usleep(1000);
  shmem_long_wait_until(&flag, SHMEM_CMP_GE, fixed ? 2 : 1);
  sink = dest[1]; /* @count_too_low.2 */
}

static void signal_too_low(void) {
  for (int i = 0; me == 0 && i < 2; ++i)
    shmem_long_put_signal(&dest[i], source, 1, &signal_word, 1, SHMEM_SIGNAL_ADD, 1), shmem_fence(); /* @signal_too_low.1 */
  if (me == 0) return;
  usleep(1000);
  if (!fixed) shmem_signal_wait_until(&signal_word, SHMEM_CMP_GE, 1);
  if (!fixed || shmem_signal_wait_until(&signal_word, SHMEM_CMP_GE, 1) == 2) sink = dest[1]; /* @signal_too_low.2 */
}

static void no_hand_back(void) {
  for (long round = 1; round <= 3; ++round) {
    if (me == 0) {
      shmem_long_put_signal(dest, source, 8, &signal_word, 1, SHMEM_SIGNAL_ADD, 1); /* @no_hand_back.1 */
      shmem_fence();
      FIX(await(round));
    } else {
      shmem_signal_wait_until(&signal_word, SHMEM_CMP_GE, round);
      sink = dest[7]; /* @no_hand_back.2 */
      shmem_long_atomic_inc(&flag, 0);
    }
  }
}

static void wait_for_any(void) {
  if (me != 0) {
    shmem_long_p(&source[me], 1, 0); /* @wait_for_any.1 */
    shmem_fence();
    shmem_long_atomic_set(&dest[me], 1, 0);
    return;
  }
  const size_t first = 1 + shmem_long_wait_until_any(dest + 1, 2, NULL, SHMEM_CMP_EQ, 1);
  sink = source[fixed ? first : 3 - first]; /* @wait_for_any.2 */
}

static void strided(void) {
  if (me == 0) shmem_long_iput(dest, source, 2, 1, 32, 2); /* @strided.1 */
  if (me == 1) shmem_long_iput(dest + 1, source, fixed ? 2 : 3, 1, 20, 2); /* @strided.2 */
}

static void one_byte(void) {
  char* bytes = (char*)dest;
  if (me == 0) shmem_putmem(bytes, source, 301, 1); /* @one_byte.1 */
  if (me == 1) bytes[fixed ? 301 : 300] = 1; /* @one_byte.2 */
}

static void unlocked(void) {
  if (me != 0 || fixed) shmem_set_lock(&lock);
  shmem_long_p(&data, me, 0); /* @unlocked.1 @unlocked.2 */
  if (me != 0 || fixed) shmem_clear_lock(&lock);
}

static void lock_and_other_context(void) {
  shmem_ctx_t context;
  EXPECT(shmem_ctx_create(0, &context) == 0);
  while (shmem_test_lock(&lock) != 0) continue;
  shmem_ctx_long_p(context, &data, me, 0); /* @lock_and_other_context.1 @lock_and_other_context.2 */
  FIX(shmem_ctx_quiet(context));
  shmem_clear_lock(&lock);
  shmem_barrier_all();
  shmem_ctx_destroy(context);
}

static void atomic_lock(void) {
  while (shmem_long_atomic_compare_swap(&lock, 0, 1, 0) != 0) continue;
  shmem_long_p(&data, me, 1); /* @atomic_lock.1 @atomic_lock.2 */
  fixed ? shmem_quiet() : shmem_fence();
  shmem_long_atomic_set(&lock, 0, 0);
}

static void store_as_flag(void) {
  if (me == 0) {
    long* theirs = shmem_ptr(&flag, 1);
    shmem_long_p(&data, 7, 1); /* @store_as_flag.1 */
    FIX(shmem_fence());
    __atomic_store_n(theirs, 1, __ATOMIC_RELEASE);
  } else {
    await(1);
    sink = data; /* @store_as_flag.2 */
  }
}

static void atomic_and_put(void) {
  if (me == 0) shmem_long_atomic_add(&data, 1, 0); /* @atomic_and_put.1 */
  if (me == 1) fixed ? shmem_long_atomic_set(&data, 1, 0) : shmem_long_p(&data, 1, 0); /* @atomic_and_put.2 */
}

static void mixed_types(void) {
  if (me == 0) shmem_long_atomic_fetch_add(&data, 1, 0); /* @mixed_types.1 */
  FIX(shmem_sync_all());
  if (me == 1) shmem_int_atomic_fetch_add((int*)&data + 1, 1, 0); /* @mixed_types.2 */
}

static void mixed_domains(void) {
  shmem_team_t team;
  shmem_ctx_t context;
  shmem_team_split_strided(fixed ? SHMEM_TEAM_WORLD : SHMEM_TEAM_SHARED, 0, 1, pes, NULL, 0, &team);
  EXPECT(shmem_team_create_ctx(team, 0, &context) == 0);
  if (me == 0) shmem_long_atomic_inc(&data, 0); /* @mixed_domains.1 */
  if (me == 1) shmem_ctx_long_atomic_inc(context, &data, 0); /* @mixed_domains.2 */
  shmem_ctx_destroy(context);
}

static void mixed_agents(void) {
  if (me == 1 || fixed) shmem_long_atomic_inc(&data, 0); /* @mixed_agents.1 */
  if (me == 0 && !fixed) __atomic_fetch_add(&data, 1, __ATOMIC_SEQ_CST); /* @mixed_agents.2 */
}

static void mixed_operators(void) {
  if (me == 0 || fixed) shmem_signal_add(&signal_word, 1, 0); /* @mixed_operators.1 */
  if (me == 1 && !fixed) shmem_signal_set(&signal_word, 1, 0); /* @mixed_operators.2 */
}

static void cleared_dest(void) {
  memset(dest, 0, sizeof dest); /* @cleared_dest.1 */
  FIX(shmem_sync_all());
  shmem_long_broadcast(SHMEM_TEAM_WORLD, dest, source, 64, 0); /* @cleared_dest.2 */
}

static void reused_dest(void) {
  for (int round = 0; round < 4; ++round) {
    long* buffer = dest + (fixed ? 32 * (round % 2) : 0);
    source[0] = round;
    shmem_long_fcollect(SHMEM_TEAM_WORLD, buffer, source, 1); /* @reused_dest.1 */
    sink = buffer[pes - 1]; /* @reused_dest.2 */
  }
}

static void put_into_source(void) {
  shmem_long_p(&data, 1, 1 - me); /* @put_into_source.1 */
  fixed ? shmem_barrier_all() : shmem_quiet();
  shmem_long_sum_reduce(SHMEM_TEAM_WORLD, &result, &data, 1); /* @put_into_source.2 */
}

static void peers_result(void) {
  shmem_long_collect(SHMEM_TEAM_WORLD, dest, source, me + 1); /* @peers_result.1 */
  FIX(shmem_sync_all());
  sink = shmem_long_g(&dest[2], 1 - me); /* @peers_result.2 */
}

static void broadcast_as_barrier(void) {
  if (me == 1) data = 1; /* @broadcast_as_barrier.1 */
  shmem_long_broadcast(SHMEM_TEAM_WORLD, dest, source, 1, fixed);
  if (me == 0) sink = shmem_long_g(&data, 1); /* @broadcast_as_barrier.2 */
}

static void reduce_as_quiet(void) {
  shmem_long_p(&data, 1, 1 - me); /* @reduce_as_quiet.1 */
  FIX(shmem_quiet());
  for (int round = 0; round < 3; ++round) {
    other = result + round;
    shmem_long_sum_reduce(SHMEM_TEAM_WORLD, &result, &other, 1);
  }
  sink = data; /* @reduce_as_quiet.2 */
}

static void other_team(void) {
  shmem_team_t team;
  shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, fixed ? 3 : 2, NULL, 0, &team);
  if (me == 0) data = 1; /* @other_team.1 */
  if (team != SHMEM_TEAM_INVALID) shmem_team_sync(team);
  if (me != 0) sink = shmem_long_g(&data, 0); /* @other_team.2 */
}

static void before_split(void) {
  shmem_team_t team;
  FIX(data = 1);
  shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, pes, NULL, 0, &team);
  if (!fixed) data = 1; /* @before_split.1 */
  shmem_team_destroy(team);
  sink = shmem_long_g(&data, 1 - me); /* @before_split.2 */
}

static void one_late_reader(void) {
  if (me != 0) sink = shmem_long_g(&data, 0); /* @one_late_reader.1 */
  if (me != 0 && (me != pes / 2 || fixed)) shmem_long_atomic_inc(&flag, 0);
  if (me != 0) return;
  await(fixed ? pes - 1 : pes - 2);
  data = 1; /* @one_late_reader.2 */
}

/* What follows a race. */

static void then_deadlock(void) {
  two_puts();
  await(1);
}

static void then_crash(void) {
  two_puts();
  abort();
}

/* The reader aborts long before the writer gets to its store. */
static void crash_first(void) {
  if (me == 0) usleep(1000);
  if (me == 0) data = 1; /* @crash_first.1 */
  FIX(shmem_barrier_all());
  if (me != 0 && shmem_long_g(&data, 0) != 1) abort(); /* @crash_first.2 */
}

static void crash_alone(void) {
  if (me == 1) abort(); /* @crash_alone */
  if (me == 2) usleep(1000);
  if (me == 2) exit(3);
  if (fixed && me == 0) for (;;) shmem_long_atomic_inc(&data, 0);
}

static void two_variables(void) {
  long* const both[] = {&data, &other};
  for (int i = 0; i < 100; ++i) shmem_long_p(both[i % 2], i, 0); /* @two_variables */
}

/* Every PE takes blocks that another has just freed. */
static void reused_blocks(void) {
  for (int i = 0; i < 50; ++i) {
    long* const small = malloc(sizeof *small);
    long* const block = realloc(small, 64 * sizeof *block);
    shmem_long_get_nbi(block, source, 64, 1 - me);
    shmem_quiet();
    block[0] = i;
    errno = i;
    free(block);
  }
}

static void interleaving(void) {
  for (int i = 0; i < 20; ++i) {
    shmem_long_p(&data, me, 0);
    printf("%d %ld %ld\n", me, shmem_long_atomic_fetch_inc(&flag, 0), polled + data);
  }
}

static long resident_kib(void) {
  char line[256];
  long kib = 0;
  FILE* status = fopen("/proc/self/status", "r");
  while (fgets(line, sizeof line, status) != NULL && sscanf(line, "VmRSS: %ld", &kib) != 1) continue;
  fclose(status);
  return kib;
}

static void rounds(void) {
  for (long round = 1; round <= (fixed ? 100000 : 10000); ++round) {
    shmem_long_p(&dest[round % 2], round, (me + 1) % pes);
    shmem_barrier_all();
    shmem_long_put_signal(&source[round % 2], &round, 1, &signal_word, 1, SHMEM_SIGNAL_ADD, (me + 1) % pes);
    shmem_signal_wait_until(&signal_word, SHMEM_CMP_GE, round);
    EXPECT(dest[round % 2] == round && source[round % 2] == round);
  }
  if (me == 0) printf("%ld\n", resident_kib());
}

static int run(int argc, char** argv) {
  SCENARIO(late_zero);
  SCENARIO(no_fence);
  SCENARIO(wiped_flag);
  SCENARIO(early_pointer);
  SCENARIO(flag_by_put);
  SCENARIO(volatile_poll);
  SCENARIO(volatile_data);
  SCENARIO(adds_to_two_pes);
  SCENARIO(one_add_short);
  SCENARIO(one_signal_short);
  SCENARIO(fence_and_other_target);
  SCENARIO(fence_and_other_context);
  SCENARIO(barrier_and_other_context);
  SCENARIO(sync_without_quiet);
  SCENARIO(quiet_of_other_pe);
  SCENARIO(two_puts);
  SCENARIO(get_after_put);
  SCENARIO(busy_source);
  SCENARIO(busy_dest);
  SCENARIO(busy_fetch);
  SCENARIO(freed_source);
  SCENARIO(earlier_put_and_signal);
  SCENARIO(last_element);
  SCENARIO(count_too_low);
  SCENARIO(signal_too_low);
  SCENARIO(no_hand_back);
  SCENARIO(wait_for_any);
  SCENARIO(strided);
  SCENARIO(one_byte);
  SCENARIO(unlocked);
  SCENARIO(lock_and_other_context);
  SCENARIO(atomic_lock);
  SCENARIO(store_as_flag);
  SCENARIO(atomic_and_put);
  SCENARIO(mixed_types);
  SCENARIO(mixed_domains);
  SCENARIO(mixed_agents);
  SCENARIO(mixed_operators);
  SCENARIO(cleared_dest);
  SCENARIO(reused_dest);
  SCENARIO(put_into_source);
  SCENARIO(peers_result);
  SCENARIO(broadcast_as_barrier);
  SCENARIO(reduce_as_quiet);
  SCENARIO(other_team);
  SCENARIO(before_split);
  SCENARIO(one_late_reader);
  SCENARIO(then_deadlock);
  SCENARIO(then_crash);
  SCENARIO(crash_first);
  SCENARIO(crash_alone);
  SCENARIO(two_variables);
  SCENARIO(reused_blocks);
  SCENARIO(interleaving);
  SCENARIO(rounds);
  return no_scenario(argc, argv);
}

int main(int argc, char** argv) {
  fixed = is_fixed(argc, argv);
  shmem_init();
  me = shmem_my_pe();
  pes = shmem_n_pes();
  const int status = run(argc, argv);
  shmem_finalize();
  return status;
}
