// A loop that reads a flag is a deadlock only if it cannot end, and one on a plain flag lets others
// run.

#include <doctest/doctest.h>

#include "tests/support/programs.hpp"

namespace shmemlab::test::loops_cases {
namespace {

const Words small_budget{"SHMEMLAB_POLL_BUDGET=1000000"};
const Words patient{"--timeout", "60"};

TEST_CASE("a long loop that reads a flag runs to its end") {
  for (const char* level : {"-O0", "-O2"}) {
    INFO(std::string(level));
    const Program host("loops.cpp", {level});
    for (const char* scenario : {"counted", "flag_in_a_callee", "nested_across_calls", "converging",
                                 "sets_its_own_flag", "to_a_sentinel", "bounded_tests",
                                 "beside_pollers", "ended_by_a_callee", "rare_clock_reads"})
      host.passes({{scenario}, 3, 1, patient, small_budget}, 2);
    const Program kernels("loops.hip", {level});
    for (const char* scenario : {"counted", "with_barriers"})
      kernels.passes({{scenario}, 1, 1, patient, small_budget}, 2);
  }
}

TEST_CASE("a loop on a plain flag sees it change") {
  const Program unoptimised("loops.cpp", {"-O0"});
  const Program optimised("loops.cpp", {"-O2"});
  for (const char* scenario : {"plain_with_a_query", "plain_with_work"})
    optimised.passes({{scenario}, 2, 1, patient});
  for (const char* scenario : {"plain_with_a_query", "plain_with_work", "plain_with_a_counter",
                               "plain_behind_an_accessor"}) {
    unoptimised.passes({{scenario}, 2, 1, patient});
    unoptimised.passes({{scenario}, 2, 1, {"--timeout", "60", "--machine", "mi300x"}}, 1);
    const Result explored = execute(
        {tool("shmemlab"), "explore", "-n", "2", "--runs", "3", unoptimised.path(), scenario});
    CHECK_MESSAGE(explored.status == 0, explored.err);
  }
}

TEST_CASE("a loop that gets nowhere is a deadlock, whatever else it counts") {
  for (const char* level : {"-O0", "-O2"}) {
    const Program program("loops.cpp", {level});
    for (const char* scenario :
         {"endless_plain", "endless_with_a_counter", "endless_retries", "endless_round_robin",
          "endless_without_a_real_limit", "endless_after_a_clock_read"}) {
      // UBSan's handlers are calls that the plugin cannot see into, and they might set a plain
      // flag.
      if (sanitized() && std::string_view(scenario) == "endless_plain") continue;
      INFO(std::string(level), " ", std::string(scenario));
      const Result result = program.run({{scenario}, 2, 1, patient, small_budget});
      check_finding(result, "deadlock", {"loops.cpp:"});
    }
    check_finding(Program("loops.hip", {level}).run({{"endless"}, 1, 1, patient, small_budget}),
                  "deadlock", {"iterate"});
  }
}

}  // namespace
}  // namespace shmemlab::test::loops_cases
