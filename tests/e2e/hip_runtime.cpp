#include <doctest/doctest.h>

#include "tests/support/programs.hpp"

namespace shmemlab::test::hip_runtime_cases {
namespace {

Program devices() { return Program("hip_runtime_devices.c"); }
Program memory() { return Program("hip_runtime_memory.cpp"); }
Program streams() { return Program("hip_runtime_streams.c"); }

std::string card(const std::string& machine) {
  return devices()
      .run({.arguments = {"describe"}, .pes = 1, .options = {"--machine", machine}})
      .out;
}

void check_stuck(const std::string& scenario, Words parts) {
  CAPTURE(scenario);
  parts.push_back(streams().line(scenario));
  check_finding(
      streams().run(
          {.arguments = {scenario}, .pes = 1, .environment = {"SHMEMLAB_POLL_BUDGET=100000"}}),
      "deadlock", parts);
}

TEST_CASE("a HIP device follows --machine") {
  CHECK(card("mi300x") == "gfx942:sramecc+:xnack- 9.4 wave 64, 304 units, 192 GiB\n");
  CHECK(card("mi250x") == "gfx90a:sramecc+:xnack- 9.0 wave 64, 110 units, 64 GiB\n");
  CHECK(card("w7900") == "gfx1100 11.0 wave 32, 48 units, 48 GiB\n");
}

TEST_CASE("every PE can choose the device of its rank") {
  devices().passes({{"choosing"}, 300}, 1);
}
TEST_CASE("the last error and the device belong to a thread") { devices().passes({{"errors"}}, 1); }
TEST_CASE("a reset frees what one device holds") { devices().passes({{"reset"}}); }

TEST_CASE("an unsupported HIP call fails by name") {
  check_finding(devices().run({{"texture"}}), "misuse",
                {"hipDestroyTextureObject", "unsupported", devices().line("texture")});
}

TEST_CASE("device memory has the card's limit, and costs only what is touched") {
  memory().passes({{"limit"}}, 1);
}

TEST_CASE("device memory has repeatable addresses, and no limit on blocks or PEs") {
  CHECK(memory().outputs({{"many_blocks"}, 1}, 2).size() == 1);
  memory().passes({{"one_each"}, 2000}, 1);
}

TEST_CASE("HIP's allocations, copies and sets") {
  for (const char* scenario : {"mistakes", "kinds", "boxes", "advice", "driver_copies", "symbols",
                               "pools", "attributes", "symmetric"}) {
    memory().passes({{scenario}}, 2);
  }
}

TEST_CASE("a pool gives a block out again, unless a stale pointer would be found") {
  CHECK(memory().outputs({{"pool_reuse"}, 1}, 3) ==
        std::set<std::string>{sanitized() ? "fresh\n" : "reused\n"});
  CHECK(execute({tool("shmemlab"), "check", "-n", "1", memory().path(), "pool_reuse"}).out ==
        "fresh\n");
}

TEST_CASE("device memory beside the symmetric heap") {
  check_finding(memory().run({{"symmetric_overrun"}}), "misuse",
                {"hipMemset", "out-of-bounds", memory().line("symmetric_overrun")});
  const Result result = memory().run({{"unregistered_source"}});
  CHECK(result.status == 0);
  check_contains(result.err, {"rocshmem_buffer_register"});
}

TEST_CASE("streams and events give HIP's order") {
  for (const char* scenario : {"null_stream", "waiting_calls", "events", "exit_while_busy"}) {
    streams().passes({{scenario}});
  }
  streams().passes({{"long_queue"}, 1}, 1);
}

TEST_CASE("an asynchronous copy reads its source late") { streams().passes({{"late_copy"}}); }

TEST_CASE("the default stream can be the thread's") {
  CHECK(streams().run({{"default_stream"}, 1}).out == "held\n");
  const Program per_thread("hip_runtime_streams.c", {"-DHIP_API_PER_THREAD_DEFAULT_STREAM"});
  CHECK(per_thread.run({{"default_stream"}, 1}).out == "ran\n");
}

TEST_CASE("streams interleave, unless they are serial") {
  Run run{{"callbacks"}, 1};
  CHECK(streams().outputs(run, 30) == std::set<std::string>{"abc", "acb", "bac"});
  run.environment = {"SHMEMLAB_STREAMS=serial"};
  CHECK(streams().outputs(run, 10) == std::set<std::string>{"abc"});
}

TEST_CASE("waits on two streams block each other only if streams are serial") {
  Run run{{"crossed_waits"}};
  streams().passes(run);
  run.environment = {"SHMEMLAB_STREAMS=serial"};
  check_finding(streams().run(run), "deadlock",
                {"hipDeviceSynchronize", "waiting for stream 1", "SHMEMLAB_STREAMS=serial",
                 streams().line("crossed_waits")});
}

TEST_CASE("a host that waits for a stuck stream is reported") {
  check_stuck("stuck_free", {"hipFree", "waiting for stream 1", "hipStreamWaitValue32",
                             streams().line("gate"), "to equal 1; it is 0"});
  check_stuck("stuck_query", {"hipStreamQuery"});
  check_stuck("stuck_copy", {"hipMemcpy"});
}

}  // namespace
}  // namespace shmemlab::test::hip_runtime_cases
