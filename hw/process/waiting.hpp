// How a host thread waits: it spins, then gives way, then sleeps, and serves the network meanwhile.
// hw/job defines these, since it has the network.
#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "src/backend/call.hpp"
#include "src/support/function_ref.hpp"

namespace shmemlab::hw {

using Clock = std::chrono::steady_clock;

/// The pauses of a loop that has nothing to do. They stay a small part of the time spent idle.
class Backoff {
 public:
  explicit Backoff(Clock::duration longest_sleep) : longest_sleep_(longest_sleep) {}
  void reset() { turns_ = 0; }
  void pause();

 private:
  Clock::duration longest_sleep_;
  unsigned turns_ = 0;
  Clock::time_point idle_since_;
};

/// `what` continues "in NAME at file:line, ", and may be called on another thread.
void wait_until(const Call& call, FunctionRef<bool()> done, FunctionRef<std::string()> what);
/// A turn of a loop in the program that may be waiting.
void note_polling();

/// How long the oldest wait of a host thread has lasted.
Clock::duration longest_wait();
/// A line for each waiting thread.
std::vector<std::string> describe_waits();

}  // namespace shmemlab::hw
