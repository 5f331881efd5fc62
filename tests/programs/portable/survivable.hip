// Misuse that rocSHMEM survives. Each scenario checks that its calls did what they do there.

#include "gpu.hpp"

namespace {

constexpr int nobody = 99;

/// Each PE names the column that it is in.
void split_by_column() {
  const rocshmem_team_t column = split(me % 2, 2, pes / 2);
  EXPECT(rocshmem_team_my_pe(column) == me / 2 && rocshmem_team_n_pes(column) == pes / 2);
  int* sums = filled<int>(2, [](size_t) { return me; });
  EXPECT(rocshmem_ctx_int_sum_reduce(ROCSHMEM_CTX_DEFAULT, column, sums + 1, sums, 1) == 0);
  EXPECT(download(sums, 2)[1] == (pes / 2) * ((pes / 2) - 1 + (me % 2)));
  rocshmem_team_destroy(column);
}

void free_in_another_order() {
  void* blocks[] = {rocshmem_malloc(64), rocshmem_malloc(256)};
  rocshmem_free(blocks[me % 2]);
  rocshmem_free(blocks[1 - (me % 2)]);
  int* word = zeros<int>();
  rocshmem_int_p(word, me, (me + 1) % pes);
  rocshmem_barrier_all();
  EXPECT(download(word, 1)[0] == (me + pes - 1) % pes);
}

void kernel_to_own_memory() {
  uint64_t* row = nullptr;
  HIP(hipMalloc(&row, 6 * sizeof *row));
  upload(row, {42, 43, 0, 0, 0, 0});
  run(1, 64, [=] __device__ {
    rocshmem_putmem_nbi_wg(row + 2, row, 2 * sizeof *row, my_pe());
    __syncthreads();
    if (threadIdx.x != 0) return;
    rocshmem_quiet();
    rocshmem_putmem_signal(row + 4, row, sizeof *row, row + 5, 7, ROCSHMEM_SIGNAL_SET, my_pe());
    rocshmem_quiet();
    VERIFY(rocshmem_uint64_atomic_fetch_add(row + 5, 1, my_pe()) == 7);
    uint64_t copy = 0;
    rocshmem_getmem(&copy, row + 3, sizeof copy, my_pe());
    VERIFY(copy == 43);
  });
  EXPECT(download(row, 6) == std::vector<uint64_t>{42, 43, 42, 43, 42, 8});
  HIP(hipFree(row));
}

void host_to_own_memory() {
  std::vector<long> row{5, 0, 0};
  rocshmem_long_put(&row[1], row.data(), 1, me);
  rocshmem_long_atomic_add(&row[2], 3, me);
  rocshmem_quiet();
  EXPECT(rocshmem_long_g(&row[1], me) == 5 && rocshmem_long_atomic_fetch_inc(&row[2], me) == 3);
  EXPECT(row == std::vector<long>{5, 5, 4});
}

void nothing_for_nobody() {
  int* word = zeros<int>();
  rocshmem_putmem(word, word, 0, nobody);
  EXPECT(rocshmem_ptr(word, nobody) == nullptr);
}

void kernel_with_nothing_for_nobody() {
  int* word = zeros<int>();
  run(1, 1, [=] __device__ {
    rocshmem_getmem(word, word, 0, nobody);
    rocshmem_fence(nobody);
    VERIFY(rocshmem_ptr(word, nobody) == nullptr);
  });
}

void unknown_signal_operator() {
  uint64_t* words = filled<uint64_t>(3, [](size_t i) { return i + 1; });
  run(1, 1, [=] __device__ {
    rocshmem_putmem_signal(words + 1, words, sizeof *words, words + 2, 9, 10, neighbour(1));
    rocshmem_quiet();
  });
  EXPECT(download(words, 3) == std::vector<uint64_t>{1, 1, 3});
}

void kernel_to_private_memory_of_another() {
  int* word = nullptr;
  HIP(hipMalloc(&word, sizeof *word));
  run(1, 1, [=] __device__ { rocshmem_int_p(word, 1, neighbour(1)); });
}

int run_scenario(int argc, char** argv) {
  SCENARIO(split_by_column);
  SCENARIO(free_in_another_order);
  SCENARIO(kernel_to_own_memory);
  SCENARIO(host_to_own_memory);
  SCENARIO(nothing_for_nobody);
  SCENARIO(kernel_with_nothing_for_nobody);
  SCENARIO(unknown_signal_operator);
  SCENARIO(kernel_to_private_memory_of_another);
  return no_scenario(argc, argv);
}

}  // namespace

int main(int argc, char** argv) {
  rocshmem_init();
  me = rocshmem_my_pe();
  pes = rocshmem_n_pes();
  const int status = run_scenario(argc, argv);
  tidy_up();
  rocshmem_finalize();
  return status;
}
