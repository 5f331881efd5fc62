// `shmemlab trace`.

#include "tools/command/subcommand.hpp"
#include "tools/trace/commands.hpp"
#include "tools/trace/export/export.hpp"
#include "tools/trace/path/report.hpp"

namespace shmemlab::tools {
namespace {

namespace inspect = trace::inspect;

/// The options that all `trace` commands have.
void add_trace_options(CLI::App& command, inspect::Options& options) {
  command.add_flag("--salvage", options.salvage, "Read a damaged trace as far as it is good");
  inspect::FilterOptions& filter = options.filter;
  for (CLI::Option* option : {
           add_values(command, "--pe", filter.pes, "LIST", "Calls by these PEs, such as 0,4-7"),
           add_values(command, "--peer", filter.peers, "LIST", "One-sided calls to these PEs"),
           add_values(command, "--kind", filter.kinds, "LIST",
                      "Calls of these kinds, such as put,wait,collective"),
           add_values(command, "--call", filter.calls, "PATTERN",
                      "Calls of this function or kernel"),
           add_values(command, "--at", filter.places, "FILE[:LINE]", "Calls from this source"),
           add_values(command, "--object", filter.objects, "PATTERN",
                      "Calls on this variable or allocation, such as heap#2"),
           add_values(command, "--team", filter.teams, "PATTERN",
                      "Calls on this team, such as team#1"),
           add_value(command, "--from", filter.from, "N", "Events from this number on"),
           add_value(command, "--to", filter.to, "N", "Events up to this number"),
           command.add_flag("--unfinished", filter.unfinished, "Calls that never returned"),
       })
    option->group("Filters");
}

void add_trace_file(CLI::App& command, const char* name, std::string& file) {
  command.add_option(name, file, "A trace")->type_name("FILE")->required();
}

CLI::Option* add_output(CLI::App& command, inspect::Options& options, const std::string& help) {
  return add_value(command, "--output,-o", options.output, "FILE", help);
}

void add_clock(CLI::App& command, inspect::Options& options) {
  add_value(command, "--clock", options.clock, "time|order",
            "The timeline's axis; order if the run was emulated with no --machine");
}

void add_trace_dump(CLI::App& parent) {
  CLI::App& command =
      add_subcommand(parent, {"dump",
                              "Print a trace's calls, one on each line",
                              {"shmemlab trace dump --pe 3 --kind put,wait ring.trace",
                               "shmemlab trace dump --json --unfinished ring.trace"}});
  inspect::Options& options = add_action(command, inspect::dump);
  add_trace_file(command, "trace", options.file);
  command.add_flag("--json", options.json, "Print JSON lines");
  add_output(command, options, "Write to this file");
  add_trace_options(command, options);
}

void add_trace_stats(CLI::App& parent) {
  CLI::App& command = add_subcommand(parent, {"stats",
                                              "Sum up a trace's calls, traffic and waiting",
                                              {"shmemlab trace stats ring.trace"}});
  inspect::Options& options = add_action(command, inspect::stats);
  add_trace_file(command, "trace", options.file);
  command.add_flag("--json", options.json, "Print all of it as JSON");
  add_value(command, "--top", options.top, "N", "The most rows in a table; 10 by default");
  add_output(command, options, "Write to this file");
  add_trace_options(command, options);
}

void add_trace_path(CLI::App& parent) {
  CLI::App& command = add_subcommand(
      parent, {"path",
               "Show the calls and deliveries that decide when a timed run ends",
               {"shmemlab trace path ring.trace"},
               "The trace must be of a run with --machine. For any other, use shmemlab replay "
               "--machine."});
  inspect::Options& options = add_action(command, inspect::critical_path);
  add_trace_file(command, "trace", options.file);
  add_value(command, "--top", options.top, "N",
            "The most source lines, and a quarter of the most steps; 10 by default");
  add_output(command, options, "Write to this file");
}

void add_trace_diff(CLI::App& parent) {
  CLI::App& command = add_subcommand(
      parent, {"diff",
               "Show the first difference between two traces",
               {"shmemlab trace diff good.trace bad.trace",
                "shmemlab trace diff --ignore order emulated.trace cluster.trace"},
               "What a PE did or got comes before mere order or timing. The exit status is 1 if "
               "there is a difference."});
  inspect::Options& options = add_action(command, inspect::diff);
  add_trace_file(command, "first", options.file);
  add_trace_file(command, "second", options.other_file);
  add_values(command, "--ignore", options.ignored, "payloads|results|source|order|timing",
             "Differences that do not count; order includes timing");
  add_trace_options(command, options);
}

void add_trace_export(CLI::App& parent) {
  CLI::App& command =
      add_subcommand(parent, {"export",
                              "Convert a trace for another viewer",
                              {"shmemlab trace export --format perfetto -o ring.json ring.trace",
                               "shmemlab trace export --format otf2 -o ring-otf2 ring.trace"}});
  inspect::Options& options = add_action(command, inspect::export_trace);
  add_trace_file(command, "trace", options.file);
  add_value(command, "--format", options.format, "perfetto|otf2", "What to write")->required();
  add_output(command, options, "The file; for OTF2, NAME.otf2 or a folder")->required();
  add_clock(command, options);
  add_trace_options(command, options);
}

void add_trace_report(CLI::App& parent) {
  CLI::App& command = add_subcommand(
      parent, {"report", "Make one web page of a trace", {"shmemlab trace report ring.trace"}});
  inspect::Options& options = add_action(command, inspect::report);
  add_trace_file(command, "trace", options.file);
  add_output(command, options, "The page; by default the trace's name with .html added");
  add_clock(command, options);
  add_trace_options(command, options);
}

}  // namespace

void add_trace(CLI::App& app) {
  CLI::App& command = add_subcommand(
      app, {"trace",
            "Look at a trace",
            {"shmemlab trace stats ring.trace", "shmemlab trace report ring.trace"}});
  for (const auto add : {add_trace_dump, add_trace_stats, add_trace_path, add_trace_diff,
                         add_trace_export, add_trace_report})
    add(command);
  command.require_subcommand(0, 1);
}

}  // namespace shmemlab::tools
