#include "tools/explore/shrink.hpp"

#include <algorithm>

#include "src/settings/settings.hpp"

namespace shmemlab::tools {
namespace {

using sim::explore::ActorId;
using sim::explore::Deviation;
using sim::explore::RankedDeviation;

constexpr std::uint64_t most_shrinking_runs = 5000;
constexpr double most_shrinking_seconds = 30;

class Shrinker {
 public:
  Shrinker(WorkerPool& pool, Failure failure) : pool_(pool), best_(std::move(failure)) {}

  Failure run(const Trial& plain, std::uint64_t patience) {
    try_operations_alone(patience);
    for (std::size_t before = SIZE_MAX; std::exchange(before, size()) != size();) {
      for (std::size_t chunk = (size() + 1) / 2; chunk != 0; chunk = std::min(chunk / 2, size()))
        drop_chunks(chunk);
    }
    attempt([](Trial& trial) { return std::exchange(trial.pes_per_node, 0) != 0; });
    attempt([](Trial& trial) { return std::exchange(trial.serial_streams, false); });
    attempt([](Trial& trial) { return std::exchange(trial.schedule->patience, 0) != 0; });
    attempt([&](Trial& trial) { return std::exchange(trial.seed, plain.seed) != plain.seed; });
    return best_;
  }

 private:
  /// Alters a copy of the best trial for the attempt with this index, or returns false at the end.
  using Change = FunctionRef<bool(Trial&, std::uint64_t)>;

  [[nodiscard]] std::size_t size() const { return best_.trial.schedule->deviations.size(); }

  /// Takes the first attempt that still fails, and returns its index.
  std::optional<std::uint64_t> adopt_first(Change change) {
    const auto plan = [&](std::uint64_t index) -> std::optional<Trial> {
      if (runs_ + index >= most_shrinking_runs || stopwatch_.seconds() > most_shrinking_seconds)
        return std::nullopt;
      Trial trial = best_.trial;
      return change(trial, index) ? std::optional(std::move(trial)) : std::nullopt;
    };
    std::optional<std::uint64_t> found;
    std::uint64_t judged = 0;
    pool_.run_all(plan, [&](std::uint64_t index, Verdict& verdict) {
      ++judged;
      if (!verdict.fails_like(best_.verdict)) return false;
      change(best_.trial, index);
      best_.verdict = std::move(verdict);
      found = index;
      return true;
    });
    runs_ += judged;
    return found;
  }

  void attempt(FunctionRef<bool(Trial&)> change) {
    adopt_first([&](Trial& trial, std::uint64_t index) { return index == 0 && change(trial); });
  }

  /// One late put is the usual cause, and the easiest to explain.
  void try_operations_alone(std::uint64_t patience) {
    constexpr std::uint64_t most_singles = 64;
    std::vector<Deviation> operations = best_.trial.schedule->deviations;
    std::erase_if(operations, [](const Deviation& deviation) {
      return deviation.at.actor.kind != ActorId::Kind::operation;
    });
    const std::size_t singles = operations.size() <= most_singles ? operations.size() : 0;
    adopt_first([&](Trial& trial, std::uint64_t index) {
      trial.schedule->patience = patience;
      trial.schedule->deviations = index < singles ? std::vector{operations[index]} : operations;
      return index <= singles;
    });
  }

  void drop_chunks(std::size_t chunk) {
    for (std::size_t first = 0;;) {
      const std::optional dropped = adopt_first([&](Trial& trial, std::uint64_t index) {
        std::vector<Deviation>& all = trial.schedule->deviations;
        const std::size_t begin = first + (index * chunk);
        if (begin >= all.size()) return false;
        const auto from = all.begin() + static_cast<std::ptrdiff_t>(begin);
        all.erase(from, from + static_cast<std::ptrdiff_t>(std::min(chunk, all.size() - begin)));
        return true;
      });
      if (!dropped) return;
      first += *dropped * chunk;
    }
  }

  WorkerPool& pool_;
  Failure best_;
  std::uint64_t runs_ = 0;
  Stopwatch stopwatch_;
};

}  // namespace

std::vector<Deviation> in_order(std::vector<RankedDeviation> ranked) {
  std::ranges::sort(ranked, {}, [](const RankedDeviation& each) {
    return std::pair(each.rank, each.deviation.at);
  });
  std::vector<Deviation> deviations;
  for (const RankedDeviation& each : ranked) deviations.push_back(each.deviation);
  return deviations;
}

std::uint64_t reduced_poll_budget(const Verdict& verdict) {
  constexpr std::uint64_t budget = 500'000;
  return verdict.status == finding_exit_status && settings::poll_budget.value() > budget ? budget
                                                                                         : 0;
}

Failure shrink(WorkerPool& pool, const Failure& failure, const Trial& plain,
               std::uint64_t patience) {
  Failure quick = failure;
  quick.trial.timeout_seconds =
      std::min(failure.trial.timeout_seconds, 2 + (20 * failure.verdict.seconds));
  // A reduced budget may take a slow run for an endless one, so its result is checked with the full
  // budget.
  for (const std::uint64_t budget : {reduced_poll_budget(failure.verdict), std::uint64_t{0}}) {
    quick.trial.poll_budget = budget;
    Failure shrunk = Shrinker(pool, quick).run(plain, patience);
    shrunk.trial.timeout_seconds = failure.trial.timeout_seconds;
    if (std::exchange(shrunk.trial.poll_budget, 0) == 0) return shrunk;
    shrunk.verdict = pool.run(shrunk.trial);
    if (shrunk.verdict.fails_like(failure.verdict)) return shrunk;
  }
  return failure;
}

}  // namespace shmemlab::tools
