// Correct OpenSHMEM programs: teams, contexts, the heap, transfers and collectives.

#include <doctest/doctest.h>

#include "tests/support/programs.hpp"

namespace shmemlab::test::host_cases {
namespace {

using Outputs = std::set<std::string>;

Program teams() { return Program("host_teams.c"); }
Program heap() { return Program("host_heap.c"); }
Program transfers() { return Program("host_transfers.c"); }

Run scenario(const std::string& name, int pes, const Words& environment = {}) {
  return {.arguments = {name}, .pes = pes, .environment = environment};
}

std::vector<Run> with_both_algorithms(const Run& run) {
  std::vector<Run> runs(2, run);
  runs[0].environment.emplace_back("SHMEMLAB_COLLECTIVES=native");
  runs[1].environment.emplace_back("SHMEMLAB_COLLECTIVES=portable");
  return runs;
}

void passes(const Program& program, const Run& run, std::uint64_t seeds = 3) {
  for (const Run& variant : with_both_algorithms(run)) program.passes(variant, seeds);
}

void passes_with_warning(const Program& program, const Run& run, const Words& parts) {
  for (const Run& variant : with_both_algorithms(run)) {
    const Result result = program.run(variant);
    CHECK_MESSAGE(result.status == 0, result.err);
    CHECK(result.err.starts_with("shmemlab: warning: "));
    check_contains(result.err, parts);
  }
}

TEST_CASE("splits give the members that the specification does") {
  passes(teams(), scenario("nested_split", 6));
  passes(teams(), scenario("odd_strides", 4));
  passes(teams(), scenario("grids", 10));
  passes(teams(), scenario("queries", 3));
  passes(teams(), scenario("subgroup_sync", 4));
  passes_with_warning(teams(), scenario("bad_triplets", 4), {"the split fails"});
}

TEST_CASE("team slots are reused without end, and run out on all PEs alike") {
  passes(teams(), scenario("slot_reuse", 5, {"SHMEMLAB_MAX_TEAMS=4"}));
  passes_with_warning(teams(), scenario("out_of_teams", 5, {"SHMEMLAB_MAX_TEAMS=4"}),
                      {"SHMEMLAB_MAX_TEAMS"});
}

TEST_CASE("contexts") {
  passes(teams(), scenario("team_context", 4));
  passes(teams(), scenario("destroy_completes", 3), 8);
  passes_with_warning(teams(), scenario("out_of_contexts", 2, {"SHMEMLAB_MAX_CONTEXTS=2"}),
                      {"SHMEMLAB_MAX_CONTEXTS"});
}

TEST_CASE("the team programs in ../shared/seeds" *
          doctest::skip(!exists(source_path("../shared/seeds")))) {
  const std::filesystem::path folder = source_path("../shared/seeds");
  for (const char* name : {"team_reuse.cpp", "team_translate.cpp"}) {
    const Program program(folder / name, {"-O0"});
    for (const int pes : {1, 2, 7, 64, 1024}) program.passes({.pes = pes}, 1);
  }
}

TEST_CASE("the heap") {
  for (const char* name :
       {"whole_quota", "empty_requests", "reallocation", "alignment", "zeroed_again"}) {
    heap().passes(scenario(name, 3), 2);
  }
  for (const char* name : {"growing_block", "small_blocks"}) {
    heap().passes(scenario(name, 2, {"SHMEM_SYMMETRIC_SIZE=1M"}), 1);
  }
  for (const std::string name : {"SHMEM_SYMMETRIC_SIZE", "SMA_SYMMETRIC_SIZE"}) {
    passes_with_warning(heap(), scenario("exhaustion", 2, {name + "=1m"}),
                        {name, "2 MiB", heap().line("exhaustion")});
  }
}

TEST_CASE("the heap of more than 4,096 PEs") {
  for (const int pes : {3, 4100}) heap().passes(scenario("mixed_sizes", pes), 1);
}

TEST_CASE("init and finalize nest and repeat") {
  passes(heap(), scenario("nested_init", 3));
  passes(heap(), scenario("implicit_finalize", 3));
  passes(heap(), scenario("repeated_init", 3, {"SHMEMLAB_MAX_TEAMS=2", "SHMEMLAB_MAX_CONTEXTS=1"}));
}

TEST_CASE("OpenSHMEM's variables print the version, the settings and the calls") {
  CHECK(lines_of(heap().run(scenario("nothing", 3, {"SHMEM_VERSION="})).err).size() == 1);
  check_contains(
      heap().run(scenario("nothing", 3, {"SMA_INFO=1", "SHMEM_SYMMETRIC_SIZE=3.1M"})).err,
      {"SHMEM_SYMMETRIC_SIZE = 3250586"});
  check_contains(heap().run(scenario("nothing", 3, {"SHMEM_DEBUG=0"})).err,
                 {"PE 2: shmem_finalize"});
}

TEST_CASE("locks, waits, signals and strides") {
  for (const char* name : {"mutual_exclusion", "busy_lock", "remote_sets", "signals", "strided"}) {
    transfers().passes(scenario(name, 5), 8);
  }
  for (const char* name : {"comparisons", "local_sets", "mutual_exclusion", "signals", "strided"}) {
    transfers().passes(scenario(name, 1), 1);
  }
}

TEST_CASE("more puts than may be pending") {
  for (const char* delivery : {"any", "ordered", "eager"}) {
    Run run = scenario("beyond_pending", 3, {"SHMEMLAB_MAX_PENDING=4K"});
    run.options = {"--delivery", delivery};
    transfers().passes(run, 3);
  }
}

TEST_CASE("a loop of identical large gets is no deadlock") {
  transfers().passes(scenario("repeated_gets", 2, {"SHMEMLAB_POLL_BUDGET=100000"}), 1);
}

TEST_CASE("a race shows both outcomes, and its cure only the right one") {
  CHECK(transfers().outputs({{"missing_fence"}}, 30) == Outputs{"0\n", "7\n"});
  CHECK(transfers().outputs({{"missing_fence", "cured"}}, 30) == Outputs{"7\n"});
  CHECK(transfers().outputs({{"early_direct_read"}, 4}, 20) == Outputs{"fresh\n", "stale\n"});
  CHECK(transfers().outputs({{"early_direct_read", "cured"}, 4}, 20) == Outputs{"fresh\n"});
}

TEST_CASE("a store that may wipe a flag deadlocks under some seeds") {
  for (const char* name : {"late_flag_reset", "wiped_flag"}) {
    INFO(std::string(name));
    std::set<int> statuses;
    for (std::uint64_t seed = 1; seed <= 100 && statuses.size() < 2; ++seed) {
      const Result result = transfers().run({{name}, 2, seed});
      statuses.insert(result.status);
      if (result.status != 0)
        check_finding(result, "deadlock", {transfers().line(name), "it is 0"});
    }
    CHECK(statuses == std::set{0, 66});
    transfers().passes({{name, "cured"}}, 20);
  }
}

TEST_CASE("collectives agree with a serial reference") {
  const Program program("host_collectives.c");
  for (const char* name : {"teams", "active_sets", "back_to_back", "other_types"}) {
    passes(program, scenario(name, 7), 4);
  }
}

}  // namespace
}  // namespace shmemlab::test::host_cases
