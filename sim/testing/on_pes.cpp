// Both sides of <shmemlab/test.hpp>: the case that starts the jobs, and the PEs of those jobs.

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <optional>

#include "sim/libc/pe_exit.hpp"
#include "sim/machine/emulated_job.hpp"
#include "sim/report/debugger.hpp"
#include "sim/report/findings.hpp"
#include "sim/testing/rerun.hpp"
#include "src/pe/wording.hpp"
#include "src/support/parse.hpp"

namespace shmemlab::sim::testing {
namespace {

using test::Job;
using test::detail::Case;

struct Progress {
  std::uint64_t calls = 0;  ///< How many the current test case has made.
  bool in_body = false;
  bool failed = false;
};

void note_failed_check(std::string_view where, std::string_view message) {
  PerProcess<Progress>::current().failed = true;
  report({Finding::Kind::failed_check, fmt::format("PE {} failed{}:\n  {}\n", this_process().rank,
                                                   where, indented(trimmed(message)))});
  stop_in_debugger();
}

[[noreturn]] void run_body_and_exit(const test::Body& body) {
  Progress& progress = PerProcess<Progress>::current();
  progress.in_body = true;
  const Finding started{Finding::Kind::body_started, "a PE starts the body\n"};
  if (!send_to_parent(started)) report(started);
  std::fflush(stdout);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  try {
    body();
  } catch (const std::exception& error) {
    if (!progress.failed) note_failed_check(" with an exception", error.what());
  } catch (...) {
    // A framework throws to end a body whose check has failed.
    if (!progress.failed) note_failed_check(" with an exception", "it is no std::exception");
  }
  libc::exit_process_at_once(progress.failed ? 1 : 0);
}

std::ptrdiff_t count_findings(const Rerun& run, Finding::Kind kind) {
  return std::ranges::count(run.findings, kind, &Finding::kind);
}

/// The runs of one call.
class Trials {
 public:
  Trials(const Case& current, const Job& job, std::string call)
      : case_(current), job_(job), call_(std::move(call)) {}

  [[nodiscard]] std::string failure() const {
    const std::uint64_t first_seed = this_job().options.seed;
    if (job_.seeds == 0) return "Job::seeds is 0, so nothing would run";
    for (std::uint64_t seed = first_seed; seed - first_seed < job_.seeds; ++seed) {
      const Rerun run = start({checks() ? "check" : "run"}, seed);
      if (auto verdict = judge(run, fmt::format("with seed {}", seed))) return *verdict;
      if (count_findings(run, Finding::Kind::body_started) != job_.pes) return missed_call(run);
    }
    if (job_.explore != 0) {
      std::vector<std::string> words{"explore", "--runs", std::to_string(job_.explore)};
      if (checks()) words.emplace_back("--check");
      if (auto verdict = judge(start(words, first_seed), "under explore")) return *verdict;
    }
    if (job_.expect == test::Finding::none) return {};
    return fmt::format("expected {}, but the job of {} PEs passed with seeds {} to {}", expected(),
                       job_.pes, first_seed, first_seed + job_.seeds - 1);
  }

 private:
  [[nodiscard]] bool checks() const {
    return job_.check || job_.expect == test::Finding::race ||
           this_job().options.checking != Checking::off;
  }

  [[nodiscard]] Rerun start(std::vector<std::string> words, std::uint64_t seed) const {
    words.insert(words.end(), {"-n", std::to_string(job_.pes), "--seed", std::to_string(seed),
                               "--timeout", fmt::format("{}", job_.timeout), "--env",
                               fmt::format("{}={}", settings::test_call.name, call_)});
    words.insert(words.end(), job_.options.begin(), job_.options.end());
    return rerun(std::move(words), case_);
  }

  /// Only for a job that expects a finding.
  [[nodiscard]] Finding::Kind expected_kind() const {
    using enum Finding::Kind;
    return std::array{race, deadlock, misuse, time_out}.at(static_cast<std::size_t>(job_.expect) -
                                                           1);
  }

  [[nodiscard]] bool has_expected_finding(const Rerun& run) const {
    if (job_.expect == test::Finding::none || count_findings(run, expected_kind()) == 0)
      return false;
    // The repeat command is not searched, since it holds the name of the case.
    const auto says_it = [&](const Finding& finding) {
      return text_of({finding.kind, finding.message}).find(job_.saying) != std::string::npos;
    };
    return std::any_of(std::ranges::find_if(run.findings, &Finding::is_defect), run.findings.end(),
                       says_it);
  }

  [[nodiscard]] std::string expected() const {
    return fmt::format("a {}{}", name_of(expected_kind()),
                       job_.saying.empty() ? "" : fmt::format(" that says '{}'", job_.saying));
  }

  /// Nothing if the run has passed, and an empty string if it had the expected finding.
  [[nodiscard]] std::optional<std::string> judge(const Rerun& run, std::string_view how) const {
    if (run.status == 0) return std::nullopt;
    if (run.status == finding_exit_status && has_expected_finding(run) &&
        count_findings(run, Finding::Kind::failed_check) == 0) {
      return count_findings(run, Finding::Kind::body_started) != 0 ? "" : missed_call(run);
    }
    const std::string but =
        job_.expect == test::Finding::none ? "" : fmt::format("expected {}, but ", expected());
    return fmt::format("{}the job of {} PEs failed {}:\n{}", but, job_.pes, how, run.output);
  }

  [[nodiscard]] std::string missed_call(const Rerun& run) const {
    return fmt::format(
        "only {} of {} PEs came to this call; each runs the case from its start, and must take "
        "the same way\n{}",
        count_findings(run, Finding::Kind::body_started), job_.pes, run.output);
  }

  const Case& case_;
  const Job& job_;
  std::string call_;
};

}  // namespace
}  // namespace shmemlab::sim::testing

namespace shmemlab::test {

using namespace sim;
using namespace sim::testing;

std::string detail::failure_in_case(const Case& current, const Job& job, const Body& body) {
  if (running_task == nullptr) return "the test program is not running on the emulator";
  Progress& progress = PerProcess<Progress>::current();
  if (progress.in_body) throw std::logic_error("a body cannot start a job of its own");
  // The name is not last, since it may end in white space.
  std::string call = fmt::format("{}@{}", current.name, ++progress.calls);
  if (const auto wanted = settings::test_call.text()) {
    if (*wanted == call) run_body_and_exit(body);
    return {};
  }
  // If the test program is itself a job, one PE is enough to start others.
  if (this_process().rank != 0) return {};
  try {
    return Trials(current, job, std::move(call)).failure();
  } catch (const std::system_error& error) {
    return fmt::format("cannot run the job: {}", error.what());
  }
}

void detail::end_case() {
  if (running_task != nullptr) PerProcess<Progress>::current().calls = 0;
}

std::string failure_on_pes(const Job& job, const Body& body) {
  return detail::failure_in_case({"call"}, job, body);
}

void fail(const std::string& message, const char* file, int line) {
  if (running_task == nullptr || !PerProcess<Progress>::current().in_body) return;
  note_failed_check(file != nullptr ? fmt::format(" at {}:{}", file, line) : "", message);
}

}  // namespace shmemlab::test
