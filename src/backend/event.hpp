#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "src/backend/collective.hpp"

namespace shmemlab {

// clang-format off
enum class Operation : std::uint8_t {
  put, get, atomic, fence, quiet, wait, test, lock, collective, context,
};
inline constexpr std::array<std::string_view, 10> operation_names{
  "put", "get", "atomic", "fence", "quiet", "wait", "test", "lock", "collective", "context",
};
// clang-format on

enum class Stage : std::uint8_t {
  called,
  giving,  ///< It is about to join a collective, or to let go of a lock.
  taken,  ///< It has a collective's result, a lock, a new context, or an element that it waits for.
  refused,  ///< An element that it waits for or tests does not satisfy the condition.
};

/// One validated call, as observers see it. The backend adds the PE, the thread and the time.
struct Event {
  Operation operation = Operation::put;
  ContextHandle context = ContextHandle::invalid;
  Remote target;  ///< Without a segment if the call has no one place.
  std::size_t bytes = 0;
  Stage stage = Stage::called;
  // These come with the later stages.
  const Collective* collective = nullptr;
  const Condition* condition = nullptr;  ///< Of a wait, whose `bytes` are those that it returns.
  const void* element = nullptr;
  bool is_final = false;  ///< The call is a test, and so tells the program of a refusal.
};

inline Event stage_of(const Collective& collective, Stage stage) {
  return {.operation = Operation::collective, .stage = stage, .collective = &collective};
}

}  // namespace shmemlab
