// MPI in programs that also use rocSHMEM, OpenSHMEM, threads or a profiler.
#include <mpi.h>
#include <shmem.h>

#include <array>
#include <rocshmem/rocshmem.hpp>
#include <thread>

#include "mpi_world.h"

using namespace rocshmem;

namespace {

int barriers = 0;

int sum_of_ranks(MPI_Comm comm) {
  int sum = rank_in(comm);
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, comm);
  return sum;
}

bool sums_ranks_of(MPI_Comm comm) {
  return sum_of_ranks(comm) == size_of(comm) * (size_of(comm) - 1) / 2;
}

void started_by_openshmem() {
  shmem_init();
  EXPECT(rank_in(WORLD) == shmem_my_pe() && sums_ranks_of(WORLD));
  shmem_finalize();
}

void started_by_a_question() { EXPECT(rocshmem_my_pe() >= 0 && sums_ranks_of(WORLD)); }

void started_by_rocshmem() {
  rocshmem_init();
  int started = 0;
  MPI_Initialized(&started);
  EXPECT(started == 1 && sums_ranks_of(WORLD));
  start_mpi();
  rocshmem_finalize();
  EXPECT(sums_ranks_of(WORLD));
  MPI_Finalize();
}

void rocshmem_on_halves() {
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(WORLD, me % 2, -me, &half);
  rocshmem_init(half);
  EXPECT(rocshmem_my_pe() == rank_in(half) && rocshmem_n_pes() == size_of(half));
  int* first = static_cast<int*>(rocshmem_malloc(sizeof(int)));
  *first = me;
  rocshmem_barrier_all();
  EXPECT(rocshmem_int_g(first, 0) == me + (2 * rank_in(half)));
  rocshmem_free(first);
  rocshmem_finalize();
}

void with_threads() {
  std::array<MPI_Comm, 3> comms{};
  std::array<std::thread, 3> threads;
  for (MPI_Comm& comm : comms) MPI_Comm_dup(WORLD, &comm);
  for (int i = 0; i < 3; ++i) {
    threads[i] = std::thread([&, i] {
      int value = (10 * me) + i;
      int is_main = 1;
      MPI_Is_thread_main(&is_main);
      MPI_Sendrecv_replace(&value, 1, MPI_INT, next_pe(), i, previous_pe(), i, WORLD,
                           MPI_STATUS_IGNORE);
      EXPECT(is_main == 0 && value == (10 * previous_pe()) + i && sums_ranks_of(comms[i]));
    });
  }
  for (std::thread& thread : threads) thread.join();
}

void threads_share_a_collective() {
  if (me != 0) MPI_Recv(nullptr, 0, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
  std::thread other([] { PMPI_Barrier(WORLD); });  // @first_thread
  PMPI_Barrier(WORLD);                             // @second_thread
  other.join();
}

void profiled() {
  MPI_Barrier(WORLD);
  EXPECT(sums_ranks_of(WORLD) && barriers == 1);
}

}  // namespace

int MPI_Barrier(MPI_Comm comm) {
  ++barriers;
  return PMPI_Barrier(comm);
}

int main(int argc, char** argv) {
  SCENARIO(started_by_openshmem);
  SCENARIO(started_by_a_question);
  SCENARIO(started_by_rocshmem);
  MPI_SCENARIO(rocshmem_on_halves);
  MPI_SCENARIO(with_threads);
  MPI_SCENARIO(threads_share_a_collective);
  MPI_SCENARIO(profiled);
  return no_scenario(argc, argv);
}
