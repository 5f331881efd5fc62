#pragma once

#include <cstddef>
#include <cstdint>

#include "sim/engine/chooser.hpp"
#include "sim/engine/scheduling_policy.hpp"

namespace shmemlab::sim {

/// Draws who runs, and when background work happens, from the seed.
class SeededPolicy : public SchedulingPolicy {
 public:
  explicit SeededPolicy(Chooser& chooser);

  Task* pick() override;
  void step(Task& self) override;
  void yield(Task& self) override;
  void preempt(Task& self) override;
  Time stream_delay(bool may_be_none) override;

 private:
  Task& pick_in_cohort();
  void maybe_advance_background();

  Chooser& chooser_;
  // These two are drawn, so that seeds differ in kind and not only in detail.
  std::size_t steps_a_switch_;
  std::size_t steps_a_delivery_;
  std::uint64_t picks_ = 0;
  const Task* prefetched_ = nullptr;
};

}  // namespace shmemlab::sim
