// Where ROCm refuses a call or a flag changes a result, the emulator does the same.

#include <doctest/doctest.h>

#include "tests/support/jobs.hpp"

namespace shmemlab::test::as_on_rocm_cases {
namespace {

Words cpu_backends() {
  return has_mpi_backend() ? Words{"--backend=sim", "--backend=mpi"} : Words{"--backend=sim"};
}

/// These programs never start the library, so they need no launcher. MPI's libraries leak, and
/// UCX's hooks on mmap crash in ASan's.
std::string output_of(const Program& program, const std::string& scenario = "") {
  const Result result =
      execute({program.path(), scenario}, {"ASAN_OPTIONS=detect_leaks=0", "UCX_MEM_EVENTS=no"});
  CHECK_MESSAGE(result.status == 0, scenario, "\n", result.err);
  return result.out;
}

TEST_CASE("constants can be read as symbols, and mistakes give ROCm's errors") {
  for (const std::string& backend : cpu_backends()) {
    const Program program("hip_mistakes.hip",
                          {backend == "--backend=sim" ? "-O0" : "-O2", backend});
    for (const char* scenario :
         {"constant_symbols", "wrong_symbols", "wrong_directions", "other_device"})
      output_of(program, scenario);
  }
  Program("hip_mistakes.hip", {"-O2"}).passes({{"wrong_symbols"}, 3}, 1);
}

TEST_CASE("a template's constant compiles, and a kernel in nested namespaces has its whole name") {
  const Program program("template_constants.hip");
  CHECK(execute({program.path()}).out == "logged\nlogged\n");
  check_contains(execute({program.path(), "crash"}).err, {"kernel solver::give_up, block 0"});
}

TEST_CASE("a destroyed stream is a misuse") {
  const Program program("hip_mistakes.hip", {"-O2"});
  for (const char* scenario :
       {"stale_wait", "stale_destroy", "stale_after_reset", "stale_launch"}) {
    check_finding(program.run({{scenario}, 1}), "misuse",
                  {program.line(scenario), "the stream has been destroyed"});
  }
}

TEST_CASE("casts out of range and rounding are the card's") {
  for (const char* level : {"-O0", "-O2"}) {
    const Program program("hip_floats_on_card.hip", {level});
    output_of(program, "casts");
    output_of(program, "hosts_rounding");
    CHECK(output_of(program, "denormals") == "11111");
  }
}

TEST_CASE("denormals are flushed if a flag says so, and not for the host's sake") {
  const auto kept = [](const Words& flags) {
    return output_of(Program("hip_floats_on_card.hip", flags), "denormals");
  };
  CHECK(kept({"-O2", "-fgpu-flush-denormals-to-zero"}) == "00000");
  CHECK(kept({"-O0", "-Xarch_device", "-fcuda-flush-denormals-to-zero"}) == "00000");
  CHECK(kept({"-O0", "-fgpu-flush-denormals-to-zero", "-fno-gpu-flush-denormals-to-zero",
              "-mdaz-ftz"}) == "11111");
}

TEST_CASE("other flags for AMD's code generator work or are refused") {
  CHECK(output_of(Program("hip_mistakes.hip", {"-O2"}), "large_block") == "hipSuccess\n");
  CHECK(
      output_of(Program("hip_mistakes.hip", {"--gpu-max-threads-per-block=256", "-mwavefrontsize64",
                                             "-Xarch_device", "-fno-stack-protector"}),
                "large_block") == "hipErrorLaunchFailure\n");
  const Result refused =
      execute({tool("shmemlab-hipcc"), "--offload-arch=gfx1100", "-mwavefrontsize64",
               "-fsyntax-only", source_path("tests/programs/hip_mistakes.hip")});
  CHECK(refused.status == 2);
  check_contains(refused.err, {"-mwavefrontsize64 is not supported", "gfx1100"});
}

TEST_CASE("the per-thread default stream holds for the source that asks for it") {
  const std::string object = scratch_folder("default-streams") / "per_thread.o";
  const Result built =
      execute({tool("shmemlab-hipcc"), "-fgpu-default-stream=per-thread", "-DNAME=per_thread", "-c",
               source_path("tests/programs/default_streams.hip"), "-o", object});
  REQUIRE_MESSAGE(built.status == 0, built.err);
  CHECK(output_of(Program("default_streams.hip", {"-DNAME=legacy", "-DWITH_MAIN", object})) ==
        "11 00 ");
}

}  // namespace
}  // namespace shmemlab::test::as_on_rocm_cases
