// The `shmemlab` command.

#include <fmt/core.h>

#include <CLI/CLI.hpp>

#include "src/core/settings.hpp"
#include "tools/command/run.hpp"

namespace shmemlab::tools {
namespace {

void add_run_options(CLI::App& command, RunRequest& request) {
  const auto once = [&](const char* flag, auto& value, const char* placeholder, const char* help) {
    return command.add_option(flag, value, help)->type_name(placeholder)->take_last();
  };
  const auto repeated = [&](const char* flag, Words& values, const char* placeholder,
                            const char* help) {
    command.add_option(flag, values, help)->type_name(placeholder)->allow_extra_args(false);
  };
  once("-n", request.pes, "N", "The number of PEs")->required();
  once("--seed", request.seed, "S", "Picks the schedule; 1 by default");
  once("--delivery", request.delivery, "any|ordered|eager",
       "How weakly operations land; any by default");
  once("--machine", request.machine, "mi300x|mi250x|mi355x|w7900",
       "Each PE's GPU; w7900 has waves of 32");
  repeated("--allow", request.allowed, "NAME", "Make a misuse a warning");
  once("--timeout", request.timeout, "SECONDS", "End the run, and say where each PE was");
  repeated("--env", request.environment, "NAME=VALUE", "Set an environment variable");
  command.add_option("PROGRAM", request.program, "The program and its arguments")
      ->type_name("[ARGS]")
      ->required();
  command.positionals_at_end();
}

int run_command(int argc, char** argv) {
  CLI::App app("Runs rocSHMEM and OpenSHMEM programs without GPUs.", "shmemlab");
  app.set_version_flag("--version", "shmemlab " SHMEMLAB_VERSION);
  RunRequest request{.launcher = argv[0]};
  CLI::App& run_app = *app.add_subcommand("run", "Run a program on the emulator");
  run_app.footer("Example: shmemlab-cc ring.c -o ring && shmemlab run -n 8 ./ring");
  add_run_options(run_app, request);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help) {
    return app.exit(help);
  } catch (const CLI::ParseError& error) {
    throw UsageError(fmt::format("{}; see shmemlab {}--help", error.what(), run_app ? "run " : ""));
  }
  if (!run_app) throw UsageError("a command is required; see shmemlab --help");
  run(request);
}

}  // namespace
}  // namespace shmemlab::tools

int main(int argc, char** argv) try {
  return shmemlab::tools::run_command(argc, argv);
} catch (const std::exception& error) {
  fmt::print(stderr, "shmemlab: error: {}\n", error.what());
  return shmemlab::usage_exit_status;
}
