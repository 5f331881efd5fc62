// `shmemlab explore`.

#include "tools/explore/explore.hpp"

#include "src/settings/settings.hpp"
#include "tools/command/run.hpp"
#include "tools/command/subcommand.hpp"
#include "tools/driver/installation.hpp"

namespace shmemlab::tools {
namespace {

struct Exploration {
  ExploreRequest search;
  RunRequest runs;
};

int explore_program(const Exploration& request) {
  if (settings::trace.text())
    throw UsageError(
        "explore records no trace; unset SHMEMLAB_TRACE, and add --trace to the command that it "
        "prints");
  Ranks ranks(own_file("explore-relay"));
  const SearchOptions search(request.search, ranks);
  RunRequest runs = request.runs;
  if (ranks.rank() != 0) runs.junit.reset();
  return explore(search, ranks, prepare(runs));
}

}  // namespace

void add_explore(CLI::App& app) {
  CLI::App& command =
      add_subcommand(app, {"explore",
                           "Look for a schedule that makes a program fail",
                           {"shmemlab explore -n 4 --runs 20000 ./ring",
                            "mpirun -n 64 shmemlab explore -n 4 --runs 1000000 ./ring"}});
  auto& [search, runs] = add_action(command, explore_program);
  add_value(command, "--runs", search.runs, "K", "The most schedules to try");
  command.add_flag("--exhaustive", search.exhaustive, "Try every schedule of a small program");
  add_value(command, "--jobs,-j", search.jobs, "J", "Runs at a time; one for each core by default");
  command.add_flag("--check", runs.checks, "Look for races in each schedule too");
  add_run_options(command, runs);
  command.get_option("-n")->required();
}

}  // namespace shmemlab::tools
