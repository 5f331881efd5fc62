// Processes that no launcher started: they join by a unique id, or are a job of one PE.

#include <doctest/doctest.h>

#include <algorithm>

#include "src/trace/reader.hpp"
#include "tests/support/jobs.hpp"

namespace shmemlab::test::joining_cases {
namespace {

Result run(const std::string& scenario, const Words& environment = {}) {
  const Program program("joining.hip", {"-O1", "--backend=mpi"});
  return launch(program.path(),
                {.arguments = {scenario}, .environment = environment, .forks = true});
}

void check_run(const std::string& scenario, int status, const Words& parts,
               const Words& environment = {}) {
  const Result result = run(scenario, environment);
  INFO(scenario, "\n", result.err);
  CHECK(result.status == status);
  if (status == 0) CHECK(result.err.find("shmemlab: ") == std::string::npos);
  check_contains(result.err, parts);
}

bool can_make_containers() { return execute({"unshare", "--user", "--pid", "true"}).status == 0; }

TEST_SUITE("mpi" * doctest::skip(!has_mpi_backend())) {
  TEST_CASE("forked and spawned ranks join") {
    check_run("spawned", 0, {});
    check_run("side_by_side", 0, {"statuses: 0 0 0 0"});
    check_run("closed_descriptors", 0, {});
    check_run("after_job_of_one", 0, {"statuses: 0 0"});
  }

  TEST_CASE("a trace holds both jobs of ranks that leave by _exit, and is whole") {
    const std::filesystem::path path = scratch_folder("joining") / "job.trace";
    check_run("twice", 0, {"statuses: 0 0 0"}, {"SHMEMLAB_TRACE=" + path.string()});
    const trace::Input input(path);
    CHECK(input.whole());
    CHECK(input.notes().status == 0);
    CHECK(input.description().pes == 3);
    trace::Reader reader(input);
    int puts = 0;
    while (const trace::Event* event = reader.next()) puts += event->kind() == trace::Kind::put;
    CHECK(puts == 2 * 3 * 2);
    const Result replayed = execute({tool("shmemlab"), "replay", path});
    CHECK_MESSAGE(replayed.status == 0, replayed.err);
  }

  TEST_CASE("every rank that has come says why the job cannot start") {
    check_run("absent", 66,
              {"deadlock: PE 0 is in rocshmem_init_attr", "deadlock: PE 2",
               "PEs 1 and 3 never came", "statuses: 66 66"},
              {"ROCSHMEM_BOOTSTRAP_TIMEOUT=1"});
    check_run("other_size", 66, {"misuse:", "2 in rank 0", "3 in rank 1", "statuses: 66 66"});
    check_run("same_rank", 66, {"misuse:", "both claim rank 1", "statuses: 66 66"});
    check_run("death", 1, {"error: PE 0: PE 1 died", "statuses: 1 142"});
  }

  TEST_CASE("a stale or corrupt id") {
    check_run("used_id", 66, {"misuse:", "is stale", "a new id for each init"});
    check_run("ended_maker", 66, {"misuse:", "is stale", "the process that made it"});
    check_run("zero_id", 66, {"misuse:", "the unique id is all zeros"});
    check_run("corrupt_id", 66, {"misuse:", "the unique id is corrupt"});
  }

  TEST_CASE("an id from elsewhere" * doctest::skip(!can_make_containers())) {
    check_run("other_container", 2, {"from another node or container", "mpirun or srun"});
  }

  TEST_CASE("a library that Python loads is a job of one PE" * doctest::skip(sanitized())) {
    const char* script = R"(
import ctypes, os, sys
os.environ["PATH"] = "/nowhere"
library = ctypes.CDLL(sys.argv[1], ctypes.RTLD_LOCAL)
library.shmem_init()
library.shmem_calloc.restype = ctypes.POINTER(ctypes.c_long)
word = library.shmem_calloc(ctypes.c_size_t(1), ctypes.c_size_t(8))
library.add_to_next(word, ctypes.c_long(21))
print(library.shmem_n_pes(), word[0])
)";
    const Result result = execute({"python3", "-c", script, portable("plugin.hip", "mpi").path()},
                                  launcher_settings());
    CHECK_MESSAGE(result.status == 0, result.err);
    CHECK(result.out == "1 42\n");
  }

  TEST_CASE("a child cannot use its parent's HIP") {
    check_run("hip_before_fork", 2, {"shmemlab: error:", "forked after its parent"});
  }

  TEST_CASE("processes that were started together do not become jobs of one") {
    const Words torchrun{"TORCHELASTIC_RUN_ID=none", "WORLD_SIZE=3", "SLURM_STEP_NUM_TASKS=2"};
    check_run("spawned", 0, {}, torchrun);
    check_run("plain_init", 2, {"torchrun started 3 processes", "rocshmem_init_attr"},
              {torchrun[0], torchrun[1]});
    check_run("spawned", 2, {"started 2 processes (SLURM_STEP_NUM_TASKS)"}, {torchrun[2]});
  }
}

}  // namespace
}  // namespace shmemlab::test::joining_cases
