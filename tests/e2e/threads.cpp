#include <doctest/doctest.h>

#include "tests/support/programs.hpp"

using namespace shmemlab::test;

namespace {

const Words small_budget{"SHMEMLAB_POLL_BUDGET=200000"};
const Words posix_scenarios{"identity",   "joining", "properties", "exclusion",  "errors",
                            "conditions", "polling", "keys",       "cancelling", "c11"};

}  // namespace

TEST_CASE("pthreads and C11 threads work in each PE") {
  const Program program("threads_posix.c");
  for (const std::string& scenario : posix_scenarios) program.passes({{scenario}, 3}, 4);
}

TEST_CASE("objects in swapped memory are apart in each PE") {
  const std::string object = scratch_folder("foreign") / "threads_posix.o";
  const Result compiled = execute({"cc", "-c", source_path("tests/programs/threads_posix.c"), "-o",
                                   object, "-I", source_path(""), "-I", source_path("include")});
  REQUIRE(compiled.status == 0);
  const Program program(object);
  for (const char* scenario : {"exclusion", "conditions", "keys", "cancelling"}) {
    program.passes({{scenario}, 3}, 2);
  }
}

TEST_CASE("the C++ library's threads work in each PE") {
  const Program program("threads_std.cpp");
  for (const char* scenario :
       {"futures", "futexes", "initialization", "locks", "stopping", "unwinding", "watchdog"}) {
    program.passes({{scenario}, 3}, 4);
  }
  check_finding(program.run({{"broken_promise"}}), "deadlock", {program.line("future"), "futex"});
}

TEST_CASE("a PE whose main thread has left exits with its last thread") {
  CHECK(Program("threads_posix.c").outputs({{"main_leaves"}}, 3) ==
        std::set<std::string>{"exit 1\nexit 1\n"});
}

TEST_CASE("the seed picks the order of threads, and fixes it") {
  const Program program("threads_posix.c");
  const Run run{{"order"}, 1};
  const std::set<std::string> orders = program.outputs(run, 12);
  CHECK(orders.size() >= 5);
  CHECK(orders == program.outputs(run, 12));
}

TEST_CASE("some seeds find locks taken in opposite orders") {
  const Program program("threads_faults.c");
  std::set<int> statuses;
  for (std::uint64_t seed = 1; seed <= 40 && statuses.size() < 2; ++seed) {
    const Result result = program.run({{"lock_order"}, 1, seed});
    statuses.insert(result.status);
    if (result.status == 0) continue;
    check_finding(result, "deadlock",
                  {program.line("second_right") + ", waiting for the mutex `right`, which thread 1",
                   program.line("second_left") + ", waiting for the mutex `left`, which the main"});
  }
  CHECK(statuses == std::set{0, 66});
}

TEST_CASE("a deadlock says what each thread waits for") {
  const Program program("threads_faults.c");
  check_finding(
      program.run({{"every_wait"}}), "deadlock",
      {"pthread_join", program.line("join") + ", waiting for thread 1 to end",
       program.line("signal") + ", waiting for a signal on the condition variable `ready`",
       "barrier `gate`, which 2 of 3 threads have reached", "a post to the semaphore `items`",
       "to write under the lock `table`, which 1 reader holds",
       "the mutex `right`, which this thread itself holds"});
}

TEST_CASE("endless polling with locks is a deadlock") {
  const Program program("threads_faults.c");
  for (const std::uint64_t seed : {1, 2, 3}) {
    check_finding(program.run({{"endless_polling"}, 2, seed, {"--timeout", "60"}, small_budget}),
                  "deadlock", {"no PE can go on"});
  }
  check_finding(program.run({.arguments = {"endless_trying"}, .environment = small_budget}),
                "deadlock", {program.line("try"), "`left`, which the main thread holds"});
}

TEST_CASE("the limits of threads are named") {
  const Program program("threads_faults.c");
  const Result many =
      program.run({.arguments = {"too_many"}, .pes = 1, .environment = {"SHMEMLAB_MAX_THREADS=1"}});
  CHECK(many.status == 0);
  check_contains(many.err, {"shmemlab: warning:", "SHMEMLAB_MAX_THREADS"});

  const Result large = program.run({{"large_stack"}});
  CHECK(large.status == 0);
  check_contains(large.err, {program.line("large"), "96 MiB", "SHMEMLAB_STACK_SIZE"});
  program.passes({.arguments = {"large_stack"}, .environment = {"SHMEMLAB_STACK_SIZE=96M"}}, 1);
}
