#include "tools/explore/explore.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>

#include "src/settings/settings.hpp"
#include "src/support/parse.hpp"
#include "tools/common/status_line.hpp"
#include "tools/explore/searches.hpp"
#include "tools/explore/shrink.hpp"

namespace shmemlab::tools {
namespace {

/// A longer list is no use to a reader, and the name of the schedule's strategy repeats the run
/// too.
constexpr std::size_t most_printed_deviations = 2500;
constexpr std::uint64_t most_runs = std::uint64_t{1} << 40U;
constexpr std::uint64_t most_jobs = 1024;

std::optional<std::uint64_t> count_in(const std::optional<std::string>& text, const char* flag,
                                      std::uint64_t most) {
  if (!text) return std::nullopt;
  return Setting{flag, "", Setting::Kind::count, 0, 1, most}.parse(*text, flag);
}

/// Replaces the failure with a simpler one, if it can. Returns a sentence on the outcome.
std::string simplify(Session& session, Failure& failure) {
  if (failure.verdict.timed_out)
    return "a run that does not end is not shrunk; if the program needs longer, give --timeout";
  Trial recorded = failure.trial;
  recorded.purpose = Exchange::Purpose::record;
  // A failure that is not the schedule's doing may come twice by chance, so quick runs are repeated
  // more often.
  constexpr double quick_seconds = 0.2;
  for (int left = failure.verdict.seconds < quick_seconds ? 6 : 1; left > 0; --left) {
    if (!session.repeat(recorded, failure.verdict).fails_like(failure.verdict))
      return "the same schedule did not fail like this again";
  }
  if (!failure.trial.schedule)
    return "only this seed's own schedule failed, which cannot be shrunk";
  const auto& deviations = session.pool.exchange().deviations;
  if (deviations.full()) return "the schedule is too long to shrink";

  Failure listed = failure;
  listed.trial.schedule = {
      .patience = failure.trial.schedule->patience,
      .deviations = in_order({deviations.all().begin(), deviations.all().end()})};
  const std::size_t before = listed.trial.schedule->deviations.size();
  if (before == 0 && !failure.trial.serial_streams && failure.trial.pes_per_node == 0 &&
      failure.trial.seed == session.plain.seed) {
    failure = listed;
    return "it fails under the plain schedule, in which operations land at once and PE 0 runs "
           "first";
  }
  listed = shrink(session.pool, listed, session.plain, session.full_patience());
  const std::size_t after = listed.trial.schedule->deviations.size();
  if (after > most_printed_deviations && failure.trial.schedule->deviations.empty())
    return fmt::format("the schedule did not shrink below {}", count_of(after, "deviation"));
  failure = listed;
  return fmt::format("the schedule shrank from {} to {}", count_of(before, "deviation"), after);
}

/// An account of the steps that led to the failure. Watchpoints can disturb a run, so it counts
/// only if the run fails as before.
std::string explanation_of(WorkerPool& pool, const Failure& failure) {
  if (failure.verdict.timed_out || !failure.trial.schedule) return {};
  Trial trial = failure.trial;
  trial.purpose = Exchange::Purpose::explain;
  trial.poll_budget = reduced_poll_budget(failure.verdict);
  Exchange& exchange = pool.exchange();
  std::string story;
  // The second run sets watchpoints on the memory that the first has found suspect.
  for (int runs = 0; runs == 0 || (runs == 1 && exchange.suspects.size() != 0); ++runs) {
    const Verdict verdict = pool.run(trial);
    if (!verdict.fails_like(failure.verdict)) break;
    story.assign(exchange.story.all().begin(), exchange.story.all().end());
  }
  return story;
}

void pass_on(const Output& output, std::FILE* stream) {
  if (output.bytes > output.tail.size())
    say(fmt::format("explore: {} bytes of output are left out", output.bytes - output.tail.size()));
  std::fwrite(output.tail.data(), 1, output.tail.size(), stream);
  if (!output.tail.empty() && !output.tail.ends_with('\n')) std::fputc('\n', stream);
  std::fflush(stream);
}

void report_failure(Session& session, Failure failure) {
  const std::string summary = simplify(session, failure);
  std::string details = explanation_of(session.pool, failure);
  std::ranges::for_each(failure.verdict.findings, send_to_parent);
  pass_on(failure.verdict.out, stdout);
  pass_on(failure.verdict.errors, stderr);
  if (!failure.verdict.tally.reported)
    report({.message = fmt::format("the run ended with status {}\n", failure.verdict.status)});
  if (failure.trial.serial_streams) {
    details += fmt::format(
        "  Each PE's streams ran one after another, which HIP allows. `--env {}=concurrent` leaves "
        "such runs out.\n",
        settings::streams.name);
  }
  if (failure.trial.pes_per_node != 0) {
    details += fmt::format("  Each node had {}. `--env {}={}` keeps the job on one node.\n",
                           count_of(failure.trial.pes_per_node, "PE"), settings::pes_per_node.name,
                           session.options.pes);
  }
  say(fmt::format("explore: {}\n{}  To repeat the run{}:\n{}", summary, details,
                  session.pool.fed_input() ? ", with the same input" : "",
                  session.command_for(failure)));
}

}  // namespace

SearchOptions::SearchOptions(const ExploreRequest& request, const Ranks& ranks)
    : runs(count_in(request.runs, "--runs", most_runs)),
      jobs(count_in(request.jobs, "--jobs", most_jobs).value_or(ranks.own_cores())),
      exhaustive(request.exhaustive) {}

int explore(const SearchOptions& search, Ranks& ranks, const JobCommand& program) try {
  const auto& [runs, jobs, exhaustive] = search;
  std::signal(SIGCHLD, SIG_DFL);
  Session session(program, jobs);
  if (ranks.rank() != 0) {
    help_to_sample(session, ranks, runs);
    return 0;
  }
  say(fmt::format("explore: {} schedules of {}", exhaustive ? "trying all" : "sampling the",
                  sim::shell_quoted(program.words.front())));
  if (exhaustive && ranks.size() > 1) say("explore: an exhaustive search runs on rank 0 alone");
  std::optional<Failure> failure = session.probe();
  if (failure) {
    say("explore: schedule 1 fails");
  } else {
    failure =
        exhaustive ? try_all_schedules(session, runs) : sample_schedules(session, ranks, runs);
  }
  if (!failure) return 0;
  report_failure(session, std::move(*failure));
  return finding_exit_status;
} catch (const Ranks::Ended&) {
  throw UsageError("another rank has ended before the search did");
}

}  // namespace shmemlab::tools
