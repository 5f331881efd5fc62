// `shmemlab info`.

#include <fmt/format.h>

#include "src/backend/misuse.hpp"
#include "src/settings/settings.hpp"
#include "tools/command/subcommand.hpp"
#include "tools/common/status_line.hpp"
#include "tools/driver/backend.hpp"
#include "tools/driver/installation.hpp"

namespace shmemlab::tools {
namespace {

void print_row(std::string_view name, std::string_view text) {
  fmt::print("  {:<32} {}\n", name, text);
}

void print_setting(const Setting& setting) {
  print_row(setting.name, setting.help);
  if (const std::string limits = setting.default_and_limits(); !limits.empty())
    print_row("", limits);
  const std::optional<std::string_view> text = setting.text();
  if (!text) return;
  print_row("", fmt::format("now '{}'", *text));
  try {
    if (setting.kind != Setting::Kind::text) static_cast<void>(setting.value());
  } catch (const UsageError& error) {
    print_row("", error.what());
  }
}

int print_info(const NoOptions& /*request*/) {
  fmt::print("shmemlab {}\n\nBackends\n", SHMEMLAB_VERSION);
  for (const Backend backend : {Backend::sim, Backend::mpi, Backend::hip})
    print_row(name_of(backend), describe(backend));

  fmt::print("\nFiles\n");
  print_row("installation", installed_file("").parent_path().string());
  const std::filesystem::path toolchain = installed_file("share/shmemlab/sim.cmake");
  print_row("CMake toolchain",
            (exists(toolchain) ? toolchain : toolchain.parent_path() / "hip.cmake").string());
  print_row("hipcc, oshcc, mpirun and others", own_file("compat/bin").string());
  print_row("gdb's commands", installed_file("share/shmemlab/gdb.py").string());

  for (const settings::Group& group : settings::groups) {
    fmt::print("\n{}\n", group.title);
    for (const Setting* setting : group.members) print_setting(*setting);
  }
  fmt::print("\nMisuses that --allow takes\n");
  for (const RuleInfo& rule : all_rules()) {
    if (rule.survivable) fmt::print("  {}\n", rule.name);
  }
  for (const std::string& warning : warnings_of_unknown_settings())
    report({Finding::Kind::warning, warning});
  return 0;
}

}  // namespace

void add_info(CLI::App& app) {
  add_action(
      add_subcommand(app, {"info", "Show the backends, settings and limits", {"shmemlab info"}}),
      print_info);
}

}  // namespace shmemlab::tools
