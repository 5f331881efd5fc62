// The calls that set handlers and raise signals. A PE has its own handlers for crashes and for
// alarms, and all PEs share those of the other signals.

#include <csignal>

#include "sim/libc/alarms.hpp"
#include "sim/libc/crash_handlers.hpp"
#include "sim/libc/signal_actions.hpp"
#include "sim/system/interpose.hpp"

namespace shmemlab::sim::libc {
namespace {

/// Another PE may run while one is in a handler, and must not find signals blocked.
int install_for_all(int signal, const SignalAction* action, SignalAction* old) {
  if (running_task == nullptr || action == nullptr) {
    return SHMEMLAB_SYSTEM(sigaction)(signal, action, old);
  }
  SignalAction unblocking = *action;
  unblocking.sa_flags |= SA_NODEFER;
  sigemptyset(&unblocking.sa_mask);
  return SHMEMLAB_SYSTEM(sigaction)(signal, &unblocking, old);
}

sighandler_t install(int signal, sighandler_t handler, unsigned flags) {
  SignalAction action{};
  SignalAction old{};
  action.sa_handler = handler;
  action.sa_flags = static_cast<int>(flags);
  return sigaction(signal, &action, &old) == 0 ? old.sa_handler : SIG_ERR;
}

}  // namespace
}  // namespace shmemlab::sim::libc

using namespace shmemlab::sim;
using namespace shmemlab::sim::libc;

SHMEMLAB_EXPORT int sigaction(int signal, const SignalAction* action, SignalAction* old) noexcept {
  if (running_task != nullptr && is_crash_signal(signal))
    return set_crash_action(signal, action, old);
  SignalAction* own = alarm_action(signal);
  if (own == nullptr) return install_for_all(signal, action, old);
  set_and_get(*own, action, old);
  return 0;
}

SHMEMLAB_EXPORT sighandler_t signal(int number, sighandler_t handler) noexcept {
  if (running_task != nullptr) return install(number, handler, SA_RESTART);
  return SHMEMLAB_SYSTEM(signal)(number, handler);
}

// What `signal` means in strict ISO C.
SHMEMLAB_EXPORT sighandler_t __sysv_signal(int number, sighandler_t handler) noexcept {
  if (running_task != nullptr) return install(number, handler, SA_RESETHAND);
  return SHMEMLAB_SYSTEM(__sysv_signal)(number, handler);
}

SHMEMLAB_EXPORT int raise(int signal) noexcept {
  if (alarm_action(signal) == nullptr) return SHMEMLAB_SYSTEM(raise)(signal);
  deliver_alarm(signal);
  return 0;
}
