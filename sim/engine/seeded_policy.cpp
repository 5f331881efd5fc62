#include "sim/engine/seeded_policy.hpp"

#include <algorithm>
#include <array>

#include "sim/engine/process.hpp"
#include "sim/engine/scheduler.hpp"

namespace shmemlab::sim {
namespace {

/// While others are ready, watchers and pollers get one turn in this many.
constexpr std::uint64_t picks_a_turn = 32;
constexpr std::uint64_t picks_a_busy_check = 1U << 20U;
/// With more ready tasks than this, only a cohort of them runs at a time.
constexpr std::size_t most_ready_at_once = 1024;
constexpr std::size_t cohort = 32;
constexpr std::uint64_t picks_a_cohort = 512;

/// Starts to load what a task uses in its next call of the library. GCC drops the calls of a
/// function that only prefetches, unless it is inlined.
[[gnu::always_inline]] inline void prefetch_state(const Task& task) {
  using Line = std::array<std::byte, 64>;
  constexpr std::ptrdiff_t most_lines = 32;
  if (task.fiber.started()) {
    const Stack& stack = task.fiber.stack();
    const auto* top = reinterpret_cast<const Line*>(stack.bottom + stack.bytes - stack.unused_top);
    const auto* innermost = static_cast<const Line*>(task.fiber.resume_address_slot()) - 1;
    for (std::ptrdiff_t line = 0; line < std::min(top - innermost, most_lines); ++line)
      __builtin_prefetch(innermost + line);
  }
  prefetch_record(*task.process);
}

}  // namespace

SeededPolicy::SeededPolicy(Chooser& chooser)
    : SchedulingPolicy(false),
      chooser_(chooser),
      steps_a_switch_(std::to_array<std::size_t>({1, 2, 4, 16})[chooser.draw(4)]),
      steps_a_delivery_(std::to_array<std::size_t>({2, 4, 16, 64})[chooser.draw(4)]) {}

Task* SeededPolicy::pick() {
  Scheduler& scheduler = *scheduler_;
  const ReadyQueue& ready = scheduler.ready;
  if (ready.empty()) return nullptr;
  maybe_advance_background();
  // The notified pollers together run as often as one ready task.
  if (!scheduler.pollers.notified.empty() && chooser_.draw(ready.size() + 1) == 0)
    scheduler.wake(scheduler.pollers.notified.front());
  if (++picks_ % picks_a_turn == 0) {
    if (picks_ % picks_a_busy_check == 0) {
      scheduler.idle_handlers.gpu(IdleState::busy);
      scheduler.idle_handlers.replay(IdleState::busy);
    }
    if (scheduler.pollers.round.empty() && scheduler.time().allows_round_while_busy())
      scheduler.pollers.begin_round(true);
    if (Task* poller = scheduler.take_turn()) {
      poller->note_others_work();
      return poller;
    }
  }
  if (ready.size() > most_ready_at_once) return &pick_in_cohort();
  return &scheduler.take_ready(ready[chooser_.draw(ready.size())]);
}

// Among so many, each task would begin its step with nothing in the cache. So only the cohort at
// the end of the queue runs. The next tasks move up as its members block, and now and then it
// changes places with another.
Task& SeededPolicy::pick_in_cohort() {
  ReadyQueue& ready = scheduler_->ready;
  const std::size_t first = ready.size() - cohort;
  if (picks_ % picks_a_cohort == 1) {
    const std::size_t other =
        std::min(chooser_.draw((first / cohort) + 1) * cohort, first - cohort);
    for (std::size_t i = 0; i < cohort; ++i) ready.swap(first + i, other + i);
    for (std::size_t i = first - 3; i < ready.size(); ++i) prefetch_record(ready[i]);
    for (std::size_t i = first; i < ready.size(); ++i) prefetch_state(ready[i]);
  }
  if (Task& next = ready[first - 1]; std::exchange(prefetched_, &next) != &next) {
    prefetch_record(ready[first - 4]);
    prefetch_state(next);
  }
  return scheduler_->take_ready(ready[first + chooser_.draw(cohort)]);
}

void SeededPolicy::step(Task& self) {
  if (scheduler_->frozen() || chooser_.draw(steps_a_switch_) != 0)
    return maybe_advance_background();
  scheduler_->requeue(self);
}

void SeededPolicy::yield(Task& /*self*/) {
  const ReadyQueue& ready = scheduler_->ready;
  if (!ready.empty()) scheduler_->yield_to(ready[chooser_.draw(ready.size())]);
}

void SeededPolicy::preempt(Task& self) { scheduler_->requeue(self); }

Time SeededPolicy::stream_delay(bool may_be_none) {
  constexpr Time shortest = std::chrono::microseconds(4);
  if (may_be_none && chooser_.draw(4) == 0) return {};
  return shortest * static_cast<int>(1 + chooser_.draw(8));
}

// An operation lives for about `steps_a_delivery_` steps of each task, however many tasks there
// are.
void SeededPolicy::maybe_advance_background() {
  BackgroundWork& background = *scheduler_->background;
  const std::size_t tasks = scheduler_->ready.size() + 1;
  const std::size_t pending = background.untimed();
  if (pending != 0 && chooser_.draw(steps_a_delivery_ * tasks) < std::min(pending, tasks))
    background.advance();
}

}  // namespace shmemlab::sim
