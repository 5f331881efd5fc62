// One run of the exhaustive search; tools/explore/schedule_tree.cpp plans the runs.

#include <unistd.h>

#include <algorithm>

#include "sim/engine/task.hpp"
#include "sim/explore/policy.hpp"

namespace shmemlab::sim::explore {
namespace {

class Walker final : public Policy {
 public:
  Walker(Walk& walk, Tally& tally) : walk_(walk), tally_(tally) {}

  Rank rank_for(const Actor& /*actor*/) override { return 0; }

  std::size_t choose(const Actor& /*actor*/, std::size_t count) override {
    const std::span planned = walk_.route_choices.all();
    const std::size_t index = walk_.choices.size();
    const std::size_t value = index < planned.size() ? planned[index] : 0;
    if (value >= count) cut(Tally::Cut::diverged);
    if (!walk_.choices.push_back({value, count})) cut(Tally::Cut::too_long);
    return value;
  }

  Actor& select(Actors& enabled) override {
    const std::span route = walk_.route.all();
    const std::size_t turn = walk_.turns.size();
    if (turn + 1 == route.size())
      sleepers_.assign(walk_.sleepers.all().begin(), walk_.sleepers.all().end());
    const auto chosen = std::ranges::find_if(enabled, [&](const Actor& actor) {
      return turn < route.size() ? actor.id == route[turn] : !option_of(actor).asleep;
    });
    if (chosen == enabled.end())
      cut(turn < route.size() ? Tally::Cut::diverged : Tally::Cut::covered);
    for (const Actor& actor : enabled) {
      if (!walk_.options.push_back(option_of(actor))) cut(Tally::Cut::too_long);
    }
    return *chosen;
  }

  void begin(const Step& step) override {
    if (!walk_.turns.push_back({step, first_option_, walk_.choices.size()}))
      cut(Tally::Cut::too_long);
    // A step that never ends has ended the run, and so conflicts with everything.
    walk_.turns.all().back().step.footprint.writes = Footprint::everything;
    first_option_ = walk_.options.size();
  }

  void end(const Step& step) override {
    walk_.turns.all().back().step = step;
    std::erase_if(sleepers_, [&](const Option& sleeper) {
      return sleeper.footprint.conflicts_with(step.footprint);
    });
    // Delivering the rest right after the piece would be the same as delivering it whole.
    if (step.tears) sleepers_.push_back({step.moment, true, step.footprint});
  }

 private:
  [[nodiscard]] Option option_of(const Actor& actor) const {
    const auto sleeper = std::ranges::find_if(
        sleepers_, [&](const Option& option) { return option.moment.actor == actor.id; });
    if (sleeper == sleepers_.end()) return {actor.next_step()};
    return {actor.next_step(), true, sleeper->footprint};
  }

  [[noreturn]] void cut(Tally::Cut reason) {
    tally_.cut = reason;
    running_task = nullptr;
    _exit(0);
  }

  Walk& walk_;
  Tally& tally_;
  std::vector<Option> sleepers_;
  std::size_t first_option_ = 0;
};

}  // namespace

std::unique_ptr<Policy> walking_policy(Walk& walk, Tally& tally) {
  return std::make_unique<Walker>(walk, tally);
}

}  // namespace shmemlab::sim::explore
