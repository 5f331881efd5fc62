// A wave's lock-step: in results, at barriers, and under `check`.

#include <doctest/doctest.h>
#include <fmt/core.h>

#include <fstream>

#include "tests/support/jobs.hpp"
#include "tests/support/random_kernels.hpp"

namespace shmemlab::test::waves_cases {
namespace {

Program waves(const char* level, const char* flag = "-fsanitize=shmem") {
  return Program("waves.hip", {level, flag, "-fgpu-rdc", "-DSHMEMLAB_LEAN_HEADERS",
                               source_path("tests/programs/waves_part.hip")});
}
Program unchecked() { return waves("-O2", "-Wall"); }

Run alone(const char* scenario, const Words& environment = {}) {
  return {.arguments = {scenario}, .pes = 1, .environment = environment};
}

Result check(const Program& program, const char* scenario, const Words& options = {}) {
  Words command{tool("shmemlab"), "check", "-n", "1"};
  command.insert(command.end(), options.begin(), options.end());
  command.insert(command.end(), {program.path(), scenario});
  return execute(command);
}

Program write_and_build(const RandomKernels& kernels, Words flags) {
  const std::filesystem::path source = scratch_folder("kernels") / "random.hip";
  std::ofstream(source) << kernels.source;
  flags.emplace_back("-DSHMEMLAB_LEAN_HEADERS");
  return Program(source, flags);
}

TEST_CASE("random kernels agree with a reference in lock-step, which check finds in order") {
  std::uint64_t seed = 0;
  for (const Words& flags : {Words{"-O0", "-g"},
                             {"-O1", "-fsanitize=shmem"},
                             {"-O2"},
                             {"-O3", "-g"},
                             {"-fsanitize=shmem"}}) {
    const RandomKernels kernels = random_kernels(++seed, sanitized() ? 2 : 12);
    INFO("seed ", seed);
    const Program program = write_and_build(kernels, flags);
    CHECK(program.run({.pes = 1}).out == kernels.output(64));
    CHECK(program.run({.pes = 1, .options = {"--machine", "w7900"}}).out == kernels.output(32));
    const Result checked = check(program, "");
    CHECK(checked.err == "");
    CHECK(checked.out == kernels.output(64));
  }
}

TEST_CASE("so they do on the mpi backend" * doctest::skip(!has_mpi_backend() || sanitized())) {
  const RandomKernels kernels = random_kernels(100, 6);
  const Program program = write_and_build(kernels, {"-O2", "--backend=mpi"});
  CHECK(launch(program.path(), {.pes = 1}).out == kernels.output(64));
}

TEST_CASE("lock-step holds through plain memory, other files and the library's waits") {
  for (const Program& program : {waves("-O0"), unchecked()}) {
    for (const char* machine : {"gfx942", "w7900"}) {
      for (const char* scenario : {"tree", "plain_memory", "one_store_wins", "other_files",
                                   "library_waits", "lock_that_works", "sound_barriers"})
        program.passes({.arguments = {scenario}, .pes = 1, .options = {"--machine", machine}}, 3);
    }
  }
}

TEST_CASE("in predicted time, the lanes of a wave wait for their gets side by side") {
  unchecked().passes({.arguments = {"lanes_overlap"}, .options = {"--machine", "mi300x"}}, 1);
}

TEST_CASE("a lane that has a lock cannot go on while the others of its wave spin on it") {
  for (const Program& program : {waves("-O0"), unchecked()}) {
    check_finding(program.run(alone("lock_that_hangs", {"SHMEMLAB_POLL_BUDGET=1000000"})),
                  "deadlock", {program.line("lock"), "thread 1 and 62 more", "lock-step"});
  }
}

TEST_CASE("a barrier that `continue` skips is divergent") {
  for (const Program& program : {waves("-O0"), unchecked()}) {
    check_finding(program.run(alone("waves_alternate")), "misuse",
                  {program.line("alternating"), "in another iteration"});
    check_finding(program.run(alone("lanes_alternate")), "misuse",
                  {program.line("alternating"), "thread 0 went past this barrier"});
  }
  for (const char* scenario : {"waves_alternate", "lanes_alternate"}) {
    Run allowed = alone(scenario);
    allowed.options = {"--allow", "divergent-barrier"};
    CHECK(unchecked().run(allowed).status == 0);
  }
}

TEST_CASE(
    "lock-step gives order, but for --strict, and not within an instruction or between arms") {
  for (const Program& program : {waves("-O0"), waves("-O2")}) {
    for (const char* scenario :
         {"tree", "plain_memory", "other_files", "after_arms", "lock_that_works"}) {
      INFO(std::string(scenario));
      CHECK(check(program, scenario).err == "");
    }
    CHECK(check(program, "lock_that_works", {"--strict"}).err == "");
    const auto check_race = [&](const Result& result, const Words& parts) {
      CHECK(result.status == 66);
      check_contains(result.err, parts);
    };
    check_race(check(program, "tree", {"--strict"}),
               {program.line("tree"), "only lock-step orders"});
    check_race(check(program, "one_store_wins"), {program.line("elect"), "within one instruction"});
    check_race(check(program, "lost_updates"), {program.line("increment"), "thread 1: store"});
    check_race(check(program, "arms"), {program.line("first_arm"), program.line("second_arm")});
  }
}

TEST_CASE("a crash in vectorised code names a thread" * doctest::skip(sanitized())) {
  check_contains(unchecked().run(alone("null_array")).err,
                 {"kernel scale, block 0, thread 0 crashed", unchecked().line("scale")});
}

TEST_CASE("AddressSanitizer keeps the lanes' local arrays apart") {
  const Program program = sanitized() ? unchecked() : waves("-O0", "-fsanitize=address");
  const Result result = program.run(alone("local_overrun"));
  CHECK(result.status != 0);
  check_contains(result.err, {program.line("locals")});
  if (!sanitized()) check_contains(result.err, {"AddressSanitizer", "block 0, thread 9"});
}

}  // namespace
}  // namespace shmemlab::test::waves_cases
