#include <doctest/doctest.h>

#include "tests/support/programs.hpp"

using namespace shmemlab::test;

namespace {

const Words with_openmp{"-O1", "-fopenmp"};

void check_constructs(const Program& program, std::uint64_t seeds) {
  for (const char* scenario :
       {"regions", "loops", "ordered", "sharing", "exclusion", "tasks", "dependences", "leagues"}) {
    program.passes({{scenario}}, seeds);
  }
  program.passes({.arguments = {"cancelling"}, .environment = {"OMP_CANCELLATION=TRUE"}}, seeds);
}

Program extras() { return Program("openmp_extras.cpp", with_openmp); }

Result run_with(const Words& environment) {
  return extras().run({.arguments = {"settings"}, .pes = 1, .environment = environment});
}

}  // namespace

TEST_CASE("OpenMP's common constructs work in each PE") {
  check_constructs(Program("openmp_constructs.c", with_openmp), 4);
}

TEST_CASE("they work in an object that GCC has compiled") {
  const std::string object = scratch_folder("gcc") / "openmp_constructs.o";
  const Result compiled =
      execute({"gcc", "-fopenmp", "-c", source_path("tests/programs/openmp_constructs.c"), "-o",
               object, "-I", source_path(""), "-I", source_path("include")});
  REQUIRE(compiled.status == 0);
  check_constructs(Program(object, with_openmp), 2);
}

TEST_CASE("OpenMP's rarer constructs work") {
  for (const char* scenario :
       {"doacross", "reductions", "events", "host_device", "many_variables", "flushing"}) {
    extras().passes({{scenario}}, 3);
  }
}

TEST_CASE("a thread's workers end with it") {
  extras().passes(
      {.arguments = {"inside_threads"}, .pes = 1, .environment = {"SHMEMLAB_MAX_THREADS=4"}}, 3);
}

TEST_CASE("the seed picks who gets a dynamic loop's iterations") {
  CHECK(extras().outputs({{"assignment"}, 1}, 6).size() >= 3);
}

TEST_CASE("OpenMP's environment variables are obeyed") {
  CHECK(run_with({}).out == "4 1 1 0\n");
  CHECK(run_with({"OMP_NUM_THREADS=3,2", "OMP_SCHEDULE=monotonic:Guided, 7"}).out ==
        "3 2 80000003 7\n");
  CHECK(run_with({"OMP_NESTED=true", "OMP_THREAD_LIMIT=6"}).out == "4 3 1 0\n");
  CHECK(run_with({"OMP_MAX_ACTIVE_LEVELS=0", "OMP_SCHEDULE=dynamic"}).out == "1 1 2 1\n");
  check_contains(run_with({"OMP_STACKSIZE=65536"}).err, {"64 MiB", "SHMEMLAB_STACK_SIZE"});
}

TEST_CASE("a bad value or a limit is named") {
  for (const std::string setting : {"OMP_NUM_THREADS=2,x", "OMP_SCHEDULE=dynamic,0",
                                    "OMP_DYNAMIC=perhaps", "SHMEMLAB_MAX_THREADS=2"}) {
    const Result result = run_with({setting});
    CHECK(result.status == 2);
    check_contains(result.err, {setting.substr(0, setting.find('='))});
  }
  check_finding(extras().run({{"unsupported"}}), "misuse", {"omp_display_affinity", "unsupported"});
}

TEST_CASE("a deadlock names OpenMP's constructs") {
  const Program program = extras();
  check_finding(
      program.run({.arguments = {"skipped_barrier"}, .environment = {"OMP_NUM_THREADS=5"}}),
      "deadlock",
      {"omp barrier", program.line("barrier"), "4 of 5 threads have reached",
       "the end of the parallel region", "--env OMP_NUM_THREADS=5"});
  check_finding(program.run({{"stuck_task"}}), "deadlock",
                {"omp_set_lock", program.line("lock"), "which the main thread holds",
                 "omp taskwait", program.line("taskwait"), "1 task that it has created"});
}
