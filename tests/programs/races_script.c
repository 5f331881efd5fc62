/* Each argument is a statement: its fields, with commas between them. */
#include "races_script.h"

#include <shmem.h>
#include <stdint.h>

#include "scenario.h"

static _Alignas(8) char data[script_bytes];
static uint64_t flags[script_flags];

static void carry_out(struct Statement s, shmem_ctx_t context) {
  char* there = data + s.there;
  char* here = data + s.here;
  uint64_t* flag = &flags[s.flag];
  char own[script_bytes] = {0};
  switch (s.verb) {
    case do_load: memcpy(own, shmem_ptr(there, s.target), s.bytes); break;
    case do_store: memset(shmem_ptr(there, s.target), 1, s.bytes); break;
    case do_put: shmem_ctx_putmem(context, there, here, s.bytes, s.target); break;
    case do_put_nbi: shmem_ctx_putmem_nbi(context, there, here, s.bytes, s.target); break;
    case do_iput: shmem_ctx_char_iput(context, there, here, 3, 2, s.bytes, s.target); break;
    case do_get: shmem_ctx_getmem(context, here, there, s.bytes, s.target); break;
    case do_get_nbi: shmem_ctx_getmem_nbi(context, here, there, s.bytes, s.target); break;
    case do_iget: shmem_ctx_char_iget(context, here, there, 2, 3, s.bytes, s.target); break;
    case do_add_int: shmem_ctx_int_atomic_add(context, (int*)there, 1, s.target); break;
    case do_add_long: shmem_ctx_long_atomic_add(context, (long*)there, 1, s.target); break;
    case do_fetch: shmem_ctx_uint64_atomic_fetch_inc(context, flag, s.target); break;
    case do_fetch_nbi:
      shmem_ctx_uint64_atomic_fetch_inc_nbi(context, (uint64_t*)here, flag, s.target);
      break;
    case do_put_signal:
      shmem_ctx_putmem_signal(context, there, here, s.bytes, flag, 1, SHMEM_SIGNAL_SET, s.target);
      break;
    case do_put_signal_nbi:
      shmem_ctx_putmem_signal_nbi(context, there, here, s.bytes, flag, 1, SHMEM_SIGNAL_ADD,
                                  s.target);
      break;
    case do_set_flag: shmem_ctx_uint64_atomic_set(context, flag, 1, s.target); break;
    case do_put_flag: shmem_ctx_uint64_p(context, flag, 1, s.target); break;
    case do_wait: shmem_uint64_wait_until(flag, SHMEM_CMP_EQ, 1); break;
    case do_fence: shmem_ctx_fence(context); break;
    case do_quiet: shmem_ctx_quiet(context); break;
    case do_quiet_pe: shmem_ctx_pe_quiet(context, &s.target, 1); break;
    case do_sync: shmem_sync_all(); break;
    case do_barrier: shmem_barrier_all(); break;
    default: shmem_broadcastmem(SHMEM_TEAM_WORLD, there, here, s.bytes, 0);
  }
}

/* Many flags that nobody reads, on a context of their own, make a short script a long run. */
static void pad(shmem_ctx_t context, int count) {
  static long unread[64];
  for (int i = 0; i < count; ++i) {
    shmem_ctx_long_atomic_set(context, &unread[i % 64], i, shmem_my_pe());
    shmem_ctx_quiet(context);
  }
}

int main(int argc, char** argv) {
  shmem_init();
  shmem_ctx_t contexts[] = {SHMEM_CTX_DEFAULT, SHMEM_CTX_INVALID};
  EXPECT(shmem_ctx_create(0, &contexts[1]) == 0);
  shmem_ctx_t apart = SHMEM_CTX_INVALID;
  EXPECT(shmem_ctx_create(0, &apart) == 0);
  const char* padding = getenv("PADDING");
  for (int i = 1; i < argc; ++i) {
    struct Statement s;
    EXPECT(sscanf(argv[i], "%d,%d,%d,%d,%d,%d,%d,%d", &s.verb, &s.pe, &s.context, &s.target,
                  &s.there, &s.here, &s.bytes, &s.flag) == 8);
    if (s.pe == shmem_my_pe() || s.verb >= do_sync) carry_out(s, contexts[s.context]);
    if (padding != NULL && s.pe == shmem_my_pe() && s.verb >= do_put_signal &&
        s.verb <= do_put_flag)
      pad(apart, atoi(padding));
  }
  shmem_finalize();
  return 0;
}
