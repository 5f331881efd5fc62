// The end of a kernel completes nothing, and each way to complete its operations works everywhere.

#include <doctest/doctest.h>

#include <array>

#include "tests/support/jobs.hpp"

namespace shmemlab::test::kernel_end_cases {
namespace {

constexpr std::array ways{"in_the_kernel", "in_the_next_kernel", "on_the_stream", "by_the_host",
                          "by_a_barrier"};
const std::set<std::string> always_complete{"complete\ncomplete\n"};

TEST_CASE("a kernel's operations can outlive it, unless delivery is ordered") {
  const Program program = portable("kernel_end.hip", "sim");
  CHECK(program.outputs({{"nothing"}}, 3) == std::set<std::string>{"stale\nstale\n"});
  CHECK(program.outputs({.arguments = {"nothing"}, .options = {"--delivery", "ordered"}}, 3) ==
        always_complete);
  for (const char* way : ways)
    CHECK_MESSAGE(program.outputs({{way}}, 3) == always_complete, std::string(way));
}

TEST_CASE("check names the quiet that is missing") {
  const Program program("portable/kernel_end.hip", {"-O1", "-fsanitize=shmem"});
  const auto check = [&](const char* way) {
    return execute({tool("shmemlab"), "check", "-n", "2", program.path(), way});
  };
  const Result missing = check("nothing");
  CHECK(missing.status == 66);
  check_contains(missing.err, {"shmemlab: race: ", program.line("get"), program.line("read"),
                               "the end of a kernel does not complete its operations"});
  for (const char* way : ways) {
    const Result result = check(way);
    CHECK_MESSAGE((result.status == 0 && result.err.empty()), std::string(way), "\n", result.err);
  }
}

TEST_CASE("what completes them on the emulator does so for far PEs" *
          doctest::skip(!has_mpi_backend())) {
  for (const char* way : ways) {
    const Result result =
        launch(portable("kernel_end.hip", "mpi").path(), {{way}, 2, {"SHMEMLAB_PES_PER_NODE=1"}});
    CHECK_MESSAGE(always_complete.contains(result.out), std::string(way), "\n", result.err);
  }
}

}  // namespace
}  // namespace shmemlab::test::kernel_end_cases
