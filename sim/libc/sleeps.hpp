#pragma once

#include "sim/libc/pe_signals.hpp"

namespace shmemlab::sim::libc {

/// Returns the time that is left, which is zero unless a signal came first.
Time sleep_for(const char* call, Time duration);

/// While it lives, the running thread has that mask of signals, unless that is null.
class TemporaryMask {
 public:
  explicit TemporaryMask(const sigset_t* mask);
  ~TemporaryMask();
  TemporaryMask(const TemporaryMask&) = delete;
  TemporaryMask& operator=(const TemporaryMask&) = delete;

  bool ran_handler = false;  ///< A signal was pending that the mask lets through.

 private:
  std::optional<SignalSet> before_;
};

}  // namespace shmemlab::sim::libc
