#include <doctest/doctest.h>

#include "tests/support/programs.hpp"

namespace shmemlab::test::examples_cases {
namespace {

TEST_CASE("the examples check their own results, on any number of PEs") {
  for (const char* name : {"ring.hip", "jacobi.hip", "experts.hip", "work_queue.hip"}) {
    const Program example(source_path("examples") / name, {"-O2", "-Wall", "-Wextra", "-Werror"});
    for (const int pes : {1, 2, 6}) example.passes({.pes = pes}, 2);
    example.passes({.pes = 4, .options = {"--machine", "w7900"}}, 1);
  }
}

TEST_CASE("the all-reduce over IPC handles is right, and has no race") {
  const Program example(source_path("examples/allreduce.hip"),
                        {"-O2", "-fsanitize=shmem", "-Wall", "-Wextra", "-Werror"});
  for (const int pes : {1, 8}) example.passes({.pes = pes}, 2);
  const Result checked = execute({tool("shmemlab"), "check", "-n", "3", example.path()});
  CHECK_MESSAGE(checked.status == 0, checked.err);
}

TEST_CASE("the example of a hang is reported") {
  const Program example(source_path("examples/lost_member.c"));
  check_finding(example.run({.pes = 4}), "deadlock",
                {"PEs 0 and 2: in shmem_barrier_all", "waiting for PEs 1 and 3", "`done`"});
}

}  // namespace
}  // namespace shmemlab::test::examples_cases
