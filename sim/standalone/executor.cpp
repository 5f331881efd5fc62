#include "src/backend/executor.hpp"

#include <algorithm>
#include <memory>

#include "sim/engine/scheduler.hpp"
#include "sim/gpu/group.hpp"
#include "sim/gpu/names.hpp"
#include "sim/hip/streams.hpp"
#include "sim/standalone/doorbell.hpp"
#include "sim/standalone/service.hpp"

namespace shmemlab::executor {
namespace {

using namespace sim;

constexpr Call library_call{"a rocSHMEM call"};

gpu::Wave& caller() { return gpu::this_wave(library_call); }

std::string name_of(const Task& task) {
  if (const gpu::Wave* wave = task.wave) return gpu::name_on_device(*wave);
  return hip::is_stream(task) ? hip::stream_name(task) : "a host thread";
}

/// The tasks at one place.
struct TaskGroup {
  Task* first = nullptr;
  std::size_t others = 0;
};

bool at_one_place(const Task& a, const Task& b) {
  return a.wave != nullptr && b.wave != nullptr && a.wait->call == b.wait->call &&
         a.wave->group->grid == b.wave->group->grid && a.wave->position == b.wave->position;
}

std::string describe(const TaskGroup& group) {
  const Task& task = *group.first;
  std::string line = name_of(task);
  if (group.others != 0) line += fmt::format(" and {} more threads", group.others);
  line += task.wait->call != nullptr ? fmt::format(": in {}", task.wait->call) : ": polling";
  // What a woken task was waiting for may be gone.
  return task.state == Task::State::ready ? line : line + ", " + task.wait->what();
}

std::vector<std::string> list_waits() {
  constexpr std::size_t max_places = 24;
  std::vector<TaskGroup> groups;
  for (Task& task : this_process().tasks) {
    if (&task == running_task || task.wait == nullptr) continue;
    const auto same = std::ranges::find_if(
        groups, [&](const TaskGroup& group) { return at_one_place(*group.first, task); });
    const std::size_t threads = task.wave != nullptr ? task.wave->active_count() : 1;
    if (same != groups.end()) {
      same->others += threads;
    } else if (groups.size() < max_places) {
      groups.push_back({&task, threads - 1});
    }
  }
  std::vector<std::string> lines;
  std::ranges::transform(groups, std::back_inserter(lines), describe);
  return lines;
}

}  // namespace

Place place() {
  const gpu::Wave& self = caller();
  return {self.group->number, self.thread(), self.group->grid->group_threads, self.wave_size};
}

void meet_group() { gpu::barrier(caller(), library_call, 0, false); }

std::uint64_t once_a_wave(FunctionRef<std::uint64_t()> action) {
  gpu::LibraryCall& call = caller().call;
  if (!call.joint) {
    call.joint.emplace();
    running_task->deferrals = 0;
    call.result = action();
  }
  return call.result;
}

std::uint64_t& group_word() { return caller().group->library_word; }

bool runs_caller() { return running_task != nullptr; }

std::optional<std::uint32_t> calling_stream() {
  if (!runs_caller() || !hip::is_stream(*running_task)) return std::nullopt;
  return hip::stream_number(*running_task);
}

void pause() {
  // The library does not say when a wait has ended. But a lane that begins to wait has gone on.
  if (gpu::Wave* wave = running_task->wave; wave && !std::exchange(wave->call.has_paused, true))
    scheduler().pollers.forget_idle_rounds();
  const auto what = [] { return std::string("waiting for another PE or the proxy"); };
  scheduler().watch({this_process().watchers}, {library_call.name, what}, true);
}

std::string name_caller() { return name_of(*running_task); }

std::vector<std::string> describe_waits() {
  if (runs_caller()) return list_waits();
  if (!standalone::has_started()) return {};
  struct Answer {
    std::vector<std::string> lines;
    standalone::Doorbell given;
  };
  const auto answer = std::make_shared<Answer>();
  standalone::post([answer] {
    answer->lines = list_waits();
    answer->given.ring();
  });
  answer->given.wait(standalone::real_time() + std::chrono::seconds(1), false);
  return answer->given.has_rung() ? answer->lines : std::vector<std::string>{};
}

}  // namespace shmemlab::executor
