// What tasks ask of the scheduler. picking.cpp has how it chooses among them.

#include "sim/runtime/scheduler.hpp"

#include <algorithm>
#include <array>

#include "src/settings/settings.hpp"

std::int32_t shmemlab_poll_countdown = 0;
bool shmemlab_loop_turned = false;

namespace shmemlab::sim {

constinit thread_local Task* running_task = nullptr;
constinit Scheduler* the_scheduler = nullptr;

namespace {

using namespace std::chrono_literals;

constexpr Time step_cost = 100ns;
constexpr Time park_cost = 10ns;

template <std::size_t size>
std::size_t draw(Chooser& chooser, const std::array<std::size_t, size>& values) {
  return values.at(chooser.pick(size));
}

}  // namespace

Scheduler::Scheduler(const Options& options, Chooser& chooser, Background& background,
                     void (*enter)(Task&))
    : options_(options),
      chooser_(chooser),
      background_(background),
      enter_(enter),
      poll_budget_(options.poll_budget),
      steps_a_switch_(draw(chooser, std::to_array<std::size_t>({1, 2, 4, 16}))),
      patience_(draw(chooser, std::to_array<std::size_t>({2, 4, 16, 64}))),
      threads_{{options.stack_bytes, 64, settings::stack_size.name}},
      light_{{options.kernel_stack_bytes, 512, settings::kernel_stack_size.name}} {
  the_scheduler = this;
}

Task& Scheduler::spawn(Process& process, std::function<void()> body) {
  return start(threads_, process, std::move(body));
}

Task& Scheduler::spawn_light(const Task& parent, std::function<void()> body) {
  Task& task = start(light_, *parent.process, std::move(body));
  task.light = true;
  task.slot = parent.slot;
  task.number = parent.number;
  task.loaded_batches = UINT32_MAX;
  return task;
}

Task& Scheduler::start(Pool& pool, Process& process, std::function<void()> body) {
  if (pool.spare.empty()) {
    const Stack stack = pool.stacks.allocate();
    Task& fresh = pool.all.emplace_back();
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
  task.idleness.reset();
  ++live_tasks_;
  make_ready(task);
  return task;
}

void Scheduler::run_body() {
  if (scheduler().guide() != nullptr) scheduler().sample_every_read();
  running_task->body();
  the_scheduler->finish(true);
}

Scheduler::Outcome Scheduler::run() {
  allows_relays_ = guide() == nullptr && !timed();
  if (Task* first = pick()) {
    enter_(*first);
    running_task = first;
    root_.switch_to(first->fiber);
  }
  return outcome_;
}

void Scheduler::note_progress() {
  running_task->idleness.reset();
  ++progress_;
  last_progress_ = now_;
  stirred_ = true;
  parks_ = idle_parks_ = 0;
  idle_rounds_ = 0;
  stuck_verdicts_ = 0;
  focus_chosen_ = false;
  focus_ = nullptr;
  if (timed()) stir(*running_task->process);
}

void Scheduler::step() {
  if (timed()) return step_timed();
  note_progress();
  spend(step_cost);
  if (guide() != nullptr) return pass_point();
  if (frozen_ || in_real_time() || !chooser_.one_in(steps_a_switch_)) return maybe_land();
  make_ready(*running_task);
  suspend(nullptr);
}

void Scheduler::yield() {
  if (guide() != nullptr) return pass_point();
  if (!ready_.empty()) yield_to(*ready_[chooser_.pick(ready_.size())]);
}

void Scheduler::yield_to(Task& ready) {
  if (frozen_) return;
  Task& self = *running_task;
  // To a guide, what that task does is still part of this step.
  if (guide() != nullptr) guide()->touch(Guide::Shared::everything);
  take_ready(ready.ready_position);
  make_ready(self);
  self.wait = nullptr;
  ++suspensions_;
  switch_away(self, &ready);
}

bool Scheduler::block(const Wait& wait, Time deadline) {
  Task& self = *running_task;
  self.timed_out = deadline != never && keeps_focus(self);
  if (self.timed_out) {
    now_ = std::max(now_, deadline);
  } else {
    if (deadline != never) {
      self.deadline = deadline;
      timers_.insert(self);
    }
    self.state = Task::State::suspended;
    suspend(&wait);
  }
  if (self.timed_out) {
    self.idleness.record_sleep();
    self.idleness.record_turn(std::exchange(shmemlab_loop_turned, false));
  } else {
    note_progress();
  }
  return !self.timed_out;
}

void Scheduler::park(const Wait& wait) {
  const std::uint64_t relays = std::exchange(relays_, 0);
  suspensions_ += relays;
  parks_ += relays + 1;
  spend(park_cost * static_cast<Time::rep>(relays + 1));
  running_task->state = Task::State::suspended;
  suspend(&wait);
  if (timed()) pay_for_barrier();
}

void Scheduler::park_in_passing(const Wait& wait, unsigned parks) {
  spend(park_cost * parks);
  make_ready(*running_task);
  suspend(&wait);
}

void Scheduler::watch(const Watch& watch, const Wait& wait, bool unannounced) {
  Task& self = *running_task;
  start_watching(self, watch);
  if (unannounced) watching_.push_back(self);
  suspend(&wait);
}

void Scheduler::poll(const Sample& sample, const Watch& watch, const Wait& wait) {
  Task& self = *running_task;
  const std::uint64_t parks = std::exchange(parks_, 0);
  self.idleness.record_turn(std::exchange(shmemlab_loop_turned, false));
  const Idleness::Verdict verdict =
      self.idleness.record(sample.address, sample.value, sample.weight);
  if (verdict == Idleness::Verdict::steady) idle_parks_ += parks;
  spend(Time(sample.weight / Idleness::read_weight) + 1ns);
  if (verdict == Idleness::Verdict::changed && sample.changes_are_news)
    return sample.paid ? note_progress() : step();
  if (timed()) {
    const Time before = now_;
    poll_timed(sample, verdict == Idleness::Verdict::steady, watch, wait);
    self.last_clock_read += now_ - before;  // Polling is not work that the task measures.
    return;
  }
  if (verdict == Idleness::Verdict::steady) {
    if (guide() != nullptr && skips_sample(sample)) return;
    if (guide() == nullptr || !guide()->keeps_awake(self, sample.address != nullptr))
      return nap(watch, wait);
  }
  if (frozen_ || keeps_focus(self)) return;
  prefer_understudy(self);
  make_ready(self);
  suspend(&wait);
}

void Scheduler::share_processor(Time taken) {
  if (frozen_) return;
  if (timed()) return work(taken);
  spend(taken);
  if (guide() != nullptr) return;  // It would take each of so many switches for a choice.
  make_ready(*running_task);
  suspend(nullptr);
}

Time Scheduler::read_clock(const Watch& watch, const Wait& wait) {
  if (timed()) return read_clock_timed(watch, wait);
  Task& self = *running_task;
  if (self.idleness.record_clock_read(now_) && !frozen_) nap(watch, wait);
  if (in_real_time()) return now();
  now_ = std::max(now_, self.last_clock_read + clock_tick);
  return self.last_clock_read = now_;
}

void Scheduler::restart_countdown() {
  Task& self = *running_task;
  const std::uint32_t most = &self == focus_ ? 4096 : self.idleness.sample_interval();
  // The jitter keeps samples from falling on the same read of a loop every time.
  self.sampled_reads = most - static_cast<std::uint32_t>(chooser_.draw((most / 2) + 2));
  shmemlab_poll_countdown = static_cast<std::int32_t>(self.sampled_reads) - 1;
  if (guide() != nullptr) sample_every_read();
}

void Scheduler::finish(bool reusable) {
  Task& self = *running_task;
  if (frozen_) end(Outcome::stopped);
  note_progress();
  self.body = nullptr;
  self.state = Task::State::finished;
  self.in_process.unlink();
  --live_tasks_;
  if (reusable) (self.light ? light_ : threads_).spare.push_back(&self);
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
  detach(task);
  earliest_wake_ > now_ ? make_busy(task, earliest_wake_) : make_ready(task);
}

// The stack is not reused: collectives and wait queues may still point into it.
void Scheduler::kill(Task& task) {
  if (task.state == Task::State::ready) take_ready(task.ready_position);
  detach(task);
  task.state = Task::State::finished;
  task.in_process.unlink();
  --live_tasks_;
}

bool Scheduler::memory_changed(Watchers& watchers, const void* address, std::size_t bytes) {
  const std::size_t ready_before = ready_.size();
  const std::uintptr_t begin = address_of(address);
  const std::uintptr_t end = saturating_add(begin, bytes);
  const auto wake_if_touched = [&](Task& task) {
    if (task.watch_begin < end && begin < task.watch_end) wake(task);
  };
  auto narrow = watchers.narrow.lower_bound(begin - std::min(begin, Watchers::narrow_bytes));
  while (narrow != watchers.narrow.end() && narrow->watch_begin < end) wake_if_touched(*narrow++);
  for (auto wide = watchers.wide.begin(); wide != watchers.wide.end();) wake_if_touched(*wide++);
  stirred_ = true;
  // A loop may read more than the word that it watches.
  if (timed() && (watchers.shared || !watchers.narrow.empty())) plan_look(watchers);
  return ready_.size() != ready_before;
}

void Scheduler::visit(Task& task, FunctionRef<void()> visitor) {
  visitor_ = &visitor;
  root_.switch_to(task.fiber);
  visitor_ = nullptr;
}

void Scheduler::make_ready(Task& task) {
  task.state = Task::State::ready;
  task.ready_position = ready_.size();
  ready_.push_back(&task);
  if (guide() != nullptr) guide()->offer(task);
}

Task& Scheduler::take_ready(std::size_t position) {
  Task& task = *ready_[position];
  ready_[position] = ready_.back();
  ready_[position]->ready_position = position;
  ready_.pop_back();
  if (guide() != nullptr) guide()->withdraw(task);
  task.state = Task::State::running;
  return task;
}

void Scheduler::detach(Task& task) {
  task.in_turns.unlink();
  task.in_wide_watchers.unlink();
  task.in_narrow_watchers.unlink();
  task.in_timers.unlink();
}

void Scheduler::start_watching(Task& task, const Watch& watch) {
  prefer_understudy(task);
  task.state = Task::State::suspended;
  task.watch_begin = address_of(watch.address);
  task.watch_end = saturating_add(task.watch_begin, watch.bytes);
  if (watch.bytes <= Watchers::narrow_bytes) {
    watch.watchers.narrow.insert(task);
  } else {
    watch.watchers.wide.push_back(task);
  }
}

void Scheduler::prefer_understudy(const Task& task) {
  if (task.run_next_on_poll != nullptr) preferred_ = *task.run_next_on_poll;
}

void Scheduler::nap(const Watch& watch, const Wait& wait) {
  Task& self = *running_task;
  if (keeps_focus(self)) return;
  start_watching(self, watch);
  if (timed() && self.idleness.waits_for_clock()) return nap_on_timer(wait);
  polling_.push_back(self);
  suspend(&wait);
}

bool Scheduler::keeps_focus(const Task& task) {
  if (&task != focus_) return false;
  const std::uint64_t budget = task.idleness.may_end_by_itself() ? focus_budget_ : poll_budget_;
  const bool has_proved_endless = !focus_chosen_ && !task.idleness.may_end_by_itself();
  if (task.idleness.has_spent(budget) || has_proved_endless || interrupt_requested_ != 0)
    focus_ = nullptr;
  return focus_ != nullptr;
}

// The PEs of a real job run side by side, so a step costs each its share.
void Scheduler::spend(Time cost) {
  if (timed()) return;
  spent_ += cost;
  const auto tasks = static_cast<Time::rep>(ready_.size() + 1);
  if (spent_.count() < 4 * tasks * step_cost.count()) return;
  now_ += spent_ / tasks;
  spent_ = {};
}

// An operation lives for about `patience_` steps of each task, however many tasks there are.
void Scheduler::maybe_land() {
  const std::size_t tasks = ready_.size() + 1;
  const std::size_t pending = background_.pending();
  if (pending != 0 && !timed() && chooser_.pick(patience_ * tasks) < std::min(pending, tasks)) {
    background_.advance();
  }
}

void Scheduler::suspend(const Wait* wait) {
  Task& self = *running_task;
  self.wait = wait;
  ++suspensions_;
  if (frozen_) end(Outcome::stopped);
  check_stack(self);
  Task* next = pick();
  if (next != &self) switch_away(self, next);
  self.wait = nullptr;
  if (guide() != nullptr) sample_every_read();
}

void Scheduler::switch_away(Task& self, Task* next) {
  if (next != nullptr) enter_(*next);
  running_task = next;
  const std::int32_t countdown = shmemlab_poll_countdown;
  const bool turned = std::exchange(shmemlab_loop_turned, false);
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
