// What the core needs from a backend whose kernels call it.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "src/backend/call.hpp"
#include "src/support/function_ref.hpp"

namespace shmemlab {

/// Which threads make a call together.
enum class Scope : std::uint8_t { thread, wave, group };

/// An argument that all threads of a call must agree on.
struct Argument {
  std::string_view name;
  std::uint64_t bits = 0;
};

/// When the one operation of a wave's or a group's call happens. A wave always acts as one.
enum class Rendezvous : std::uint8_t {
  none,   ///< When the first wave calls. Nobody waits for another wave.
  exit,   ///< When the first wave calls. Nobody returns before all have called and it is done.
  entry,  ///< When all have called. Nobody returns before it is done.
  last,   ///< When the last wave calls. The others do not wait.
};

namespace backend {

bool in_kernel();

/// Checks that every thread of the scope makes this call with these arguments, and has one of them
/// run `operation`. Those that wait for it receive its result; the others, zero.
std::uint64_t cooperate(const Call& call, Scope scope, Rendezvous rendezvous,
                        std::span<const Argument> arguments,
                        FunctionRef<std::uint64_t()> operation);

}  // namespace backend
}  // namespace shmemlab
