#include "sim/report/findings.hpp"

#include <cstring>
#include <set>

#include "sim/explore/worker.hpp"
#include "sim/libc/libc.hpp"
#include "sim/observe/checking.hpp"
#include "sim/report/backtrace.hpp"
#include "sim/report/debugger.hpp"
#include "sim/report/monitor.hpp"
#include "sim/report/signals.hpp"
#include "sim/report/whereabouts.hpp"
#include "sim/report/words.hpp"
#include "sim/runtime/machine.hpp"

namespace shmemlab::sim {
namespace {

std::string describe_reordering(const Reordering& reordering) {
  const std::string subject =
      fmt::format("PE {}'s {}", reordering.origin->rank, call_at(reordering.call));
  if (reordering.kind == Reordering::Kind::torn) return subject + " landed in pieces";
  if (reordering.kind == Reordering::Kind::early)
    return subject + " wrote dest on a member that had not called yet";
  return fmt::format("{} took effect before its earlier {}", subject,
                     call_at(reordering.overtaken));
}

/// "PE 3 called NAME at file:line: what", and the callers.
std::string describe_call(const Call& call, std::string_view what) {
  const Backtrace backtrace = capture_backtrace();
  // A call that the library makes for the program, at its exit, has no frame of the program's.
  const Position position =
      backtrace.empty() ? Position{backend::describe_site(call)} : describe(backtrace, "  ");
  return fmt::format("{} called {} at {}: {}\n{}", name_of(*running_task), call.name,
                     position.place, indented(what), position.callers);
}

[[noreturn]] void end_with(const std::string& report, int status) {
  end_if_crashed();
  running_task = nullptr;
  libc::end_job();
  print_report(report);
  if (status == finding_exit_status) stop_in_debugger();
  exit_job(status);
}

[[noreturn]] void report_misuse(const std::string& account, Rule rule, bool survivable) {
  const RuleInfo& about = info(rule);
  std::string report = fmt::format("shmemlab: misuse: {}  Fix: {}.\n", account, about.fix);
  report += survivable ? fmt::format("  `--allow {}` makes this a warning.\n", about.name)
                       : fmt::format("  The rule is {}; no program survives this case of it.\n",
                                     about.name);
  end_with(report + closing_lines(), finding_exit_status);
}

void report_unless_allowed(const Call& call, Rule rule, FunctionRef<std::string()> account) {
  const RuleInfo& about = info(rule);
  if (!machine().options.allows(rule)) report_misuse(account(), rule, about.survivable);
  static auto& warned = *new std::set<std::pair<const void*, Rule>>;
  if (!warned.emplace(call.site, rule).second) return;
  print_report(fmt::format("shmemlab: warning: {}: {}", about.name, account()));
}

}  // namespace

void print_report(std::string_view text) {
  libc::write_message(text);
  tracing::note_report(text);
}

std::string repeat_lines() {
  return fmt::format("  To repeat the run:\n{}\n", machine().repeat_command);
}

std::string closing_lines() {
  std::string text;
  if (const std::optional<Reordering>& reordering = machine().network.last_reordering) {
    text = fmt::format(
        "  This run reordered operations, as the specification allows: {}.\n"
        "  If the program relies on their order, add a fence, quiet or sync, or try `--delivery "
        "ordered`.\n",
        describe_reordering(*reordering));
  }
  if (explore::note_failure()) return scheduler().guide() == nullptr ? text : "";
  return text + repeat_lines();
}

void report_survivable_by(std::string_view caller, const Call& call, Rule rule,
                          std::string_view what) {
  report_unless_allowed(
      call, rule, [&] { return fmt::format("{} called {}: {}\n", caller, call_at(call), what); });
}

void report_deadlock() {
  std::string report = "shmemlab: deadlock: no PE can go on\n" + describe_whereabouts();
  report += fmt::format("  Fix: {}.\n", deadlock_fix);
  if (scheduler().has_pollers()) {
    report += fmt::format("  Polling counts as endless after {} reads that change nothing ({}).\n",
                          machine().options.poll_budget, settings::poll_budget.name);
  }
  end_with(report + closing_lines(), finding_exit_status);
}

void report_interruption(int signal) {
  if (const std::string lack = describe_lack_of_memory(); !lack.empty())
    end_with(lack, usage_exit_status);
  const std::string rest = describe_whereabouts() + closing_lines();
  if (signal != 0) {
    end_with(fmt::format("shmemlab: stopped by SIG{}\n{}", sigabbrev_np(signal), rest),
             128 + signal);
  }
  end_with(fmt::format("shmemlab: time-out: the run did not end within its --timeout of {} s\n{}",
                       machine().options.timeout_seconds, rest),
           finding_exit_status);
}

void report_failure(bool stuck) {
  const std::optional<Failure>& failure = machine().first_failure;
  if (!failure) return;
  print_report(fmt::format("shmemlab: PE {} exited with status {}{}\n{}", failure->process->rank,
                           failure->status, stuck ? ", and left other PEs waiting" : "",
                           closing_lines()));
}

}  // namespace shmemlab::sim

namespace shmemlab::backend {

using namespace sim;

void report_survivable(const Call& call, Rule rule, std::string_view what) {
  report_unless_allowed(call, rule, [&] { return describe_call(call, what); });
}

void report_fatal(const Call& call, Rule rule, std::string_view what) {
  if (running_task == nullptr) reject_usage(fmt::format("{}: {}", call.name, what));
  report_misuse(describe_call(call, what), rule, false);
}

bool first_warning(const void* topic) {
  static auto& topics = *new std::set<const void*>;
  return topics.insert(topic).second;
}

void warn(const Call& call, Severity severity, std::string_view what) {
  print_report(fmt::format("shmemlab: warning: {}{}",
                           severity == Severity::portability ? "portability: " : "",
                           describe_call(call, what)));
}

void reject_usage(std::string_view message) {
  const std::string report = fmt::format("shmemlab: error: {}\n", message);
  if (the_machine != nullptr) end_with(report, usage_exit_status);
  print_report(report);
  std::exit(usage_exit_status);
}

void observe(const Call& call, const Event& event) {
  if (event.stage != Stage::called) return sim::observe::stage(call, event);
  libc::write_message(fmt::format("shmemlab: {}: {}\n", name_of(*running_task),
                                  describe_event(this_process().pe, call, event)));
}

}  // namespace shmemlab::backend
