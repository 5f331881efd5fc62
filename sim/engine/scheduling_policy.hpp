#pragma once

#include <cstdint>

#include "sim/engine/task.hpp"

namespace shmemlab::sim {

class Scheduler;

/// Decides which ready task runs, and where a running one gives way: SeededPolicy by the seed, and
/// explore::ScheduleController by a schedule.
class SchedulingPolicy {
 public:
  /// What a task does when it has read the same value again.
  enum class Repeat : std::uint8_t { run_on, give_way, wait };

  virtual ~SchedulingPolicy() = default;

  /// Takes the next task off the ready queue. Null if none is ready.
  virtual Task* pick() = 0;

  // Places at which the running task may give way.

  /// It has done something that others can see.
  virtual void step(Task& self) = 0;
  virtual void yield(Task& self) = 0;
  /// It has been computing for long, in a loop that may in fact be waiting.
  virtual void preempt(Task& self) = 0;
  /// It is about to make a volatile or atomic store. Only if `controls_every_step`, as is the next.
  virtual void before_store(Task& /*self*/) {}
  /// It is about to start a wave.
  virtual void before_wave(Task& /*self*/) {}
  virtual Repeat on_repeated_read(Task& /*self*/, const Sample& /*sample*/) { return Repeat::wait; }

  /// How long a stream's new work waits before it starts, in nominal time.
  virtual Time stream_delay(bool /*may_be_none*/) { return {}; }
  /// Whether some poller has read too little to count as waiting, so that time must not pass yet.
  [[nodiscard]] virtual bool wants_another_round() const { return false; }

  // What the scheduler tells its policy.

  /// A poller runs that was not ready, to look at what it waits for.
  virtual void on_turn(Task& /*poller*/) {}
  /// Only if `controls_every_step`, as are the next two.
  virtual void on_ready(Task& /*task*/) {}
  virtual void on_unready(Task& /*task*/) {}
  /// The running task has started or resumed, or has drawn when its next read is sampled.
  virtual void adjust_sampling(Task& /*self*/) {}

  /// It orders every access and every wave itself. Hints and fast paths are then off.
  const bool controls_every_step;

 protected:
  explicit SchedulingPolicy(bool every_step) : controls_every_step(every_step) {}

  Scheduler* scheduler_ = nullptr;  ///< Set by the scheduler's constructor.

  friend class Scheduler;
};

}  // namespace shmemlab::sim
