#include "tools/explore/schedule_tree.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "tools/explore/races.hpp"

namespace shmemlab::tools {
namespace {

using namespace sim::explore;

/// One turn's part of a list that all turns share.
template <class T>
std::vector<T> part_of(std::span<const T> all, const Walk& walk, std::size_t index,
                       std::size_t Walk::Turn::* first) {
  const std::span turns = walk.turns.all();
  const std::size_t end =
      std::min(all.size(), index + 1 < turns.size() ? turns[index + 1].*first : all.size());
  const std::span part = all.first(end).subspan(std::min(turns[index].*first, end));
  return {part.begin(), part.end()};
}

std::vector<Choice> choices_in(const Walk& walk, std::size_t index) {
  return part_of(walk.choices.all(), walk, index, &Walk::Turn::first_choice);
}

}  // namespace

Option* ScheduleTree::Node::find(ActorId actor) {
  const auto found =
      std::ranges::find(options, actor, [](const Option& option) { return option.moment.actor; });
  return found == options.end() ? nullptr : &*found;
}

void ScheduleTree::Node::backtrack_to_one_of(std::span<const ActorId> actors) {
  const auto is_covered = [&](ActorId actor) {
    const Option* option = find(actor);
    return option != nullptr && (option->asleep || backtrack.contains(actor));
  };
  if (std::ranges::any_of(actors, is_covered)) return;
  const auto able =
      std::ranges::find_if(actors, [&](ActorId actor) { return find(actor) != nullptr; });
  if (able != actors.end()) {
    backtrack.insert(*able);
  } else {
    for (const Option& option : options) backtrack.insert(option.moment.actor);
  }
}

bool ScheduleTree::Node::advance() {
  for (; !choices.empty(); choices.pop_back()) {
    if (++choices.back().value < choices.back().count) return true;
  }
  if (Option* done = find(step.moment.actor)) *done = {done->moment, true, footprint};
  footprint = {};
  const auto next = std::ranges::find_if(options, [&](const Option& option) {
    return !option.asleep && backtrack.contains(option.moment.actor);
  });
  if (next != options.end()) step = {next->moment};
  return next != options.end();
}

bool ScheduleTree::plan(Walk& walk) {
  while (!path_.empty() && !path_.back().advance()) path_.pop_back();
  if (std::exchange(started_, true) && path_.empty()) return false;
  walk.route.clear();
  walk.route_choices.clear();
  walk.sleepers.clear();
  for (const Node& node : path_) {
    walk.route.push_back(node.step.moment.actor);
    for (const Choice& choice : node.choices) walk.route_choices.push_back(choice.value);
  }
  if (path_.empty()) return true;
  for (const Option& option : path_.back().options) {
    if (option.asleep) walk.sleepers.push_back(option);
  }
  return true;
}

bool ScheduleTree::learn(const Walk& walk, bool ended) {
  const std::span turns = walk.turns.all();
  if (turns.size() < path_.size()) return false;
  const std::size_t first_new = path_.empty() ? 0 : path_.size() - 1;
  for (std::size_t index = 0; index < turns.size(); ++index) {
    std::vector options = part_of(walk.options.all(), walk, index, &Walk::Turn::first_option);
    if (index == path_.size()) {
      path_.push_back({options, {turns[index].step.moment.actor}});
    } else if (!std::ranges::equal(options, path_[index].options, {}, &Option::moment,
                                   &Option::moment)) {
      return false;
    }
    if (index < first_new) continue;
    path_[index].step = turns[index].step;
    path_[index].choices = choices_in(walk, index);
  }
  std::vector<Step> steps;
  for (std::size_t index = 0; index < path_.size(); ++index) {
    Node& node = path_[index];
    if (index >= first_new) backtrack_disabled(index, ended);
    node.footprint.reads |= node.step.footprint.reads;
    node.footprint.writes |= node.step.footprint.writes;
    steps.push_back(node.step);
  }
  for (const Race& race : find_races(steps, first_new))
    path_[race.earlier].backtrack_to_one_of(race.initials);
  return true;
}

// A step may end threads, or the whole run. Their steps never happen, so no race shows them.
void ScheduleTree::backtrack_disabled(std::size_t index, bool ended) {
  Node& node = path_[index];
  const bool is_last = index + 1 == path_.size();
  if (is_last && !ended) return;
  for (const Option& option : node.options) {
    const ActorId actor = option.moment.actor;
    if (actor == node.step.moment.actor || (!is_last && path_[index + 1].find(actor) != nullptr))
      continue;
    node.backtrack.insert(actor);
    node.step.footprint.writes = Footprint::everything;
  }
}

std::vector<RankedDeviation> deviations_of(const Walk& walk) {
  const std::span turns = walk.turns.all();
  std::map<Moment, Rank> ranks;
  for (const Option& option : walk.options.all()) ranks[option.moment] = turns.size() + 1;
  std::vector<RankedDeviation> deviations;
  std::map<ActorId, std::uint64_t> choices_made;
  for (std::size_t index = 0; index < turns.size(); ++index) {
    const Moment& moment = turns[index].step.moment;
    ranks[moment] = index + 1;
    for (const Choice& choice : choices_in(walk, index)) {
      const Moment at{moment.actor, choices_made[moment.actor]++};
      if (choice.value != 0) deviations.push_back({{at, choice.value}});
    }
  }
  for (const auto& [moment, rank] : ranks) deviations.push_back({{moment}, rank});
  return deviations;
}

}  // namespace shmemlab::tools
