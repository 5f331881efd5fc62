// The calls that set handlers and masks, send signals, and wait for them.

#include <sys/signalfd.h>
#include <unistd.h>

#include <csetjmp>
#include <csignal>

#include "sim/clocks/clocks.hpp"
#include "sim/libc/crash_handlers.hpp"
#include "sim/libc/identity.hpp"
#include "sim/libc/pe_signals.hpp"
#include "sim/libc/system_waits.hpp"
#include "sim/machine/emulated_job.hpp"
#include "sim/system/errors.hpp"
#include "sim/system/interpose.hpp"
#include "sim/threads/thread.hpp"
#include "src/backend/misuse.hpp"

extern "C" [[noreturn]] void __longjmp_chk(sigjmp_buf place, int value) noexcept;

namespace shmemlab::sim::libc {
namespace {

bool is_signal(int signal) { return signal > 0 && signal < NSIG; }

sighandler_t install(int signal, sighandler_t handler, unsigned flags) {
  SignalAction action{};
  SignalAction old{};
  action.sa_handler = handler;
  action.sa_flags = static_cast<int>(flags);
  return sigaction(signal, &action, &old) == 0 ? old.sa_handler : SIG_ERR;
}

/// Returns an error number.
int send_from_pe(Process& process, Task* thread, int signal, std::optional<sigval> value = {}) {
  if (signal != 0 && !is_signal(signal)) return EINVAL;
  if (process.exited) return ESRCH;
  if (signal == 0) return 0;
  if (signal == SIGKILL || (is_crash_signal(signal) && &process == &this_process()))
    return SHMEMLAB_SYSTEM(raise)(signal) == 0 ? 0 : errno;
  siginfo_t info{};
  info.si_signo = signal;
  info.si_code = value ? SI_QUEUE : SI_USER;
  info.si_pid = getpid();
  info.si_uid = getuid();
  info.si_value = value.value_or(sigval{});
  signal_pe(process, info, thread);
  return 0;
}

int send_to_thread(pthread_t handle, int signal, std::optional<sigval> value = {}) {
  const threads::Thread* thread = threads::find_thread(handle);
  if (thread == nullptr || thread->task == nullptr) return ESRCH;
  return send_from_pe(this_process(), thread->task, signal, value);
}

int status_from(int error) { return error == 0 ? 0 : fail_with(error); }

int await_signal(const char* call, const sigset_t& wanted, siginfo_t* info, Time timeout) {
  std::optional<siginfo_t> taken;
  const SystemWaitEnd end = wait_for_system(
      {.call = call,
       .what = [] { return std::string("waiting for a signal"); },
       .is_over = [&] { return (taken = take_signal(wanted.__val[0])).has_value(); },
       .peer = [] { return peer_of_anyone(); },
       .timeout = timeout,
       .signals = wanted.__val[0]});
  if (!taken) return fail_with(end == SystemWaitEnd::timed_out ? EAGAIN : EINTR);
  if (info != nullptr) *info = *taken;
  return taken->si_signo;
}

[[gnu::no_sanitize_address]] void before_jump(const __jmp_buf_tag* place) {
  if (running_task != nullptr && place->__mask_was_saved != 0) leave_handlers();
}

}  // namespace
}  // namespace shmemlab::sim::libc

using namespace shmemlab::sim;
using namespace shmemlab::sim::libc;

SHMEMLAB_EXPORT int sigaction(int signal, const SignalAction* action, SignalAction* old) noexcept {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(sigaction)(signal, action, old);
  if (is_crash_signal(signal)) return set_crash_action(signal, action, old);
  if (!is_signal(signal) || (action != nullptr && (signal == SIGKILL || signal == SIGSTOP)))
    return fail_with(EINVAL);
  set_action(signal, action, old);
  return 0;
}

SHMEMLAB_EXPORT sighandler_t signal(int number, sighandler_t handler) noexcept {
  if (running_task != nullptr) return install(number, handler, SA_RESTART);
  return SHMEMLAB_SYSTEM(signal)(number, handler);
}

// What `signal` means in strict ISO C.
SHMEMLAB_EXPORT sighandler_t __sysv_signal(int number, sighandler_t handler) noexcept {
  if (running_task != nullptr) return install(number, handler, SA_RESETHAND | SA_NODEFER);
  return SHMEMLAB_SYSTEM(__sysv_signal)(number, handler);
}

SHMEMLAB_EXPORT int pthread_sigmask(int how, const sigset_t* set, sigset_t* old) noexcept {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(pthread_sigmask)(how, set, old);
  if (set != nullptr && how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK) return EINVAL;
  const SignalSet before = threads::this_thread().properties.blocked_signals;
  const SignalSet given = set != nullptr ? set->__val[0] : 0;
  if (old != nullptr) *old = {{before}};
  if (set != nullptr)
    set_blocked_signals(how == SIG_SETMASK ? given
                        : how == SIG_BLOCK ? before | given
                                           : before & ~given);
  return 0;
}

SHMEMLAB_EXPORT int sigprocmask(int how, const sigset_t* set, sigset_t* old) noexcept {
  return status_from(pthread_sigmask(how, set, old));
}

SHMEMLAB_EXPORT int sigpending(sigset_t* set) noexcept {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(sigpending)(set);
  *set = {{pending_signals()}};
  return 0;
}

SHMEMLAB_EXPORT int raise(int signal) noexcept {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(raise)(signal);
  return status_from(send_from_pe(this_process(), running_task, signal));
}

SHMEMLAB_EXPORT int kill(pid_t pid, int signal) noexcept {
  Process* process = pe_with_id(pid);
  if (process == nullptr) return SHMEMLAB_SYSTEM(kill)(id_in_system(pid), signal);
  return status_from(send_from_pe(*process, nullptr, signal));
}

SHMEMLAB_EXPORT int sigqueue(pid_t pid, int signal, const sigval value) noexcept {
  Process* process = pe_with_id(pid);
  if (process == nullptr) return SHMEMLAB_SYSTEM(sigqueue)(id_in_system(pid), signal, value);
  return status_from(send_from_pe(*process, nullptr, signal, value));
}

SHMEMLAB_EXPORT int pthread_kill(pthread_t handle, int signal) noexcept {
  if (!threads::is_emulated(handle)) return SHMEMLAB_SYSTEM(pthread_kill)(handle, signal);
  return send_to_thread(handle, signal);
}

SHMEMLAB_EXPORT int pthread_sigqueue(pthread_t handle, int signal, const sigval value) noexcept {
  if (!threads::is_emulated(handle))
    return SHMEMLAB_SYSTEM(pthread_sigqueue)(handle, signal, value);
  return send_to_thread(handle, signal, value);
}

SHMEMLAB_EXPORT int sigtimedwait(const sigset_t* set, siginfo_t* info, const timespec* timeout) {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(sigtimedwait)(set, info, timeout);
  return await_signal(__func__, *set, info, timeout != nullptr ? to_duration(*timeout) : never);
}

SHMEMLAB_EXPORT int sigwaitinfo(const sigset_t* set, siginfo_t* info) {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(sigwaitinfo)(set, info);
  return await_signal(__func__, *set, info, never);
}

SHMEMLAB_EXPORT int sigwait(const sigset_t* set, int* signal) {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(sigwait)(set, signal);
  while ((*signal = await_signal(__func__, *set, nullptr, never)) < 0) continue;
  return 0;
}

SHMEMLAB_EXPORT int signalfd(int descriptor, const sigset_t* set, int flags) noexcept {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(signalfd)(descriptor, set, flags);
  fatal_misuse(SHMEMLAB_THIS_CALL(), shmemlab::Rule::unsupported,
               "a PE's signals cannot be read from a descriptor; use sigwait or a handler");
}

#define JUMP(name) \
  SHMEMLAB_EXPORT [[gnu::no_sanitize_address]] void name(sigjmp_buf place, int value) noexcept { \
    before_jump(place); \
    SHMEMLAB_SYSTEM(name)(place, value); \
    __builtin_trap(); \
  }
JUMP(siglongjmp)
JUMP(__longjmp_chk)
