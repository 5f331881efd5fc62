#pragma once

#include <optional>
#include <string>

#include "sim/launch/recorded_options.hpp"
#include "tools/command/subcommand.hpp"
#include "tools/common/script_job.hpp"

namespace shmemlab::tools {

/// The options of `run`, `check`, `explore` and `replay`, as typed.
struct RunRequest {
  std::optional<std::string> pes;
  std::optional<std::string> seed;
  std::optional<std::string> schedule;
  std::optional<std::string> delivery;
  std::optional<std::string> machine;
  std::optional<std::string> timeout;
  std::optional<std::string> trace;
  bool keeps_payloads = false;
  std::optional<std::string> replay;
  /// What of the trace the run follows. By default, the best that the trace allows.
  std::optional<sim::tracing::ReplayMode> replay_mode;
  bool salvages = false;
  std::optional<std::string> stop_at;
  bool checks = false;
  bool strict = false;
  std::optional<std::string> suppressions;
  std::optional<std::string> json;
  std::string subcommand;
  std::optional<std::string> junit;
  bool in_gdb = false;
  Words allowed;
  Words environment;
  Words program;
};

/// The options that `run`, `check` and `explore` share, and the program.
void add_run_options(CLI::App& command, RunRequest& request);
/// The options that `run` and `check` have, and `explore` does not.
void add_single_run_options(CLI::App& command, RunRequest& request);

/// Checks the request, and puts its options in the environment. Throws UsageError.
void pass_options(const RunRequest& request);
/// As pass_options(), and returns what to execute, with address randomisation turned off. With
/// `--junit` it returns in a child; see supervise().
JobCommand prepare(const RunRequest& request);

/// Becomes the program, which holds the emulator. Throws UsageError.
int run(const RunRequest& request);

}  // namespace shmemlab::tools
