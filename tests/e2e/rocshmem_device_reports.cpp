#include <doctest/doctest.h>

#include <array>

#include "tests/support/programs.hpp"

namespace shmemlab::test::rocshmem_device_reports_cases {
namespace {

Program mistakes() { return Program("rocshmem_device_mistakes.hip"); }
std::string line(std::string_view marker) { return mistakes().line(marker); }

/// The report also names the line that is marked with the scenario's name.
void check_misuse(const Run& run, Words parts) {
  CAPTURE(run.arguments.front());
  parts.push_back(line(run.arguments.front()));
  check_finding(mistakes().run(run), "misuse", parts);
}

/// The scenario hangs on some schedules and passes on the others.
void check_sometimes_hangs(const std::string& scenario, Words parts) {
  parts.push_back(line(scenario));
  std::set<int> statuses;
  for (std::uint64_t seed = 1; seed <= 40 && statuses.size() < 2; ++seed) {
    const Result result = mistakes().run({{scenario}, 2, seed});
    if (statuses.insert(result.status).second && result.status != 0)
      check_finding(result, "deadlock", parts);
  }
  CHECK(statuses == std::set{0, 66});
}

TEST_CASE("clearing a flag can erase a kernel's signal") {
  check_sometimes_hangs("late_clear", {"PE 1", "signal_and_wait", "rocshmem_uint64_wait_until"});
  mistakes().passes({{"early_clear"}}, 10);
  check_sometimes_hangs("wiped_flag", {"rocshmem_long_wait_until", "!= 0"});
  mistakes().passes({{"spared_flag"}}, 10);
}

TEST_CASE("bad arguments in kernels and on streams") {
  check_misuse({{"foreign_signal_op"}}, {"rocshmem_putmem_signal_wg", "sig_op is 10"});
  check_misuse({{"foreign_comparison"}}, {"rocshmem_signal_wait_until_on_stream", "cmp is 6"});
  check_misuse({{"world_number"}, 4}, {"PE 2 is outside the team"});
  check_misuse({{"long_tile"}}, {"rocshmem_tile_put", "dest covers bytes [8, 36)"});
  check_misuse({{"uneven_counts"}},
               {"source_nelems[1] is 2 on PE 0, but dest_nelems[0] is 1 on PE 1"});
}

TEST_CASE("contexts that a kernel may not use") {
  check_misuse({{"destroyed_context"}}, {"stale-context", line("destruction")});
  check_misuse({{"host_context"}}, {"the context belongs to the host"});
  Result refused = mistakes().run(
      {.arguments = {"failed_context"}, .environment = {"ROCSHMEM_MAX_NUM_CONTEXTS=2"}});
  refused.err.erase(0, refused.err.find("shmemlab: misuse:"));  // The refusal's own warning.
  check_finding(
      refused, "misuse",
      {line("failed_context"), line("refusal"), "2 contexts (ROCSHMEM_MAX_NUM_CONTEXTS)"});
}

TEST_CASE("calls from the wrong side") {
  check_misuse({{"host_call"}},
               {"kernel allocator, block 2, thread 7", "rocshmem_malloc", "only the host"});
  check_misuse({{"device_call"}}, {"rocshmem_barrier_all_wg", "only a kernel"});
  check_finding(mistakes().run({{"host_meets_device"}}), "deadlock",
                {line("host_meets_device"), "from a kernel or a stream"});
}

TEST_CASE("wave and group calls that their threads do not make alike") {
  check_misuse({{"narrow_waves"}}, {"divergent-call", "passed dest"});
  mistakes().passes({.arguments = {"narrow_waves"}, .options = {"--machine", "w7900"}}, 1);
  check_misuse({{"different_roots"}}, {"divergent-call", "passed pe_root"});
  check_misuse({{"lone_thread"}}, {"divergent-call", "without making this call"});
}

Result checked(const std::string& scenario, int pes, Words options = {}) {
  options.insert(options.begin(), {tool("shmemlab"), "check", "-n", std::to_string(pes)});
  options.insert(options.end(), {mistakes().path(), scenario});
  return execute(options);
}

TEST_CASE("check finds collectives on one team with nothing ordering them, on every schedule") {
  for (const auto& [scenario, first, second] :
       {std::array<std::string, 3>{"two_groups", "block 0", "block 1"},
        {"two_waves", "thread 0", "thread 64"},
        {"two_threads", "thread 0", "thread 1"},
        {"two_kernels", "by_groups", "by_groups"},
        {"two_streams", line("first_stream"), "stream"},
        {"far_apart", "nothing orders", "--allow unordered-collectives"}}) {
    for (const int pes : {1, 2}) {
      for (const char* seed : {"1", "2", "3"}) {
        const Result result = checked(scenario, pes, {"--seed", seed});
        CHECK(result.status == 66);
        check_contains(result.err,
                       {"shmemlab: misuse:", "-collectives", line(scenario), first, second});
      }
    }
  }
  CHECK(checked("far_apart", 2, {"--allow", "unordered-collectives"}).status == 0);
}

TEST_CASE("run finds only those that overlap") {
  check_misuse({{"two_threads"}, 1}, {"concurrent-collectives", "thread 0", "thread 1"});
  check_misuse({{"two_groups"}}, {"concurrent-collectives", "block 0", "block 1"});
  mistakes().passes({{"far_apart"}, 1}, 1);
}

TEST_CASE("collectives on one team that the program has ordered") {
  for (const char* scenario : {"ordered_in_a_group", "ordered_by_streams",
                               "ordered_by_grid_barrier", "ordered_by_flags"}) {
    for (const int pes : {1, 3}) {
      mistakes().passes({{scenario}, pes}, 2);
      const Result result = checked(scenario, pes);
      CHECK_MESSAGE(result.status == 0, result.err);
    }
  }
}

}  // namespace
}  // namespace shmemlab::test::rocshmem_device_reports_cases
