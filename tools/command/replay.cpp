// `shmemlab replay`.

#include <fmt/format.h>
#include <sys/mman.h>

#include "sim/launch/recorded_options.hpp"
#include "src/settings/settings.hpp"
#include "src/support/posix.hpp"
#include "tools/command/run.hpp"
#include "tools/command/subcommand.hpp"
#include "tools/driver/backend.hpp"
#include "tools/driver/installation.hpp"
#include "tools/trace/path/report.hpp"

namespace shmemlab::tools {
namespace {

struct ReplayRequest {
  std::string backend = "sim";
  RunRequest run;
};

/// The command line in its plainest form. Reports repeat it.
Words words_of(const ReplayRequest& request) {
  const RunRequest& run = request.run;
  Words words{program_invocation_name, "replay"};
  const auto add = [&](const char* flag, const std::optional<std::string>& value) {
    if (value) append(words, {flag, *value});
  };
  if (run.salvages) words.emplace_back("--salvage");
  add("--machine", run.machine);
  add("--seed", run.seed);
  add("--suppress", run.suppressions);
  for (const std::string& name : run.allowed) add("--allow", name);
  const std::string file = run.replay.value_or("");
  words.push_back(file.starts_with('-') ? "./" + file : file);
  return words;
}

/// The timed run is recorded, in memory unless the user wants the file, for its critical path.
int predict(const std::filesystem::path& replayer, RunRequest run, const Words& words) {
  if (!run.trace) {
    const int file = memfd_create("trace", 0);
    if (file < 0) throw_errno("cannot keep a trace");
    run.trace = fmt::format("/proc/self/fd/{}", file);
  }
  pass_options(run);
  const int status = run_and_wait(replayer, words);
  return status != 0 ? status : trace::inspect::critical_path({.file = *run.trace});
}

int replay(const ReplayRequest& request) {
  using sim::tracing::ReplayMode;
  RunRequest run = request.run;
  const Backend backend = backend_named(request.backend);
  const std::filesystem::path replayer = own_file(fmt::format("replay-{}", name_of(backend)));
  if (backend != Backend::sim && (run.machine || run.seed || !run.allowed.empty()))
    throw UsageError("--machine, --seed and --allow are for the emulator, not for --backend");
  run.replay_mode =
      backend != Backend::sim || run.machine ? ReplayMode::traffic : ReplayMode::calls;
  run.checks = run.replay_mode == ReplayMode::calls;
  if (run.suppressions && !run.checks)
    throw UsageError("--suppress is of no use with --machine or --backend, which find no races");
  if (run.machine) return predict(replayer, run, words_of(request));
  pass_options(run);
  become(replayer, words_of(request));
}

}  // namespace

void add_replay(CLI::App& app) {
  CLI::App& command = add_subcommand(
      app, {"replay",
            "Carry out a trace without its program",
            {"shmemlab replay ring.trace", "shmemlab replay --machine mi300x ring.trace",
             "mpirun -n 8 shmemlab replay --backend=hip ring.trace"},
            "It verifies the recorded results, and looks for races, deadlocks and misuse. With "
            "--machine or --backend it times the trace's traffic instead."});
  ReplayRequest& request = add_action(command, replay);
  RunRequest& run = request.run;
  add_value(command, "--backend", request.backend, "sim|mpi|hip",
            "Send the traffic through a real backend, under mpirun");
  add_value(command, "--machine", run.machine, "mi300x|mi250x|mi355x|FILE",
            "Predict the traffic's time on this machine, and show its critical path");
  add_value(command, "--seed", run.seed, "S", "Picks the machine's noise");
  add_value(command, "--trace", run.trace, "FILE", "Record the replay itself");
  add_values(command, "--allow", run.allowed, "NAME", "Make a misuse a warning");
  add_value(command, "--suppress,--suppressions", run.suppressions, "FILE", "Races to leave out");
  command.add_flag("--salvage", run.salvages, "Use the good part of a damaged trace");
  command.add_option("TRACE", run.replay, "The trace")->type_name("FILE")->required();
}

}  // namespace shmemlab::tools
