#include <doctest/doctest.h>
#include <fmt/core.h>

#include <fstream>
#include <map>
#include <regex>
#include <sstream>

#include "tests/support/jobs.hpp"

namespace shmemlab::test::calibrate_cases {
namespace {

namespace fs = std::filesystem;

Result command(const Words& arguments, const Words& environment = {}) {
  Words words{tool("shmemlab")};
  words.insert(words.end(), arguments.begin(), arguments.end());
  return execute(words, environment);
}

std::string output_of(const Result& result) {
  REQUIRE_MESSAGE(result.status == 0, result.err);
  return result.out;
}

void check_refusal(const Result& result, const Words& parts) {
  CHECK(result.status == 2);
  check_contains(result.err, parts);
}

std::string saved(const fs::path& path, const std::string& text) {
  std::ofstream(path) << text;
  return path;
}

/// Unlike the base of a calibration in all that the probe measures.
constexpr const char* unknown_machine = R"({"version": 1, "pes_per_node": 2,
  "node": {"latency_ns": 300, "link_gb_per_s": 11,
           "cache_read_gb_per_s": 2, "cache_write_gb_per_s": 5},
  "network": {"latency_ns": 6000, "card_gb_per_s": 3, "cards_per_node": 1},
  "host": {"call_ns": 40, "fence_ns": 90, "local_gb_per_s": 18, "far": {"put": {"call_ns": 900}},
           "near": {"put": {"call_ns": 70, "copy_gb_per_s": 9}, "atomic": {"call_ns": 500},
                    "get": {"copy_gb_per_s": 7, "completion_ns": 0}}}})";

/// The emulator stands in for a real backend, so that the test needs no quiet machine.
const std::string& probe_output() {
  static const std::string output =
      output_of(Program(source_path("tools/calibrate/probe/probe.hip"), {"-O0"})
                    .run({.arguments = {"1", "20", "1"},
                          .pes = 4,
                          .options = {"--machine", unknown_machine}}));
  return output;
}

std::map<std::string, double> predictions(const std::string& machine, int pes, Words options = {}) {
  options.insert(options.end(), {"--machine", machine});
  std::istringstream lines(
      output_of(Program("calibrated.c").run({.arguments = {"1"}, .pes = pes, .options = options})));
  std::map<std::string, double> times;
  for (std::string name; lines >> name;) lines >> times[name];
  return times;
}

TEST_CASE("a machine that was calibrated on another predicts what that one does") {
  const fs::path folder = scratch_folder("calibrate-fit");
  const std::string machine = folder / "machine.json";
  output_of(command({"calibrate", "--from", saved(folder / "out", probe_output()), "-o", machine}));
  for (const int pes : {2, 4}) {
    const auto expected = predictions(unknown_machine, pes);
    REQUIRE(expected.size() == 12);
    for (const auto& entry : predictions(machine, pes)) {
      CHECK_MESSAGE(entry.second / expected.at(entry.first) == doctest::Approx(1).epsilon(0.05),
                    entry.first, " on ", pes, " PEs");
    }
  }
}

TEST_CASE("a barrier between nodes costs MPI's, unless an algorithm is asked for") {
  const std::string machine = R"({"version": 2, "pes_per_node": 1, "host": {"quiet_ns": 0},
    "network": {"latency_ns": 9000, "barrier_round_ns": 700}})";
  CHECK(predictions(machine, 4).at("barrier") == doctest::Approx(1.4).epsilon(0.05));
  CHECK(predictions(machine, 2, {"--env", "SHMEMLAB_BARRIER=dissemination"}).at("barrier") > 9);
}

TEST_CASE("a run says which of its times the machine cannot predict") {
  const auto warnings = [](const char* parts, int pes_per_node) {
    const std::string machine = fmt::format(
        R"({{"version": 2, "pes_per_node": {}, "unpredicted": [{}]}})", pes_per_node, parts);
    return Program("calibrated.c")
        .run({.arguments = {"1"}, .pes = 2, .options = {"--machine", machine}})
        .err;
  };
  check_contains(warnings(R"("far")", 1),
                 {"warning:", "calibrated.c:", "not measured between nodes"});
  check_contains(warnings(R"("host_on_gpu")", 2), {"warning:", "operations on a GPU's heap"});
  CHECK(warnings(R"("far", "kernels", "pointers")", 2).empty());
  check_contains(warnings(R"("far", "moon")", 2),
                 {"unpredicted[1]", "near, far, kernels, pointers"});
}

TEST_CASE("the probe's output may be retyped, and is refused by name if it is not whole") {
  const fs::path folder = scratch_folder("calibrate-output");
  const auto fit = [&](const std::string& text) {
    return command({"calibrate", "--from", saved(folder / "probe.txt", text)});
  };
  const std::string& whole = probe_output();
  const std::string machine = output_of(fit(whole));
  CHECK(fit("\xef\xbb\xbf" + std::regex_replace(whole, std::regex("\n"), "\r\n")).out == machine);
  CHECK(fit("Welcome to node 7\n" + whole + "Job ended\n").out == machine);
  check_refusal(fit(whole.substr(0, whole.size() / 2)), {"probe.txt stops before"});
  check_refusal(fit("hello\n"), {"probe.txt is not the output of"});

  // Whatever one figure is, the result is a machine that can be used, or a refusal.
  const Words lines = lines_of(whole);
  const Words values{"0", "1e-300", "1e10", "nan", "-3", "0.5"};
  for (std::size_t i = 0; i < lines.size(); i += i < 6 ? 1 : 7) {
    std::string text = whole;
    const std::size_t space = lines[i].rfind(' ') + 1;
    text.replace(text.find(lines[i]) + space, lines[i].size() - space, values[i % values.size()]);
    const Result result = fit(text);
    INFO(lines[i]);
    if (result.status != 0) check_refusal(result, {"probe.txt"});
    if (result.status == 0) output_of(command({"machine", result.out}));
  }
}

TEST_CASE("calibrate measures the mpi backend, within a node and between pretend ones" *
          doctest::skip(!has_mpi_backend() || sanitized())) {
  const std::string machine = scratch_folder("calibrate-mpi") / "here.json";
  const Result result = command({"calibrate", "--quick", "-o", machine}, launcher_settings());
  CHECK_MESSAGE(result.status == 0, result.err);
  check_contains(result.err, {"as two pretend nodes", "wrote " + machine});
  const auto times = predictions(machine, 2);
  CHECK(times.at("checkpoint") > times.at("lookups") / 20);
  CHECK(times != predictions("mi300x", 2));
  check_contains(output_of(command({"machine", machine})),
                 {R"("holds_heap": false)", R"("kernels")"});
}

TEST_CASE("calibrate refuses bad usage before it measures, and spares the file that is there") {
  const fs::path folder = scratch_folder("calibrate-usage");
  check_refusal(command({"calibrate", "--backend", "sim"}), {"--backend is 'sim'", "mpi"});
  check_refusal(command({"calibrate", "-n", "1"}), {"-n is '1'"});
  check_refusal(command({"calibrate", "--base", "w7900"}), {"only a GPU"});
  check_refusal(command({"calibrate", "-o", folder / "no/file"}), {"cannot write", "no/file"});
  check_refusal(command({"calibrate", "-o", folder}), {"cannot write", "directory"});
  check_refusal(command({"calibrate", "--launcher", "no-such-launcher -v"}), {"no-such-launcher"});
  const std::string kept = saved(folder / "kept.json", "{}");
  check_refusal(command({"calibrate", "--from", folder / "gone", "-o", kept}), {"gone"});
  CHECK(fs::file_size(kept) == 2);
}

TEST_CASE("machine lists the presets, and prints files that give the same times") {
  const Words presets = lines_of(output_of(command({"machine"})));
  CHECK(presets.size() == 3);
  const std::string printed = output_of(command({"machine", "MI250X"}));
  check_contains(printed, {R"("pes_per_node": 8)", R"("model": "mi250x")"});
  const std::string file = saved(scratch_folder("calibrate-machine") / "my machine.json", printed);
  CHECK(predictions(file, 2) == predictions("mi250x", 2));
  check_refusal(command({"machine", "mi400"}), {"'mi400'", "mi300x, mi250x, mi355x"});
  check_refusal(command({"machine", "/dev/zero"}), {"/dev/zero is too large"});
  check_refusal(command({"machine", fs::path(file).parent_path()}), {"Is a directory"});
}

}  // namespace
}  // namespace shmemlab::test::calibrate_cases
