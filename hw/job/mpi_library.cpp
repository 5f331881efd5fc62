#include "hw/process/mpi_library.hpp"

#include <dlfcn.h>
#include <mpi.h>
#include <unistd.h>

#include <cstdlib>
#include <mutex>

#include "hw/job/job.hpp"
#include "hw/memory/imports.hpp"
#include "hw/process/endings.hpp"
#include "hw/process/mpi_messenger.hpp"
#include "hw/trace/shared_trace.hpp"
#include "src/backend/misuse.hpp"
#include "src/settings/launcher.hpp"

namespace shmemlab::hw {
namespace {

constinit bool library_started_mpi = false;
/// The first to have used MPI here. A child that it forks can neither use MPI nor end it.
constinit std::atomic<pid_t> mpi_process = 0;

/// A profiler's, if one is linked after this library.
template <class Function>
Function* next_definition(const char* name, Function* fallback) {
  void* next = dlsym(RTLD_NEXT, name);
  return next != nullptr ? reinterpret_cast<Function*>(next) : fallback;
}

bool ask(int (*query)(int*)) {
  int answer = 0;
  query(&answer);
  return answer != 0;
}

bool mpi_is_inherited() { return mpi_process != 0 && mpi_process != getpid(); }

// MPI changes the environment when it starts.
const std::optional<LaunchSize> launch = expected_launch();
// A scheduler may start torchrun, whose processes then have the scheduler's variables too.
const bool launched_among_others =
    launch_size().value_or(LaunchSize{}).processes > 1 && !torchrun_size();

/// An MPI that cannot talk to the launcher starts each process as a job of its own, without a word.
void refuse_singletons() {
  int size = 0;
  PMPI_Comm_size(MPI_COMM_WORLD, &size);
  if (size != 1 || !launch) return;
  backend::reject_usage(
      fmt::format("the launcher started {} processes ({}), but MPI made each a job of one; use "
                  "this MPI's own mpirun, or srun with the right --mpi, such as --mpi=pmix. If "
                  "they are meant to be apart, set {}=1",
                  launch->processes, launch->variable, settings::pes.name));
}

/// The proxy and the watchdog call MPI from threads of their own, whatever the program asks for.
int start_mpi(int* argc, char*** argv, int* provided) {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  if (mpi_process == 0) mpi_process = getpid();
  if (ask(PMPI_Initialized)) return PMPI_Query_thread(provided);
  remove_old_trace();
  const int result = next_definition("MPI_Init_thread", PMPI_Init_thread)(
      argc, argv, MPI_THREAD_MULTIPLE, provided);
  watch_exit();
  return result;
}

}  // namespace

bool world_spans_hosts = false;

bool has_mpi_launcher() { return launched_among_others && !mpi_is_inherited(); }

void need_mpi(const Call& call) {
  if (ask(PMPI_Finalized)) {
    fatal_misuse(call, Rule::before_init,
                 "the program has called MPI_Finalize, and the library needs MPI");
  }
  constexpr const char* isolation = "OMPI_MCA_ess_singleton_isolated";
  bool isolates = false;
  if (!ask(PMPI_Initialized)) {
    library_started_mpi = true;
    // Open MPI gives a lone process a daemon, which only MPI_Comm_spawn and its like need, and
    // which fails if it finds no ssh.
    isolates = !launch_size() && !program_calls_mpi() && std::getenv(isolation) == nullptr;
  }
  if (isolates) setenv(isolation, "1", 1);
  int provided = 0;
  check_mpi(start_mpi(nullptr, nullptr, &provided), "MPI_Init_thread");
  if (isolates) unsetenv(isolation);
  refuse_singletons();
}

bool mpi_runs() { return !mpi_is_inherited() && ask(PMPI_Initialized) && !ask(PMPI_Finalized); }

Membership world_position() {
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  return {WorldPe{rank}, size};
}

bool program_uses_mpi() { return (mpi_runs() && !library_started_mpi) || program_calls_mpi(); }

void end_mpi() {
  if (!mpi_runs()) return;
#if defined(MPICH_NUMVERSION) && MPICH_NUMVERSION < 40200000
  // Between hosts, MPICH hangs if one rank hears of a peer's disconnection while it is still in
  // MPI.
  if (world_spans_hosts) {
    MPI_Barrier(MPI_COMM_WORLD);
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
#endif
  next_definition("MPI_Finalize", PMPI_Finalize)();
}

}  // namespace shmemlab::hw

extern "C" {

[[gnu::visibility("default")]] int MPI_Init_thread(int* argc, char*** argv, int /*required*/,
                                                   int* provided) {
  return shmemlab::hw::start_mpi(argc, argv, provided);
}

[[gnu::visibility("default")]] int MPI_Init(int* argc, char*** argv) {
  int provided = 0;
  return shmemlab::hw::start_mpi(argc, argv, &provided);
}

/// While the library needs MPI, ending it is left to the process's exit.
[[gnu::visibility("default")]] int MPI_Finalize() {
  if (shmemlab::hw::the_job == nullptr) shmemlab::hw::end_mpi();
  return MPI_SUCCESS;
}
}
