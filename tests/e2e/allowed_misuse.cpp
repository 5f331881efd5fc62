// What rocSHMEM survives can be allowed, and then runs as it does there, on every backend.

#include <doctest/doctest.h>

#include <array>

#include "tests/support/jobs.hpp"

namespace shmemlab::test::allowed_misuse_cases {
namespace {

struct Misuse {
  std::string scenario;
  std::string rule;
};

const std::array<Misuse, 7> survivable{{
    {"split_by_column", "collective-mismatch"},
    {"free_in_another_order", "collective-mismatch"},
    {"kernel_to_own_memory", "not-symmetric"},
    {"host_to_own_memory", "not-symmetric"},
    {"nothing_for_nobody", "bad-pe"},
    {"kernel_with_nothing_for_nobody", "bad-pe"},
    {"unknown_signal_operator", "bad-operator"},
}};
constexpr const char* fatal = "kernel_to_private_memory_of_another";

void check_survived(const Result& result, const Misuse& misuse) {
  INFO(misuse.scenario, "\n", result.err);
  CHECK(result.status == 0);
  CHECK(result.err.starts_with("shmemlab: warning: " + misuse.rule));
}

TEST_CASE("each is a finding, until it is allowed") {
  const Program program = portable("survivable.hip", "sim");
  const std::string trace = scratch_folder("allowed") / "run.trace";
  for (const Misuse& misuse : survivable) {
    check_finding(program.run({{misuse.scenario}, 4}), "misuse", {"--allow " + misuse.rule});
    const auto run = [&](Words options, const Words& environment = {}) {
      options.insert(options.end(), {"--allow", misuse.rule});
      check_survived(program.run({{misuse.scenario}, 4, 1, options, environment}), misuse);
    };
    run({}, {"SHMEMLAB_COLLECTIVES=portable"});
    run({"--machine", "mi300x"});
    run({"--trace", trace});
    check_survived(
        execute({tool("shmemlab"), "run", "--replay", trace, program.path(), misuse.scenario}),
        misuse);
    const Result alone = execute({tool("shmemlab"), "replay", trace});
    CHECK_MESSAGE(alone.status == 0, misuse.scenario, "\n", alone.err);
    check_survived(execute({tool("shmemlab"), "check", "-n", "4", "--allow", misuse.rule,
                            Program("portable/survivable.hip", {"-O1", "-fsanitize=shmem"}).path(),
                            misuse.scenario}),
                   misuse);
  }
  check_finding(program.run({.arguments = {fatal}, .options = {"--allow", "not-symmetric"}}),
                "misuse", {"not a symmetric address"});
}

TEST_CASE("a real backend survives them too" * doctest::skip(!has_mpi_backend())) {
  const Program program = portable("survivable.hip", "mpi");
  for (const char* path : {"SHMEMLAB_PATH=auto", "SHMEMLAB_PES_PER_NODE=1"}) {
    for (const Misuse& misuse : survivable) {
      const Result result =
          launch(program.path(), {{misuse.scenario}, 4, {path, "SHMEMLAB_ALLOW=" + misuse.rule}});
      CHECK_MESSAGE(result.status == 0, misuse.scenario, " ", std::string(path), "\n", result.err);
    }
  }
  const Result refused = launch(program.path(), {{fatal}, 2, {"SHMEMLAB_ALLOW=not-symmetric"}});
  CHECK(refused.status == 66);
  check_contains(refused.err, {"shmemlab: misuse: ", "symmetric"});
}

}  // namespace
}  // namespace shmemlab::test::allowed_misuse_cases
