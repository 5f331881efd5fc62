#include "tools/explore/races.hpp"

#include <bitset>
#include <map>
#include <utility>

namespace shmemlab::tools {
namespace {

using sim::explore::ActorId;
using sim::explore::Step;
using Steps = std::bitset<sim::explore::Walk::max_steps>;

/// The happens-before order of a run's steps.
class HappensBefore {
 public:
  /// Adds the next step, and returns the earlier ones that it races with.
  std::vector<std::size_t> add(std::span<const Step> steps) {
    const std::size_t index = before_.size();
    const Step& step = steps[index];
    if (step.after_idle) settled_ = ~Steps() >> (Steps().size() - index);
    before_.push_back(settled_);
    const auto previous = latest_.try_emplace(step.moment.actor, Step::none).first;
    for (const std::size_t cause :
         {std::exchange(previous->second, index), step.creator, step.enabler})
      follow(cause);
    if (step.departs_from != Step::none) {
      for (const std::size_t arrival : arrivals_[step.departs_from]) follow(arrival);
    }
    if (step.arrives_at != Step::none) arrivals_[step.arrives_at].push_back(index);

    std::vector<std::size_t> racing;
    for (std::size_t other = index; other-- > 0;) {
      if (before_[index][other] || !steps[other].footprint.conflicts_with(step.footprint)) continue;
      racing.push_back(other);
      follow(other);
    }
    return racing;
  }

  /// The initials of the race's reversal: take the newest step, and those since `earlier` that do
  /// not happen after it; return the actors of those that happen after none of the others.
  [[nodiscard]] std::vector<ActorId> initials(std::span<const Step> steps,
                                              std::size_t earlier) const {
    std::vector<ActorId> actors;
    Steps reversal;
    for (std::size_t index = earlier + 1; index < before_.size(); ++index) {
      if (before_[index][earlier] && index + 1 != before_.size()) continue;
      if ((before_[index] & reversal).none()) actors.push_back(steps[index].moment.actor);
      reversal.set(index);
    }
    return actors;
  }

 private:
  void follow(std::size_t cause) {
    if (cause >= before_.size() - 1) return;
    before_.back() |= before_[cause];
    before_.back().set(cause);
  }

  std::vector<Steps> before_;
  /// The steps before the job was last idle, which happen before all later ones.
  Steps settled_;
  std::map<ActorId, std::size_t> latest_;
  std::map<std::uint64_t, std::vector<std::size_t>> arrivals_;
};

}  // namespace

std::vector<Race> find_races(std::span<const Step> steps, std::size_t from) {
  std::vector<Race> races;
  HappensBefore order;
  for (std::size_t index = 0; index < steps.size(); ++index) {
    for (const std::size_t earlier : order.add(steps)) {
      if (index >= from) races.push_back({earlier, order.initials(steps, earlier)});
    }
  }
  return races;
}

}  // namespace shmemlab::tools
