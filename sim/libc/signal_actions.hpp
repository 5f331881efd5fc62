// What the handlers of crashes and of other signals have in common. Each PE has its own of both.
#pragma once

#include <csignal>
#include <cstring>
#include <string>
#include <utility>

namespace shmemlab::sim::libc {

using SignalAction = struct sigaction;

/// Such as "SIGINT". Real-time signals have only numbers.
inline std::string signal_name(int signal) {
  const char* name = sigabbrev_np(signal);
  return name != nullptr ? std::string("SIG") + name : "signal " + std::to_string(signal);
}

inline bool has_flag(const SignalAction& action, unsigned flag) {
  return (static_cast<unsigned>(action.sa_flags) & flag) != 0;
}

/// As `sigaction` and `sigaltstack` treat their arguments: either may be null.
template <class T>
void set_and_get(T& own, const T* wanted, T* old) {
  const T before = std::exchange(own, wanted != nullptr ? *wanted : own);
  if (old != nullptr) *old = before;
}

/// Calls the handler as the kernel would. It must not be SIG_DFL.
inline void call_handler(SignalAction& installed, int signal, siginfo_t* info, void* context) {
  const SignalAction action = installed;
  if (action.sa_handler == SIG_IGN) return;
  if (has_flag(action, SA_RESETHAND)) installed = {};
  if (has_flag(action, SA_SIGINFO)) return action.sa_sigaction(signal, info, context);
  action.sa_handler(signal);
}

}  // namespace shmemlab::sim::libc
