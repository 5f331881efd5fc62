#include "sim/trace/comparison.hpp"

#include <algorithm>
#include <csignal>
#include <cstring>
#include <fstream>
#include <ranges>

#include "sim/launch/recorded_options.hpp"
#include "sim/report/ending.hpp"
#include "sim/report/findings.hpp"
#include "sim/report/task_states.hpp"
#include "src/trace/words.hpp"

namespace shmemlab::sim::tracing {
namespace {

using trace::Event;
using Fields = std::vector<trace::Field>;

Fields without_payloads(Fields fields) {
  std::erase_if(fields, trace::is_payload);
  return fields;
}

/// A quick comparison. It is enough within one build and backend, which number their objects alike.
bool has_same_words(const Event& a, const Event& b) {
  trace::Request request = a.request;
  request.flags = (request.flags & ~trace::Flags::heard) | (b.request.flags & trace::Flags::heard);
  request.digest = b.request.digest;
  return std::memcmp(&request, &b.request, sizeof request) == 0 && a.list == b.list;
}

bool is_being_debugged() {
  std::ifstream status("/proc/self/status");
  std::string line;
  while (std::getline(status, line) && !line.starts_with("TracerPid:")) {
  }
  return line.find_first_of("123456789") != std::string::npos;
}

/// Whether a debugger has stopped the process, after this report, and let it go on.
bool break_at(const Finding& finding) {
  const OutsideEmulation outside;
  if (!is_being_debugged()) return false;
  report(finding);
  std::raise(SIGTRAP);
  return true;
}

}  // namespace

Comparison::Comparison(EmulatedJob& job, const trace::Input& input, const trace::Catalog& recorded)
    : job_(job),
      input_(input),
      recorded_(recorded),
      own_(job_.options.pes),
      variables_(variable_holding),
      same_program_(input.description().program_hash == trace::hash_of_file("/proc/self/exe")),
      stop_at_(settings::stop_at.value()) {
  same_arguments_ = std::ranges::equal(job_.program.arguments() | std::views::drop(1),
                                       input.description().command | std::views::drop(1));
}

Event Comparison::begin(const LiveCall& live, const Call& call, const trace::Entry& entry) {
  const OutsideEmulation outside;
  const auto [site, is_new] = sites_.try_emplace({call.name, call.site});
  if (is_new)
    site->second = own_.add_site(trace::site_of(call, entry.request.kind == trace::Kind::kernel));
  variables_.learn(entry.request, [&](const auto& variable) { own_.add_variable(variable); });
  Event event{
      .actor = live.actor, .site = site->second, .request = entry.request, .list = entry.list};
  own_.begin(event);
  return event;
}

void Comparison::end(Event& own, const trace::Result& result) {
  own.ended.emplace();
  own.outcome = result.outcome;
  own.results = result.list;
  if (trace::Catalog::learns_from(own.kind())) own_.end(own);
}

bool Comparison::matches(const Event& own, const Event& recorded) const {
  constexpr std::uint32_t variant = trace::Flags::nbi | trace::Flags::fetches;
  if (own.kind() != recorded.kind() || own.request.peer != recorded.request.peer ||
      own.request.quantifier != recorded.request.quantifier ||
      ((own.request.flags ^ recorded.request.flags) & variant) != 0)
    return false;
  if (same_program_ && has_same_words(own, recorded)) return true;
  // A GPU may know a call by a shorter name.
  return (!input_.description().emulated() ||
          own_.sites[own.site].call == recorded_.sites[recorded.site].call) &&
         without_payloads(arguments_of(own_, own)) ==
             without_payloads(arguments_of(recorded_, recorded));
}

void Comparison::check_sent(const Event& own, const Event& recorded) {
  if (own.request.digest != recorded.request.digest) differ_in_data(own, recorded);
}

void Comparison::check_results(const Event& own, const Event& recorded) {
  if (!recorded.ended || !own.has_read() || !recorded.has_read()) {
    if (recorded.ended && !own.is_one_sided() &&
        results_of(own_, own) != results_of(recorded_, recorded))
      depart(&own, &recorded);
    return;
  }
  if (own.outcome.digest == recorded.outcome.digest &&
      own.outcome.result == recorded.outcome.result)
    return;
  if (own.kind() == trace::Kind::atomic || own.is_condition()) return depart(&own, &recorded);
  differ_in_data(own, recorded);
}

// Data may hold addresses, padding or times, which need not repeat even if the program does.
void Comparison::differ_in_data(const Event& own, const Event& recorded) {
  if (input_.description().emulated() && !(same_program_ && same_arguments_))
    return depart(&own, &recorded);
  if (std::exchange(warned_, true)) return;
  report(
      {Finding::Kind::warning,
       fmt::format("event {} is the first that moves other data than in '{}'\n{}"
                   "  The run goes on: data may hold addresses, padding, input or rounding that do "
                   "not repeat.\n",
                   recorded.number, input_.path(), contrast(&own, &recorded))});
}

std::string Comparison::contrast(const Event* own, const Event* recorded) const {
  Event wanted = recorded != nullptr ? *recorded : Event{};
  if (own == nullptr || !own->ended) wanted.ended.reset();
  return fmt::format("  The trace has: {}\n  This run has:  {}\n",
                     recorded != nullptr ? describe(recorded_, wanted) : "no more calls there",
                     own != nullptr ? describe(own_, *own) : "no such call");
}

void Comparison::depart(const Event* own, const Event* recorded) {
  const trace::Description& description = input_.description();
  std::string words = fmt::format(
      "the run differs from '{}' {}\n{}", input_.path(),
      recorded != nullptr ? fmt::format("at event {}", recorded->number) : "after its last event",
      contrast(own, recorded));
  if (description.emulated() && !same_program_)
    words += "  The program's file is not the one that was recorded.\n";
  if (!same_arguments_)
    words += "  The recorded command was: " + command_text(description.command) + "\n";
  const bool only_order = own != nullptr && recorded != nullptr && own->actor != recorded->actor;
  if (only_order && chosen_replay_mode() == ReplayMode::seed) {
    words +=
        "  If only the order of the calls differs, as it may after a rebuild, --steer follows the "
        "trace's.\n";
  }
  stop({Finding::Kind::error, std::move(words)}, usage_exit_status);
}

void Comparison::stop_if_asked(const Event& recorded) {
  if (recorded.number != stop_at_) return;
  const Finding stopped{.message = fmt::format("stopped before event {}: {}\n", recorded.number,
                                               describe(recorded_, recorded))};
  if (!break_at(stopped)) stop(stopped, 0);
}

void Comparison::stop(Finding finding, int status) {
  if (has_stopped()) return;
  if (status != 0) break_at(finding);
  last_report_ = std::move(finding);
  status_ = status;
  if (running_task != nullptr) job_.scheduler.end(Scheduler::Outcome::stopped);
}

void Comparison::report_stop() const {
  if (!has_stopped()) return;
  Finding finding = *last_report_;
  if (status_ == 0) finding.message += describe_tasks();
  report(finding);
  exit_job(status_);
}

}  // namespace shmemlab::sim::tracing
