#include <fmt/core.h>

#include <algorithm>

#include "src/support/parse.hpp"
#include "tools/common/status_line.hpp"
#include "tools/explore/searches.hpp"

namespace shmemlab::tools {
namespace {

constexpr std::uint64_t default_samples = 10'000;
constexpr double default_sampling_seconds = 30;

/// A failing run that follows only its seed cannot be shrunk, so the search goes on up to this
/// index for one that can.
std::uint64_t search_end_after(std::uint64_t index) { return (8 * index) + 500; }

Trial sample(const Session& session, std::uint64_t index) {
  using enum Schedule::Strategy;
  constexpr std::array strategies{hold, random, pct, hold, random, pct, random};
  const std::size_t kind = index % (strategies.size() + 1);
  const std::uint64_t first_seed = 1 + ((session.plain.seed - 1) * 1'000'000);
  Trial trial = session.plain;
  trial.serial_streams = Session::varies_streams() && index % 3 == 2;
  constexpr std::uint64_t split_period = 5;
  if (index % split_period == split_period - 1) {
    const std::vector<int> sizes = session.node_sizes();
    // The draw keeps the size apart from the strategy and the streams, which go by the index.
    if (!sizes.empty()) trial.pes_per_node = sizes[scramble(index) % sizes.size()];
  }
  if (kind == strategies.size()) {
    trial.seed = first_seed + (index / (strategies.size() + 1));
    trial.schedule.reset();
    return trial;
  }
  trial.seed = first_seed + index;
  const std::array<std::uint64_t, 4> patiences{0, 0, 32, session.full_patience()};
  trial.schedule = {strategies.at(kind), session.plain_tally.steps, session.plain_tally.operations,
                    patiences.at(scramble(trial.seed) % patiences.size())};
  return trial;
}

/// Why the runs cannot be spread over machines.
enum class Obstacle : std::uint8_t { none, reads_input, writes_files, differs };

/// Rank r of n takes the indices r, r + n, and so on. The ranks compare their progress about once
/// a second, and a failure counts only when all have passed the indices below it. So the outcome is
/// that of one machine.
class Sampling {
 public:
  Sampling(Session& session, const Ranks& ranks, std::optional<std::uint64_t> runs)
      : session_(session), ranks_(ranks), runs_(runs), most_(runs.value_or(default_samples)) {}

  /// The result does not count if there is an obstacle afterwards.
  std::optional<Failure> search() {
    const std::vector<std::uint64_t> plain = ranks_.gather_values(session_.plain_tally.fingerprint);
    if (plain.front() != session_.plain_tally.fingerprint) own_obstacle_ = Obstacle::differs;
    std::optional<Failure> failure = find(0, most_ - 1);  // The plain schedule was the first.
    passed_ = reached_ + 1;
    if (!failure || is_final(*failure)) return failure;
    has_failed_ = true;
    std::optional<Failure> better = find(reached_ + 1, search_end_after(reached_));
    return better && !better->verdict.timed_out ? better : failure;
  }

  void print_outcome(bool failed) {
    if (failed) return say(fmt::format("explore: schedule {} fails", passed_ + 1));
    // Repeating a run at the end shows a dependence on what changes slowly, such as the date.
    if (last_pass_) session_.repeat(last_pass_->trial, last_pass_->verdict);
    say(fmt::format("explore: no failure in {}{}", count_of(passed_, "schedule"),
                    passed_ < most_
                        ? fmt::format(", which is what {} s allow; --runs asks for more",
                                      default_sampling_seconds)
                        : ""));
  }

  [[nodiscard]] Obstacle obstacle() const { return obstacle_; }

 private:
  struct Progress {
    std::uint64_t next = 0;  ///< The rank's first index that has not passed.
    bool failed = false;     ///< At `next`.
    bool late = false;
    Obstacle obstacle = Obstacle::none;
  };

  static bool is_final(const Failure& failure) {
    return failure.trial.schedule || failure.verdict.timed_out ||
           Session::usage_error_of(failure.verdict);
  }

  [[nodiscard]] bool is_late() const {
    return (!runs_ || has_failed_) && stopwatch_.seconds() > default_sampling_seconds;
  }

  /// The failure with the lowest index from `first` to before `end`; only a final one, once another
  /// is known. It leaves that index in `reached_`, or else the first that was not tried.
  std::optional<Failure> find(std::uint64_t first, std::uint64_t end) {
    std::uint64_t next = first + ranks_.rank();
    std::optional<Verdict> own;
    for (;;) {
      if (!own) own = run_round(next, end);
      const std::vector<Progress> all =
          ranks_.gather_values(Progress{next, own.has_value(), is_late(), own_obstacle_});
      if (ranks_.size() > 1) obstacle_ = std::ranges::max(all, {}, &Progress::obstacle).obstacle;
      if (obstacle_ != Obstacle::none) return std::nullopt;
      const auto slowest = std::ranges::min_element(all, {}, &Progress::next);
      reached_ = std::min(slowest->next, end);
      if (slowest->failed) {
        const bool is_own = slowest->next == next;
        const Words verdicts = ranks_.gather(is_own && own ? packed(*own) : "");
        return Failure{sample(session_, slowest->next),
                       unpacked_verdict(verdicts[static_cast<std::size_t>(slowest - all.begin())])};
      }
      bool any_failed = false;
      for (const Progress& rank : all) {
        if (rank.failed) end = std::min(end, rank.next);
        any_failed = any_failed || rank.failed;
      }
      // Even if time is up, a failure waits for the lower indices.
      if (!any_failed && (reached_ == end || std::ranges::any_of(all, &Progress::late)))
        return std::nullopt;
      if (ranks_.rank() == 0 && !has_failed_) session_.show_progress(reached_ + 1, most_);
    }
  }

  /// Advances `next` past the rank's runs that pass. Returns the verdict of one that fails.
  std::optional<Verdict> run_round(std::uint64_t& next, std::uint64_t end) {
    constexpr double round_seconds = 1;
    const Stopwatch round;
    const bool is_alone = ranks_.size() == 1;
    const std::uint64_t first = next;
    std::optional<Verdict> failed;
    const auto plan = [&](std::uint64_t count) {
      const std::uint64_t index = first + (count * ranks_.size());
      const bool stops = is_alone ? is_late() : count != 0 && round.seconds() > round_seconds;
      return index < end && !stops ? std::optional(sample(session_, index)) : std::nullopt;
    };
    session_.pool.run_all(plan, [&](std::uint64_t /*count*/, Verdict& verdict) {
      if (verdict.tally.writes_files) own_obstacle_ = Obstacle::writes_files;
      Failure run{sample(session_, next), std::move(verdict)};
      if (run.verdict.failed() && (!has_failed_ || is_final(run))) {
        failed = std::move(run.verdict);
        return true;
      }
      next += ranks_.size();
      if (is_alone && !has_failed_) session_.show_progress(next + 1, most_);
      last_pass_ = std::move(run);
      return !is_alone && own_obstacle_ != Obstacle::none;
    });
    if (session_.pool.has_read_input()) own_obstacle_ = Obstacle::reads_input;
    return failed;
  }

  Session& session_;
  const Ranks& ranks_;
  std::optional<std::uint64_t> runs_;
  std::uint64_t most_;
  Stopwatch stopwatch_;
  bool has_failed_ = false;
  std::uint64_t reached_ = 0;
  std::uint64_t passed_ = 0;
  std::optional<Failure> last_pass_;
  Obstacle own_obstacle_ = Obstacle::none;
  Obstacle obstacle_ = Obstacle::none;
};

void go_on_alone(Ranks& ranks, Obstacle obstacle) {
  constexpr std::array reasons{"", "the program reads its input", "the program writes files",
                               "the program does not take the same steps on all ranks"};
  say(fmt::format("explore: {}, so rank 0 searches alone",
                  reasons.at(static_cast<std::size_t>(obstacle))));
  ranks.leave();
}

}  // namespace

std::optional<Failure> sample_schedules(Session& session, Ranks& ranks,
                                        std::optional<std::uint64_t> runs) {
  if (ranks.size() > 1 && session.pool.has_read_input()) go_on_alone(ranks, Obstacle::reads_input);
  if (ranks.size() > 1 && session.plain_tally.writes_files)
    go_on_alone(ranks, Obstacle::writes_files);
  if (ranks.size() > 1) say(fmt::format("explore: {} ranks share the schedules", ranks.size()));
  static_cast<void>(ranks.gather(""));  // The others have waited for this.
  Sampling sampling(session, ranks, runs);
  std::optional<Failure> failure = sampling.search();
  if (sampling.obstacle() != Obstacle::none) {
    go_on_alone(ranks, sampling.obstacle());
    return sample_schedules(session, ranks, runs);
  }
  if (failure) Session::check_usable(failure->verdict);
  sampling.print_outcome(failure.has_value());
  return failure;
}

void help_to_sample(Session& session, const Ranks& ranks, std::optional<std::uint64_t> runs) try {
  // Rank 0 first makes sure that the program can run in several places at once.
  static_cast<void>(ranks.gather(""));
  session.run_plain();
  Sampling(session, ranks, runs).search();
  // Some launchers end a job soon after its first process, and rank 0 has yet to report.
  static_cast<void>(ranks.gather(""));
} catch (const Ranks::Ended&) {
  return;
}

}  // namespace shmemlab::tools
