// Says so when a timed run does something whose time its machine cannot predict.
#pragma once

#include <algorithm>
#include <array>

#include "sim/timing/cluster.hpp"
#include "src/backend/misuse.hpp"

namespace shmemlab::sim {

/// Only the first such call of each kind gets the warning.
inline void warn_if_unpredicted(const timing::Cluster& machine, const Call& call,
                                timing::Unpredicted part) {
  static constexpr std::array<const char*, timing::unpredicted_names.size()> reasons{
      "the machine was not measured within a node, so the time of such operations is a guess",
      "the machine was not measured between nodes, so the time of such operations is a guess",
      "the machine cannot predict the time of kernels: its backend runs their waves on a CPU",
      "the machine cannot predict the time of loads and stores through this pointer, and counts "
      "none",
      "the machine cannot predict the time of the host's own operations on a GPU's heap, which "
      "may take twice as long"};
  const char* reason = reasons.at(static_cast<std::size_t>(part));
  if (std::ranges::count(machine.unpredicted, part) != 0 && backend::first_warning(reason))
    backend::warn(call, Severity::warning, reason);
}

}  // namespace shmemlab::sim
