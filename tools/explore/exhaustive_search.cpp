// Runs the exhaustive search, and says exactly what it has shown.

#include <fmt/core.h>

#include "src/settings/settings.hpp"
#include "src/support/parse.hpp"
#include "tools/common/status_line.hpp"
#include "tools/explore/schedule_tree.hpp"
#include "tools/explore/searches.hpp"
#include "tools/explore/shrink.hpp"

namespace shmemlab::tools {
namespace {

constexpr std::uint64_t default_walks = 50'000;
constexpr double default_walking_seconds = 60;

class ExhaustiveSearch {
 public:
  ExhaustiveSearch(Session& session, std::optional<std::uint64_t> runs)
      : session_(session), timed_(!runs), most_(runs.value_or(default_walks)) {}

  std::optional<Failure> search(bool serial_streams) {
    Trial trial = session_.plain;
    trial.serial_streams = serial_streams;
    std::optional<Failure> failure = walk_tree(trial, watching_is_harmless());
    if (failure && !session_.pool.run(failure->trial).fails_like(failure->verdict))
      failure = walk_tree(trial, false);
    if (failure) say(fmt::format("explore: schedule {} fails", runs_));
    return failure;
  }

  void conclude() const {
    if (!reason_.empty() || incomplete_) {
      return say(fmt::format(
          "warning: the exhaustive search gave up after {}: {}\n"
          "  None of them failed, but other schedules may. Without --exhaustive, explore samples "
          "them.",
          count_of(runs_, "run"),
          !reason_.empty() ? reason_
                           : "too many threads wait, or a loop is too long, to follow each"));
    }
    say(fmt::format(
        "explore: no schedule fails: the exhaustive search is complete after {}\n"
        "  It covers every order of threads and landings at library calls and at volatile and "
        "atomic accesses.{}\n"
        "  Plain loads and stores between those points are not interleaved; `shmemlab check` finds "
        "their races.",
        count_of(runs_, "run"),
        saw_polling_
            ? "\n  A loop that kept reading the same values was taken to wait for a change."
            : ""));
  }

 private:
  /// Watchpoints break a program that passes symmetric memory to a system call.
  bool watching_is_harmless() {
    Trial trial = session_.plain;
    const Verdict unwatched = session_.pool.run(trial);
    trial.purpose = Exchange::Purpose::walk;
    sim::explore::Walk& walk = session_.pool.exchange().walk;
    walk.watches_words = true;
    ScheduleTree().plan(walk);
    return difference(session_.pool.run(trial), unwatched) == nullptr;
  }

  std::optional<Failure> walk_tree(Trial trial, bool watches_words) {
    trial.purpose = Exchange::Purpose::walk;
    sim::explore::Walk& walk = session_.pool.exchange().walk;
    walk.watches_words = watches_words;
    for (ScheduleTree tree; reason_.empty() && tree.plan(walk) && has_room();) {
      Verdict verdict = session_.pool.run(trial);
      Session::check_usable(verdict);
      ++runs_;
      if (verdict.failed()) {
        trial.purpose = Exchange::Purpose::test;
        trial.schedule->deviations = in_order(deviations_of(walk));
        return Failure{trial, std::move(verdict)};
      }
      add_run(tree, walk, verdict.tally);
      session_.show_progress(runs_, most_);
    }
    return std::nullopt;
  }

  bool has_room() {
    if (runs_ >= most_) {
      reason_ = "that is its limit, which --runs raises";
    } else if (timed_ && stopwatch_.seconds() > default_walking_seconds) {
      reason_ = fmt::format("without --runs its limit is {} s", default_walking_seconds);
    }
    return reason_.empty();
  }

  void add_run(ScheduleTree& tree, const sim::explore::Walk& walk, const Tally& tally) {
    incomplete_ = incomplete_ || tally.skipped_steps;
    saw_polling_ = saw_polling_ || tally.saw_polling;
    if (tally.cut == Tally::Cut::too_long) {
      reason_ = fmt::format("a run has more than {} steps, or too many threads at once",
                            sim::explore::Walk::max_steps);
    } else if (!session_.deterministic || tally.cut == Tally::Cut::diverged ||
               !tree.learn(walk, tally.cut == Tally::Cut::none)) {
      throw UsageError(
          "the program is not deterministic by itself, so no search of its schedules can be "
          "exhaustive");
    }
  }

  Session& session_;
  bool timed_;
  std::uint64_t most_;
  Stopwatch stopwatch_;
  std::uint64_t runs_ = 0;
  std::string reason_;  ///< Why the search has given up, if it has.
  bool incomplete_ = false;
  bool saw_polling_ = false;
};

}  // namespace

std::optional<Failure> try_all_schedules(Session& session, std::optional<std::uint64_t> runs) {
  ExhaustiveSearch search(session, runs);
  // Serial streams have fewer schedules, so they go first.
  std::optional<Failure> failure;
  if (session.plain_tally.has_rival_streams && Session::varies_streams())
    failure = search.search(true);
  if (!failure) failure = search.search(false);
  if (!failure) search.conclude();
  return failure;
}

}  // namespace shmemlab::tools
