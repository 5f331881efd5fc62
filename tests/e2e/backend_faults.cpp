// A fault ends the whole of a real job, names the PE and the cause, and leaves nothing behind.

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <chrono>
#include <fstream>
#include <thread>

#include "tests/support/jobs.hpp"

namespace shmemlab::test::backend_faults_cases {
namespace {

namespace fs = std::filesystem;
using Names = std::set<std::string>;

Names entries_of(const fs::path& folder) {
  Names names;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder))
    names.insert(entry.path());
  return names;
}

/// The program's processes, and the new files in shared memory that no job beside this one uses.
Names leftovers(const Program& program, const Names& shared_before) {
  Names left = entries_of("/dev/shm");
  for (const std::string& name : shared_before) left.erase(name);
  for (const std::string& process : entries_of("/proc")) {
    std::error_code ignored;
    if (fs::equivalent(process + "/exe", program.path(), ignored)) left.insert(process);
    std::ifstream maps(process + "/maps");
    for (std::string line; !left.empty() && std::getline(maps, line);)
      left.erase(line.substr(line.rfind(' ') + 1));
  }
  return left;
}

Result ending_of(const Job& job, const std::string& backend = "mpi") {
  const Program program = portable("faults.hip", backend);
  const Names shared_before = entries_of("/dev/shm");
  Result result = launch(program.path(), job);
  INFO(fmt::format("{} {}\n{}", fmt::join(job.environment, " "), job.arguments[0], result.err));
  CHECK(result.status != 0);
  CHECK(result.status != 124);
  CHECK(result.out.find("finished") == std::string::npos);
  // A launcher may end a moment before the last of its ranks.
  Names left = leftovers(program, shared_before);
  for (int tries = 0; tries < 100 && !left.empty(); ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    left = leftovers(program, shared_before);
  }
  CHECK_MESSAGE(left.empty(), fmt::format("left behind: {}", fmt::join(left, " ")));
  return result;
}

void check_ending(const Job& job, int status, const Words& parts) {
  const Result result = ending_of(job);
  CHECK_MESSAGE(result.status == status, job.arguments[0], "\n", result.err);
  check_contains(result.err, parts);
}

const Words far{"SHMEMLAB_PES_PER_NODE=1"};

TEST_SUITE("mpi" * doctest::skip(!has_mpi_backend())) {
  TEST_CASE("a PE that dies") {
    // Launchers differ in the status that they give for a signal.
    ending_of({{"killed"}, 2, far});
    // A launcher that hears of it at once may end the others before they can say so.
    const Words late{"sh", "-c", R"("$0" "$@"; status=$?; sleep 1; exit $status)"};
    check_contains(ending_of({.arguments = {"killed"}, .pes = 3, .wrapper = late}).err,
                   {"shmemlab: PE 1 died"});
    check_contains(ending_of({{"crash"}, 3}).err, {"PE 1", "SIGSEGV"});
  }

  TEST_CASE(
      "a PE that crashes alone on its host tells another, since srun would let the job go on" *
      doctest::skip(!has_mpi_backend() || !can_make_hosts())) {
    check_contains(ending_of({.arguments = {"crash"}, .on_two_hosts = true}).err,
                   {"PE 0 ends the job, since PE 1 has crashed"});
  }

  TEST_CASE("under srun, a node notices that all PEs of another were killed" *
            doctest::skip(!has_mpi_backend() || !can_make_hosts())) {
    const Words under_srun{"SLURM_STEP_NUM_TASKS=2"};
    // The shell hides the death from mpirun, which would end the job where srun does not.
    const Words hiding{"sh", "-c", R"("$0" "$@"; status=$?; sleep 2; exit $status)"};
    for (const char* scenario : {"killed", "killed_with_child"}) {
      check_contains(ending_of({{scenario}, 2, under_srun, true, hiding}).err,
                     {"shmemlab: PE 1 died"});
    }
    const Result orderly =
        launch(portable("faults.hip", "mpi").path(), {{"nothing"}, 4, under_srun, true});
    CHECK(orderly.status == 0);
    CHECK_MESSAGE(orderly.err.find("shmemlab") == std::string::npos, orderly.err);
  }

  TEST_CASE("a PE that leaves early") {
    check_ending({{"failure"}, 3}, 3, {"shmemlab: ", "PE 1"});
    check_contains(ending_of({{"early_exit"}, 3}).err, {"shmemlab: ", "PE 1"});
    check_ending({{"global_exit"}, 3}, 5, {});
    check_ending({{"global_exit"}, 2, far}, 5, {});
  }

  TEST_CASE("a heap that cannot be had, and a bad setting") {
    // ASan cannot start under a limit on addresses.
    if (!sanitized()) {
      check_ending({.arguments = {"nothing"},
                    .environment = {"ROCSHMEM_HEAP_SIZE=64G"},
                    .wrapper = {"prlimit", "--as=16000000000"}},
                   2, {"shmemlab: error: PE ", "64 GiB", "heap"});
    }
    check_ending({{"nothing"}, 2, {"SHMEMLAB_QUEUE_SIZE=100"}}, 2, {"SHMEMLAB_QUEUE_SIZE"});
  }

  TEST_CASE("a time-out says who waits for what") {
    check_ending({{"host_wait"}, 2, {"SHMEMLAB_WAIT_TIMEOUT=1"}}, 66,
                 {"shmemlab: deadlock:", "PE 0", "rocshmem_barrier_all", "PE 1",
                  portable("faults.hip", "mpi").line("host_wait"), "rocshmem_long_wait_until"});
    check_ending({{"kernel_wait"}, 2, {"SHMEMLAB_WAIT_TIMEOUT=1", far[0]}}, 66,
                 {"shmemlab: deadlock:", "PE 0", "PE 1", "wait_until"});
    check_ending({{"sleeping"}, 2, {"SHMEMLAB_TIMEOUT=2"}}, 66,
                 {"shmemlab: time-out:", "PE 0", "PE 1"});
  }

  TEST_CASE("misuse ends the job, unless the program can survive it") {
    const Program program = portable("faults.hip", "mpi");
    const Result survived = launch(program.path(), {{"survivable"}});
    CHECK(survived.status == 0);
    check_contains(survived.err, {"shmemlab: warning: ", "PE 1", program.line("survivable")});
    check_ending(
        {{"host_misuse"}}, 66,
        {"shmemlab: misuse:", "PE 1", "rocshmem_long_p", "99", program.line("host_misuse")});
    check_ending({{"kernel_misuse"}}, 66, {"shmemlab: misuse:", "PE 1", "99"});
  }

  TEST_CASE("a job that the launcher has split into singletons is refused") {
    // The launcher's word is put in place of the real one, once that has started one process.
    const auto told = [](const Words& variables) {
      Words wrapper{"env", "-u", "OMPI_COMM_WORLD_SIZE", "-u", "PMI_SIZE", "-u", "PMI_FD"};
      wrapper.insert(wrapper.end(), variables.begin(), variables.end());
      return launch(portable("faults.hip", "mpi").path(),
                    {.arguments = {"nothing"}, .pes = 1, .wrapper = wrapper});
    };
    const Result refused = told({"SLURM_NTASKS=4", "SLURM_STEP_NUM_TASKS=4", "SLURM_PROCID=0"});
    CHECK(refused.status == 2);
    check_contains(refused.err, {"started 4 processes (SLURM_STEP_NUM_TASKS)", "--mpi=pmix"});
    CHECK(told({"SLURM_NTASKS=4", "SLURM_PROCID=0"}).out == "finished\n");
    CHECK(told({"SLURM_STEP_NUM_TASKS=4", "SHMEMLAB_PES=1"}).out == "finished\n");
  }

  TEST_CASE("without a launcher, the PEs end each other") {
    const auto check = [](const char* fault, const Words& parts, const Words& environment = {}) {
      const Result result =
          ending_of({.arguments = {fault}, .pes = 3, .environment = environment, .forks = true});
      check_contains(result.err, parts);
      CHECK(result.err.find("shmemlab: ") == result.err.rfind("shmemlab: "));
    };
    check("killed_with_child", {"shmemlab: PE 1 died", "statuses: 1 137 1"});
    check("failure", {"shmemlab: PE 1 exited with status 3", "statuses: 3 3 3"});
    check("global_exit", {"statuses: 5 5 5"}, far);
    check("host_wait",
          {"shmemlab: deadlock:", "rocshmem_barrier_all", "rocshmem_long_wait_until",
           "statuses: 66 66 66"},
          {"SHMEMLAB_WAIT_TIMEOUT=1"});
  }

  TEST_CASE("a machine without a GPU" * doctest::skip(gpu_vendor().empty() ||
                                                      fs::exists("/dev/kfd") ||
                                                      fs::exists("/dev/nvidiactl"))) {
    check_contains(ending_of({{"nothing"}}, "hip").err, {"shmemlab: error: ", "PE ", "GPU"});
  }
}

}  // namespace
}  // namespace shmemlab::test::backend_faults_cases
