/* Teams and contexts. */
#include "host_world.h"

#define INVALID SHMEM_TEAM_INVALID

static long word;
static long sum;
static uint64_t signal_word;

/* The members in world numbers, such as "0 4", or "-" for the invalid team. */
static const char* members(shmem_team_t team) {
  static char text[128];
  if (team == INVALID) return "-";
  char* end = text;
  for (int rank = 0; rank < shmem_team_n_pes(team); ++rank) {
    end += sprintf(end, " %d", shmem_team_translate_pe(team, rank, WORLD));
  }
  EXPECT(shmem_team_translate_pe(team, shmem_team_my_pe(team), WORLD) == me);
  return text + 1;
}

#define EXPECT_MEMBERS(team, text) EXPECT(strcmp(members(team), text) == 0)

static int refused(shmem_team_t parent, int first, int stride, int size) {
  shmem_team_t team = WORLD;
  return shmem_team_split_strided(parent, first, stride, size, NULL, 0, &team) != 0 &&
         team == INVALID;
}

static void nested_split(void) {
  const shmem_team_t evens = split(WORLD, 0, 2, 3);
  if (me % 2 != 0) {
    EXPECT(evens == INVALID && refused(evens, 0, 2, 2));
    return;
  }
  const shmem_team_t ends = split(evens, 0, 2, 2);
  EXPECT_MEMBERS(ends, me == 2 ? "-" : "0 4");
  EXPECT(shmem_team_translate_pe(WORLD, 2, ends) == -1);
  EXPECT(shmem_team_translate_pe(evens, 2, ends) == (me == 2 ? -1 : 1));
  EXPECT(shmem_team_translate_pe(evens, 3, WORLD) == -1);
  shmem_team_destroy(evens);
  if (ends != INVALID) EXPECT(shmem_team_sync(ends) == 0);
}

static void odd_strides(void) {
  const shmem_team_t reversed = split(WORLD, 3, -1, 4);
  EXPECT_MEMBERS(reversed, "3 2 1 0");
  EXPECT_MEMBERS(split(reversed, 0, 2, 2), me % 2 != 0 ? "3 1" : "-");
  EXPECT_MEMBERS(split(WORLD, 2, 0, 1), me == 2 ? "2" : "-");
}

static void bad_triplets(void) {
  EXPECT(refused(WORLD, 0, 1, 0) && refused(WORLD, 2, 0, 2) && refused(WORLD, 2, 2, 2));
  EXPECT(refused(WORLD, -1, 1, 2) && refused(WORLD, 1, -1, 3) && refused(WORLD, 0, 1 << 30, 5));
  const shmem_team_t pair = split(WORLD, 0, 1, 2);
  EXPECT(refused(pair, 0, 1, 3));
}

static void expect_grid(shmem_team_t parent, int xrange, const char* row, const char* column) {
  shmem_team_t x = WORLD, y = WORLD;
  const int status = shmem_team_split_2d(parent, xrange, NULL, 0, &x, NULL, 0, &y);
  EXPECT((status != 0) == (parent == INVALID));
  EXPECT_MEMBERS(x, row);
  EXPECT_MEMBERS(y, column);
  if (status == 0) EXPECT(shmem_team_sync(x) == 0 && shmem_team_sync(y) == 0);
}

static void grids(void) {
  const char* rows[] = {"0 1 2", "3 4 5", "6 7 8", "9"};
  const char* columns[] = {"0 3 6 9", "1 4 7", "2 5 8"};
  expect_grid(WORLD, 3, rows[me / 3], columns[me % 3]);
  const shmem_team_t evens = split(WORLD, 0, 2, 4);
  if (evens == INVALID) return expect_grid(evens, 2, "-", "-");
  expect_grid(evens, 2, me < 4 ? "0 2" : "4 6", me % 4 == 0 ? "0 4" : "2 6");
  const char alone[] = {(char)('0' + me), '\0'};
  expect_grid(evens, 100, "0 2 4 6", alone);
}

static void queries(void) {
  EXPECT(shmem_team_my_pe(INVALID) == -1 && shmem_team_n_pes(INVALID) == -1);
  EXPECT(shmem_team_n_pes(SHMEM_TEAM_SHARED) == pes);
  shmem_team_destroy(INVALID);
  shmem_team_config_t config = {7};
  shmem_team_t team;
  EXPECT(
      !shmem_team_split_strided(WORLD, pes - 1, -1, pes, &config, SHMEM_TEAM_NUM_CONTEXTS, &team));
  config.num_contexts = -1;
  EXPECT(shmem_team_get_config(INVALID, SHMEM_TEAM_NUM_CONTEXTS, &config) != 0);
  EXPECT(shmem_team_get_config(team, 0, &config) == 0 && config.num_contexts == -1);
  EXPECT(shmem_team_get_config(team, 0, NULL) == 0);
  EXPECT(!shmem_team_get_config(team, SHMEM_TEAM_NUM_CONTEXTS, &config) &&
         config.num_contexts == 7);
  EXPECT(shmem_team_ptr(team, &word, 0) == shmem_ptr(&word, pes - 1));
  EXPECT(shmem_team_ptr(INVALID, &word, 0) == NULL);
  EXPECT(shmem_pe_accessible(next) && !shmem_pe_accessible(pes) && !shmem_pe_accessible(-1));
  EXPECT(shmem_addr_accessible(&word, next) && !shmem_addr_accessible(&config, next));
}

/* Teams of changing members overlap in time, so the PEs' free slots keep differing. */
static void slot_reuse(void) {
  shmem_team_t live[3] = {INVALID, INVALID, INVALID};
  word = 1;
  for (int round = 0; round < 1500; ++round) {
    shmem_team_t* team = &live[round * round % 7 % 3];
    shmem_team_destroy(*team);
    const int first = round % pes;
    const int size = 1 + (round / pes % (pes - first));
    *team = split(WORLD, first, 1, size);
    if (*team == INVALID) continue;
    EXPECT(shmem_long_sum_reduce(*team, &sum, &word, 1) == 0 && sum == size);
  }
}

/* With SHMEMLAB_MAX_TEAMS=4, and only the last PE full. */
static void out_of_teams(void) {
  shmem_team_t own[3], x = WORLD, y = WORLD;
  for (int i = 0; i < 3; ++i) own[i] = split(WORLD, pes - 1, 1, 1);
  EXPECT(refused(WORLD, 0, 1, pes));
  EXPECT((split(WORLD, 0, 1, pes - 1) == INVALID) == (me == pes - 1));
  shmem_team_destroy(own[0]);
  EXPECT(shmem_team_split_2d(WORLD, 2, NULL, 0, &x, NULL, 0, &y) != 0);
  EXPECT(x == INVALID && y == INVALID);
  EXPECT(shmem_team_sync(split(WORLD, 0, 1, pes)) == 0);
}

static void team_context(void) {
  static long counter;
  const shmem_team_t odds = split(WORLD, 1, 2, 2);
  shmem_ctx_t context = SHMEM_CTX_DEFAULT;
  shmem_team_t team = WORLD;
  EXPECT((shmem_team_create_ctx(odds, 0, &context) != 0) == (odds == INVALID));
  EXPECT((shmem_ctx_get_team(context, &team) != 0) == (odds == INVALID) && team == odds);
  if (me == 1) {
    shmem_ctx_long_p(context, &word, 5, 1);
    shmem_ctx_long_atomic_add(context, &counter, 6, 1);
    shmem_ctx_signal_add(context, &signal_word, 7, 1);
    shmem_ctx_pe_quiet(context, (const int[]){1}, 1);
    EXPECT(shmem_ctx_long_g(context, &word, 1) == 5);
  }
  shmem_ctx_fence(context);
  shmem_ctx_quiet(context);
  shmem_sync_all();
  EXPECT(me == 3 ? word == 5 && counter == 6 && signal_word == 7
                 : word == 0 && counter == 0 && signal_word == 0);
}

static void destroy_completes(void) {
  shmem_ctx_t context;
  EXPECT(shmem_ctx_create(SHMEM_CTX_PRIVATE, &context) == 0);
  shmem_ctx_long_p(context, &word, 1, next);
  shmem_ctx_destroy(context);
  shmem_sync_all();
  EXPECT(word == 1);
  const shmem_team_t team = split(WORLD, 0, 1, pes);
  EXPECT(shmem_team_create_ctx(team, 0, &context) == 0);
  shmem_ctx_long_p(context, &sum, 2, next);
  shmem_team_destroy(team);
  shmem_sync_all();
  EXPECT(sum == 2);
}

/* With SHMEMLAB_MAX_CONTEXTS=2. */
static void out_of_contexts(void) {
  shmem_ctx_t first, second, third;
  EXPECT(shmem_ctx_create(0, &first) == 0 && shmem_ctx_create(0, &second) == 0);
  EXPECT(shmem_ctx_create(0, &third) != 0 && third == SHMEM_CTX_INVALID);
  shmem_ctx_destroy(third);
  for (int round = 0; round < 5000; ++round) {
    shmem_ctx_destroy(first);
    EXPECT(shmem_ctx_create(0, &first) == 0);
  }
}

static void subgroup_sync(void) {
  const shmem_team_t pair = split(WORLD, 0, 1, 2);
  if (pair == INVALID) return shmem_long_wait_until(&word, SHMEM_CMP_EQ, 1);
  shmem_quiet();
  shmem_team_sync(pair);
  shmem_long_atomic_set(&word, 1, me + 2);
}

int main(int argc, char** argv) {
  JOB(nested_split);
  JOB(odd_strides);
  JOB(bad_triplets);
  JOB(grids);
  JOB(queries);
  JOB(slot_reuse);
  JOB(out_of_teams);
  JOB(team_context);
  JOB(destroy_completes);
  JOB(out_of_contexts);
  JOB(subgroup_sync);
  return no_scenario(argc, argv);
}
