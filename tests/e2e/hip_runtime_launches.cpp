#include <doctest/doctest.h>

#include "tests/support/programs.hpp"

namespace shmemlab::test {
namespace {

Program launches() { return Program("hip_runtime_launches.hip"); }

TEST_CASE("every spelling of a launch passes its arguments") { launches().passes({{"spellings"}}); }
TEST_CASE("kernels and the host share symbols") { launches().passes({{"symbols"}}); }
TEST_CASE("a bad launch gives HIP's error") { launches().passes({{"bad_launches"}}, 1); }
TEST_CASE("occupancy follows waves and shared memory") { launches().passes({{"occupancy"}}, 1); }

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
}  // namespace shmemlab::test
