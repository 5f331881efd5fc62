/* One scenario for each cell of the ordering table. Each prints what it saw: `old`, `new`, or
 * `torn` for a mixture. PE 0 acts on PE 1. The second argument is what separates the two steps. */
#include <shmem.h>

#include "tests/programs/scenario.h"

static long data[2], flag, fetched, ticks, source[2] = {1, 1};
static uint64_t signal_word;
static const char* between = "nothing";
static shmem_ctx_t other_context;

static int is(const char* word) { return strcmp(between, word) == 0; }

static void separate(void) {
  const int target = 1;
  const int bystander = 0;
  if (is("fence")) shmem_fence();
  if (is("quiet")) shmem_quiet();
  if (is("pe_quiet")) shmem_pe_quiet(&target, 1);
  if (is("other_pe_quiet")) shmem_pe_quiet(&bystander, 1);
  if (is("other_fence")) shmem_ctx_fence(other_context);
  if (is("other_quiet")) shmem_ctx_quiet(other_context);
}

static void show(long value) { puts(value == 0 ? "old" : "new"); }
static void show_pair(void) { data[0] == data[1] ? show(data[0]) : (void)puts("torn"); }

static int sender(void) { return shmem_my_pe() == 0; }

/* Gives the network time without completing anything. */
static void dawdle(void) {
  for (int i = 0; i < 3; ++i) shmem_long_atomic_fetch_inc(&ticks, 0);
}

static void then_flag(void (*operation)(void)) {
  if (sender()) {
    operation();
    separate();
    shmem_long_atomic_set(&flag, 1, 1);
  } else if (shmem_my_pe() == 1) {
    shmem_long_wait_until(&flag, SHMEM_CMP_EQ, 1);
    show(data[0]);
  }
}

static void do_store(void) { *(long*)shmem_ptr(data, 1) = 1; }
static void do_put(void) { shmem_long_put(data, source, 1, 1); }
static void do_p(void) { shmem_long_p(data, 1, 1); }
static void do_iput(void) { shmem_long_iput(data, source, 1, 1, 2, 1); }
static void do_put_nbi(void) { shmem_long_put_nbi(data, source, 1, 1); }
static void do_put_signal(void) {
  shmem_long_put_signal(data, source, 1, &signal_word, 1, SHMEM_SIGNAL_SET, 1);
}
static void do_put_signal_nbi(void) {
  shmem_long_put_signal_nbi(data, source, 1, &signal_word, 1, SHMEM_SIGNAL_SET, 1);
}
static void do_add(void) { shmem_long_atomic_add(data, 1, 1); }
static void do_fetch_add(void) { shmem_long_atomic_fetch_add(data, 1, 1); }
static void do_fetch_add_nbi(void) { shmem_long_atomic_fetch_add_nbi(&fetched, data, 1, 1); }

static void store(void) { then_flag(do_store); }
static void put(void) { then_flag(do_put); }
static void p(void) { then_flag(do_p); }
static void iput(void) { then_flag(do_iput); }
static void put_nbi(void) { then_flag(do_put_nbi); }
static void put_signal(void) { then_flag(do_put_signal); }
static void put_signal_nbi(void) { then_flag(do_put_signal_nbi); }
static void add(void) { then_flag(do_add); }
static void fetch_add(void) { then_flag(do_fetch_add); }
static void fetch_add_nbi(void) { then_flag(do_fetch_add_nbi); }

static void put_then_store(void) {
  if (sender()) {
    do_put();
    separate();
    *(volatile long*)shmem_ptr(&flag, 1) = 1;
    dawdle();
  } else {
    while (*(volatile long*)&flag == 0) {
    }
    show(data[0]);
  }
}

static void put_then(long (*read)(const long*, int)) {
  if (!sender()) return;
  do_put();
  separate();
  show(read(data, 1));
}
static void put_then_get(void) { put_then(shmem_long_g); }
static void put_then_fetch(void) { put_then(shmem_long_atomic_fetch); }

/* The flag goes to a third PE, which looks at PE 1. */
static void third_party(void) {
  if (sender()) {
    do_put();
    separate();
    shmem_long_atomic_set(&flag, 1, 2);
  } else if (shmem_my_pe() == 2) {
    shmem_long_wait_until(&flag, SHMEM_CMP_EQ, 1);
    show(shmem_long_g(data, 1));
  }
}

static void finally_show(void) {
  shmem_barrier_all();
  if (!sender()) show(data[0]);
}

static void same_address(void) {
  if (sender()) {
    shmem_long_p(data, 0, 1);
    separate();
    shmem_long_p(data, 1, 1);
  }
  finally_show();
}

/* `old` means that the put saw the source being cleared. */
static void reuse_after(void (*operation)(void)) {
  if (sender()) {
    operation();
    separate();
    dawdle();
    source[0] = 0;
  }
  finally_show();
}
static void reuse_put(void) { reuse_after(do_put); }
static void reuse_put_signal(void) { reuse_after(do_put_signal); }
static void reuse_put_nbi(void) { reuse_after(do_put_nbi); }
static void reuse_put_signal_nbi(void) { reuse_after(do_put_signal_nbi); }

static void get(void) {
  if (sender()) show(shmem_long_g(source, 1));
}

static void result_after(void (*operation)(void)) {
  if (!sender()) return;
  operation();
  separate();
  /* This completes all that a fence has ordered. */
  shmem_long_atomic_fetch_inc(&flag, 1);
  dawdle();
  show(fetched);
}
static void do_get_nbi(void) { shmem_long_get_nbi(&fetched, source, 1, 1); }
static void do_fetch_nbi(void) { shmem_long_atomic_fetch_inc_nbi(&fetched, source, 1); }
static void get_nbi(void) { result_after(do_get_nbi); }
static void fetched_value(void) { result_after(do_fetch_nbi); }

static void pieces(void) {
  if (sender()) {
    shmem_long_put(data, source, 2, 1);
    dawdle();
  } else {
    shmem_long_wait_until(&data[1], SHMEM_CMP_NE, 0);
    show_pair();
  }
}

static void own_payload(void) {
  if (sender()) {
    shmem_long_put_signal_nbi(data, source, 2, &signal_word, 1, SHMEM_SIGNAL_ADD, 1);
    dawdle();
  } else {
    shmem_signal_wait_until(&signal_word, SHMEM_CMP_EQ, 1);
    show_pair();
  }
}

static void earlier_payload(void) {
  if (sender()) {
    do_put();
    separate();
    shmem_long_put_signal(&flag, source, 1, &signal_word, 1, SHMEM_SIGNAL_SET, 1);
  } else {
    shmem_signal_wait_until(&signal_word, SHMEM_CMP_EQ, 1);
    show(data[0]);
  }
}

static void across(void (*collective)(void), shmem_ctx_t context) {
  if (sender()) shmem_ctx_long_p(context, data, 1, 1);
  collective();
  if (!sender()) show(data[0]);
}
static void do_reduce(void) { shmem_long_sum_reduce(SHMEM_TEAM_WORLD, &fetched, source, 1); }
static void sync_all(void) { across(shmem_sync_all, SHMEM_CTX_DEFAULT); }
static void reduce(void) { across(do_reduce, SHMEM_CTX_DEFAULT); }
static void barrier_all(void) { across(shmem_barrier_all, SHMEM_CTX_DEFAULT); }
static void barrier_all_other_context(void) { across(shmem_barrier_all, other_context); }

/* `old` means that the target's own store came after the put. */
static void cleared_flag(void) {
  data[0] = 0;
  if (is("sync")) shmem_sync_all();
  if (sender()) do_put();
  finally_show();
}

static void cleared_dest(void) {
  data[0] = 0;
  if (is("sync")) shmem_sync_all();
  shmem_long_broadcast(SHMEM_TEAM_WORLD, data, source, 1, 0);
  if (!sender()) show(data[0]);
}

/* `old` means that the root left before the other member came. */
static void no_entry_barrier(void) {
  if (!sender()) shmem_long_atomic_fetch_inc(&flag, 0);
  shmem_long_broadcast(SHMEM_TEAM_WORLD, data, source, 1, 0);
  if (sender()) show(flag);
}

static int run(int argc, char** argv) {
  SCENARIO(store);
  SCENARIO(put);
  SCENARIO(p);
  SCENARIO(iput);
  SCENARIO(put_nbi);
  SCENARIO(put_signal);
  SCENARIO(put_signal_nbi);
  SCENARIO(add);
  SCENARIO(fetch_add);
  SCENARIO(fetch_add_nbi);
  SCENARIO(put_then_store);
  SCENARIO(put_then_get);
  SCENARIO(put_then_fetch);
  SCENARIO(third_party);
  SCENARIO(same_address);
  SCENARIO(reuse_put);
  SCENARIO(reuse_put_signal);
  SCENARIO(reuse_put_nbi);
  SCENARIO(reuse_put_signal_nbi);
  SCENARIO(get);
  SCENARIO(get_nbi);
  SCENARIO(fetched_value);
  SCENARIO(pieces);
  SCENARIO(own_payload);
  SCENARIO(earlier_payload);
  SCENARIO(sync_all);
  SCENARIO(reduce);
  SCENARIO(barrier_all);
  SCENARIO(barrier_all_other_context);
  SCENARIO(cleared_flag);
  SCENARIO(cleared_dest);
  SCENARIO(no_entry_barrier);
  return no_scenario(argc, argv);
}

/* Many rounds in one run are cheaper than as many runs. */
int main(int argc, char** argv) {
  if (argc > 2) between = argv[2];
  int status = 0;
  shmem_init();
  EXPECT(shmem_ctx_create(0, &other_context) == 0);
  for (int round = 0; round < 200 && status == 0; ++round) {
    data[0] = data[1] = flag = fetched = 0;
    source[0] = source[1] = 1;
    signal_word = 0;
    shmem_barrier_all();
    status = run(argc, argv);
    shmem_ctx_quiet(other_context);
    shmem_barrier_all();
  }
  shmem_finalize();
  return status;
}
