#include "sim/report/task_states.hpp"

#include <algorithm>
#include <map>

#include "sim/gpu/grid.hpp"
#include "sim/hip/streams.hpp"
#include "sim/machine/emulated_job.hpp"
#include "sim/report/backtrace.hpp"
#include "sim/report/task_names.hpp"

namespace shmemlab::sim {
namespace {

constexpr std::size_t max_places = 24;
constexpr std::size_t max_reasons = 6;

/// Groups values by key, in the order in which the keys first come.
template <class Key, class Value>
class Groups {
 public:
  Value& operator[](const Key& key) {
    const auto [position, is_new] = positions_.try_emplace(key, groups.size());
    if (is_new) groups.emplace_back(key, Value{});
    return groups[position->second].second;
  }

  std::vector<std::pair<Key, Value>> groups;

 private:
  std::map<Key, std::size_t> positions_;
};

using Tasks = std::vector<Task*>;

struct Place {
  std::string activity;
  Backtrace backtrace;
  friend auto operator<=>(const Place&, const Place&) = default;
};

Place place_of(Task& task, std::map<std::uint64_t, Backtrace>& known) {
  Place place{activity_of(task)};
  if (!task.fiber.started()) return place;
  if (task.replay_thread != nullptr) return {place.activity, backtrace_of(*task.replay_thread)};
  const std::uint64_t key = task.wait != nullptr ? task.wait->place : 0;
  Backtrace& backtrace = known[key];
  if (key == 0 || backtrace.empty())
    scheduler().visit(task, [&] { backtrace = capture_backtrace(&task); });
  place.backtrace = backtrace;
  return place;
}

std::string name_all(const Tasks& tasks) {
  std::size_t threads = 0;
  for (const Task* task : tasks) threads += task->wave != nullptr ? task->wave->active_count() : 1;
  if (threads == 1) return name_of(*tasks.front());
  std::vector<int> ranks;
  for (const Task* task : tasks) ranks.push_back(task->process->rank);
  if (tasks.front()->wave != nullptr) {
    return fmt::format("{} and {} more threads on {}", name_of(*tasks.front()), threads - 1,
                       list_pes(ranks));
  }
  if (hip::is_stream(*tasks.front()))
    return fmt::format("{} streams of {}", tasks.size(), list_pes(ranks));
  const bool only_main =
      std::ranges::all_of(tasks, [](const Task* task) { return task->number == 0; });
  return only_main ? list_pes(ranks)
                   : fmt::format("{} threads of {}", tasks.size(), list_pes(ranks));
}

std::string describe_group(const Place& place, const Tasks& tasks) {
  std::string text = fmt::format("  {}: {}", name_all(tasks), place.activity);
  const Position position = describe(place.backtrace, "    ");
  if (!place.backtrace.empty()) text += " at " + position.place;

  Groups<std::string, Tasks> reasons;
  for (Task* task : tasks) reasons[reason_of(*task)].push_back(task);
  if (reasons.groups.size() == 1) {
    const std::string& reason = reasons.groups.front().first;
    return fmt::format("{}{}{}\n{}", text, reason.empty() ? "" : ", ", reason, position.callers);
  }
  text += "\n" + position.callers;
  for (std::size_t i = 0; i < std::min(reasons.groups.size(), max_reasons); ++i) {
    const auto& [reason, those] = reasons.groups[i];
    text +=
        fmt::format("    {}: {}\n", name_all(those), reason.empty() ? "about to go on" : reason);
  }
  if (reasons.groups.size() > max_reasons) {
    text += fmt::format("    and {} more of the kind\n", reasons.groups.size() - max_reasons);
  }
  return text;
}

}  // namespace

std::string activity_of(const Task& task) {
  if (!task.fiber.started()) return "not started yet";
  if (task.wait == nullptr) return "running";
  return task.wait->call != nullptr ? fmt::format("in {}", task.wait->call) : "polling";
}

std::string reason_of(Task& task) {
  // What a woken task was waiting for may be gone.
  if (task.wait == nullptr || task.state == Task::State::ready || task.state == Task::State::busy)
    return {};
  // The reason may read the PE's variables.
  const OutsideEmulation restore_afterwards;
  this_job().image.enter(task);
  running_task = &task;
  const gpu::Wave* wave = task.wave;
  const bool holds_lanes = wave != nullptr && task.wait->call == nullptr &&
                           (wave->lanes & ~wave->active & ~wave->left_early) != 0;
  return task.wait->what() + (holds_lanes ? "; lock-step holds up its wave's other lanes" : "");
}

std::string describe_tasks() {
  std::map<std::uint64_t, Backtrace> known;
  Groups<Place, Tasks> places;
  Groups<std::string, std::vector<int>> ends;
  for (Process& process : this_job().processes) {
    for (Task& task : process.tasks) {
      if (!task.light || task.wave != nullptr || task.replay_thread != nullptr)
        places[place_of(task, known)].push_back(&task);
    }
    if (!process.exited) continue;
    ends[fmt::format("exited with status {}{}", process.exit_status,
                     process.pe.init_depth > 0 ? ", without calling finalize" : "")]
        .push_back(process.rank);
  }
  // The odd ones out are the likeliest cause, so they are the last to be left out.
  if (places.groups.size() > max_places) {
    std::ranges::stable_sort(places.groups, {},
                             [](const auto& group) { return group.second.size(); });
  }
  std::string text;
  for (std::size_t i = 0; i < std::min(places.groups.size(), max_places); ++i) {
    text += describe_group(places.groups[i].first, places.groups[i].second);
  }
  if (places.groups.size() > max_places)
    text += fmt::format("  and {} more places\n", places.groups.size() - max_places);
  for (const auto& [end, ranks] : ends.groups)
    text += fmt::format("  {}: {}\n", list_pes(ranks), end);
  return text;
}

}  // namespace shmemlab::sim
