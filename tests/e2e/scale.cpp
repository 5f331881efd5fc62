// What only large jobs meet: the ways in which they are made quick, and their limits.

#include <doctest/doctest.h>

#include <sstream>

#include "tests/support/programs.hpp"

namespace shmemlab::test::scale_cases {
namespace {

Program kernels(const char* level = "-O2") {
  return Program("scale_kernels.hip", {level, "-DSHMEMLAB_LEAN_HEADERS"});
}
Program host() { return Program("scale_host.c", {"-O2", "-lm"}); }

TEST_CASE("blocks of any shape give each thread its own place and variables") {
  for (const char* level : {"-O0", "-O2"}) {
    for (const char* scenario : {"shapes", "guards", "own_parameters", "few_lanes_wait",
                                 "early_returns", "values_across_barriers"}) {
      INFO(std::string(level));
      kernels(level).passes({.arguments = {scenario}, .pes = 1}, 2);
    }
  }
  kernels().passes({.arguments = {"shapes"}, .pes = 1, .options = {"--machine", "w7900"}}, 2);
}

TEST_CASE("a seed gives kernels with barriers the same schedule under run and check") {
  std::set<std::string> orders;
  for (std::uint64_t seed = 1; seed <= 3; ++seed) {
    Run run{.arguments = {"order"}, .pes = 1, .seed = seed};
    const Result unchecked = kernels().run(run);
    CHECK(unchecked.out.starts_with("128000 "));
    run.environment = {"SHMEMLAB_CHECK=on"};
    CHECK(kernels().run(run).out == unchecked.out);
    orders.insert(unchecked.out);
  }
  CHECK(orders.size() == 3);
}

TEST_CASE("the seed picks the order of waves in a long grid too") {
  const int in_order = std::stoi(kernels().run({.arguments = {"late_blocks"}, .pes = 1}).out);
  CHECK(in_order > 150);
  CHECK(in_order < 350);
}

TEST_CASE("reports name one thread of a large grid") {
  check_finding(kernels().run({.arguments = {"misuse_in_grid"}, .pes = 1}), "misuse",
                {"kernel put_badly, block 77, thread 130 called"});
  check_finding(kernels().run({.arguments = {"passed_barrier"}, .pes = 1}), "misuse",
                {"block 90", "went past this barrier"});
}

TEST_CASE("a crash report names one thread of a large grid" * doctest::skip(sanitized())) {
  for (const char* level : {"-O0", "-O2"}) {
    check_contains(kernels(level).run({.arguments = {"crash_in_grid"}, .pes = 1}).err,
                   {"block 77, thread 130 crashed", kernels().line("follow")});
  }
}

TEST_CASE("threads that wait for one word each go on at their own value") {
  kernels().passes({.arguments = {"shared_waits"}}, 3);
}

TEST_CASE("large puts keep their data and their order") {
  for (const char* delivery : {"any", "ordered"})
    host().passes({.arguments = {"large_puts"}, .options = {"--delivery", delivery}}, 3);
}

TEST_CASE("any part of a large put can be late, however long the run") {
  CHECK(host().outputs({.arguments = {"unfenced_large_puts"}}, 4).contains("111"));
  const Run ordered{.arguments = {"unfenced_large_puts"}, .options = {"--delivery", "ordered"}};
  CHECK(host().outputs(ordered, 2) == std::set<std::string>{"000"});
}

TEST_CASE("large puts are late as often after many as at first") {
  int at_first = 0;
  int at_last = 0;
  std::istringstream(host().run({{"late_large_puts"}}).out) >> at_first >> at_last;
  CHECK(at_first > 40);
  CHECK(at_last > 40);
}

TEST_CASE("nobody in a crowd of busy PEs is starved") {
  host().passes({.arguments = {"crowd"}, .pes = 2000, .options = {"--timeout", "200"}}, 2);
}

TEST_CASE("the attempts to take a lock do not grow with the crowd that waits for it") {
  for (const std::string& attempts :
       host().outputs({.arguments = {"contended_lock"}, .pes = 600}, 3))
    CHECK(std::stoi(attempts) < 500);
}

TEST_CASE("all of a crowd that polls one word see it change") {
  host().passes({.arguments = {"polled_flag"}, .pes = 100, .options = {"--timeout", "200"}}, 3);
}

TEST_CASE("in a timed run, a chained block does not spin whenever another block moves") {
  const Result result = kernels().run(
      {.arguments = {"chained_blocks"}, .pes = 1, .options = {"--machine", "mi300x"}});
  REQUIRE_MESSAGE(result.status == 0, result.err);
  CHECK(std::stoi(result.out) < 50'000);
}

TEST_CASE("each PE has its own rounding mode") {
  host().passes({.arguments = {"rounding_modes"}, .pes = 6}, 2);
}

TEST_CASE("a job that outgrows its memory is ended, with the settings to change") {
  const Words limit{"SHMEMLAB_MAX_MEMORY=200m"};
  const auto check_refusal = [](const Result& result, const Words& parts) {
    CHECK(result.status == 2);
    CHECK(result.err.starts_with("shmemlab: error: "));
    check_contains(result.err, parts);
    check_contains(result.err, {"SHMEMLAB_MAX_MEMORY is 200 MiB"});
  };
  check_refusal(host().run({.arguments = {"crowd"}, .pes = 100'000, .environment = limit}),
                {"-n 100000 needs at least"});
  const Result full = host().run({.arguments = {"fill_heap"}, .environment = limit});
  check_refusal(full, {"512 MiB of symmetric heap on each PE (SHMEM_SYMMETRIC_SIZE)"});
  CHECK(full.out.starts_with("filling\n"));
  check_refusal(kernels().run({.arguments = {"too_many_waits"}, .pes = 4, .environment = limit}),
                {"resident waves (SHMEMLAB_MAX_RESIDENT_GROUPS)"});
}

TEST_CASE("a long run tells its progress, also to a file") {
  const Result result = host().run({.arguments = {"compute_until_told"},
                                    .options = {"--timeout", "300"},
                                    .environment = {"SHMEMLAB_PROGRESS=1"}});
  CHECK(result.status == 0);
  CHECK(result.err.starts_with("shmemlab: progress: 1 s, "));
  check_contains(result.err, {"0 of 2 PEs have ended"});
}

}  // namespace
}  // namespace shmemlab::test::scale_cases
