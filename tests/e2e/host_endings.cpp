// Deadlocks, crashes, exit statuses, repeatability and bad usage.

#include <doctest/doctest.h>

#include <csignal>

#include "tests/support/programs.hpp"

namespace shmemlab::test::host_endings_cases {
namespace {

constexpr const char* small_budget = "SHMEMLAB_POLL_BUDGET=100000";

Program endings(const char* level = "-O2") { return Program("host_endings.cpp", {level}); }
std::string line(std::string_view marker) { return endings().line(marker); }

void check_deadlock(const std::string& scenario, int pes, Words parts) {
  CAPTURE(scenario);
  parts.insert(parts.end(), {"no PE can go on", line(scenario)});
  for (const char* level : {"-O0", "-O2"}) {
    INFO(std::string(level));
    // The timeout only keeps a missed deadlock from stalling the tests.
    check_finding(endings(level).run({{scenario}, pes, 1, {"--timeout", "20"}, {small_budget}}),
                  "deadlock", parts);
  }
}

void check_status(const Run& run, int status, const Words& parts) {
  const Result result = endings().run(run);
  INFO(run.arguments.front(), "\n", result.err);
  CHECK(result.status == status);
  check_contains(result.err, parts);
}

void check_refused(const Words& arguments, const Words& parts, const Words& environment = {}) {
  Words command{tool("shmemlab")};
  command.insert(command.end(), arguments.begin(), arguments.end());
  const Result result = execute(command, environment);
  INFO(result.err);
  CHECK(result.status == 2);
  CHECK(result.err.starts_with("shmemlab: error: "));
  CHECK(result.out.empty());
  check_contains(result.err, parts);
}

TEST_CASE("a deadlock groups alike PEs, and names the absent ones") {
  check_deadlock(
      "world_barrier_in_subgroup", 4,
      {"PEs 0 and 1: in shmem_barrier_all", "waiting for PEs 2 and 3",
       "PEs 2 and 3: in shmem_long_wait_until", line("outsiders"), "`flag` to be == 1; it is 0"});
  check_deadlock("one_absent", 1000, {"PEs 0-4 and 6-999: in", "waiting for PE 5", ">= 3"});
  CHECK(lines_of(endings().run({{"one_absent"}, 1000}).err).size() < 12);
  check_deadlock("early_exit", 3, {"PE 1: exited with status 0, without calling finalize"});
  check_deadlock("no_init", 3, {"PEs 0 and 2: in shmem_init", "waiting for PE 1"});
  check_deadlock("kept_lock", 2, {"PE 0: in shmem_set_lock", "behind PE 1", "`lock`"});
}

TEST_CASE("endless polling is a deadlock") {
  check_deadlock("volatile_spin", 4, {"PEs 0-3", "`volatile_flag`"});
  check_deadlock("atomic_spin", 4, {"PEs 0-3", "`atomic_flag`"});
  check_deadlock("folded_spin", 4, {"PEs 0-3"});
  check_deadlock("test_spin", 4, {"shmem_long_test", "`flag`"});
  check_deadlock("get_spin", 4, {"shmem_long_g", "`flag`"});
  check_deadlock("quiet_spin", 4, {});
  check_deadlock("swap_spin", 4, {"shmem_long_atomic_compare_swap"});
  check_deadlock("test_and_set_spin", 4, {"shmem_long_atomic_swap", "shmem_finalize"});
  check_deadlock("test_lock_spin", 4, {"shmem_test_lock", "shmem_finalize"});
  check_deadlock("sleeping_spin", 4, {});
}

TEST_CASE("polling that ends is no deadlock") {
  for (const char* scenario : {"answered_spins", "spin_with_deadline", "spin_with_retries"}) {
    for (const char* level : {"-O0", "-O2"}) {
      endings(level).passes({.arguments = {scenario}, .environment = {small_budget}}, 3);
    }
  }
}

TEST_CASE("--timeout says where each PE was") {
  for (const char* scenario : {"endless_compute", "endless_barriers"}) {
    check_finding(endings().run({.arguments = {scenario}, .options = {"--timeout", "1"}}),
                  "time-out", {"--timeout of 1 s", line(scenario)});
  }
}

TEST_CASE("a crash names its PE and line, and keeps the output") {
  check_status({{"null_store"}, 4}, 128 + SIGSEGV, {"PE 2 crashed", line("null_store")});
  CHECK(lines_of(endings().run({{"null_store"}, 4}).out).size() == 4);
  check_status({{"aborts"}, 4}, 128 + SIGABRT, {"PE 2 crashed", line("aborts")});
  check_status({{"throws"}, 4}, 128 + SIGABRT, {"PE 2 crashed", line("throws"), "out of ideas"});
  check_status({{"overflows"}, 4}, 128 + SIGSEGV,
               {"PE 2 crashed", "stack overflow", "8 MiB (SHMEMLAB_STACK_SIZE)"});
}

TEST_CASE("exit statuses have a ranking") {
  check_status({{"two_failures"}, 3}, 11, {"PE 1 exited with status 11"});
  check_status({{"failure_then_hang"}}, 3, {"PE 1 exited with status 3", "left other PEs waiting"});
  check_status({{"failure_then_crash"}}, 3, {"PE 0 crashed"});
  check_status({{"failure_then_misuse"}}, 66, {"shmemlab: misuse: PE 0"});
}

TEST_CASE("global_exit ends every PE, and flushes their output") {
  for (const int status : {0, 42}) {
    const Result result = endings().run({{"global_exit", std::to_string(status)}, 4});
    CHECK_MESSAGE(result.status == status, result.err);
    check_contains(result.out, {"of PE 0;", "of PE 1;", "of PE 2;", "of PE 3;"});
    CHECK(result.out.find("not reached") == std::string::npos);
    CHECK(result.err.find("waiting") == std::string::npos);
  }
}

TEST_CASE("a seed fixes the output, addresses included, and other seeds change it") {
  const std::set<std::string> outputs = endings().outputs({{"chatter"}, 6}, 6);
  CHECK(outputs.size() == 6);
  CHECK(endings().outputs({{"chatter"}, 6}, 6) == outputs);
  const Words unseeded{tool("shmemlab"), "run", "-n", "6", endings().path(), "chatter"};
  CHECK(outputs.contains(execute(unseeded).out));
}

TEST_CASE("a finding's last line repeats the run") {
  const Result first = endings().run({{"chatter_then_hang", "it's $0 *", ""},
                                      5,
                                      77,
                                      {"--delivery", "ordered", "--allow", "overlap"},
                                      {"SHMEM_SYMMETRIC_SIZE=3 M", "SHMEMLAB_STACK_SIZE=1M"}});
  check_finding(first, "deadlock", {});
  check_contains(first.out, {"it's $0 *|\n"});
  const Result again = execute({"sh", "-c", lines_of(first.err).back()});
  CHECK(again.status == first.status);
  CHECK(again.out == first.out);
  CHECK(again.err == first.err);
}

TEST_CASE("bad options are named") {
  const std::string program = endings().path();
  check_refused({}, {"command"});
  check_refused({"launch"}, {"launch"});
  check_refused({"run", program}, {"-n"});
  check_refused({"run", "-n", "2"}, {"PROGRAM"});
  for (const char* count : {"0", "-1", "two", "99999999999"}) {
    check_refused({"run", "-n", count, program}, {"-n is", count});
  }
  for (const char* flag : {"--seed", "--delivery", "--allow", "--timeout", "--machine", "--env"}) {
    check_refused({"run", "-n", "2", flag, "nonsense", program}, {flag, "'nonsense'"});
  }
  check_refused({"run", "-n", "2", "--sead", "3", program}, {"--sead"});
  check_refused({"run", "-n", "2", "--allow", "null-pointer", program}, {"no program can survive"});
  check_refused({"run", "-n", "2", program + ".missing"}, {".missing"});
  check_refused({"run", "-n", "2", "true"}, {"'true'", "shmemlab-cc"});
  check_refused({"run", "-n", "2", endings().path().parent_path()}, {"is not a program"});
}

TEST_CASE("bad settings are named") {
  for (const std::string name :
       {"SHMEMLAB_MAX_TEAMS", "SHMEMLAB_MAX_CONTEXTS", "SHMEMLAB_STACK_SIZE",
        "SHMEMLAB_MAX_PENDING", "SHMEMLAB_POLL_BUDGET", "SHMEMLAB_COLLECTIVES",
        "SHMEM_SYMMETRIC_SIZE"}) {
    check_refused({"run", "-n", "2", endings().path(), "chatter"}, {name + " is '-5'"},
                  {name + "=-5"});
  }
  check_status({.arguments = {"chatter"}, .environment = {"SHMEMLAB_MAX_TEEMS=5"}}, 0,
               {"shmemlab: warning: SHMEMLAB_MAX_TEEMS"});
}

}  // namespace
}  // namespace shmemlab::test::host_endings_cases
