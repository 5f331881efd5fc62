#include "sim/report/findings.hpp"

#include <cstring>
#include <set>

#include "sim/hooks/host_process.hpp"
#include "sim/libc/libc.hpp"
#include "sim/libc/signal_actions.hpp"
#include "sim/libc/system_waits.hpp"
#include "sim/machine/emulated_job.hpp"
#include "sim/report/backtrace.hpp"
#include "sim/report/debugger.hpp"
#include "sim/report/ending.hpp"
#include "sim/report/monitor.hpp"
#include "sim/report/signals.hpp"
#include "sim/report/task_names.hpp"
#include "sim/report/task_states.hpp"
#include "src/findings/inbox.hpp"

namespace shmemlab::sim {
namespace {

/// Taken out of the environment, so that the program sees the same one with and without a parent.
const char* const parents_inbox = [] {
  const char* path = std::getenv(inbox_variable);
  unsetenv(inbox_variable);
  return path;
}();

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

/// A second line of `text` is a sentence that goes after the callers.
std::string describe_access(const Call& call, std::string_view text) {
  const std::string_view what = text.substr(0, text.find('\n'));
  const std::string_view note = text.substr(std::min(what.size() + 1, text.size()));
  const std::string ending = note.empty() ? "" : fmt::format("  {}.\n", note);
  const Backtrace backtrace = capture_backtrace();
  if (call.name == nullptr) {
    const Position position = describe(backtrace, "  ");
    return fmt::format("{} used memory at {}: {}\n{}{}", name_of(*running_task), position.place,
                       what, position.callers, ending);
  }
  if (!backtrace.empty()) return describe_call(call, what) + ending;
  // A stream does its work after the call has returned.
  return fmt::format("{} did the work of {}: {}\n{}", name_of(*running_task), call_at(call), what,
                     ending);
}

[[noreturn]] void end_with(const Finding& finding, int status) {
  end_if_crashed();
  running_task = nullptr;
  libc::end_job();
  report(finding);
  if (status == finding_exit_status) stop_in_debugger();
  exit_job(status);
}

Finding misuse_of(const std::string& account, Rule rule, bool survivable) {
  const RuleInfo& about = info(rule);
  std::string message = fmt::format("{}  Fix: {}.\n", account, about.fix);
  message += survivable ? fmt::format("  `--allow {}` makes this a warning.\n", about.name)
                        : fmt::format("  The rule is {}; no program survives this case of it.\n",
                                      about.name);
  return {Finding::Kind::misuse, message};
}

Finding warning_of(const std::string& account, Rule rule) {
  return {Finding::Kind::warning, fmt::format("{}: {}", info(rule).name, account)};
}

[[noreturn]] void report_misuse(const std::string& account, Rule rule, bool survivable) {
  end_with(with_reproduction(misuse_of(account, rule, survivable)), finding_exit_status);
}

void report_unless_allowed(const Call& call, Rule rule, FunctionRef<std::string()> account) {
  const RuleInfo& about = info(rule);
  if (!this_job().options.allows(rule)) report_misuse(account(), rule, about.survivable);
  static auto& warned = *new std::set<std::pair<const void*, Rule>>;
  if (!warned.emplace(call.site, rule).second) return;
  report(warning_of(account(), rule));
}

}  // namespace

void report(const Finding& finding) {
  if (finding.kind != Finding::Kind::warning) publish(events::ReportDue{});
  print(finding);
  publish(events::ReportPrinted{finding});
}

void print(const Finding& finding) {
  // The record goes first, so a parent that reads the text has it already.
  send_to_parent(finding);
  libc::write_message(text_of(finding));
}

bool send_to_parent(const Finding& finding) {
  const OutsideEmulation outside;
  send_finding(parents_inbox, finding);
  return parents_inbox != nullptr;
}

Finding with_reproduction(Finding finding) {
  publish(events::RunFailed{});
  std::string advice;
  if (const std::optional<Reordering>& reordering = this_job().network.last_reordering) {
    advice = fmt::format(
        "  This run reordered operations, as the specification allows: {}.\n"
        "  If the program relies on their order, add a fence, quiet or sync, or try `--delivery "
        "ordered`.\n",
        describe_reordering(*reordering));
  }
  // `shmemlab explore` gives its own command, and its own account of a schedule that it chose.
  const bool explored = this_job().started_by_explore;
  if (!explored || this_job().options.schedule.empty()) finding.message += advice;
  if (!explored) finding.repeat_command = this_job().repeat_command;
  return finding;
}

void report_survivable_by(std::string_view caller, const Call& call, Rule rule,
                          std::string_view what) {
  report_unless_allowed(
      call, rule, [&] { return fmt::format("{} called {}: {}\n", caller, call_at(call), what); });
}

void report_access(Rule rule, std::string_view what) {
  report_misuse(describe_access({}, what), rule, false);
}

void report_survivable_access(const char* call, const void* site, Rule rule,
                              FunctionRef<std::string()> what) {
  report_unless_allowed({call, site}, rule, [&] { return describe_access({call, site}, what()); });
}

Finding finding_of_access(const char* call, const void* site, Rule rule, std::string_view what) {
  const std::string account = describe_access({call, site}, what);
  return this_job().options.allows(rule) ? warning_of(account, rule)
                                         : misuse_of(account, rule, true);
}

void report_deadlock() {
  std::string message = "no PE can go on\n" + describe_tasks();
  message += fmt::format("  Fix: {}.\n", deadlock_fix);
  if (scheduler().has_pollers()) {
    message += fmt::format("  Polling counts as endless after {} reads that change nothing ({}).\n",
                           this_job().options.poll_budget, settings::poll_budget.name);
  }
  if (libc::may_await_other_process()) {
    message += fmt::format("  No process outside the job has ended a wait within {} s ({}).\n",
                           settings::outside_wait.value(), settings::outside_wait.name);
  }
  end_with(with_reproduction({Finding::Kind::deadlock, message}), finding_exit_status);
}

void report_interruption(int signal) {
  if (const std::string lack = describe_lack_of_memory(); !lack.empty())
    end_with({Finding::Kind::error, lack}, usage_exit_status);
  Finding finding{Finding::Kind::time_out,
                  fmt::format("the run did not end within its --timeout of {} s\n",
                              this_job().options.timeout_seconds)};
  if (signal != 0)
    finding = {Finding::Kind::failure, fmt::format("stopped by {}\n", libc::signal_name(signal))};
  finding.message += describe_tasks();
  end_with(with_reproduction(finding), signal != 0 ? 128 + signal : finding_exit_status);
}

void report_failure(bool stuck) {
  const std::optional<Failure>& failure = this_job().first_failure;
  if (!failure) return;
  report(with_reproduction(
      {Finding::Kind::failure,
       fmt::format("PE {} exited with status {}{}\n", failure->process->rank, failure->status,
                   stuck ? ", and left other PEs waiting" : "")}));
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
  report({Finding::Kind::warning,
          (severity == Severity::portability ? "portability: " : "") + describe_call(call, what)});
}

void reject_usage(std::string_view message) {
  const Finding error{Finding::Kind::error, fmt::format("{}\n", message)};
  if (the_job != nullptr) end_with(error, usage_exit_status);
  report(error);
  std::exit(usage_exit_status);
}

}  // namespace shmemlab::backend
