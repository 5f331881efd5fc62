#include "sim/libc/crash_handlers.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "sim/engine/process.hpp"
#include "sim/system/interpose.hpp"

namespace shmemlab::sim::libc {
namespace {

struct CrashActions {
  std::map<int, SignalAction> by_signal;
  stack_t stack{nullptr, SS_DISABLE, 0};
};

/// What the system had before any PE asked for something else.
constinit std::array<SignalAction, NSIG> emulators_actions{};

SignalAction* own_action(int signal) {
  auto* own = running_task != nullptr ? PerProcess<CrashActions>::if_used(this_process()) : nullptr;
  if (own == nullptr || !own->by_signal.contains(signal)) return nullptr;
  SignalAction& action = own->by_signal[signal];
  return action.sa_handler != SIG_DFL ? &action : nullptr;
}

void dispatch_crash(int signal, siginfo_t* info, void* context) {
  SignalAction* own = own_action(signal);
  // As in the kernel, a real fault cannot be ignored.
  if (own == nullptr || (own->sa_handler == SIG_IGN && info->si_code > 0))
    return emulators_actions.at(signal).sa_sigaction(signal, info, context);
  call_handler(*own, signal, info, context);
}

}  // namespace

bool is_crash_signal(int signal) { return std::ranges::count(crash_signals, signal) != 0; }

int set_crash_action(int signal, const SignalAction* action, SignalAction* old) {
  SignalAction& own = PerProcess<CrashActions>::current().by_signal[signal];
  set_and_get(own, action, old);
  if (action == nullptr) return 0;

  SignalAction installed{};
  SHMEMLAB_SYSTEM(sigaction)(signal, nullptr, &installed);
  if (emulators_actions.at(signal).sa_sigaction == nullptr)
    emulators_actions.at(signal) = installed;
  // `explore` may have put a handler of its own in front, which must stay there.
  if (installed.sa_sigaction != dispatch_crash &&
      installed.sa_sigaction != emulators_actions.at(signal).sa_sigaction) {
    return 0;
  }
  // A handler that lets other PEs run must be on its own PE's stack.
  const bool on_own_stack = own_action(signal) != nullptr && !has_flag(own, SA_ONSTACK);
  installed.sa_sigaction = dispatch_crash;
  installed.sa_flags = SA_SIGINFO | SA_NODEFER | (on_own_stack ? 0 : SA_ONSTACK);
  return SHMEMLAB_SYSTEM(sigaction)(signal, &installed, nullptr);
}

}  // namespace shmemlab::sim::libc

// The emulator's own stack for handlers serves every PE.
SHMEMLAB_EXPORT int sigaltstack(const stack_t* stack, stack_t* old) noexcept {
  using namespace shmemlab::sim;
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(sigaltstack)(stack, old);
  libc::set_and_get(PerProcess<libc::CrashActions>::current().stack, stack, old);
  return 0;
}
