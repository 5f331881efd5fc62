#include <doctest/doctest.h>

#include <fstream>

#include "tests/support/commands.hpp"
#include "tests/support/jobs.hpp"

namespace shmemlab::test::explore_cases {
namespace {

Program buggy() { return Program("explore.c"); }
Program buggy_kernels() { return Program("explore_kernels.hip"); }

Result explore(const Program& program, const Run& run) {
  Words command{tool("shmemlab"), "explore", "-n", std::to_string(run.pes)};
  command.insert(command.end(), run.options.begin(), run.options.end());
  command.push_back(program.path());
  command.insert(command.end(), run.arguments.begin(), run.arguments.end());
  // The leak check would take most of each run.
  Words environment = run.environment;
  environment.emplace_back("ASAN_OPTIONS=detect_leaks=0");
  return execute(command, environment, run.input);
}

/// Checks that the search fails with all `parts`, and that its last line gives `status` again.
Result check_found(const Program& program, const Run& run, int status, const Words& parts) {
  INFO(run.arguments.front());
  Result result = explore(program, run);
  REQUIRE_MESSAGE(result.status == 66, result.err);
  check_contains(result.err, parts);
  const std::string command = lines_of(result.err).back();
  CHECK(command.starts_with(tool("shmemlab") + " run -n "));
  check_contains(command, {" --seed ", " --schedule "});
  const Result again = execute({"/bin/sh", "-c", command});
  CHECK(again.status == status);
  CHECK(again.out == result.out);
  return result;
}

void check_clean(const Program& program, const Run& run, const char* verdict) {
  INFO(run.arguments.front());
  const Result result = explore(program, run);
  CHECK_MESSAGE(result.status == 0, result.err);
  CHECK(result.out.empty());
  check_contains(result.err, {verdict});
}

/// Only x86-64 shows a program's plain reads.
Words with_read(Words parts, [[maybe_unused]] const std::string& read) {
#if defined(__x86_64__)
  parts.push_back(read);
#endif
  return parts;
}

TEST_CASE("a missing fence shrinks to one late put, whatever the number of cores") {
  const Program program = buggy();
  const Words parts = with_read(
      {"PE 0's shmem_long_p at", program.line("late_put"), "--schedule o0.0@0 ", "expected data"},
      "landed after PE 1 read it at");
  const Result alone =
      check_found(program, {.arguments = {"message"}, .options = {"-j1"}}, 1, parts);
  CHECK(alone.out == "started\nstarted\n");
  CHECK(explore(program, {.arguments = {"message"}, .options = {"-j5"}}).err == alone.err);
}

TEST_CASE("the story names the access that came too early") {
  const Program program = buggy();
  check_found(program, {{"ring"}}, 1,
              with_read({"--schedule plain"}, program.line("ring_read") + ".\n"));
  check_found(program, {{"reused_source"}}, 1,
              with_read({}, program.line("overwrite") + ". Meanwhile"));
  check_found(program, {{"flag_in_block"}}, 1, {"landed in pieces"});
  check_found(program, {{"late_column"}}, 1,
              with_read({}, program.line("column_read") + ". Meanwhile"));
}

TEST_CASE("a story tells the rounds of a loop once") {
  const Result result = check_found(buggy(), {{"ring_of_elements"}}, 1,
                                    with_read({"--schedule plain"}, "landed after"));
  CHECK(result.err.find("landed after") == result.err.rfind("landed after"));
}

TEST_CASE("a put is held back for thousands of steps, even while its sender seems to poll") {
  const Program program = buggy();
  // ASan's memcpy is in the program, and so hides the call.
  const char* read = sanitized() ? "read it" : "read it in shmem_long_g at";
  check_found(program, {{"long_hold"}}, 1, with_read({program.line("held_put")}, read));
  check_found(program, {{"hold_over_reads"}}, 1, {"patience="});
}

TEST_CASE("deadlocks, crashes and the program's own statuses are failures") {
  const Program program = buggy();
  check_found(program, {{"erased_flag"}}, 66,
              {"shmemlab: deadlock:", program.line("endless_wait")});
  check_found(program, {{"crash"}}, 134, {"PE 1 crashed with SIGABRT"});
  check_found(program, {{"own_status"}}, 2, {"PE 1 exited with status 2"});
  check_found(program, {.arguments = {"never_ends"}, .options = {"--timeout", "1"}}, 66,
              {"did not end", program.line("livelock")});
}

TEST_CASE("threads interleave at atomics and locks") {
  const Program program = buggy();
  check_found(program, {{"thread_update"}, 1}, 1, {"was held up at", program.line("stale_store")});
  check_found(program, {{"lock_order"}, 1}, 66, {program.line("second_lock")});
}

TEST_CASE("waves interleave, and streams are tried one after another too") {
  const Program program = buggy_kernels();
  check_found(program, {{"message"}}, 1,
              with_read({program.line("late_put")}, program.line("early_read")));
  check_found(program, {{"block_update"}, 1}, 1, {"kernel count_blocks"});
  check_found(program, {{"two_streams"}}, 66, {"--env SHMEMLAB_STREAMS=serial"});
  check_found(program, {.arguments = {"two_streams"}, .options = {"--exhaustive"}}, 66,
              {"=serial"});
  check_clean(program,
              {.arguments = {"two_streams"},
               .options = {"--runs", "12", "--env", "SHMEMLAB_STREAMS=concurrent"}},
              "no failure");
}

TEST_CASE("the race detector can run in each schedule") {
  Run run{.arguments = {"lost_update"}, .options = {"--check", "--runs", "20"}};
  const Result result = explore(buggy(), run);
  CHECK(result.status == 66);
  check_contains(result.err, {"shmemlab: race:"});
  const Result again = execute({"/bin/sh", "-c", lines_of(result.err).back()});
  CHECK(again.status == 66);
  check_contains(again.err, {"shmemlab: race:"});
  run.arguments.emplace_back("fixed");
  check_clean(buggy(), run, "no failure");
}

TEST_CASE("correct programs pass, silently") {
  const Words options{"--runs", "25"};
  for (const char* scenario : {"message", "ring", "busy_wait", "lost_update", "lock_order"}) {
    check_clean(buggy(), {.arguments = {scenario, "fixed"}, .pes = 3, .options = options},
                "20 of at most 25 schedules passed\nshmemlab: explore: no failure in 25 schedules");
  }
  CHECK(buggy()
            .run({.arguments = {"reads_beside_sleep"}, .options = {"--schedule", "plain"}})
            .status == 0);
  for (const char* scenario : {"message", "block_update", "lanes_in_order", "two_streams"})
    check_clean(buggy_kernels(), {.arguments = {scenario, "fixed"}, .options = options},
                "no failure");
}

TEST_CASE("an exhaustive search finds each failure, and clears each fixed twin") {
  for (const auto& [scenario, pes] : {std::pair{"message", 2},
                                      {"reused_source", 2},
                                      {"flag_in_block", 2},
                                      {"thread_update", 1}}) {
    Run run{.arguments = {scenario}, .pes = pes, .options = {"--exhaustive"}};
    check_found(buggy(), run, 1, {});
    run.arguments.emplace_back("fixed");
    check_clean(buggy(), run, "no schedule fails");
  }
  check_found(buggy(), {.arguments = {"one_order"}, .pes = 3, .options = {"--exhaustive"}}, 1, {});
}

TEST_CASE("an exhaustive search says when it gives up") {
  check_clean(buggy(),
              {.arguments = {"lost_update", "fixed"}, .options = {"--exhaustive", "--runs", "5"}},
              "gave up after 5 runs");
  check_clean(buggy(), {.arguments = {"long_hold", "fixed"}, .options = {"--exhaustive"}},
              "more than 2048 steps");
}

std::set<std::string> outcomes_of(int program, const Words& options, const char* verdict) {
  const std::filesystem::path file = scratch_folder("explore_outcomes") / "outcomes";
  const Words environment{"OUTCOMES=" + file.string(), "PROGRAM=" + std::to_string(program)};
  check_clean(buggy(),
              {.arguments = {"outcomes"},
               .pes = 2 + (program % 2),
               .options = options,
               .environment = environment},
              verdict);
  std::set<std::string> seen;
  std::ifstream text(file);
  for (std::string line; std::getline(text, line);) seen.insert(line);
  return seen;
}

TEST_CASE("the reduced search sees every outcome that sampling sees") {
  for (const int program : {7, 17, 24}) {
    INFO(program);
    const std::set<std::string> all = outcomes_of(program, {"--exhaustive"}, "no schedule fails");
    CHECK(all.size() > 10);
    for (const std::string& outcome : outcomes_of(program, {"--runs", "60"}, "no failure"))
      CHECK_MESSAGE(all.contains(outcome), outcome);
  }
}

// A sanitized emulator's copies may touch more words.
TEST_CASE("landings on words that nobody reads meanwhile cost the search no runs" *
          doctest::skip(sanitized())) {
  check_clean(buggy(), {.arguments = {"ring", "fixed"}, .pes = 6, .options = {"--exhaustive"}},
              "complete after 1 run");
  check_clean(buggy(), {.arguments = {"writes_a_global"}, .options = {"--exhaustive"}},
              "no schedule fails");
}

TEST_CASE("every run gets the whole input, and runs that write files take turns") {
  Run run{.arguments = {"sums_input"}, .options = {"--runs", "10"}, .input = "1 2\n3\n"};
  check_clean(buggy(), run, "no failure");
  run.input = "1 2";
  check_contains(explore(buggy(), run).err, {"expected me != 0 || sum == 6", "the same input"});
  const std::filesystem::path file = scratch_folder("explore_files") / "scratch";
  check_clean(buggy(),
              {.arguments = {"scratch_file"},
               .options = {"--runs", "30", "-j4"},
               .environment = {"OUTCOMES=" + file.string()}},
              "its runs take turns");
}

Result explore_on_ranks(const Run& run, int ranks) {
  Words arguments{"explore", "-n", std::to_string(run.pes)};
  arguments.insert(arguments.end(), run.options.begin(), run.options.end());
  arguments.push_back(buggy().path());
  arguments.insert(arguments.end(), run.arguments.begin(), run.arguments.end());
  return launch(tool("shmemlab"), {arguments, ranks, run.environment});
}

TEST_CASE("the ranks of mpirun share a search, and report what one machine does" *
          doctest::skip(!has_mpi_backend())) {
  const std::filesystem::path junit = scratch_folder("explore_ranks") / "result.xml";
  const Run failing{.arguments = {"flag_in_block"}, .options = {"--junit", junit}};
  const Result shared = explore_on_ranks(failing, 3);
  CHECK(shared.status == 66);
  CHECK(contents_of(junit).find("<failure") != std::string::npos);
  const Result alone = explore(buggy(), failing);
  CHECK(shared.out.starts_with(alone.out));
  // The command that ends the report also has the launch's settings.
  const std::size_t start = alone.err.find("shmemlab: explore: schedule");
  const std::string report = alone.err.substr(start, alone.err.rfind(buggy().path()) - start);
  check_contains(shared.err, {"3 ranks share the schedules", report});

  const Result passing =
      explore_on_ranks({.arguments = {"message", "fixed"}, .options = {"--runs", "50"}}, 2);
  CHECK(passing.status == 0);
  check_contains(passing.err, {"2 ranks share the schedules", "no failure in 50 schedules"});
}

TEST_CASE("ranks do not share the runs of a program that writes files" *
          doctest::skip(!has_mpi_backend())) {
  const std::filesystem::path file = scratch_folder("explore_rank_files") / "scratch";
  const Result result = explore_on_ranks({.arguments = {"scratch_file"},
                                          .options = {"--runs", "30"},
                                          .environment = {"OUTCOMES=" + file.string()}},
                                         2);
  CHECK(result.status == 0);
  check_contains(result.err, {"rank 0 searches alone", "no failure in 30 schedules"});
}

TEST_CASE("a program that is not deterministic is told so") {
  check_clean(buggy(), {.arguments = {"prints_own_pid"}, .options = {"--runs", "3"}},
              "shmemlab: warning: the program is not deterministic");
  CHECK(explore(buggy(), {.arguments = {"prints_own_pid"}, .options = {"--exhaustive"}}).status ==
        2);
}

TEST_CASE("bad options and settings are no failures of the program") {
  const auto check_refused = [](const Result& result, const char* part) {
    CHECK(result.status == 2);
    check_contains(result.err, {"shmemlab: error: ", part});
  };
  check_refused(explore(buggy(), {.arguments = {"ring"}, .options = {"--runs", "0"}}), "--runs");
  check_refused(
      explore(buggy(), {.arguments = {"ring"}, .environment = {"SHMEM_SYMMETRIC_SIZE=x"}}),
      "SHMEM_SYMMETRIC_SIZE");
  for (const char* schedule : {"o0", "t0.0@1x", "plain,", "pct,o0.0@0", "o0.0:0=0"})
    check_refused(buggy().run({.arguments = {"ring"}, .options = {"--schedule", schedule}}),
                  "--schedule");
}

}  // namespace
}  // namespace shmemlab::test::explore_cases
