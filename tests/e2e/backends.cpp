// The portable suite prints the same under mpirun, on each path, as on the emulator.

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "tests/support/jobs.hpp"

namespace shmemlab::test::backends_cases {
namespace {

Words sorted_lines(const Result& result) {
  Words lines = lines_of(result.out);
  std::ranges::sort(lines);
  return lines;
}

const Words& emulated(const std::string& source, const Words& arguments, int pes) {
  static std::map<std::tuple<std::string, Words, int>, Words> known;
  Words& lines = known[{source, arguments, pes}];
  if (!lines.empty()) return lines;
  const Result result = portable(source, "sim").run({arguments, pes});
  REQUIRE_MESSAGE(result.status == 0, result.err);
  REQUIRE_FALSE(result.out.empty());
  return lines = sorted_lines(result);
}

/// host_idioms.hip takes the path of a library for its own backend.
Words arguments_of(const std::string& source, const std::string& backend, const Words& given) {
  return source == "host_idioms.hip" ? Words{portable("plugin.hip", backend).path()} : given;
}

void agrees_with_emulator(const std::string& source, Job job) {
  const Words on_emulator = arguments_of(source, "sim", job.arguments);
  job.arguments = arguments_of(source, "mpi", job.arguments);
  INFO(fmt::format("{} {}, {} PEs, {}", source, fmt::join(job.arguments, " "), job.pes,
                   fmt::join(job.environment, " ")));
  const Result real = launch(portable(source, "mpi").path(), job);
  INFO(real.out, real.err);
  CHECK(real.status == 0);
  CHECK(real.err.find("shmemlab: ") == std::string::npos);
  CHECK(sorted_lines(real) == emulated(source, on_emulator, job.pes));
}

void all_agree(Job job) {
  for (const char* source : {"openshmem.c", "rocshmem.hip", "host_idioms.hip", "threads.c"})
    agrees_with_emulator(source, job);
  job.arguments = {"--globals", "puts_and_gets", "atomics", "ordering", "locks", "collectives"};
  agrees_with_emulator("openshmem.c", job);
  job.arguments = {"mpi_first"};
  agrees_with_emulator("beside_mpi.cpp", job);
}

TEST_CASE("the suite prints the same under any schedule, wave size and collectives") {
  for (const char* source : {"openshmem.c", "rocshmem.hip"}) {
    const Result other = portable(source, "sim")
                             .run({.pes = 3,
                                   .seed = 2,
                                   .options = {"--machine", "w7900"},
                                   .environment = {"SHMEMLAB_COLLECTIVES=portable"}});
    CHECK_MESSAGE(other.status == 0, other.err);
    CHECK(sorted_lines(other) == emulated(source, {}, 3));
  }
}

TEST_SUITE("mpi" * doctest::skip(!has_mpi_backend())) {
  TEST_CASE("one node") {
    all_agree({.pes = 3});
    agrees_with_emulator("beside_mpi.cpp", {{"mpi_second"}, 2});
    agrees_with_emulator("rocshmem.hip", {.pes = 1});
  }

  TEST_CASE("everything through the proxy, with a small queue") {
    all_agree({.environment = {"SHMEMLAB_PATH=proxy", "SHMEMLAB_QUEUE_SIZE=64"}});
  }

  TEST_CASE("near and far peers, over windows and over messages") {
    for (const char* network : {"SHMEMLAB_NETWORK=rma", "SHMEMLAB_NETWORK=messages"})
      all_agree({.pes = 3, .environment = {"SHMEMLAB_PES_PER_NODE=2", network}});
    agrees_with_emulator("beside_mpi.cpp", {{"mpi_second"}, 2, {"SHMEMLAB_PES_PER_NODE=1"}});
  }

  TEST_CASE("a heap that the host reaches as it does an AMD GPU's") {
    const std::string bar = "SHMEMLAB_HEAP_ACCESS=bar";
    all_agree({.environment = {bar}});
    all_agree({.pes = 3, .environment = {bar, "SHMEMLAB_PES_PER_NODE=2"}});
    agrees_with_emulator("host_idioms.hip", {.pes = 1, .environment = {bar}});
    agrees_with_emulator("rocshmem.hip", {.environment = {bar, "SHMEMLAB_PATH=proxy",
                                                          "SHMEMLAB_GPU_AWARE_MPI=yes"}});
  }

  TEST_CASE("ranks that no launcher started") {
    agrees_with_emulator("rocshmem.hip", {.pes = 3, .forks = true});
    agrees_with_emulator("rocshmem.hip",
                         {.pes = 3,
                          .environment = {"SHMEMLAB_HEAP_ACCESS=bar", "SHMEMLAB_PES_PER_NODE=2"},
                          .forks = true});
  }

  TEST_CASE("two hosts" * doctest::skip(!can_make_hosts())) {
    all_agree({.pes = 4, .on_two_hosts = true});
  }
}

}  // namespace
}  // namespace shmemlab::test::backends_cases
