#pragma once

#include "sim/explore/schedule_controller.hpp"
#include "sim/network/seeded_network.hpp"

namespace shmemlab::sim::explore {

/// The network of a run that follows a schedule. Each delivery is a step of its own, which the
/// controller orders, so a call that must wait for operations blocks. Once the scheduler is frozen
/// nothing else takes steps, and calls deliver their operations themselves again.
class ControlledNetwork final : public SeededNetwork {
 public:
  ControlledNetwork(Scheduler& scheduler, ScheduleController& controller)
      : SeededNetwork(scheduler), controller_(controller) {
    controller.network = this;
  }

  void complete(const Caller& caller, std::optional<WorldPe> target,
                FunctionRef<void()> found_idle) override;
  /// Delivers one piece ahead of the others, and returns true, or else all that is left.
  bool deliver_step(PendingOp& op);

 private:
  void deliver_fenced(Endpoint& endpoint, WorldPe target) override;
  void on_sent(PendingOp& op, Process& origin) override { controller_.add(op, origin); }
  void on_deliverable(PendingOp& op) override { controller_.offer(op); }
  void on_dequeued(PendingOp& op) override { controller_.withdraw(op); }
  void on_done(PendingOp& op) override { controller_.retire(op); }
  void await(Endpoint& endpoint, const char* call, FunctionRef<bool()> delivered);

  ScheduleController& controller_;
};

}  // namespace shmemlab::sim::explore
