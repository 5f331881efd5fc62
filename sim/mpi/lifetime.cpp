#include "sim/mpi/lifetime.hpp"

#include <vector>

#include "sim/machine/emulated_job.hpp"
#include "sim/mpi/pending_collective.hpp"
#include "sim/mpi/position.hpp"
#include "src/backend/backend.hpp"
#include "src/pe/wording.hpp"

namespace shmemlab::sim::mpi {
namespace {

/// What the program itself has done to start and end MPI.
struct Lifetime {
  Call initialized;
  Call finalized;
  int thread_level = MPI_THREAD_MULTIPLE;
  std::uint32_t main_thread = 0;
};

const Lifetime& lifetime() {
  static constexpr Lifetime untouched;
  const Lifetime* own = PerProcess<Lifetime>::if_used(this_process());
  return own != nullptr ? *own : untouched;
}

/// Whether the running PE has started MPI. It is one bit a PE, since every SHMEM program sets it.
std::vector<bool>::reference started() {
  static constinit std::vector<bool>* all = nullptr;
  if (all == nullptr) all = new std::vector<bool>(this_job().processes.size());
  return (*all)[this_process().index()];
}

bool is_finalized() { return lifetime().finalized.name != nullptr; }

int initialize(const Invocation& call, int thread_level) {
  if (thread_level < MPI_THREAD_SINGLE || thread_level > MPI_THREAD_MULTIPLE) {
    fail(call, bad_argument, "{} is no thread level", thread_level);
  }
  if (is_finalized()) {
    check_started(call);
  } else if (lifetime().initialized.name != nullptr) {
    misuse(call, Rule::before_init, "MPI was already started by {}",
           call_at(lifetime().initialized));
  }
  started() = true;
  PerProcess<Lifetime>::current() = {call, {}, thread_level, running_task->number};
  return thread_level;
}

void finalize(Invocation& call) {
  if (is_finalized()) return;
  complete(call, {.participant = participant_in(call, MPI_COMM_WORLD)});
  PerProcess<Lifetime>::current().finalized = call;
}

}  // namespace

void check_started(const Call& call) {
  if (is_finalized()) {
    misuse(call, Rule::before_init, "MPI was ended by {}", call_at(lifetime().finalized));
  } else if (!started()) {
    misuse(call, Rule::before_init, "MPI has not been initialized");
  }
}

Position launch_position() {
  started() = true;
  return {0, this_process().rank, this_job().options.pes};
}

Position position_in(const Call& call, const void* communicator) {
  const Position in_world = launch_position();
  check_started(call);
  MPI_Comm handle = *static_cast<const MPI_Comm*>(communicator);
  if (handle == MPI_COMM_WORLD) return in_world;
  Invocation invocation{call};
  const Participant participant = participant_in(invocation, handle);
  return {participant->communicator->id, participant->rank, participant->size()};
}

SHMEMLAB_MPI_ALWAYS(_Init, (int*, char***), initialize(call, MPI_THREAD_SINGLE))
SHMEMLAB_MPI_ALWAYS(_Init_thread, (int*, char***, int required, int* provided),
                    output(call, provided, "provided") = initialize(call, required))
SHMEMLAB_MPI_ALWAYS(_Initialized, (int* flag), give_flag(call, flag, started()))
SHMEMLAB_MPI_ALWAYS(_Finalized, (int* flag), give_flag(call, flag, is_finalized()))
SHMEMLAB_MPI(_Finalize, (), finalize(call))
SHMEMLAB_MPI(_Query_thread, (int* provided),
             output(call, provided, "provided") = lifetime().thread_level)
SHMEMLAB_MPI(_Is_thread_main, (int* flag),
             give_flag(call, flag, running_task->number == lifetime().main_thread))
SHMEMLAB_MPI_ALWAYS(_Abort, (MPI_Comm, int status), backend::end_job(status))

}  // namespace shmemlab::sim::mpi
