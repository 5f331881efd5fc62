// A depth-first search of all schedules, with dynamic partial-order reduction: source sets and
// sleep sets, as Abdulla, Aronis, Jonsson and Sagonas describe them (POPL 2014).
#pragma once

#include <set>
#include <vector>

#include "sim/launch/exchange.hpp"

namespace shmemlab::tools {

class ScheduleTree {
 public:
  /// Writes the steps that the next run must start with. Returns false if all schedules are
  /// covered.
  bool plan(sim::explore::Walk& walk);
  /// Adds that run's steps, and the backtracking points of its races. `ended` says that it was not
  /// cut short. Returns false if it did not follow the planned steps.
  bool learn(const sim::explore::Walk& walk, bool ended);

 private:
  /// A state on the path of the latest run.
  struct Node {
    /// The enabled steps. Those that have been searched are in the sleep set.
    std::vector<sim::explore::Option> options;
    std::set<sim::explore::ActorId> backtrack;
    sim::explore::Step step;
    std::vector<sim::explore::Choice> choices;
    /// The union of the step's footprints over all its choices.
    sim::explore::Footprint footprint;

    [[nodiscard]] sim::explore::Option* find(sim::explore::ActorId actor);
    void backtrack_to_one_of(std::span<const sim::explore::ActorId> actors);
    /// Moves on to the next choices or the next actor, if there is one.
    bool advance();
  };

  void backtrack_disabled(std::size_t index, bool ended);

  std::vector<Node> path_;
  bool started_ = false;
};

/// The deviations from the plain schedule that give the same steps as the walk took.
std::vector<sim::explore::RankedDeviation> deviations_of(const sim::explore::Walk& walk);

}  // namespace shmemlab::tools
