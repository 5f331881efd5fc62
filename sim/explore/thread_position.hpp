// Threads and operations in words, for the story of a schedule.
#pragma once

#include <string>

#include "sim/network/network.hpp"

namespace shmemlab::sim::explore {

struct ThreadPosition {
  std::string who;
  std::string call;   ///< Empty in the program's own code.
  std::string place;  ///< Empty if none of the program's code is on the stack.

  /// Such as "shmem_fence at ring.c:12", or "ring.c:12".
  [[nodiscard]] std::string where() const { return call.empty() ? place : call + " at " + place; }
  /// The same after "in" or "at".
  [[nodiscard]] std::string inside() const { return (call.empty() ? "at " : "in ") + where(); }
};

std::string name_actor(const Task& task);
/// Where the task is. The caller must be on its stack.
ThreadPosition position_of(const Task& task);

/// Such as "PE 0's shmem_p at ring.c:12 (to `data` on PE 1)".
std::string name_operation(const PendingOp& op);

}  // namespace shmemlab::sim::explore
