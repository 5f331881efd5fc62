#include <doctest/doctest.h>

#include "tests/support/programs.hpp"

namespace shmemlab::test::kernels_cases {
namespace {

Program kernels(const char* level = "-O2") { return Program("kernels.hip", {level}); }

TEST_CASE("kernels run as on a GPU, optimised or not, with either size of wave") {
  for (const char* level : {"-O0", "-O2"}) {
    for (const char* machine : {"mi300x", "w7900"}) {
      for (const char* scenario : {"arguments", "three_dimensions", "variables", "shared_memory",
                                   "divergence", "lock_step", "static_variables", "shared_pointers",
                                   "tied_operands", "unset_lanes", "early_exits", "fenced_poll"}) {
        INFO(std::string(level));
        kernels(level).passes({.arguments = {scenario}, .options = {"--machine", machine}}, 3);
      }
    }
  }
}

TEST_CASE("vectors need only a word's alignment, and conversions saturate") {
  // UBSan rightly objects to both.
  if (!sanitized()) kernels().passes({.arguments = {"undefined_in_cxx"}}, 1);
}

TEST_CASE("sixteen million threads that never wait need no more memory than a few") {
  // AddressSanitizer keeps freed memory for a while.
  kernels().passes(
      {.arguments = {"sixteen_million"},
       .pes = 1,
       .environment = {"ASAN_OPTIONS=quarantine_size_mb=0:detect_stack_use_after_return=0"}},
      1);
}

TEST_CASE("a grid that waits for blocks that cannot be resident is a deadlock") {
  const Program program = kernels();
  const Words four{"SHMEMLAB_MAX_RESIDENT_GROUPS=4"};
  program.passes({.arguments = {"small_blocks", "4"}, .environment = four});
  check_finding(program.run({.arguments = {"small_blocks", "5"}, .pes = 1, .environment = four}),
                "deadlock",
                {"4 spinning, 1 never started", "kernel await_all_blocks", "block 0, thread 0",
                 program.line("grid_spin"), program.line("grid_launch")});
}

TEST_CASE("the machine decides how many blocks are resident") {
  for (const auto& [machine, resident] :
       {std::pair{"mi250x", 110}, {"mi300x", 304}, {"MI355X", 1024}, {"w7900", 48}}) {
    Run run{.arguments = {"one_block_a_unit", std::to_string(resident)},
            .pes = 1,
            .options = {"--machine", machine}};
    kernels().passes(run, 1);
    run.arguments[1] = std::to_string(resident + 1);
    check_finding(kernels().run(run), "deadlock",
                  {std::to_string(resident) + " spinning, 1 never started", "--machine "});
  }
}

TEST_CASE("polling with a barrier in the loop is endless too") {
  check_finding(kernels().run({.arguments = {"endless_group_poll"},
                               .environment = {"SHMEMLAB_POLL_BUDGET=1000000"}}),
                "deadlock", {kernels().line("group_poll"), "__syncthreads"});
}

TEST_CASE("a timed run finds that a hundred polling loops are endless") {
  check_finding(kernels().run({.arguments = {"many_endless_polls"},
                               .pes = 1,
                               .options = {"--machine", "mi300x"},
                               .environment = {"SHMEMLAB_POLL_BUDGET=1000000"}}),
                "deadlock", {kernels().line("counted_poll"), "no PE can go on"});
}

TEST_CASE("thousands of threads that poll let the rest start, and share one budget") {
  kernels().passes({.arguments = {"every_thread_polls"}, .pes = 1}, 2);
  check_finding(kernels().run({.arguments = {"endless_wave_poll"},
                               .environment = {"SHMEMLAB_POLL_BUDGET=5000000"}}),
                "deadlock", {kernels().line("wave_poll")});
}

TEST_CASE("a divergent barrier is misuse") {
  for (const char* level : {"-O0", "-O2"}) {
    const Program program = kernels(level);
    check_finding(program.run({.arguments = {"skipped_barrier"}}), "misuse",
                  {"kernel skip_barrier, block 0, thread 0", program.line("skipped"), "went past"});
    check_finding(program.run({.arguments = {"skipped_after_break"}}), "misuse",
                  {program.line("after_break"), "went past"});
    check_finding(
        program.run({.arguments = {"different_barriers"}}), "misuse",
        {"kernel two_barriers", program.line("first_barrier"), program.line("second_barrier")});
  }
  const Result allowed = kernels().run(
      {.arguments = {"skipped_barrier"}, .options = {"--allow", "divergent-barrier"}});
  CHECK(allowed.status == 0);
  check_contains(allowed.err, {"shmemlab: warning: divergent-barrier"});
}

TEST_CASE("a crash in a kernel names its block, thread and line") {
  const Result result = kernels().run({.arguments = {"crash"}, .pes = 1});
  CHECK(result.status == 139);
  check_contains(result.err, {"PE 0, kernel store_through, block 1, thread (3, 2, 0)",
                              kernels().line("bad_store")});
}

}  // namespace
}  // namespace shmemlab::test::kernels_cases
