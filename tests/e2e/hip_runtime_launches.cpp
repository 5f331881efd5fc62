#include <doctest/doctest.h>

#include "tests/support/programs.hpp"

namespace shmemlab::test::hip_runtime_launches_cases {
namespace {

Program launches() { return Program("hip_runtime_launches.hip"); }

TEST_CASE("every spelling of a launch passes its arguments") { launches().passes({{"spellings"}}); }
TEST_CASE("kernels and the host share symbols") { launches().passes({{"symbols"}}); }
TEST_CASE("a bad launch gives HIP's error") { launches().passes({{"bad_launches"}}, 1); }
TEST_CASE("occupancy follows waves and shared memory") { launches().passes({{"occupancy"}}, 1); }

TEST_CASE("code that is built for one wave size does not launch on the other") {
  const Run run{.arguments = {"first_launch"}, .pes = 1, .options = {"--machine", "w7900"}};
  CHECK(launches().run(run).out == "hipSuccess");
  const Result result = Program("hip_runtime_launches.hip", {"-DNEEDS_WAVE_SIZE"}).run(run);
  CHECK(result.out == "hipErrorNoBinaryForGpu");
  check_contains(result.err, {"--offload-arch=gfx1100", launches().line("first_launch")});
}

TEST_CASE("a stream's mask limits the resident blocks") {
  const Result result = launches().run({{"masked"}, 1});
  CHECK(result.out == "3 met\n");
  check_finding(result, "deadlock", {"at most 3 can be resident", "mask has 3 compute units"});
}

TEST_CASE("a launch on another device's stream fails, and says why") {
  const Result result = launches().run({{"other_stream"}, 1});
  CHECK(result.status == 0);
  check_contains(result.err, {launches().line("other_stream"), "stream 1 is of device 0"});
}

TEST_CASE("each device has its own compute units and queues") {
  launches().passes(
      {.arguments = {"two_devices"}, .pes = 1, .environment = {"SHMEMLAB_STREAMS=serial"}}, 1);
}

TEST_CASE("a graph waits for words and writes them") { launches().passes({{"batch"}, 1}); }

TEST_CASE("a launch returns before its kernel has run") {
  CHECK(launches().outputs({{"forgotten_wait"}, 1}, 5).contains("0"));
}

TEST_CASE("a kernel can wait for another stream's, unless streams are serial") {
  Run run{{"two_streams"}, 1};
  launches().passes(run);
  run.environment = {"SHMEMLAB_STREAMS=serial"};
  check_finding(launches().run(run), "deadlock",
                {"stream 2 of PE 0", "SHMEMLAB_STREAMS=serial", launches().line("await"),
                 "the 4 bytes from hipMalloc"});
}

}  // namespace
}  // namespace shmemlab::test::hip_runtime_launches_cases
