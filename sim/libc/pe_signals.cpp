#include "sim/libc/pe_signals.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <map>
#include <ranges>
#include <vector>

#include "sim/libc/children.hpp"
#include "sim/libc/crash_handlers.hpp"
#include "sim/libc/libc.hpp"
#include "sim/machine/emulated_job.hpp"
#include "sim/system/interpose.hpp"
#include "sim/threads/thread.hpp"

namespace shmemlab::sim::libc {
namespace {

struct PendingSignal {
  siginfo_t info;
  const Task* thread;  ///< Null if any thread may take it.
};

struct PeSignals {
  std::map<int, SignalAction> actions;
  std::vector<PendingSignal> pending;
  /// The threads in block_interruptibly(), by their numbers, with the signals that they await.
  std::map<std::uint32_t, std::pair<Task*, SignalSet>> sleepers;
  std::map<std::uint32_t, SignalSet> masks_before_handlers;
  HappensBeforeToken installed;
};

/// The real process's side.
struct OutsideSignals {
  SignalSet caught = 0;
  SignalSet ignored_at_start = 0;
  SignalSet wanted = 0;  ///< Some PE has had a handler for it, or has waited for it.
  std::atomic<SignalSet> arrived = 0;
  std::array<siginfo_t, NSIG> details{};
};
constinit OutsideSignals outside;

SignalAction& action_of(const Process& process, int signal) {
  const auto [entry, is_new] = PerProcess<PeSignals>::of(process).actions.try_emplace(signal);
  if (!is_new) return entry->second;
  SignalAction real{};
  SHMEMLAB_SYSTEM(sigaction)(signal, nullptr, &real);
  if (real.sa_handler == SIG_IGN) outside.ignored_at_start |= bit_of(signal);
  if ((outside.ignored_at_start & bit_of(signal)) != 0) entry->second.sa_handler = SIG_IGN;
  return entry->second;
}

bool does_nothing(const SignalAction& action, int signal) {
  constexpr SignalSet harmless =
      bit_of(SIGCHLD) | bit_of(SIGCONT) | bit_of(SIGURG) | bit_of(SIGWINCH);
  return action.sa_handler == SIG_IGN ||
         (action.sa_handler == SIG_DFL && (harmless & bit_of(signal)) != 0);
}

bool accepts(const Task& task, int signal) {
  const threads::Thread* thread = task.light ? nullptr : threads::registered_thread(task);
  if (thread == nullptr)
    return !task.light && task.number == 0 && &task == &task.process->tasks.front();
  return thread->is_programs && (thread->properties.blocked_signals & bit_of(signal)) == 0;
}

// A signal such as an alarm is often a watchdog's, so what helps is to know what the PEs were
// doing.
void take_default_action(int signal) {
  constexpr SignalSet stops = bit_of(SIGSTOP) | bit_of(SIGTSTP) | bit_of(SIGTTIN) | bit_of(SIGTTOU);
  if ((stops & bit_of(signal)) != 0) {
    SHMEMLAB_SYSTEM(raise)(SIGSTOP);
    return;
  }
  write_message(fmt::format("shmemlab: PE {} has no handler for its {}\n", this_process().rank,
                            signal_name(signal)));
  this_job().interrupting_signal = signal;
  scheduler().end(Scheduler::Outcome::interrupted);
}

/// Carries the PE's action out on the running thread. Returns how a wait that it interrupts ends.
WaitEnd act_on(siginfo_t info) {
  const int signal = info.si_signo;
  SignalAction& action = action_of(this_process(), signal);
  if (action.sa_handler == SIG_DFL && !does_nothing(action, signal)) take_default_action(signal);
  if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) return WaitEnd::woken;
  const bool restarts = has_flag(action, SA_RESTART);
  SignalSet& mask = threads::this_thread().properties.blocked_signals;
  const SignalSet before = mask;
  auto& saved = PerProcess<PeSignals>::current().masks_before_handlers;
  const bool is_outermost = saved.try_emplace(running_task->number, before).second;
  mask |= action.sa_mask.__val[0] | (has_flag(action, SA_NODEFER) ? 0 : bit_of(signal));
  ucontext_t context{};
  call_handler(action, signal, &info, &context);
  mask = before;
  if (is_outermost) saved.erase(running_task->number);
  return restarts ? WaitEnd::restartable : WaitEnd::interrupted;
}

WaitEnd run_pending_handlers() {
  WaitEnd end = WaitEnd::woken;
  while (const auto info = take_signal(~threads::this_thread().properties.blocked_signals)) {
    const WaitEnd this_end = act_on(*info);
    if (end != WaitEnd::interrupted && this_end != WaitEnd::woken) end = this_end;
  }
  return end;
}

void on_outside_signal(int signal, siginfo_t* info, void* /*context*/) {
  const int error = errno;
  // A write has caused this one, so it is the writer's.
  const bool is_writers = signal == SIGPIPE && running_task != nullptr && !running_task->light;
  if (is_writers && (action_of(this_process(), signal).sa_handler != SIG_DFL ||
                     !accepts(*running_task, signal))) {
    signal_pe(this_process(), *info, running_task);
  } else if (is_writers || (!note_outside_signal(*info) && signal != SIGPIPE)) {
    SHMEMLAB_SYSTEM(signal)(signal, SIG_DFL);
    SHMEMLAB_SYSTEM(raise)(signal);
  }
  errno = error;
}

void catch_in_system(int signal, bool is_wanted) {
  if (is_wanted) outside.wanted |= bit_of(signal);
  if ((std::exchange(outside.caught, outside.caught | bit_of(signal)) & bit_of(signal)) != 0)
    return;
  SignalAction real{};
  SHMEMLAB_SYSTEM(sigaction)(signal, nullptr, &real);
  if (has_flag(real, SA_SIGINFO)) return;  // The emulator's own handler stays.
  real = {};
  real.sa_sigaction = on_outside_signal;
  real.sa_flags = SA_SIGINFO | SA_RESTART | SA_NODEFER;
  SHMEMLAB_SYSTEM(sigaction)(signal, &real, nullptr);
}

}  // namespace

void set_action(int signal, const SignalAction* action, SignalAction* old) {
  set_and_get(action_of(this_process(), signal), action, old);
  if (action == nullptr || action->sa_handler == SIG_DFL) return;
  PerProcess<PeSignals>::current().installed.release();
  catch_in_system(signal, true);
}

bool ignores_signal(int signal) { return action_of(this_process(), signal).sa_handler == SIG_IGN; }

bool set_blocked_signals(SignalSet mask) {
  threads::this_thread().properties.blocked_signals = mask & ~(bit_of(SIGKILL) | bit_of(SIGSTOP));
  if ((mask & bit_of(SIGPIPE)) != 0) catch_in_system(SIGPIPE, false);
  return run_pending_handlers() != WaitEnd::woken;
}

SignalSet pending_signals() {
  SignalSet signals = 0;
  for (const auto& [info, thread] : PerProcess<PeSignals>::current().pending)
    if (thread == nullptr || thread == running_task) signals |= bit_of(info.si_signo);
  return signals;
}

std::optional<siginfo_t> take_signal(SignalSet wanted) {
  PeSignals* own = PerProcess<PeSignals>::if_used(this_process());
  if (own == nullptr) return std::nullopt;
  const auto found = std::ranges::find_if(own->pending, [&](const PendingSignal& each) {
    return (wanted & bit_of(each.info.si_signo)) != 0 &&
           (each.thread == nullptr || each.thread == running_task);
  });
  if (found == own->pending.end()) return std::nullopt;
  const siginfo_t info = found->info;
  own->pending.erase(found);
  return info;
}

void leave_handlers() {
  PeSignals* own = PerProcess<PeSignals>::if_used(this_process());
  if (own == nullptr) return;
  if (const auto saved = own->masks_before_handlers.extract(running_task->number))
    threads::this_thread().properties.blocked_signals = saved.mapped();
}

void hand_signals_to_child() {
  for (int signal = 1; signal < NSIG; ++signal) {
    const bool is_changed =
        (outside.caught & bit_of(signal)) != 0 || signal == SIGINT || signal == SIGTERM;
    if (is_changed) SHMEMLAB_SYSTEM(sigaction)(signal, &action_of(this_process(), signal), nullptr);
  }
  sigset_t mask{};
  mask.__val[0] = threads::this_thread().properties.blocked_signals;
  SHMEMLAB_SYSTEM(sigprocmask)(SIG_SETMASK, &mask, nullptr);
}

void signal_pe(Process& process, const siginfo_t& info, Task* thread) {
  const int signal = info.si_signo;
  PeSignals& own = PerProcess<PeSignals>::of(process);
  const auto may_take = [&](const Task& task) {
    return (thread == nullptr || thread == &task) && accepts(task, signal);
  };
  const bool is_taken = std::ranges::any_of(process.tasks, may_take);
  if (is_taken && does_nothing(action_of(process, signal), signal)) return;
  const auto queue = [&] {
    const auto is_same = [&](const PendingSignal& each) {
      return each.info.si_signo == signal && each.thread == thread;
    };
    if (signal >= SIGRTMIN || std::ranges::none_of(own.pending, is_same))
      own.pending.push_back({info, thread});
  };
  const bool is_local = running_task != nullptr && running_task->process == &process;
  if (is_local && may_take(*running_task)) {
    queue();
    run_pending_handlers();
    return;
  }
  // The kernel, too, prefers the main thread.
  for (const auto& [task, awaited] : std::views::values(own.sleepers)) {
    const bool awaits = (awaited & bit_of(signal)) != 0 && (thread == nullptr || thread == task);
    const bool is_first_choice =
        task->number == 0 || thread != nullptr || !accepts(process.tasks.front(), signal);
    if (!awaits && !(may_take(*task) && is_first_choice)) continue;
    queue();
    return process.scheduler->wake(*task);
  }
  if (!is_taken) return queue();
  // The thread that it is for cannot be interrupted, so another stands in.
  if (is_local && !threads::this_thread().is_programs && !running_task->light) {
    act_on(info);
    return;
  }
  try {
    spawn_thread(process, own.installed, [info] { act_on(info); });
  } catch (const UsageError& error) {
    backend::reject_usage(error.what());
  }
}

WaitEnd block_interruptibly(const Wait& wait, Time deadline, SignalSet awaited) {
  // A launcher ends the others soon after a PE has failed. They may be polling for it, with sleeps.
  constexpr Time grace_after_failure = std::chrono::seconds(10);
  const std::optional<Failure>& failure = this_job().first_failure;
  if (failure && scheduler().now() - failure->moment > grace_after_failure)
    scheduler().end(Scheduler::Outcome::stuck);
  for (int signal = 1; awaited != 0 && signal < NSIG; ++signal)
    if ((awaited & bit_of(signal)) != 0 && !is_crash_signal(signal)) catch_in_system(signal, true);
  PeSignals* own = PerProcess<PeSignals>::if_used(this_process());
  if (own != nullptr) own->sleepers[running_task->number] = {running_task, awaited};
  const bool woken = threads::block_unless_cancelled(wait, deadline);
  if (own != nullptr) own->sleepers.erase(running_task->number);
  const WaitEnd end = run_pending_handlers();
  return end == WaitEnd::woken && !woken ? WaitEnd::timed_out : end;
}

bool note_outside_signal(const siginfo_t& info) {
  if (!is_job_running() || (outside.wanted & bit_of(info.si_signo)) == 0) return false;
  outside.details.at(static_cast<std::size_t>(info.si_signo)) = info;
  outside.arrived |= bit_of(info.si_signo);
  scheduler().request_interrupt();
  return true;
}

// A child's signal goes to its parent. Any other goes to all PEs, as mpirun passes it on.
bool forward_outside_signals() {
  if (outside.arrived == 0) return false;
  scheduler().cancel_interrupt();
  const SignalSet arrived = outside.arrived.exchange(0);
  for (int signal = 1; signal < NSIG; ++signal) {
    if ((arrived & bit_of(signal)) == 0) continue;
    const siginfo_t info = outside.details.at(static_cast<std::size_t>(signal));
    if (signal == SIGCHLD) {
      signal_parents_of_ended_children();
    } else if (Process* parent = parent_of(info.si_pid)) {
      signal_pe(*parent, info);
    } else {
      for (Process& process : this_job().processes)
        if (!process.exited) signal_pe(process, info);
    }
  }
  return true;
}

}  // namespace shmemlab::sim::libc
