#include <doctest/doctest.h>

#include "tests/support/programs.hpp"

namespace shmemlab::test::timing_cases {
namespace {

Program host() { return Program("timing_host.c"); }

std::string round_machine() { return source_path("tests/machines/round.json"); }

Run on_round_machine(const char* scenario, const Words& environment = {}) {
  return {.arguments = {scenario},
          .pes = 8,
          .options = {"--machine", round_machine()},
          .environment = environment};
}

Run with_options(Run run, const Words& options) {
  run.options.insert(run.options.end(), options.begin(), options.end());
  return run;
}

double measured_us(Run run, std::uint64_t seed = 1) {
  run.seed = seed;
  const Result result = host().run(run);
  REQUIRE_MESSAGE(result.status == 0, result.err);
  return std::stod(result.out);
}

TEST_CASE("a program's own timers show the machine's latencies, rates and contention") {
  for (const char* scenario : {"latencies", "blocking_reads", "contention", "overlap",
                               "plain_stores", "time_outs", "messages"}) {
    host().passes(on_round_machine(scenario), 3);
  }
  host().passes(with_options(on_round_machine("contention"), {"--delivery", "ordered"}), 1);
  host().passes(with_options(on_round_machine("latencies"), {"--delivery", "eager"}), 1);
}

TEST_CASE("a host pays for the bytes that another PE has touched last") {
  Run run = on_round_machine("caches");
  run.options[1] = R"({"version": 1, "node": {"link_gb_per_s": 10, "cache_read_gb_per_s": 1,
                                              "cache_write_gb_per_s": 2}})";
  host().passes(run, 1);
}

TEST_CASE("a host copies at the rate of all the memory that it goes through") {
  Run run = on_round_machine("working_sets");
  run.options[1] = R"({"version": 1, "gpu": {"memory_gb_per_s": 1}, "host": {"near": {"put":
                       {"copy_gb_per_s": [[1000000, 10], [4000000, 5]]}}}})";
  host().passes(run, 1);
}

TEST_CASE("a host pays for each flag that it reads from a GPU") {
  Run run = on_round_machine("distant_flags");
  run.options[1] = R"({"version": 1, "host": {"read_ns": 30000}})";
  host().passes(run, 1);
}

TEST_CASE("events and device clocks show what kernels, copies and the proxy cost") {
  for (const char* scenario : {"launches_and_copies", "kernel_transfers"})
    Program("timing_kernels.hip").passes(on_round_machine(scenario), 2);
}

TEST_CASE("a measured machine times a kernel's batches, barriers and atomics as the backend does") {
  const Words options{"--machine", source_path("tests/machines/measured.json")};
  for (const auto& [scenario, pes] :
       {std::pair{"batches", 6}, {"crossing_gets", 6}, {"one_node", 2}})
    Program("timing_kernels.hip")
        .passes({.arguments = {scenario}, .pes = pes, .options = options}, 1);
}

TEST_CASE("a flag overtakes data unless a fence or the delivery mode holds it") {
  const Run run = on_round_machine("flag_after_data");
  CHECK(host().run(run).out == "10\n1010\n");
  CHECK(host().run(with_options(run, {"--delivery", "ordered"})).out == "1010\n1010\n");
  CHECK(host().run(with_options(run, {"--delivery", "eager"})).out == "1020\n1020\n");
}

TEST_CASE("the limit on what is in flight makes nothing land early") {
  host().passes(on_round_machine("flood"), 2);
  host().passes(on_round_machine("flood", {"SHMEMLAB_MAX_PENDING=4k"}), 2);
}

TEST_CASE("the machine decides the nodes") {
  const auto last_pe = [](const std::string& machine, int pes) {
    const Result result =
        host().run({.arguments = {"nodes"}, .pes = pes, .options = {"--machine", machine}});
    CHECK_MESSAGE(result.status == 0, result.err);
    return result.out;
  };
  CHECK(last_pe(round_machine(), 10) == "1 of 2 on node2\n");
  CHECK(last_pe(R"({"version": 1, "pes_per_node": 1})", 3) == "0 of 1 on node2\n");
  for (const char* preset : {"mi250x", "mi300x", "MI355X"})
    CHECK(last_pe(preset, 16) == "7 of 8 on node1\n");
  for (const char* gpu : {"w7900", "gfx942"}) CHECK(last_pe(gpu, 16).starts_with("15 of 16 on "));
}

TEST_CASE("a timed run of many PEs needs no table of all PEs for each" *
          doctest::skip(sanitized())) {
  const Result result =
      host().run({.arguments = {"barriers"}, .pes = 8192, .options = {"--machine", "mi300x"}});
  REQUIRE_MESSAGE(result.status == 0, result.err);
  CHECK(std::stol(result.out) < 8192 * 32);  // A word for each pair would be 64 KiB a PE.
}

TEST_CASE("a crowd that spins on one word takes as long as if each attempt were sent") {
  // The pollers overload the second machine's card, and not the first's.
  for (const char* machine : {"mi300x", R"({"version": 1, "network": {"message_ns": 500}})"})
    host().passes({.arguments = {"crowds"}, .pes = 48, .options = {"--machine", machine}}, 1);
  const Words mi300x{"--machine", "mi300x"};
  host().passes({.arguments = {"crowded_lock"}, .pes = 256, .options = mi300x}, 1);
  host().passes({.arguments = {"crowd_called_off"}, .pes = 48, .options = mi300x}, 1);
  check_finding(host().run({{"stuck_crowd"}, 48, 1, mi300x, {"SHMEMLAB_POLL_BUDGET=200000"}}),
                "deadlock", {host().line("stuck_swap"), "polling `flag` on PE 0"});
}

TEST_CASE("noise and a slow PE cost what they say, and repeat with the seed") {
  const double plain = measured_us(on_round_machine("steady_work"));
  CHECK(plain == doctest::Approx(24000).epsilon(0.001));
  const Run jittery = on_round_machine("steady_work", {"SHMEMLAB_NOISE=5%"});
  CHECK(measured_us(jittery) / plain == doctest::Approx(1.05).epsilon(0.003));
  CHECK(measured_us(jittery) == measured_us(jittery));
  CHECK(measured_us(jittery) != measured_us(jittery, 2));

  // Only a PE that makes its own copies is held up by each of its pauses.
  Run paused = on_round_machine("steady_work", {"SHMEMLAB_NOISE=20", "SHMEMLAB_NOISE_PERIOD=50us"});
  paused.options[1] = R"({"version": 1, "host": {"near": {"put": {"call_ns": 0,
                          "copy_gb_per_s": 10, "completion_ns": 0}}, "quiet_ns": 0}})";
  CHECK(measured_us(paused) == doctest::Approx(20000 / 0.8).epsilon(0.02));

  const auto slowed = [](const char* setting) {
    return measured_us(on_round_machine("steady_work", {setting}));
  };
  CHECK(slowed("SHMEMLAB_SLOW_PE=0:3") == doctest::Approx(2000 * 32).epsilon(0.001));
  CHECK(slowed("SHMEMLAB_SLOW_PE=6:3, 7:1.5x") == doctest::Approx(plain).epsilon(0.001));
}

TEST_CASE("bad noise settings are refused by name") {
  for (const std::string setting :
       {"SHMEMLAB_NOISE=51", "SHMEMLAB_NOISE=nan", "SHMEMLAB_NOISE_PERIOD=5", "SHMEMLAB_SLOW_PE=3",
        "SHMEMLAB_SLOW_PE=8:2", "SHMEMLAB_SLOW_PE=1:0.5"}) {
    const Result result = host().run(on_round_machine("barriers", {setting}));
    CHECK(result.status == 2);
    check_contains(result.err, {setting.substr(0, setting.find('=')) + " is '"});
  }
  const Result untimed =
      host().run({.arguments = {"barriers"}, .environment = {"SHMEMLAB_NOISE=5"}});
  CHECK(untimed.status == 2);
  check_contains(untimed.err, {"SHMEMLAB_NOISE needs a timed run"});
}

TEST_CASE("a timed run keeps the checks") {
  check_finding(host().run(on_round_machine("stuck", {"SHMEMLAB_POLL_BUDGET=200000"})), "deadlock",
                {"shmem_long_wait_until", "shmem_long_test", host().line("stuck_get"),
                 "--machine " + std::filesystem::canonical(round_machine()).string()});

  const auto command = [](const char* verb, const char* scenario, const Words& options = {}) {
    Words words{tool("shmemlab"), verb, "-n", "5", "--machine", round_machine()};
    words.insert(words.end(), options.begin(), options.end());
    words.insert(words.end(), {host().path(), scenario});
    return execute(words);
  };
  const Result race = command("check", "unfenced");
  CHECK(race.status == 66);
  check_contains(race.err, {"shmemlab: race:", host().line("unfenced_put")});
  CHECK(command("check", "nodes").status == 0);
  CHECK(command("explore", "unfenced", {"--runs", "500", "-j", "1"}).status == 66);
  CHECK(command("explore", "nodes", {"--runs", "10", "-j", "1"}).status == 0);
}

}  // namespace
}  // namespace shmemlab::test::timing_cases
