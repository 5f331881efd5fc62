#pragma once

#include "sim/launch/options.hpp"
#include "tools/explore/worker_pool.hpp"

namespace shmemlab::tools {

/// How two runs of one schedule differ, in words, or null.
const char* difference(const Verdict& a, const Verdict& b);

/// What the searches and the report of one exploration share.
class Session {
 public:
  /// The options of the runs are in the environment.
  Session(const JobCommand& program, std::size_t jobs);

  /// Runs the plain schedule, whose length and time set the limits of the other trials.
  Verdict run_plain();
  /// Does that twice, to see whether the program is deterministic.
  std::optional<Failure> probe();
  /// Runs the trial again, and warns once if it goes differently. Returns the new verdict.
  Verdict repeat(const Trial& trial, const Verdict& before);
  /// A terminal keeps redrawing the line. A log gets one for each fifth of the runs, and for each
  /// ten seconds without one.
  void show_progress(std::uint64_t passed, std::uint64_t most_runs);
  /// The error of a run that has refused its settings, or met a limit of the emulator.
  static std::optional<std::string> usage_error_of(const Verdict& verdict);
  /// Throws that as a UsageError.
  static void check_usable(const Verdict& verdict);

  /// A patience that lets any thread of the plain run get to its end.
  [[nodiscard]] std::uint64_t full_patience() const;
  /// Whether the search may vary SHMEMLAB_STREAMS, because the user has not set it.
  [[nodiscard]] static bool varies_streams();
  /// The sizes of node that the search may try: none if the user has chosen the nodes, and else
  /// those that split the PEs evenly.
  [[nodiscard]] std::vector<int> node_sizes() const;
  /// The `shmemlab run` command for a trial. Its settings are put in our own environment for it.
  [[nodiscard]] std::string command_for(const Failure& failure) const;

  WorkerPool pool;
  const sim::Options options = sim::Options::from_environment();
  Trial plain;
  Tally plain_tally;
  bool deterministic = true;

 private:
  Words program_;
  Stopwatch since_progress_;
};

}  // namespace shmemlab::tools
