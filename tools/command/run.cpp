#include "tools/command/run.hpp"

#include <fmt/format.h>
#include <sys/personality.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "sim/launch/options.hpp"
#include "sim/launch/recorded_options.hpp"
#include "sim/launch/schedule.hpp"
#include "sim/launch/scripts.hpp"
#include "sim/launch/suppressions.hpp"
#include "sim/timing/machine_file.hpp"
#include "src/settings/output_file.hpp"
#include "src/settings/settings.hpp"
#include "src/support/parse.hpp"
#include "src/trace/input.hpp"
#include "tools/command/job_command.hpp"
#include "tools/command/supervisor.hpp"
#include "tools/common/elf_file.hpp"
#include "tools/driver/backend.hpp"
#include "tools/driver/installation.hpp"

namespace shmemlab::tools {
namespace {

namespace fs = std::filesystem;

void pass(const Setting& setting, const std::string& text) {
  setenv(setting.name, text.c_str(), 1);
}

void check_and_pass(const Setting& setting, const std::optional<std::string>& text,
                    std::string_view flag) {
  if (!text) return;
  static_cast<void>(setting.parse(*text, flag));
  pass(setting, *text);
}

std::string file_name(const std::string& name, std::string_view flag) {
  if (trimmed(name).empty()) throw UsageError(fmt::format("{} needs the name of a file", flag));
  return name;
}

void pass_file(const Setting& setting, const std::optional<std::string>& name,
               std::string_view flag) {
  if (name) pass(setting, file_name(*name, flag));
}

/// What the user types afterwards overrides what the trace says.
void adopt_trace(const RunRequest& request) {
  const trace::Input input(*request.replay, trace::Salvage{request.salvages});
  const trace::Description& recorded = input.description();
  if (request.pes &&
      settings::pes.parse(*request.pes, "-n") != static_cast<unsigned>(recorded.pes)) {
    throw UsageError(
        fmt::format("-n is {}, but '{}' is of {} PEs", *request.pes, input.path(), recorded.pes));
  }
  sim::tracing::adopt_settings(
      recorded, request.replay_mode.value_or(sim::tracing::best_replay_mode(recorded)));
  pass(settings::salvage, request.salvages ? "yes" : "no");
  pass(settings::replay, input.path());
  unsetenv(settings::trace.name);
}

[[noreturn]] void become_gdb(const JobCommand& job) {
  const auto& [executable, program, runs_for_each_pe, is_direct] = job;
  const std::optional<fs::path> gdb = find_executable("gdb");
  if (!gdb) throw UsageError("--gdb needs gdb, which is not on the PATH");
  if (!linked_for_emulator(executable) && (runs_for_each_pe || !sim::is_python(executable)))
    throw UsageError(
        fmt::format("--gdb needs the program itself, and '{}' only starts it", program.front()));
  unsetenv(settings::timeout.name);  // It would run on while the job is stopped.
  Words command{"gdb",    "-q",
                "-x",     installed_file("share/shmemlab/gdb.py"),
                "-ex",    "echo Type `run` to start the job, and `help shmem` for the commands.\\n",
                "--args", executable};
  command.insert(command.end(), program.begin() + 1, program.end());
  become(*gdb, command);
}

}  // namespace

void pass_options(const RunRequest& request) {
  if (request.replay) {
    adopt_trace(request);
  } else if (!request.pes) {
    throw UsageError("-n is required, unless --replay names a trace");
  }
  pass_file(settings::trace, request.trace, "--trace");
  if (request.keeps_payloads) pass(settings::trace_payloads, "keep");
  check_and_pass(settings::stop_at, request.stop_at, "--stop-at");
  for (const std::string& entry : request.environment) {
    const std::size_t equals = entry.find('=');
    if (equals == 0 || equals == std::string::npos) {
      throw UsageError(fmt::format("--env is '{}', but must be NAME=VALUE", entry));
    }
    setenv(entry.substr(0, equals).c_str(), entry.substr(equals + 1).c_str(), 1);
  }
  pass(settings::launcher, program_invocation_name);
  check_and_pass(settings::pes, request.pes, "-n");
  check_and_pass(settings::seed, request.seed, "--seed");
  check_and_pass(settings::delivery, request.delivery, "--delivery");
  if (request.schedule) {
    sim::explore::parse_schedule(*request.schedule, "--schedule");
    pass(settings::schedule, *request.schedule);
  }
  if (request.machine)
    pass(settings::machine, sim::timing::choose_machine(*request.machine, "--machine").spelling);
  if (request.timeout) {
    parse_seconds(*request.timeout, "--timeout");
    pass(settings::timeout, *request.timeout);
  }
  if (request.checks) pass(settings::check, request.strict ? "strict" : "on");
  pass_file(settings::suppressions, request.suppressions, "--suppress");
  // A pipe can be read only once, and that is left to the run.
  if (request.suppressions && !is_stream(*request.suppressions))
    sim::check::read_suppressions(*request.suppressions);
  pass_file(settings::json, request.json, "--json");
  if (!request.allowed.empty()) {
    const std::string names = fmt::format("{}", fmt::join(request.allowed, ","));
    sim::parse_allowed(names, "--allow");
    pass(settings::allow, names);
  }
  std::vector<OutputFile> outputs;
  if (request.junit) outputs.push_back({file_name(*request.junit, "--junit"), OutputKind::junit});
  check_outputs_of_run(request.program, outputs);
}

JobCommand prepare(const RunRequest& request) {
  backend_named("sim");  // The build may have left it out.
  pass_options(request);
  JobCommand job = locate_job(request.program);
  if (request.junit) {
    const std::string size = request.pes ? fmt::format(" on {} PEs", *request.pes) : "";
    supervise({"shmemlab." + request.subcommand,
               fmt::format("{}{}", fmt::join(request.program, " "), size)},
              *request.junit);
  }
  // A container may refuse this. The emulator's own mappings repeat all the same.
  constexpr unsigned long query = 0xffffffff;
  personality(static_cast<unsigned long>(personality(query)) | ADDR_NO_RANDOMIZE);
  return job;
}

int run(const RunRequest& request) {
  const JobCommand job = prepare(request);
  if (request.in_gdb) become_gdb(job);
  become_job(job);
}

void add_run_options(CLI::App& command, RunRequest& request) {
  add_value(command, "-n", request.pes, "N", "The number of PEs");
  add_value(command, "--seed", request.seed, "S", "Picks the schedule; 1 by default");
  add_value(command, "--delivery", request.delivery, "any|ordered|eager",
            "How weakly operations land; any by default");
  add_value(command, "--machine", request.machine, "mi300x|mi250x|mi355x|w7900|FILE",
            "The nodes, links and GPUs that time the run; w7900 is only a GPU, with waves of 32");
  add_values(command, "--allow", request.allowed, "NAME", "Make a misuse a warning");
  add_value(command, "--timeout", request.timeout, "SECONDS",
            "End the run, and say where each PE was");
  add_values(command, "--env", request.environment, "NAME=VALUE", "Set an environment variable");
  add_value(command, "--junit", request.junit, "FILE", "Also write the result as JUnit XML");
  request.subcommand = command.get_name();
  command.add_option("PROGRAM", request.program, "The program and its arguments")
      ->type_name("[ARGS]")
      ->required();
  command.positionals_at_end();
}

void add_single_run_options(CLI::App& command, RunRequest& request) {
  command.add_flag("--gdb", request.in_gdb, "Run in gdb, which then stops at each finding")
      ->excludes("--junit");
  add_value(command, "--schedule", request.schedule, "LIST",
            "Follow a schedule that explore printed");
  add_value(command, "--trace", request.trace, "FILE", "Record the run");
  command.add_flag("--payloads", request.keeps_payloads,
                   "Record the data that calls send, not only its hash");
  CLI::Option* replay = add_value(command, "--replay", request.replay, "FILE",
                                  "Repeat a recorded run, with its PEs and options");
  const auto steer = [&request] { request.replay_mode = sim::tracing::ReplayMode::order; };
  command.add_flag_callback("--steer", steer, "Follow the trace's order of calls, not its seed")
      ->needs(replay);
  command.add_flag("--salvage", request.salvages, "Use the good part of a damaged trace")
      ->needs(replay);
  add_value(command, "--stop-at", request.stop_at, "EVENT",
            "Stop before this event of the trace; in the debugger, if there is one")
      ->needs(replay);
}

void add_run(CLI::App& app) {
  CLI::App& command = add_subcommand(
      app,
      {"run",
       "Run a program on the emulator",
       {"shmemlab-cc ring.c -o ring && shmemlab run -n 8 ./ring",
        "shmemlab run -n 8 --seed 2 --gdb ./ring", "shmemlab run -n 8 --trace ring.trace ./ring",
        "shmemlab run --replay ring.trace --stop-at 42 ./ring"}});
  RunRequest& request = add_action(command, run);
  add_run_options(command, request);
  add_single_run_options(command, request);
}

}  // namespace shmemlab::tools
