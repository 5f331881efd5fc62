#include "tools/explore/session.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "src/settings/settings.hpp"
#include "src/support/parse.hpp"
#include "tools/common/status_line.hpp"

namespace shmemlab::tools {
namespace {

constexpr double first_timeout_seconds = 30;
constexpr double least_timeout_seconds = 15;
constexpr double timeout_in_plain_runs = 50;

}  // namespace

const char* difference(const Verdict& a, const Verdict& b) {
  if (a.status != b.status) return "ended with different statuses";
  if (a.tally.fingerprint != b.tally.fingerprint) return "took different steps";
  // A failing run's standard error is not compared: our reports may hold addresses, which vary
  // where address randomisation cannot be turned off.
  if (a.out.hash != b.out.hash || (!a.failed() && a.errors.hash != b.errors.hash))
    return "printed different output";
  return nullptr;
}

Session::Session(const JobCommand& program, std::size_t jobs)
    : pool(program, jobs), program_(program.words) {
  plain = {.seed = options.seed, .schedule = Schedule{}};
  plain.timeout_seconds =
      options.timeout_seconds > 0 ? options.timeout_seconds : first_timeout_seconds;
}

Verdict Session::run_plain() {
  Verdict verdict = pool.run(plain);
  check_usable(verdict);
  plain_tally = verdict.tally;
  if (options.timeout_seconds == 0 && !verdict.timed_out) {
    plain.timeout_seconds =
        std::max(least_timeout_seconds, std::floor(timeout_in_plain_runs * verdict.seconds));
  }
  return verdict;
}

std::optional<Failure> Session::probe() {
  Verdict verdict = run_plain();
  if (!verdict.failed()) verdict = repeat(plain, verdict);
  return verdict.failed() ? std::optional(Failure{plain, verdict}) : std::nullopt;
}

Verdict Session::repeat(const Trial& trial, const Verdict& before) {
  Verdict verdict = pool.run(trial);
  const char* how = difference(before, verdict);
  if (how != nullptr && std::exchange(deterministic, false)) {
    say(fmt::format(
        "warning: the program is not deterministic by itself: two runs of one schedule {}\n"
        "  It depends on something outside the emulator, such as a file that changes, a command or "
        "a raw system call.\n"
        "  So a failure may not repeat, and may not be the schedule's doing.",
        how));
  }
  return verdict;
}

void Session::show_progress(std::uint64_t passed, std::uint64_t most_runs) {
  const bool milestone = passed % std::max<std::uint64_t>(most_runs / 5, 1) == 0;
  const double interval = status_is_redrawn() ? 0.1 : 10;
  if (passed >= most_runs || (!milestone && since_progress_.seconds() < interval)) return;
  since_progress_.restart();
  show_status(fmt::format("explore: {} of at most {} schedules passed", passed, most_runs));
}

std::optional<std::string> Session::usage_error_of(const Verdict& verdict) {
  if (verdict.status != usage_exit_status || verdict.tally.reported) return std::nullopt;
  const auto error = std::ranges::find(verdict.findings, Finding::Kind::error, &Finding::kind);
  if (error == verdict.findings.end()) return std::nullopt;
  return std::string(trimmed(error->message));
}

void Session::check_usable(const Verdict& verdict) {
  if (const auto error = usage_error_of(verdict)) throw UsageError(*error);
}

std::uint64_t Session::full_patience() const {
  constexpr std::uint64_t least = 64;
  constexpr std::uint64_t most = 1U << 22U;
  return std::clamp(2 * plain_tally.most_steps, least, most);
}

bool Session::varies_streams() { return !settings::streams.text(); }

std::vector<int> Session::node_sizes() const {
  std::vector<int> sizes;
  if (options.cluster || settings::pes_per_node.text()) return sizes;
  for (int size = options.pes / 2; size > 0; --size) {
    if (options.pes % size == 0) sizes.push_back(size);
  }
  return sizes;
}

std::string Session::command_for(const Failure& failure) const {
  const Trial& trial = failure.trial;
  sim::Options repeated = options;
  repeated.seed = trial.seed;
  repeated.schedule = trial.schedule ? format_schedule(*trial.schedule) : "";
  if (failure.verdict.timed_out) repeated.timeout_seconds = trial.timeout_seconds;
  if (trial.serial_streams) setenv(settings::streams.name, "serial", 1);
  if (trial.pes_per_node != 0)
    setenv(settings::pes_per_node.name, std::to_string(trial.pes_per_node).c_str(), 1);
  return sim::repeat_command(repeated, program_);
}

}  // namespace shmemlab::tools
