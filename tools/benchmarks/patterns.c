// Common patterns of communication, each of which checks its result. The arguments are a pattern's
// name and its size.
#include <shmem.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static int me;
static int pes;

static int all_to_all_by_puts(long rounds) {
  long* inboxes = shmem_calloc((size_t)pes, sizeof *inboxes);
  int right = 1;
  for (long round = 0; round < rounds; ++round) {
    for (int step = 0; step < pes; ++step)
      shmem_long_p(&inboxes[me], round + me, (me + step) % pes);
    shmem_barrier_all();
    for (int pe = 0; pe < pes; ++pe) right = right && inboxes[pe] == round + pe;
    shmem_sync_all();
  }
  return right;
}

static int random_gets(long count) {
  enum { entries = 4096, batch = 256 };
  long* table = shmem_malloc(entries * sizeof *table);
  for (long index = 0; index < entries; ++index) table[index] = (index * pes) + me;
  shmem_barrier_all();
  uint64_t state = 1 + (uint64_t)me;
  long keys[batch];
  long values[batch];
  int right = 1;
  for (long done = 0; done < count; done += batch) {
    for (int index = 0; index < batch; ++index) {
      state = (state * 6364136223846793005U) + 1442695040888963407U;
      keys[index] = (long)(state >> 33U) % ((long)entries * pes);
      shmem_long_get_nbi(&values[index], &table[keys[index] / pes], 1, (int)(keys[index] % pes));
    }
    shmem_quiet();
    right = right && memcmp(keys, values, sizeof keys) == 0;
  }
  return right;
}

// Each PE has `rows` rows of a square matrix, and sends each part of a row as a column.
static int transpose(long rows) {
  const long side = rows * pes;
  long* from = shmem_malloc((size_t)(rows * side) * sizeof *from);
  long* to = shmem_malloc((size_t)(rows * side) * sizeof *to);
  for (long index = 0; index < rows * side; ++index) from[index] = (me * rows * side) + index;
  for (long row = 0; row < rows; ++row) {
    for (int pe = 0; pe < pes; ++pe) {
      shmem_long_iput(&to[(me * rows) + row], &from[(row * side) + (pe * rows)], side, 1,
                      (size_t)rows, pe);
    }
  }
  shmem_barrier_all();
  int right = 1;
  for (long row = 0; row < rows; ++row) {
    for (long column = 0; column < side; ++column)
      right = right && to[(row * side) + column] == (column * side) + (me * rows) + row;
  }
  return right;
}

// Each PE adds one to an item and passes it on. It returns a credit for each slot that it has read.
static int pipeline(long items) {
  enum { slots = 4, words = 64 };
  long* inbox = shmem_calloc((size_t)slots * words, sizeof *inbox);
  uint64_t* arrived = shmem_calloc(slots, sizeof *arrived);
  long* credits = shmem_calloc(1, sizeof *credits);
  int right = 1;
  for (long item = 0; item < items; ++item) {
    const long slot = item % slots;
    long data[words] = {item};
    if (me > 0) {
      shmem_signal_wait_until(&arrived[slot], SHMEM_CMP_EQ, (uint64_t)item + 1);
      memcpy(data, &inbox[slot * words], sizeof data);
      shmem_long_atomic_inc(credits, me - 1);
    }
    right = right && data[0]++ == item + me;
    if (me == pes - 1) continue;
    shmem_long_wait_until(credits, SHMEM_CMP_GT, item - slots);
    shmem_long_put_signal(&inbox[slot * words], data, words, &arrived[slot], (uint64_t)item + 1,
                          SHMEM_SIGNAL_SET, me + 1);
  }
  return right;
}

static int large_collectives(long count) {
  long* own = shmem_malloc((size_t)count * sizeof *own);
  long* result = shmem_malloc((size_t)count * sizeof *result);
  const long share = count / pes;
  for (long index = 0; index < count; ++index) own[index] = index + me;
  shmem_sync_all();
  shmem_long_sum_reduce(SHMEM_TEAM_WORLD, result, own, (size_t)count);
  int right = result[count - 1] == ((count - 1) * pes) + (pes * (pes - 1L) / 2);
  shmem_sync_all();
  shmem_long_broadcast(SHMEM_TEAM_WORLD, result, own, (size_t)count, pes - 1);
  right = right && result[count - 1] == count + pes - 2;
  shmem_sync_all();
  shmem_long_alltoall(SHMEM_TEAM_WORLD, result, own, (size_t)share);
  return right && result[(pes - 1) * share] == (me * share) + pes - 1;
}

// Short-lived teams, each with an allocation and a small reduction.
static int teams(long rounds) {
  enum { row_length = 4 };
  int right = 1;
  for (long round = 0; round < rounds; ++round) {
    shmem_team_t row;
    shmem_team_t column;
    if (shmem_team_split_2d(SHMEM_TEAM_WORLD, row_length, NULL, 0, &row, NULL, 0, &column) != 0)
      return 0;
    long* words = shmem_malloc(2 * sizeof *words);
    words[0] = round;
    shmem_team_sync(row);
    shmem_long_sum_reduce(row, &words[1], &words[0], 1);
    right = right && words[1] == round * shmem_team_n_pes(row);
    shmem_free(words);
    shmem_team_destroy(row);
    shmem_team_destroy(column);
  }
  return right;
}

int main(int argc, char** argv) {
  static const struct {
    const char* name;
    int (*run)(long);
  } patterns[] = {
      {"puts", all_to_all_by_puts}, {"gets", random_gets}, {"transpose", transpose},
      {"pipeline", pipeline},       {"teams", teams},      {"collectives", large_collectives},
  };
  for (size_t index = 0; argc == 3 && index < sizeof patterns / sizeof *patterns; ++index) {
    if (strcmp(argv[1], patterns[index].name) != 0) continue;
    shmem_init();
    me = shmem_my_pe();
    pes = shmem_n_pes();
    const int right = patterns[index].run(strtol(argv[2], NULL, 10));
    shmem_finalize();
    return right ? 0 : 1;
  }
  return 2;
}
