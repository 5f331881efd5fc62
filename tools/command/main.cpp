// The `shmemlab` command.

#include <fmt/core.h>

#include <cstring>

#include "src/settings/output_file.hpp"
#include "src/settings/settings.hpp"
#include "tools/command/launcher.hpp"
#include "tools/command/subcommand.hpp"
#include "tools/common/status_line.hpp"

namespace shmemlab::tools {
namespace {

void add_subcommands(CLI::App& app, std::string_view first_argument) {
  add_run(app);
  // Describing the others would be a tenth of a short run's time.
  if (first_argument == "run") return;
  add_check(app);
  add_explore(app);
  add_replay(app);
  add_trace(app);
  add_machine(app);
  add_calibrate(app);
  add_info(app);
  add_env(app);
  add_completion(app);
  add_man_pages(app);
}

/// Such as "shmemlab trace dump": as far as the command line has been understood.
std::string chosen_command(const CLI::App& app) {
  const std::vector<CLI::App*> chosen = app.get_subcommands();
  return app.get_name() + (chosen.empty() ? "" : " " + chosen_command(*chosen.front()));
}

int run_command(int argc, char** argv) {
  const About about{"shmemlab",
                    "Run rocSHMEM and OpenSHMEM programs without GPUs",
                    {"shmemlab-hipcc -fsanitize=shmem ring.hip -o ring", "shmemlab run -n 8 ./ring",
                     "shmemlab check -n 8 ./ring", "shmemlab explore -n 4 ./ring"},
                    "Build programs with shmemlab-cc, shmemlab-c++ or shmemlab-hipcc. Each command "
                    "has a --help."};
  CLI::App app(about.summary, about.name);
  app.footer(footer_of(about));
  app.set_version_flag("--version", "shmemlab " SHMEMLAB_VERSION);
  add_subcommands(app, argc > 1 ? argv[1] : "");
  app.require_subcommand(0, 1);
  if (const std::string name = program_invocation_short_name; is_launcher_name(name))
    return launch_as(name, Words(argv + 1, argv + argc), *app.get_subcommand("run"));
  try {
    app.parse(argc, argv);
  } catch (const CLI::RuntimeError& done) {
    return done.get_exit_code();
  } catch (const CLI::Success& help) {
    return app.exit(help);
  } catch (const CLI::ParseError& error) {
    throw UsageError(fmt::format("{}; see {} --help", error.what(), chosen_command(app)));
  }
  throw UsageError(fmt::format("a command is required; see {} --help", chosen_command(app)));
}

}  // namespace
}  // namespace shmemlab::tools

int main(int argc, char** argv) try {
  const int status = shmemlab::tools::run_command(argc, argv);
  if (std::fflush(stdout) != 0) shmemlab::refuse_output("/dev/stdout", std::strerror(errno));
  return status;
} catch (const std::exception& error) {
  shmemlab::tools::report({shmemlab::Finding::Kind::error, fmt::format("{}\n", error.what())});
  return shmemlab::usage_exit_status;
}
