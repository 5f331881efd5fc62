// Recording on the emulator, `run --replay`, and `shmemlab replay`.

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <csignal>
#include <fstream>
#include <regex>

#include "tests/support/traces.hpp"

namespace shmemlab::test::replay_cases {
namespace {

namespace fs = std::filesystem;

Program host() { return Program("replay.c"); }

Result again(const Program& program, const Recorded& recorded, const Words& arguments,
             Words options = {}, const Words& environment = {}) {
  options.insert(options.begin(), {"run", "--replay", recorded.trace});
  options.push_back(program.path());
  options.insert(options.end(), arguments.begin(), arguments.end());
  return run_command(options, environment);
}

/// How many results a replay has verified, and how many there are.
std::pair<int, int> verified_in(const Result& replay) {
  std::smatch counts;
  INFO(replay.err);
  REQUIRE(std::regex_search(replay.err, counts, std::regex(R"(verified (\d+) of (\d+))")));
  return {std::stoi(counts[1]), std::stoi(counts[2])};
}

double microseconds_in(const Result& prediction) {
  std::smatch time;
  INFO(prediction.err);
  REQUIRE(std::regex_search(prediction.err, time, std::regex(R"(would take ([\d.]+) (u|m|)s)")));
  return std::stod(time[1]) * (time[2] == "u" ? 1 : 1e3) * (time[2] == "" ? 1e3 : 1);
}

void check_replays(const Program& program, const Run& run) {
  INFO(fmt::format("{} --seed {} {}", fmt::join(run.arguments, " "), run.seed,
                   fmt::join(run.options, " ")));
  const Recorded recorded = record(program, run);
  REQUIRE_MESSAGE(recorded.result.status == 0, recorded.result.err);
  CHECK(program.run(run).out == recorded.result.out);

  const Result repeated = again(program, recorded, run.arguments);
  CHECK_MESSAGE(repeated.status == 0, repeated.err);
  CHECK(repeated.out == recorded.result.out);

  const Result steered = again(program, recorded, run.arguments, {"--steer", "--seed", "77"});
  CHECK_MESSAGE(steered.status == 0, steered.err);
  CHECK(sorted_lines(steered.out) == sorted_lines(recorded.result.out));

  const Result alone = run_command({"replay", recorded.trace});
  CHECK_MESSAGE(alone.status == 0, alone.err);
  const auto [verified, results] = verified_in(alone);
  CHECK(3 * verified >= 2 * results);
}

TEST_CASE("a recorded run is repeated by its seed, by its order, and without its program") {
  const std::vector<Words> options{
      {}, {"--delivery", "ordered"}, {"--delivery", "eager"}, {"--machine", "mi300x"}};
  for (const char* scenario :
       {"tickets", "arrivals", "polls", "locks", "threads", "everything", "reused_flag", "leave"}) {
    for (std::uint64_t seed = 0; seed < options.size(); ++seed)
      check_replays(host(), {{scenario}, seed == 3 ? 10 : 4, seed, options[seed]});
  }
}

TEST_CASE("the calls of kernels and streams are repeated in the same ways") {
  for (std::uint64_t seed = 1; seed <= 3; ++seed)
    check_replays(Program("replay.hip"), {.pes = 3, .seed = seed});
}

TEST_CASE("these scenarios do depend on their schedule") {
  for (const char* scenario : {"tickets", "arrivals", "polls", "locks", "threads"})
    CHECK(host().outputs({{scenario}, 4}, 4).size() > 1);
}

TEST_CASE("a program that has changed is stopped at the first event that differs") {
  const Recorded recorded = record(host(), Run{{"changing"}, 3});
  for (const Words& options : {Words{}, Words{"--steer"}}) {
    const Result other = again(host(), recorded, {"changing"}, options, {"VALUE=7"});
    CHECK(other.status == 2);
    check_contains(other.err, {"differs from '" + recorded.trace + "' at event",
                               host().line("changing"), "value=1", "value=7"});
    const Result more = again(host(), recorded, {"changing"}, options, {"MORE=1"});
    CHECK(more.status == 2);
    check_contains(more.err, {"at event", "This run has:  PE 1: shmem_fence", host().line("more")});
  }
  check_contains(again(host(), recorded, {"changing"}, {"-n", "4"}).err, {"is of 3 PEs"});
}

TEST_CASE("a repeated run stops at an event") {
  const Recorded recorded = record(host(), Run{{"tickets"}, 3});
  for (Words options : {Words{}, Words{"--steer"}}) {
    options.insert(options.end(), {"--stop-at", "50"});
    const Result stopped = again(host(), recorded, {"tickets"}, options);
    CHECK(stopped.status == 0);
    CHECK(stopped.out.empty());
    check_contains(stopped.err, {"stopped before event 50: PE", "replay.c:"});
  }
}

TEST_CASE("a repeated run stops at its event in the debugger" * doctest::skip(sanitized())) {
  const Recorded recorded = record(host(), Run{{"tickets"}, 3});
  const Result debugged =
      run_command({"run", "--replay", recorded.trace, "--stop-at", "50", "gdb", "-batch", "-ex",
                   "run", "-ex", "bt", "-ex", "continue", "--args", host().path(), "tickets"});
  check_contains(debugged.out, {"SIGTRAP", "tickets", "exited normally"});
  check_contains(debugged.out, lines_of(recorded.result.out));
}

TEST_CASE("a recorded hang gives its deadlock report without the program") {
  const Recorded recorded = record(host(), Run{{"hang"}, 3});
  const Words parts{host().line("wait"), host().line("barrier"), "`flag` to be == 0; it is 5"};
  check_finding(again(host(), recorded, {"hang"}), "deadlock", parts);
  const Result alone = run_command({"replay", recorded.trace});
  CHECK(alone.status == 66);
  check_contains(alone.err, parts);
  CHECK(alone.err.starts_with("shmemlab: deadlock:"));
  CHECK(alone.err.ends_with(fmt::format("\n{} replay {}\n", tool("shmemlab"), recorded.trace)));
}

TEST_CASE("a run that crashes or is killed leaves all that it had done") {
  for (const auto& [scenario, status] : {std::pair{"crash", 128 + SIGSEGV}, {"killed", -SIGKILL}}) {
    const Recorded recorded = record(host(), Run{{scenario}, 3});
    CHECK(recorded.result.status == status);
    CHECK(again(host(), recorded, {scenario}).status == status);
    const Result alone = run_command({"replay", recorded.trace});
    CHECK(alone.status == 0);
    CHECK(verified_in(alone).second == 3 * 40);
    check_contains(alone.err, {status > 0 ? "PE 1 crashed with SIGSEGV" : "its run was killed"});
  }
}

TEST_CASE("a replay finds races, but none where the program may have given the order itself") {
  for (std::uint64_t seed = 1; seed <= 3; ++seed) {
    const Result ordered =
        run_command({"replay", record(host(), Run{{"own_flag"}, 3, seed}).trace});
    CHECK(ordered.status == 0);
    check_contains(ordered.err, {"shmemlab check --replay"});

    const Recorded racy = record(host(), Run{{"race"}, 3, seed});
    const Result found = run_command({"replay", racy.trace});
    CHECK(found.status == 66);
    check_contains(found.err, {"shmemlab: race: on byte 24 of `flags` on PE 0", "found 1 race",
                               host().line("first"), host().line("second")});
    const fs::path known = scratch_folder("known") / "races";
    std::ofstream(known) << "variable:flags\n";
    CHECK(run_command({"replay", "--suppress", known, racy.trace}).status == 0);
  }
}

TEST_CASE("a replay gives the misuse that ended the recorded run") {
  const Result alone = run_command({"replay", record(host(), Run{{"overrun"}}).trace});
  check_finding(alone, "misuse", {host().line("overrun"), "past the end"});
}

TEST_CASE("kept payloads let a replay verify more than hashes do") {
  const auto verified_with = [](const Words& options) {
    return verified_in(
        run_command({"replay", record(host(), Run{{"parts"}, 3, 1, options}).trace}));
  };
  CHECK(verified_with({}) == std::pair{3, 6});
  CHECK(verified_with({"--payloads"}) == std::pair{6, 6});
}

TEST_CASE("a replay on a machine predicts what a run there takes") {
  const Recorded untimed = record(host(), Run{{"relay"}, 4});
  const Recorded timed = record(host(), Run{{"relay"}, 4, 1, {"--machine", "mi300x"}});
  const auto on = [&](const std::string& machine) {
    return microseconds_in(run_command({"replay", "--machine", machine, untimed.trace}));
  };
  CHECK(on("mi300x") == doctest::Approx(std::stod(timed.result.out)).epsilon(0.05));
  CHECK(on("mi355x") < on("mi300x"));
  for (const char* scenario : {"polls", "locks", "threads", "everything", "hang"}) {
    const Result result =
        run_command({"replay", "--machine=mi250x", record(host(), Run{{scenario}, 12}).trace});
    CHECK(result.status == 0);
    CHECK(microseconds_in(result) > 0);
  }
}

TEST_CASE("a damaged trace is refused by name, unless it is to be salvaged") {
  const Recorded recorded = record(host(), Run{{"tickets"}, 3});
  std::fstream file(recorded.trace, std::ios::in | std::ios::out | std::ios::binary);
  file.seekg(-1, std::ios::end);
  const int last = file.get();
  file.seekp(-1, std::ios::end).put(static_cast<char>(~last)).flush();
  for (const Result& refused :
       {run_command({"replay", recorded.trace}), again(host(), recorded, {"tickets"})}) {
    CHECK(refused.status == 2);
    check_contains(refused.err, {recorded.trace, "--salvage"});
  }
  CHECK(run_command({"replay", "--salvage", recorded.trace}).status == 0);
  CHECK(again(host(), recorded, {"tickets"}, {"--salvage"}).out == recorded.result.out);
}

TEST_CASE("a trace is never written where it cannot be, or over the one being read") {
  const Result nowhere = host().run({{"tickets"}, 2, 1, {"--trace", "/no/such/folder/a.trace"}});
  CHECK(nowhere.status == 2);
  check_contains(nowhere.err, {"/no/such/folder/a.trace"});
  const Recorded recorded = record(host(), Run{{"tickets"}});
  CHECK(again(host(), recorded, {"tickets"}, {"--trace", recorded.trace}).status == 2);
  CHECK(run_command({"replay", recorded.trace}).status == 0);
}

TEST_CASE("every stored trace still replays") {
  int count = 0;
  for (const fs::directory_entry& entry : fs::directory_iterator(source_path("traces"))) {
    const fs::path& file = entry.path();
    if (file.extension() != ".trace") continue;
    ++count;
    const Result alone = run_command({"replay", file});
    INFO(file.string(), "\n", alone.err);
    if (file.stem().string().ends_with("hang")) {
      CHECK(alone.status == 66);
      CHECK(alone.err.starts_with("shmemlab: deadlock:"));
    } else {
      CHECK(alone.status == 0);
      CHECK(verified_in(alone).first > 0);
    }
    CHECK(run_command({"replay", "--machine", "mi300x", file}).status == 0);
  }
  CHECK(count >= 5);
}

}  // namespace
}  // namespace shmemlab::test::replay_cases
