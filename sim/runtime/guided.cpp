// What the scheduler does differently under a guide; see guide.hpp.

#include <algorithm>

#include "sim/runtime/scheduler.hpp"

bool shmemlab_guided = false;

namespace shmemlab::sim {

void Scheduler::pass_point() {
  if (frozen_) return;
  make_ready(*running_task);
  suspend(nullptr);
}

bool Scheduler::wake_pollers(std::size_t most, FunctionRef<bool(const Task&)> is_concerned) {
  std::size_t count = 0;
  for (const Turns* turns : {&round_, &watching_, &polling_}) {
    for (auto task = turns->begin(); task != turns->end(); ++task) {
      if (++count > most) return false;
    }
  }
  for (Turns* turns : {&round_, &watching_, &polling_}) {
    for (auto next = turns->begin(); next != turns->end();) {
      if (Task& task = *next++; is_concerned(task)) wake(task);
    }
  }
  return true;
}

Task* Scheduler::pick_guided() {
  // Busy tasks may be waiting for one that has not seen its flag, or has not been started.
  constexpr std::uint64_t picks_a_look = 1U << 12U;
  constexpr std::uint64_t picks_a_standby = 1U << 18U;
  if (!ready_.empty() && ++picks_ % picks_a_look == 0) {
    wake_pollers(SIZE_MAX, [](const Task&) { return true; });
    if (picks_ % picks_a_standby == 0 && standby.when_idle != nullptr) standby.when_idle(true);
  }
  Task* task = guide()->next();
  return task != nullptr ? &take_ready(task->ready_position) : nullptr;
}

// With every read sampled, a few reads of one value look like a wait. Time must not leap for those.
bool Scheduler::has_early_napper() const {
  constexpr std::uint64_t reads_of_a_wait = 128;
  return guide() != nullptr && std::ranges::any_of(polling_, [](const Task& task) {
           return task.idleness.samples() < reads_of_a_wait && !task.idleness.waits_for_clock();
         });
}

// A guide's steps are slow, and proving that a loop of library calls is endless takes millions.
bool Scheduler::skips_sample(const Sample& sample) const {
  constexpr std::uint64_t calls_a_step = 32;
  return sample.changes_are_news && running_task->idleness.samples() % calls_a_step != 0 &&
         !guide()->follows_closely(*running_task);
}

void Scheduler::sample_every_read() {
  if (!guide()->follows_closely(*running_task)) return;
  running_task->sampled_reads = 1;
  shmemlab_poll_countdown = 0;
}

}  // namespace shmemlab::sim
