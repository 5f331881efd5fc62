// `shmemlab machine`.

#include <fmt/core.h>

#include "sim/timing/machine_file.hpp"
#include "src/settings/settings.hpp"
#include "tools/command/subcommand.hpp"

namespace shmemlab::tools {
namespace {

int print_machine(const std::optional<std::string>& name) {
  using namespace sim::timing;
  if (!name) {
    for (const Cluster& preset : presets()) fmt::print("{}  {}\n", preset.name, preset.notes);
    return 0;
  }
  const MachineChoice choice = choose_machine(*name, "the machine");
  if (!choice.cluster) {
    throw UsageError(
        fmt::format(R"({} is only a GPU; a machine file takes it as "gpu": {{"model": "{}"}})",
                    *name, choice.gpu->name));
  }
  fmt::print("{}", to_json(*choice.cluster, Layout::for_people));
  return 0;
}

}  // namespace

void add_machine(CLI::App& app) {
  CLI::App& command =
      add_subcommand(app, {"machine",
                           "List the presets, or print a machine with all its figures",
                           {"shmemlab machine mi300x > mine.json", "shmemlab machine mine.json"},
                           "Given a file, it checks it and fills in what the file leaves out."});
  command.add_option("MACHINE", add_action(command, print_machine), "A preset or a machine file")
      ->type_name("mi300x|mi250x|mi355x|FILE");
}

}  // namespace shmemlab::tools
