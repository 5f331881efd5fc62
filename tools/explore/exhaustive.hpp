// A depth-first search of all schedules, with dynamic partial-order reduction: source sets and
// sleep sets, as Abdulla, Aronis, Jonsson and Sagonas describe them (POPL 2014).
#pragma once

#include <set>
#include <vector>

#include "sim/launch/exchange.hpp"

namespace shmemlab::tools {

class Tree {
 public:
  /// Writes the next run's route. Returns false if all schedules are covered.
  bool plan(sim::explore::Walk& walk);
  /// Takes in what that run did. `ended` says that it was not cut short. Returns false if it left
  /// the way that earlier runs took.
  bool learn(const sim::explore::Walk& walk, bool ended);

 private:
  /// A state on the way of the latest run.
  struct Node {
    std::vector<sim::explore::Option> options;  ///< Those that have been searched are asleep.
    std::set<sim::explore::ActorId> wanted;
    sim::explore::Step step;
    std::vector<sim::explore::Choice> choices;
    sim::explore::Footprint footprint;  ///< Of the step, whatever its choices.

    [[nodiscard]] sim::explore::Option* find(sim::explore::ActorId actor);
    void want_one_of(std::span<const sim::explore::ActorId> actors);
    /// Moves on to the next choices or the next actor, if there is one.
    bool advance();
  };

  void want_disabled(std::size_t index, bool ended);

  std::vector<Node> path_;
  bool started_ = false;
};

/// A listed schedule that takes the same steps as the walk did.
std::vector<sim::explore::RankedDeviation> deviations_of(const sim::explore::Walk& walk);

}  // namespace shmemlab::tools
