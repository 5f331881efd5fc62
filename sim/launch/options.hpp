// The options of a run. The launcher checks them and the emulator obeys them, with one parser.
#pragma once

#include <bitset>
#include <chrono>
#include <climits>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include <vector>
#include "sim/timing/gpu_model.hpp"
#include "src/backend/misuse.hpp"

namespace shmemlab::algorithms {
struct Tuning;
}

namespace shmemlab::sim {

namespace timing {
struct Cluster;
}

enum class Delivery : std::uint8_t { any, ordered, eager };
enum class Checking : std::uint8_t { off, on, strict };
using RuleSet = std::bitset<64>;

struct Options {
  int pes = 1;
  std::uint64_t seed = 0;
  std::string schedule;  ///< Empty if the run follows its seed.
  Delivery delivery = Delivery::any;
  Checking checking = Checking::off;
  RuleSet allowed;
  const gpu::Model* gpu = gpu::all_models().data();
  std::shared_ptr<const timing::Cluster> cluster;  ///< Null if the run is not timed.
  std::string machine;                             ///< As `--machine` takes it, or empty.
  int node_size = INT_MAX;                         ///< The PEs of a node, if there is no cluster.
  double timeout_seconds = 0;                      ///< Zero for none.
  std::size_t stack_bytes = 0;
  std::size_t kernel_stack_bytes = 0;
  std::size_t max_resident_groups = 0;
  std::size_t max_threads = 0;
  std::size_t max_pending_bytes = 0;
  std::size_t max_memory_bytes = 0;
  std::uint64_t progress_seconds = 0;  ///< Zero for none.
  /// A loop that reads the clock may have a time-out, so it gets this long before it is endless.
  std::chrono::hours longest_time_out{24};
  std::uint64_t poll_budget = 0;
  bool serial_streams = false;
  bool portable_collectives = false;
  bool audits_collectives = false;  ///< The race detector sees the algorithms, not their meaning.
  std::shared_ptr<const algorithms::Tuning> host_tuning;
  std::shared_ptr<const algorithms::Tuning> kernel_tuning;

  /// Throws UsageError.
  static Options from_environment();

  /// The launcher fills one node after another.
  [[nodiscard]] int pes_per_node() const;
  /// The PEs that share a node with that one.
  [[nodiscard]] Triplet node_of(int rank) const;
  [[nodiscard]] bool allows(Rule rule) const { return allowed[static_cast<std::size_t>(rule)]; }
};

/// Names separated by commas. Throws a UsageError that calls the value `label`.
RuleSet parse_allowed(std::string_view text, std::string_view label);

/// The word as a POSIX shell needs it, on one line.
std::string shell_quoted(std::string_view word);
/// The words, each quoted so, with spaces between them.
std::string command_text(const std::vector<std::string>& words);

/// The command line that gives this run again. It reads settings from the environment.
std::string repeat_command(const Options& options, const std::vector<std::string>& program);

}  // namespace shmemlab::sim
