#include "sim/mpi/lifetime.hpp"

#include <vector>

#include "sim/mpi/pending_collective.hpp"
#include "sim/mpi/position.hpp"
#include "src/backend/backend.hpp"
#include "src/pe/wording.hpp"
#include "src/symbols/symbols.hpp"

namespace shmemlab::sim::mpi {
namespace {

/// What the program itself has done to start and end MPI.
struct Lifetime {
  Call initialized;
  Call finalized;
  int thread_level = MPI_THREAD_MULTIPLE;
  std::uint32_t main_thread = 0;
};

const Lifetime& lifetime(const Invocation& call) {
  static constexpr Lifetime untouched;
  const Lifetime* own = PerProcess<Lifetime>::if_used(call.process);
  return own != nullptr ? *own : untouched;
}

/// Whether the PE has started MPI. It is one bit a PE, since every SHMEM program sets it.
std::vector<bool>::reference started(const Process& process) {
  static constinit std::vector<bool>* all = nullptr;
  if (all == nullptr)
    all = new std::vector<bool>(static_cast<std::size_t>(process.scheduler->options().pes));
  return (*all)[process.index()];
}

bool is_finalized(const Invocation& call) { return lifetime(call).finalized.name != nullptr; }

/// A module that was built for another MPI would pass us that one's handles.
void refuse_other_mpi(const Invocation& call) {
  if (!call.job.is_interpreted || split_instruction(byte_at(call.site, 0) - 1).native != nullptr)
    return;
  for (const LoadedObject& object : LoadedObject::all()) {
    const std::string_view path(object.path());
    if (path.find("/libmpi.so") == std::string_view::npos &&
        path.find("/libmpich.so") == std::string_view::npos)
      continue;
    fatal_misuse(call, Rule::unsupported,
                 "its module was built for the MPI in {}; build it after `shmemlab env`", path);
  }
}

int initialize(const Invocation& call, int thread_level) {
  if (thread_level < MPI_THREAD_SINGLE || thread_level > MPI_THREAD_MULTIPLE) {
    fail(call, bad_argument, "{} is no thread level", thread_level);
  }
  refuse_other_mpi(call);
  if (is_finalized(call)) {
    check_started(call);
  } else if (lifetime(call).initialized.name != nullptr) {
    misuse(call, Rule::before_init, "MPI was already started by {}",
           call_at(lifetime(call).initialized));
  }
  started(call.process) = true;
  PerProcess<Lifetime>::of(call.process) = {call, {}, thread_level, call.task.number};
  return thread_level;
}

void finalize(Invocation& call) {
  if (is_finalized(call)) return;
  complete(call, {.participant = participant_in(call, MPI_COMM_WORLD)});
  PerProcess<Lifetime>::of(call.process).finalized = call;
}

}  // namespace

void check_started(const Invocation& call) {
  if (is_finalized(call)) {
    misuse(call, Rule::before_init, "MPI was ended by {}", call_at(lifetime(call).finalized));
  } else if (!started(call.process)) {
    misuse(call, Rule::before_init, "MPI has not been initialized");
  }
}

Position launch_position(const Process& process) {
  started(process) = true;
  return {0, process.rank, process.scheduler->options().pes};
}

Position position_in(const Call& call, const void* communicator) {
  Invocation invocation{call};
  const Position in_world = launch_position(invocation.process);
  check_started(invocation);
  MPI_Comm handle = *static_cast<const MPI_Comm*>(communicator);
  if (handle == MPI_COMM_WORLD) return in_world;
  const Participant participant = participant_in(invocation, handle);
  return {participant->communicator->id, participant->rank, participant->size()};
}

SHMEMLAB_MPI_ALWAYS(_Init, (int*, char***), initialize(call, MPI_THREAD_SINGLE))
SHMEMLAB_MPI_ALWAYS(_Init_thread, (int*, char***, int required, int* provided),
                    output(call, provided, "provided") = initialize(call, required))
SHMEMLAB_MPI_ALWAYS(_Initialized, (int* flag), give_flag(call, flag, started(call.process)))
SHMEMLAB_MPI_ALWAYS(_Finalized, (int* flag), give_flag(call, flag, is_finalized(call)))
SHMEMLAB_MPI(_Finalize, (), finalize(call))
SHMEMLAB_MPI(_Query_thread, (int* provided),
             output(call, provided, "provided") = lifetime(call).thread_level)
SHMEMLAB_MPI(_Is_thread_main, (int* flag),
             give_flag(call, flag, call.task.number == lifetime(call).main_thread))
SHMEMLAB_MPI_ALWAYS(_Abort, (MPI_Comm, int status), backend::end_job(status))

}  // namespace shmemlab::sim::mpi
