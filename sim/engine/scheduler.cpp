#include "sim/engine/scheduler.hpp"

#include <algorithm>

#include "sim/engine/events.hpp"
#include "sim/engine/process.hpp"
#include "src/settings/settings.hpp"

std::int32_t shmemlab_poll_countdown = 0;
shmemlab::sim::abi::LoopTurn shmemlab_loop_turned{};
bool shmemlab_guided = false;

namespace shmemlab::sim {

constinit Scheduler* the_scheduler = nullptr;

namespace {

constexpr Time park_cost{10};
/// A change of one word wakes this many pollers at once; see Pollers::notified.
constexpr std::size_t most_woken_pollers = 8;

// For a stack that has no guard; see Stacks.
void check_stack(const Task& self) {
  if (!self.fiber.stack().contains(__builtin_frame_address(0))) std::raise(SIGSEGV);
}

}  // namespace

Scheduler::Scheduler(const Options& options, Chooser& chooser, SchedulingPolicy& policy,
                     TimeModel& time, void (*enter)(Task&))
    : pollers(chooser, options.poll_budget, options.longest_time_out),
      options_(options),
      chooser_(chooser),
      policy_(policy),
      time_(time),
      enter_(enter),
      threads_{{options.stack_bytes, 64, settings::stack_size.name}},
      light_{{options.kernel_stack_bytes * abi::most_lanes, 32, settings::kernel_stack_size.name}} {
  the_scheduler = policy.scheduler_ = time.scheduler_ = this;
  shmemlab_guided = policy.controls_every_step;
}

Task& Scheduler::spawn(Process& process, std::function<void()> body) {
  process.scheduler = this;
  return start(threads_, process, std::move(body));
}

Task& Scheduler::spawn_light(const Task& parent, std::function<void()> body) {
  Task& task = start(light_, *parent.process, std::move(body));
  task.light = true;
  task.slot = parent.slot;
  task.number = parent.number;
  task.device = parent.device;
  return task;
}

Task& Scheduler::start(Pool& pool, Process& process, std::function<void()> body) {
  if (pool.spare.empty()) {
    const Stack stack = pool.stacks.allocate();
    Task& fresh = pool.all.add();
    fresh.slot = static_cast<std::uint32_t>(pool.all.size() - 1);
    fresh.fiber.prepare(stack, run_body);
    pool.spare.push_back(&fresh);
  }
  Task& task = *pool.spare.back();
  pool.spare.pop_back();
  task.fiber.prepare(task.fiber.stack(), run_body);
  task.fiber.prefetch();
  task.process = &process;
  task.body = std::move(body);
  task.wait = nullptr;
  task.number = 0;
  task.loaded_batches = 0;
  task.free_at = {};
  task.polled = {};
  task.idleness.reset();
  ++live_tasks_;
  make_ready(task);
  return task;
}

void Scheduler::run_body() {
  Task& self = *running_task;
  Scheduler& own = *self.process->scheduler;
  own.adjust_sampling(self);
  self.body();
  own.finish(true);
}

Scheduler::Outcome Scheduler::run() {
  if (Task* first = pick()) {
    enter_(*first);
    running_task = first;
    root_.switch_to(first->fiber);
  }
  return outcome_;
}

Task* Scheduler::pick() {
  Task* preferred = std::exchange(preferred_, nullptr);
  if (preferred != nullptr && preferred->state == Task::State::ready && interrupt_requested_ == 0 &&
      !policy_.controls_every_step) {
    return &take_ready(*preferred);
  }
  while (interrupt_requested_ == 0 || live_tasks_ == 0) {
    if (!pollers.timers.empty()) fire_timers();
    if (Task* task = policy_.pick()) return task;
    if (time_.advance()) continue;
    if (!pollers.notified.empty()) {
      wake(pollers.notified.front());
      continue;
    }
    if (Task* poller = take_turn()) return poller;
    if (time_.wait_while_idle()) continue;
    outcome_ = live_tasks_ == 0 ? Outcome::finished : Outcome::stuck;
    return nullptr;
  }
  outcome_ = Outcome::interrupted;
  return nullptr;
}

Task* Scheduler::take_turn() {
  if (pollers.round.empty()) return nullptr;
  Task& task = pollers.round.front();
  task.leave_wait_queues();
  task.state = Task::State::running;
  policy_.on_turn(task);
  return &task;
}

void Scheduler::fire_timers() {
  const Time now = time_.now();
  while (!pollers.timers.empty() && pollers.timers.begin()->deadline <= now) {
    Task& task = *pollers.timers.begin();
    task.timed_out = true;
    // What a task that has long been polling stores is left to the watchers' rarer looks.
    if (pollers.is_fresh(task)) {
      pollers.mark_active();
      time_.note_running(*task.process);
    }
    wake(task);
  }
}

void Scheduler::note_progress(Task& self) {
  self.idleness.reset();
  ++progress_;
  pollers.note_progress();
  time_.last_progress_ = time_.now_;
  if (time_.follows_each_task()) time_.note_running(*self.process);
}

void Scheduler::yield_to(Task& other) {
  if (frozen_) return;
  Task& self = *running_task;
  publish(events::YieldedToTask{});
  take_ready(other);
  make_ready(self);
  self.wait = nullptr;
  ++suspensions_;
  switch_away(self, &other);
}

bool Scheduler::block(const Wait& wait, Time deadline) {
  Task& self = *running_task;
  self.timed_out = deadline != never && keeps_focus(self);
  if (self.timed_out) {
    time_.now_ = std::max(time_.now_, deadline);
  } else {
    if (deadline != never) {
      self.deadline = deadline;
      pollers.timers.insert(self);
    }
    self.state = Task::State::suspended;
    suspend(self, &wait);
  }
  if (self.timed_out) {
    self.idleness.record_sleep();
    self.idleness.record_turn(std::exchange(shmemlab_loop_turned, {}));
  } else {
    note_progress(self);
  }
  return !self.timed_out;
}

void Scheduler::park(const Wait& wait) {
  Task& self = *running_task;
  pollers.count_park();
  self.state = Task::State::suspended;
  time_.park(self, wait, park_cost);
}

void Scheduler::park_in_passing(const Wait& wait) {
  time_.spend(park_cost);
  requeue(*running_task, &wait);
}

void Scheduler::watch(const Watch& watch, const Wait& wait, bool unannounced) {
  Task& self = *running_task;
  start_watching(self, watch);
  if (unannounced) pollers.watching.push_back(self);
  if (unannounced && time_.follows_each_task() && watch.bytes <= Watchers::narrow_bytes)
    self.polled = PolledWord(watch.address, watch.bytes);
  suspend(self, &wait);
  self.polled = {};
}

void Scheduler::poll(const Sample& sample, const Watch& watch, const Wait& wait) {
  Task& self = *running_task;
  if (self.takes_deferral()) return;
  self.idleness.record_turn(std::exchange(shmemlab_loop_turned, {}));
  const Idleness::Verdict verdict =
      self.idleness.record(sample.address, sample.value, sample.weight);
  pollers.count_read(verdict == Idleness::Verdict::steady);
  time_.poll(self, sample, verdict, watch, wait);
}

void Scheduler::wait_as_poller(Task& self, const Watch& watch, const Wait& wait) {
  if (keeps_focus(self)) return;
  start_watching(self, watch);
  pollers.polling.push_back(self);
  suspend(self, &wait);
}

void Scheduler::start_watching(Task& self, const Watch& watch) {
  follow_poll_hint(self);
  self.state = Task::State::suspended;
  self.watch_begin = address_of(watch.address);
  self.watch_end = saturating_add(self.watch_begin, watch.bytes);
  if (watch.bytes <= Watchers::narrow_bytes) {
    watch.watchers.narrow.insert(self);
  } else {
    watch.watchers.wide.push_back(self);
  }
}

void Scheduler::restart_countdown(Task& self) {
  const bool others_work = std::exchange(self.progress_at_sample, progress_) != progress_;
  const std::uint32_t most =
      pollers.has_focus(self) ? 4096 : self.idleness.sample_interval(others_work);
  // The jitter keeps samples from falling on the same read of a loop every time.
  self.sampled_reads = most - static_cast<std::uint32_t>(chooser_.draw((most / 2) + 2));
  shmemlab_poll_countdown = static_cast<std::int32_t>(self.sampled_reads) - 1;
  adjust_sampling(self);
}

void Scheduler::finish(bool reusable) {
  Task& self = *running_task;
  if (frozen_) end(Outcome::stopped);
  note_progress(self);
  self.body = nullptr;
  self.state = Task::State::finished;
  self.in_process.unlink();
  --live_tasks_;
  if (reusable) (self.light ? light_ : threads_).spare.push_back(&self);
  publish(events::TaskLeaving{});
  Task* next = pick();
  if (next != nullptr) enter_(*next);
  running_task = next;
  self.fiber.leave_for(next != nullptr ? next->fiber : root_);
}

void Scheduler::end(Outcome outcome) {
  outcome_ = outcome;
  switch_away(*running_task, nullptr);
  __builtin_trap();
}

void Scheduler::wake(Task& task) {
  if (task.state != Task::State::suspended) return;
  task.leave_wait_queues();
  earliest_wake_ > time_.now_ ? time_.wake_at(task, earliest_wake_) : make_ready(task);
}

// The stack is not reused: collectives and wait queues may still point into it.
void Scheduler::kill(Task& task) {
  if (task.state == Task::State::ready) take_ready(task);
  task.leave_wait_queues();
  task.state = Task::State::finished;
  task.in_process.unlink();
  --live_tasks_;
}

bool Scheduler::memory_changed(Watchers& watchers, const void* address, std::size_t bytes) {
  const std::size_t ready_before = ready.size();
  if (!watchers.narrow.empty() || !watchers.wide.empty())
    wake_watchers(watchers, address_of(address), saturating_add(address_of(address), bytes));
  pollers.mark_active();
  if (time_.follows_each_task()) time_.memory_changed(watchers);
  return ready.size() != ready_before;
}

void Scheduler::wake_watchers(Watchers& watchers, std::uintptr_t begin, std::uintptr_t end) {
  const auto is_touched = [&](const Task& task) {
    return task.watch_begin < end && begin < task.watch_end;
  };
  std::size_t woken_pollers = 0;
  auto narrow = watchers.narrow.lower_bound(begin - std::min(begin, Watchers::narrow_bytes));
  while (narrow != watchers.narrow.end() && narrow->watch_begin < end) {
    Task& task = *narrow++;
    if (!is_touched(task)) continue;
    task.note_others_work();
    if (task.in_turns.is_linked() && ++woken_pollers > most_woken_pollers && allows_batching()) {
      task.leave_wait_queues();
      pollers.notified.push_back(task);
    } else {
      wake(task);
    }
  }
  std::size_t woken_unseen = 0;
  for (auto wide = watchers.wide.begin(); wide != watchers.wide.end();) {
    Task& task = *wide++;
    if (!is_touched(task) ||
        (!task.polled.may_lie_in(begin, end) && ++woken_unseen > watchers.pollers_woken_unseen()))
      continue;
    task.note_others_work();
    wake(task);
  }
}

void Scheduler::visit(Task& task, FunctionRef<void()> visitor) {
  visitor_ = &visitor;
  root_.switch_to(task.fiber);
  visitor_ = nullptr;
}

void Scheduler::suspend(Task& self, const Wait* wait) {
  self.wait = wait;
  ++suspensions_;
  if (frozen_) end(Outcome::stopped);
  check_stack(self);
  Task* next = pick();
  if (next != &self) switch_away(self, next);
  self.wait = nullptr;
  adjust_sampling(self);
}

void Scheduler::switch_away(Task& self, Task* next) {
  publish(events::TaskLeaving{});
  if (next != nullptr) enter_(*next);
  running_task = next;
  const std::int32_t countdown = shmemlab_poll_countdown;
  const abi::LoopTurn turned = std::exchange(shmemlab_loop_turned, {});
  self.fiber.switch_to(next != nullptr ? next->fiber : root_);
  serve_visitors(self);
  shmemlab_loop_turned = turned;
  shmemlab_poll_countdown = countdown;
}

void Scheduler::serve_visitors(Task& self) {
  while (visitor_ != nullptr) {
    (*visitor_)();
    self.fiber.switch_to(root_);
  }
}

}  // namespace shmemlab::sim
