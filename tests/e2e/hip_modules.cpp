#include <doctest/doctest.h>

#include "tests/support/traces.hpp"

namespace shmemlab::test::hip_modules_cases {
namespace {

Program loader() { return Program("hip_modules.hip", {"-O1", "-lhiprtc"}); }
Program kernels() {
  return Program("hip_module_kernels.hip", {"-O1", "--genco", "-fsanitize=shmem"});
}

TEST_CASE("modules are loaded, launched and compiled at run time") {
  loader().passes({{"all", kernels().path()}}, 1);
  loader().passes({{"compiled"}}, 1);
}

TEST_CASE("hipRTC links programs, and says what is undefined") {
  const Result result = loader().run({{"linked"}, 1});
  CHECK(result.status == 0);
  check_contains(result.err, {"hiprtcLinkComplete", "halved(int)"});
}

TEST_CASE("check names the lines of a module") {
  const Result result =
      run_command({"check", "-n", "1", loader().path(), "race", kernels().path()});
  CHECK(result.status == 66);
  check_contains(result.err, {"kernel clash", kernels().line("clash")});
}

TEST_CASE("code for a real GPU, or for no backend, is refused by name") {
  const Result result = loader().run({{"refused", "/bin/sh"}, 1});
  CHECK(result.status == 0);
  check_contains(result.err,
                 {"code objects for real GPUs", "not built for this backend", "--genco"});
}

TEST_CASE("modules on the mpi backend" * doctest::skip(!has_mpi_backend())) {
  const Program program("hip_modules.hip", {"-O1", "--backend=mpi"});
  const Program module("hip_module_kernels.hip",
                       {"-O1", "--backend=mpi", "-c", "--cuda-device-only"});
  for (const Job& job : {Job{{"all", module.path()}}, Job{{"compiled"}, 1}}) {
    const Result result = launch(program.path(), job);
    CHECK_MESSAGE(result.status == 0, result.err);
  }
}

}  // namespace
}  // namespace shmemlab::test::hip_modules_cases
