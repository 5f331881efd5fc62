#include "sim/engine/pollers.hpp"

#include <algorithm>
#include <bit>
#include <vector>

namespace shmemlab::sim {

void Pollers::begin_round(bool with_watchers) {
  round.splice(round.end(), polling);
  if (with_watchers) round.splice(round.end(), watching);
}

// Watchers can only be waiting for a poller's plain store now, so they look ever more rarely.
void Pollers::begin_idle_round() {
  begin_round(std::has_single_bit(++idle_.rounds) || idle_.stuck_verdicts != 0);
}

void Pollers::give_focus(Task& poller) {
  idle_.focus = &poller;
  focus_budget_ = poller.idleness.reads_spent() + budget_;
}

bool Pollers::keeps_focus(const Task& task, bool interrupted) {
  const bool may_end = task.idleness.may_end_by_itself();
  const bool has_proved_endless = !idle_.gave_last_focus && !may_end;
  if (task.idleness.has_spent(may_end ? focus_budget_ : budget_) || has_proved_endless ||
      interrupted) {
    idle_.focus = nullptr;
  }
  return idle_.focus != nullptr;
}

bool Pollers::may_be_working() const {
  const std::uint64_t share = budget_ / std::max<std::size_t>(polling.size(), 1);
  return std::ranges::any_of(polling, [&](const Task& task) {
    return task.idleness.may_be_working() && !task.idleness.has_spent(share);
  });
}

// Each poller gets an equal share of the budget, so that many do not take longer than one. Then one
// of them gets all of it, in case they all run a long loop that does end. Last, everyone looks
// again. But a loop that is getting somewhere has no limit: those take turns at a budget each.
bool Pollers::are_stuck(Time now) {
  constexpr std::uint64_t reads_a_park = 8;
  if (awaits_fresh_timer()) return false;
  std::vector<Task*> all;
  for (Task& task : polling) all.push_back(&task);
  for (Task& task : timers) all.push_back(&task);
  const bool spent_together = idle_.parks * reads_a_park >= budget_;
  bool all_exhausted = true;
  std::vector<Task*> long_loops;
  for (Task* task : all) {
    Idleness& idleness = task->idleness;
    const std::uint64_t share = budget_ / all.size();
    idleness.exhausted = (spent_together || idleness.has_spent(share)) &&
                         !idleness.may_time_out(now, longest_time_out_, share);
    if (idleness.exhausted && idleness.may_end_by_itself()) {
      idleness.exhausted = false;
      long_loops.push_back(task);
    }
    all_exhausted = all_exhausted && idleness.exhausted;
  }
  if (!long_loops.empty() && !spent_together)
    give_focus(*long_loops[chooser_.pick(long_loops.size())]);
  if (!all_exhausted) {
    idle_.stuck_verdicts = 0;
    return false;
  }
  if (spent_together) {
    idle_.focus = nullptr;
  } else if (!all.empty() && !std::exchange(idle_.gave_last_focus, true)) {
    give_focus(*all[chooser_.pick(all.size())]);
  }
  return idle_.focus == nullptr && ++idle_.stuck_verdicts > 2;
}

}  // namespace shmemlab::sim
