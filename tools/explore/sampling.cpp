#include <fmt/core.h>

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

}  // namespace

std::optional<Failure> sample_schedules(Session& session, std::optional<std::uint64_t> runs) {
  const std::uint64_t most = runs.value_or(default_samples);
  const Stopwatch stopwatch;
  std::uint64_t end = most - 1;  // The plain schedule was the first.
  std::uint64_t passed = 1;
  std::optional<Failure> failure;
  std::optional<Failure> last_pass;
  const auto plan = [&](std::uint64_t index) {
    const bool late = (!runs || failure) && stopwatch.seconds() > default_sampling_seconds;
    return index < end && !late ? std::optional(sample(session, index)) : std::nullopt;
  };
  session.pool.run_all(plan, [&](std::uint64_t index, Verdict& verdict) {
    if (index >= end) return true;
    Session::check_usable(verdict);
    Failure run{sample(session, index), std::move(verdict)};
    if (!run.verdict.failed()) {
      if (!failure) session.show_progress(++passed, most);
      last_pass = std::move(run);
      return false;
    }
    const bool is_final = run.trial.schedule || run.verdict.timed_out;
    if (!failure) end = search_end_after(index);
    if (!failure || (is_final && !run.verdict.timed_out)) failure = std::move(run);
    return is_final;
  });
  if (failure) {
    say(fmt::format("explore: schedule {} fails", passed + 1));
    return failure;
  }
  // Repeating a run at the end shows a dependence on what changes slowly, such as the date.
  if (last_pass) session.repeat(last_pass->trial, last_pass->verdict);
  say(fmt::format("explore: no failure in {}{}", count_of(passed, "schedule"),
                  passed < most ? fmt::format(", which is what {} s allow; --runs asks for more",
                                              default_sampling_seconds)
                                : ""));
  return std::nullopt;
}

}  // namespace shmemlab::tools
