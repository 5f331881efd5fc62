// A scheduler with two PEs and no job around it.
#pragma once

#include <doctest/doctest.h>

#include <array>
#include <memory>
#include <string>

#include "sim/engine/nominal_time.hpp"
#include "sim/engine/predicted_time.hpp"
#include "sim/engine/process.hpp"
#include "sim/engine/scheduler.hpp"
#include "sim/engine/seeded_policy.hpp"
#include "sim/system/swapped_memory.hpp"

namespace shmemlab::test {

inline constexpr auto no_reason = [] { return std::string(); };
inline const sim::Wait test_wait{"a test", no_reason};

inline sim::Options options_with(std::uint64_t seed, sim::Delivery delivery = sim::Delivery::any) {
  return {.pes = 2,
          .seed = seed,
          .delivery = delivery,
          .cluster = std::make_shared<sim::timing::Cluster>(sim::timing::presets().front()),
          .stack_bytes = 64 * kib,
          .kernel_stack_bytes = 64 * kib,
          .max_pending_bytes = mib,
          .poll_budget = 10'000};
}

/// The tasks should only note what they see, and leave the checks to the test's own stack.
template <class Model>
struct Emulation {
  explicit Emulation(sim::Options its_options) : options(std::move(its_options)) {
    for (int rank = 0; sim::Process & pe : pes) {
      pe.rank = rank;
      pe.pe.job.me = WorldPe{rank++};
      pe.scheduler = &scheduler;
      pe.swapped = &swapped;
    }
  }

  Model make_time() {
    if constexpr (std::is_same_v<Model, sim::PredictedTime>) {
      return {*options.cluster, noise};
    } else {
      return {};
    }
  }

  sim::Options options;
  sim::timing::Noise noise;
  sim::SwappedMemory swapped{2};
  sim::Chooser chooser{options.seed};
  sim::SeededPolicy policy{chooser};
  Model time = make_time();
  sim::Scheduler scheduler{options, chooser, policy, time, [](sim::Task&) {}};
  std::array<sim::Process, 2> pes;
};

}  // namespace shmemlab::test
