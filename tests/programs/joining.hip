// Ways to join by a unique id without a launcher, and ways to fail at it.

#include <hip/hip_runtime_api.h>
#include <sched.h>

#include <array>

#include "portable/ranks.hpp"

using namespace rocshmem;

namespace {

long global_word = 0;

/// Each PE gives the next its rank, in the heap and in a global.
void exchange(int rank, int size) {
  EXPECT(rocshmem_my_pe() == rank && rocshmem_n_pes() == size);
  auto* word = static_cast<long*>(rocshmem_calloc(1, sizeof(long)));
  rocshmem_long_p(word, rank + 1, (rank + 1) % size);
  rocshmem_long_p(&global_word, rank + 1, (rank + 1) % size);
  rocshmem_barrier_all();
  const long expected = ((rank + size - 1) % size) + 1;
  EXPECT(rocshmem_long_g(word, rank) == expected && global_word == expected);
  rocshmem_finalize();
}

void run_job(const rocshmem_uniqueid_t& id, int rank, int size) {
  join(id, rank, size);
  exchange(rank, size);
}

/// Rank 0 makes the id, and starts this program anew for each other rank.
void spawned() {
  const rocshmem_uniqueid_t id = new_id();
  for (const char* rank : {"1", "2"}) {
    std::array<int, 2> ends{};
    EXPECT(pipe(ends.data()) == 0 && write(ends[1], &id, sizeof id) == sizeof id);
    if (fork() != 0) continue;
    dup2(ends[0], STDIN_FILENO);
    execl("/proc/self/exe", "joining", "worker", rank, nullptr);
    _exit(1);
  }
  run_job(id, 0, 3);
  for (int status = 0; wait(&status) > 0;) EXPECT(status == 0);
}

void worker(const char* rank) {
  rocshmem_uniqueid_t id{};
  EXPECT(read(STDIN_FILENO, &id, sizeof id) == sizeof id);
  run_job(id, *rank - '0', 3);
}

/// The ranks change places for the second job, and leave as the workers of multiprocessing do.
void twice() {
  const std::array ids{new_id(), new_id()};
  const int rank = fork_ranks(3);
  run_job(ids[0], rank, 3);
  run_job(ids[1], 2 - rank, 3);
  _exit(0);
}

void side_by_side() {
  const std::array ids{new_id(), new_id()};
  const int process = fork_ranks(4);
  run_job(ids.at(process % 2), process / 2, 2);
}

/// The children inherit an MPI that has started.
void after_job_of_one() {
  rocshmem_init();
  exchange(0, 1);
  const rocshmem_uniqueid_t id = new_id();
  run_job(id, fork_ranks(2), 2);
}

/// As a daemon does. The descriptors that the library had are now another file's.
void closed_descriptors() {
  global_word = 7;
  fork_ranks(1);
  FILE* other = tmpfile();
  for (int descriptor = 3; descriptor < 64; ++descriptor) dup2(fileno(other), descriptor);
  fork_ranks(1);
  EXPECT(global_word == 7);
  for (int descriptor = 3; descriptor < 64; ++descriptor) EXPECT(write(descriptor, "x", 1) == 1);
  run_job(new_id(), 0, 1);
}

void absent() {
  const rocshmem_uniqueid_t id = new_id();
  join(id, fork_ranks(2) * 2, 4);
}

void other_size() {
  const rocshmem_uniqueid_t id = new_id();
  const int rank = fork_ranks(2);
  join(id, rank, 2 + rank);
}

void same_rank() {
  const rocshmem_uniqueid_t id = new_id();
  fork_ranks(2);
  join(id, 1, 3);
}

void death() {
  const rocshmem_uniqueid_t id = new_id();
  const int rank = fork_ranks(2);
  if (rank == 1) alarm(1);
  join(id, rank, 3);
}

void used_id() {
  const rocshmem_uniqueid_t id = new_id();
  run_job(id, 0, 1);
  join(id, 0, 1);
}

rocshmem_uniqueid_t id_of_ended_child() {
  std::array<int, 2> ends{};
  EXPECT(pipe(ends.data()) == 0);
  rocshmem_uniqueid_t id{};
  if (fork() == 0) {
    id = new_id();
    _exit(write(ends[1], &id, sizeof id) == sizeof id ? 0 : 1);
  }
  EXPECT(wait(nullptr) > 0 && read(ends[0], &id, sizeof id) == sizeof id);
  return id;
}

void ended_maker() { join(id_of_ended_child(), 0, 2); }

void zero_id() { join({}, 0, 2); }

void corrupt_id() {
  rocshmem_uniqueid_t id = new_id();
  id[70] ^= 1U;
  join(id, 0, 1);
}

void other_container() {
  const rocshmem_uniqueid_t id = new_id();
  EXPECT(unshare(CLONE_NEWPID | (geteuid() == 0 ? 0 : CLONE_NEWUSER)) == 0);
  join(id, fork_ranks(1), 2);
}

void hip_before_fork() {
  EXPECT(hipDeviceSynchronize() == hipSuccess);
  fork_ranks(1);
  EXPECT(hipDeviceSynchronize() == hipSuccess);
}

void plain_init() {
  rocshmem_init();
  exchange(0, 1);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc == 3) return worker(argv[2]), 0;
  SCENARIO(spawned);
  SCENARIO(twice);
  SCENARIO(side_by_side);
  SCENARIO(after_job_of_one);
  SCENARIO(closed_descriptors);
  SCENARIO(absent);
  SCENARIO(other_size);
  SCENARIO(same_rank);
  SCENARIO(death);
  SCENARIO(used_id);
  SCENARIO(ended_maker);
  SCENARIO(zero_id);
  SCENARIO(corrupt_id);
  SCENARIO(other_container);
  SCENARIO(hip_before_fork);
  SCENARIO(plain_init);
  return no_scenario(argc, argv);
}
