#include <doctest/doctest.h>

#include <algorithm>

#include "tests/support/programs.hpp"

namespace shmemlab::test::rocshmem_host_cases {
namespace {

Program host() { return Program("roc_host.cpp", {"-O0"}); }

TEST_CASE("rocSHMEM's host calls, in each spelling") {
  for (const char* scenario : {"transfers", "collectives", "team_barrier", "old_spelling",
                               "return_values", "empty_requests", "before_init"}) {
    host().passes({{scenario}, 3});
  }
  host().passes({{"collectives"}, 5, 1, {}, {"SHMEMLAB_COLLECTIVES=portable"}});
}

TEST_CASE("rocSHMEM starts on a part of the MPI world") {
  for (const char* scenario : {"on_communicator", "by_attributes", "by_unique_id"}) {
    host().passes({{scenario}, 7});
  }
}

TEST_CASE("rocSHMEM's limits and their variables") {
  const Result usual = host().run({{"limits"}});
  CHECK(usual.status == 0);
  CHECK(usual.out == "39 teams, 40 contexts, 1024 MiB\n");
  check_contains(usual.err, {"ROCSHMEM_MAX_NUM_TEAMS", "ROCSHMEM_MAX_NUM_HOST_CONTEXTS",
                             "ROCSHMEM_HEAP_SIZE"});
  for (const std::string prefix : {"ROCSHMEM_", "ROC_SHMEM_"}) {
    const Words environment{prefix + "MAX_NUM_TEAMS=100", prefix + "MAX_NUM_HOST_CONTEXTS=2",
                            prefix + "HEAP_SIZE=3145728"};
    CHECK(host().run({.arguments = {"limits"}, .environment = environment}).out ==
          "99 teams, 2 contexts, 3 MiB\n");
  }
}

TEST_CASE("what real rocSHMEM refuses works, with one warning of each kind") {
  const Result result = host().run({{"unportable"}, 4});
  INFO(result.err);
  CHECK(result.status == 0);
  CHECK(std::ranges::count_if(lines_of(result.err), [](const std::string& line) {
          return line.starts_with("shmemlab: warning: portability: ");
        }) == 4);
  check_contains(result.err, {"stride below 1", "static variables", host().line("unportable"),
                              "empty put", "initialized twice"});
}

TEST_CASE("misuse of rocSHMEM's host calls") {
  const auto check = [](const char* scenario, const char* rule, const char* part) {
    check_finding(host().run({{scenario}}), "misuse", {host().line(scenario), rule, part});
  };
  check("refused_context", "invalid-handle", "ROCSHMEM_MAX_NUM_CONTEXTS");
  check("foreign_signal", "bad-operator", "sig_op is 10");
  check("foreign_comparison", "bad-operator", "cmp is 6");
  check("negative_count", "bad-argument", "-1");
}

}  // namespace
}  // namespace shmemlab::test::rocshmem_host_cases
