#include "src/backend/executor.hpp"

#include <algorithm>
#include <memory>

#include "sim/engine/scheduler.hpp"
#include "sim/gpu/group.hpp"
#include "sim/gpu/names.hpp"
#include "sim/gpu/wave.hpp"
#include "sim/hip/streams.hpp"
#include "sim/standalone/doorbell.hpp"
#include "sim/standalone/service.hpp"

namespace shmemlab::executor {
namespace {

using namespace sim;

constexpr Call library_call{"a rocSHMEM call"};

gpu::Thread& caller() { return gpu::this_thread(library_call); }

std::string name_of(const Task& task) {
  if (const gpu::Thread* thread = task.kernel_thread) return gpu::name_on_device(*thread);
  return hip::is_stream(task) ? hip::stream_name(task) : "a host thread";
}

/// The tasks at one place.
struct TaskGroup {
  Task* first = nullptr;
  std::size_t others = 0;
};

bool at_one_place(const Task& a, const Task& b) {
  return a.kernel_thread != nullptr && b.kernel_thread != nullptr && a.wait->call == b.wait->call &&
         a.kernel_thread->group->grid == b.kernel_thread->group->grid &&
         gpu::place_of(*a.kernel_thread) == gpu::place_of(*b.kernel_thread);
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
    if (same != groups.end()) {
      ++same->others;
    } else if (groups.size() < max_places) {
      groups.push_back({&task});
    }
  }
  std::vector<std::string> lines;
  std::ranges::transform(groups, std::back_inserter(lines), describe);
  return lines;
}

}  // namespace

Place place() {
  const gpu::Thread& self = caller();
  return {self.group->number, self.number, self.group->grid->group_threads, self.lane};
}

void meet_group() { gpu::barrier(caller(), library_call, false, false); }

std::uint64_t meet_wave() { return gpu::gather(caller(), library_call, 0).active; }

std::uint64_t read_lane(std::uint64_t value, unsigned lane) {
  const shmemlab_wave_values& met = gpu::gather(caller(), library_call, value);
  return met.values[lane % std::size(met.values)];
}

std::uint64_t& group_word() { return caller().group->library_word; }

bool runs_caller() { return running_task != nullptr; }

std::optional<std::uint32_t> calling_stream() {
  if (!runs_caller() || !hip::is_stream(*running_task)) return std::nullopt;
  return hip::stream_number(*running_task);
}

void pause() {
  // The library does not say when a wait has ended. But a thread that waits elsewhere has gone on.
  if (gpu::Thread* thread = running_task->kernel_thread) {
    const std::uint64_t here = gpu::visit_of(*thread);
    if (std::exchange(thread->last_pause, here) != here) scheduler().pollers.forget_idle_rounds();
  }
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
