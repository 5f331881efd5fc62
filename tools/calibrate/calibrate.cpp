#include "tools/calibrate/calibrate.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <iterator>
#include <sstream>

#include "sim/timing/machine_file.hpp"
#include "src/settings/settings.hpp"
#include "src/support/posix.hpp"
#include "tools/calibrate/fit.hpp"
#include "tools/common/sink.hpp"
#include "tools/common/temporary_folder.hpp"
#include "tools/driver/installation.hpp"

namespace shmemlab::tools {
namespace {

namespace fs = std::filesystem;
using sim::timing::Cluster;

/// Holds the probe. It is in the current folder if possible, since the other nodes of a cluster
/// must see it.
class WorkFolder {
 public:
  // An interrupt ends the child that is running, and this process outlives it to clean up.
  WorkFolder() : on_interrupt_(std::signal(SIGINT, [](int) {})) {
    try {
      folder_ = std::make_unique<TemporaryFolder>(fs::current_path() / ".shmemlab-calibrate-");
    } catch (const std::system_error&) {
      folder_ =
          std::make_unique<TemporaryFolder>(fs::temp_directory_path() / ".shmemlab-calibrate-");
    }
  }
  ~WorkFolder() {
    folder_.reset();
    std::signal(SIGINT, on_interrupt_);
  }
  WorkFolder(const WorkFolder&) = delete;
  WorkFolder& operator=(const WorkFolder&) = delete;

  [[nodiscard]] fs::path file(const char* name) const { return folder_->path() / name; }

 private:
  void (*on_interrupt_)(int);
  std::unique_ptr<TemporaryFolder> folder_;
};

void run_or_throw(Words words, int output, std::string_view failure) {
  const std::optional<fs::path> program = find_executable(words.front());
  if (!program)
    throw UsageError(fmt::format("{}: there is no program '{}'", failure, words.front()));
  words.front() = *program;
  const Outcome outcome = run_and_capture(words, output);
  if (!outcome.succeeded())
    throw UsageError(fmt::format("{}:\n{}\n{}", failure, fmt::join(words, " "), outcome.messages));
}

void build_probe(const std::string& backend, const fs::path& probe) {
  fmt::print(stderr, "shmemlab: building the probe for the {} backend\n", backend);
  run_or_throw({installed_file("bin/shmemlab-hipcc"), "--backend=" + backend, "-O2",
                own_file("probe/probe.hip"), "-o", probe},
               STDERR_FILENO, "the probe could not be built");
}

Readings read_readings(const fs::path& path, std::string source) {
  const std::optional<std::string> text = read_start(path, 4 * mib);
  if (!text) throw UsageError(fmt::format("cannot read {}: {}", source, std::strerror(errno)));
  return {*text, std::move(source)};
}

Words launcher_of(const CalibrateRequest& request) {
  std::istringstream text(request.launcher.value_or(SHMEMLAB_MPIRUN));
  Words words{std::istream_iterator<std::string>(text), {}};
  if (words.empty()) throw UsageError("--launcher must name a command, such as mpirun or srun");
  if (!find_executable(words.front()))
    throw UsageError(fmt::format("there is no launcher '{}'; see --launcher", words.front()));
  return words;
}

/// `env` passes the settings, as every launcher has another flag for that.
Readings run_probe(const CalibrateRequest& request, const WorkFolder& folder,
                   const Words& settings) {
  Words words = launcher_of(request);
  append(words, {"-n", request.pes, "env", "ROCSHMEM_HEAP_SIZE=64M"});
  append(words, settings);
  words.push_back(folder.file("probe"));
  if (request.quick) append(words, {"1", "100", "2"});
  const fs::path path = folder.file("output");
  const int output = open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  run_or_throw(words, output, "the probe failed");
  close(output);
  return read_readings(path, "the output of " + words.front());
}

std::vector<Readings> measure(const CalibrateRequest& request) {
  launcher_of(request);
  const WorkFolder folder;
  build_probe(request.backend, folder.file("probe"));
  fmt::print(stderr, "shmemlab: measuring {} PEs\n", request.pes);
  const Setting& split = settings::pes_per_node;
  const auto split_at = [&](std::string_view pes) {
    return Words{fmt::format("{}={}", split.name, pes)};
  };
  std::vector runs{run_probe(request, folder, split.text() ? split_at(*split.text()) : Words{})};
  if (!has_far_peer(runs.front())) {
    fmt::print(stderr, "shmemlab: measuring them again, as two pretend nodes\n");
    const auto half = (static_cast<std::uint64_t>(runs.front()["pes"]) + 1) / 2;
    runs.push_back(run_probe(request, folder, split_at(std::to_string(half))));
  } else if (!has_near_peer(runs.front()) && runs.front()["host_pes"] > 1 && split.text()) {
    fmt::print(stderr, "shmemlab: measuring them again, as one node\n");
    runs.push_back(run_probe(request, folder, split_at(std::to_string(split.max))));
  }
  return runs;
}

std::string describe(std::span<const Readings> runs, const Cluster& cluster) {
  std::string notes = fmt::format("Measured by shmemlab {} calibrate, with {} PEs.",
                                  SHMEMLAB_VERSION, runs.front()["pes"]);
  if (std::ranges::none_of(runs, has_near_peer))
    notes += " No two shared a node, so the figures within a node are the base's.";
  const auto far = std::ranges::find_if(runs, has_far_peer);
  if (far == runs.end()) {
    notes += " All shared a node, so the figures between nodes are the base's.";
  } else if ((*far)["host_pes"] > (*far)["node_pes"]) {
    notes += " The figures between nodes are those of pretend nodes on one host.";
  }
  return notes + fmt::format(" The GPU's model, {}, was not measured.", cluster.gpu.model->name);
}

}  // namespace

int calibrate(const CalibrateRequest& request) {
  constexpr Setting backend = settings::one_of("", "", "mpi|hip");
  constexpr Setting pes{
      .name = "", .kind = Setting::Kind::count, .min = 2, .max = settings::pes.max};
  CalibrateRequest checked = request;
  checked.backend = backend.parse(request.backend, "--backend") == 0 ? "mpi" : "hip";
  checked.pes = std::to_string(pes.parse(request.pes, "-n"));
  const std::uint64_t pes_per_node =
      request.pes_per_node ? settings::pes.parse(*request.pes_per_node, "--pes-per-node") : 0;
  const auto base = sim::timing::choose_machine(request.base, "--base").cluster;
  if (!base) throw UsageError(fmt::format("--base is '{}', which is only a GPU", request.base));
  Words inputs = request.saved_outputs;
  inputs.push_back(request.base);
  if (request.probe) {
    check_output({*request.probe, OutputKind::probe}, inputs);
    return build_probe(checked.backend, *request.probe), 0;
  }

  std::vector<Readings> runs;
  for (const std::string& path : request.saved_outputs) runs.push_back(read_readings(path, path));
  const std::string output = request.output.value_or("-");
  if (output != "-") check_output({output, OutputKind::machine}, inputs);
  if (runs.empty()) runs = measure(checked);
  Cluster cluster = fit_machine(runs, *base);
  cluster.name = "calibrated";
  cluster.notes = describe(runs, cluster);
  if (pes_per_node != 0) cluster.pes_per_node = static_cast<int>(pes_per_node);

  const std::string text = to_json(cluster, sim::timing::Layout::for_people);
  if (output == "-") return fmt::print("{}", text), 0;
  try {
    Sink sink(output, OutputKind::machine);
    sink.text = text;
    sink.finish();
  } catch (const UsageError& error) {
    fmt::print("{}", text);
    throw UsageError(fmt::format("{}; the machine went to standard output", error.what()));
  }
  fmt::print(stderr, "shmemlab: wrote {}. {}\n", output, cluster.notes);
  return 0;
}

}  // namespace shmemlab::tools
