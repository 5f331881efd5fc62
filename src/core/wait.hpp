// Waits and tests on the caller's own symmetric memory.
#pragma once

#include <cstddef>
#include <cstdint>

#include "src/backend/transport.hpp"

namespace shmemlab {

void wait_all(const Call& call, const Condition& condition);
bool test_all(const Call& call, const Condition& condition);
/// The index of a satisfied element, or SIZE_MAX.
std::size_t wait_any(const Call& call, const Condition& condition);
std::size_t test_any(const Call& call, const Condition& condition);
/// How many satisfied elements there are; `indices` receives them.
std::size_t wait_some(const Call& call, const Condition& condition, std::size_t* indices);
std::size_t test_some(const Call& call, const Condition& condition, std::size_t* indices);

/// The value that satisfied the condition.
std::uint64_t signal_wait(const Call& call, const Condition& condition);
std::uint64_t signal_fetch(const Call& call, const std::uint64_t* signal);

}  // namespace shmemlab
