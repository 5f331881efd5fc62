#include "sim/report/signals.hpp"

#include <gnu/lib-names.h>
#include <ucontext.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <ctime>

#include "sim/hooks/host_process.hpp"
#include "sim/libc/crash_handlers.hpp"
#include "sim/libc/libc.hpp"
#include "sim/libc/pe_exit.hpp"
#include "sim/libc/pe_signals.hpp"
#include "sim/machine/emulated_job.hpp"
#include "sim/report/backtrace.hpp"
#include "sim/report/debugger.hpp"
#include "sim/report/ending.hpp"
#include "sim/report/findings.hpp"
#include "sim/report/monitor.hpp"
#include "sim/report/shadow_fault.hpp"
#include "sim/report/task_names.hpp"
#include "sim/system/sanitizer.hpp"
#include "sim/transport/direct_pointers.hpp"
#include "src/support/loaded_object.hpp"
#include "src/support/parse.hpp"

namespace shmemlab::sim {
namespace {

constexpr long tick_nanoseconds = 2'000'000;
/// A thread that stays in a system library for this long is stopped there.
constexpr int patient_ticks = 250;
/// The report allocates, so a thread in the C library gets these too.
constexpr int ticks_to_leave_malloc = 8;

constexpr double seconds_after_a_crash = 2;

/// The exit status for the first crash, or zero.
int crash_status = 0;
const Finding* crash_report = nullptr;
/// For a crash that has damaged what the full report needs, such as malloc's lists. Its message has
/// room from the start.
Finding* brief_crash_report = nullptr;
const LoadedObject* c_library = nullptr;
timer_t timer{};
bool has_timer = false;
timer_t monitor_timer{};
bool has_monitor = false;
volatile std::sig_atomic_t ticks = 0;

int timer_signal() { return SIGRTMAX - 2; }

struct Registers {
  const void* instruction;
  const void* stack;
};

Registers registers_of(const void* context) {
  const mcontext_t& state = static_cast<const ucontext_t*>(context)->uc_mcontext;
  return {reinterpret_cast<void*>(state.gregs[REG_RIP]),
          reinterpret_cast<void*>(state.gregs[REG_RSP])};
}

bool overflowed(const Task& task, const void* stack_pointer) {
  const std::byte* bottom = task.fiber.stack().bottom;
  return address_of(stack_pointer) < address_of(bottom) + page_size() &&
         scheduler().is_stack(stack_pointer);
}

std::string describe_cause(const Task& task, int signal, const siginfo_t& info,
                           const void* context) {
  if (signal != SIGSEGV && signal != SIGBUS) return sigdescr_np(signal);
  if (overflowed(task, registers_of(context).stack)) {
    const Options& options = this_job().options;
    return fmt::format("stack overflow; the stack has {} ({})",
                       format_size(task.light ? options.kernel_stack_bytes : options.stack_bytes),
                       (task.light ? settings::kernel_stack_size : settings::stack_size).name);
  }
  if (info.si_code <= 0) return sigdescr_np(signal);
  const void* address = address_behind_shadow(context).value_or(info.si_addr);
  return fmt::format("bad access to {}", describe_address(*task.process, address));
}

std::string describe_crash(Task& task, int signal, const siginfo_t& info, const void* context) {
  if (const PendingOp* op = this_job().network.delivering()) {
    return fmt::format(
        "PE {} crashed with SIG{} when its {} landed: the buffer must stay valid "
        "until a quiet\n",
        op->origin().rank, sigabbrev_np(signal), call_at(op->call));
  }
  const Position position = describe(capture_backtrace(&task), "  ");
  return fmt::format("{} crashed with SIG{} at {}: {}\n{}", name_of(task), sigabbrev_np(signal),
                     position.place, describe_cause(task, signal, info, context), position.callers);
}

/// After that long the timer ticks, until the run has stopped.
void start_timer(double seconds) {
  const auto whole = static_cast<time_t>(seconds);
  const auto rest = static_cast<long>((seconds - static_cast<double>(whole)) * 1e9);
  const itimerspec times{{0, tick_nanoseconds}, {whole, std::max(rest, 1L)}};
  if (has_timer) timer_settime(timer, 0, &times, nullptr);
}

/// A program often crashes on what a race gave it before the race's second access is made. The
/// others can go on to make it, unless the emulator itself was cut short.
bool others_should_go_on(int signal, const void* context) {
  const EmulatedJob& job = this_job();
  return job.options.checking != Checking::off && !job.found_race && has_timer &&
         job.options.schedule.empty() && !job.scheduler.frozen() &&
         job.network.delivering() == nullptr &&
         (signal == SIGABRT || is_program_code(registers_of(context).instruction));
}

/// Ends the job if the fault is the use of a null pointer to another node's memory. If it only may
/// be, this returns a line for the crash's report.
std::string report_off_node_pointer(Task& task, int signal, const siginfo_t& info,
                                    const void* context) {
  if (signal != SIGSEGV || crash_status != 0 || this_job().network.delivering() != nullptr)
    return {};
  const std::optional<const void*> checked = address_behind_shadow(context);
  const void* fault = checked.value_or(info.si_addr);
  if ((!checked && info.si_code != SEGV_MAPERR) || !may_be_off_node(*task.process, fault))
    return {};
  const std::optional<OffNodeUse> use =
      find_off_node_use(*task.process, fault, describe(capture_backtrace(&task), "").place);
  if (!use) return {};
  if (!use->is_traced) return fmt::format("  A possible cause: {}.\n", use->what);
  running_task = &task;
  report_access(Rule::off_node_pointer, use->what);
}

void end_output() {
  stop_timer();
  libc::end_job();
  std::fflush(nullptr);
}

void on_crash(int signal, siginfo_t* info, void* context) {
  Task* task = std::exchange(running_task, nullptr);
  if (task == nullptr && crash_status != 0) {
    send_to_parent(*brief_crash_report);
    libc::write_message(report_prefix);
    libc::write_message(brief_crash_report->message);
    publish(events::ReportPrinted{*brief_crash_report});
    _exit(crash_status);
  }
  if (task == nullptr) {
    std::signal(signal, SIG_DFL);
    std::raise(signal);
    return;
  }
  const std::string hint = report_off_node_pointer(*task, signal, *info, context);
  const bool goes_on = !task->process->exited && others_should_go_on(signal, context);
  if (crash_status == 0) {
    crash_status = this_job().exit_status(128 + signal);
    fmt::format_to(std::back_inserter(brief_crash_report->message), "PE {} crashed with SIG{}\n",
                   task->process->rank, sigabbrev_np(signal));
    if (!goes_on) end_output();
    crash_report = new Finding(
        with_reproduction({.message = describe_crash(*task, signal, *info, context) + hint}));
    start_timer(seconds_after_a_crash);
  }
  if (!goes_on) end_if_crashed();
  running_task = task;
  libc::exit_process_at_once(crash_status);
}

void on_sanitizer_error() {
  end_if_crashed();
  const Task* task = std::exchange(running_task, nullptr);
  if (task == nullptr) return;
  libc::end_job();
  const PendingOp* op = this_job().network.delivering();
  const std::string who = op == nullptr ? name_of(*task)
                                        : fmt::format("the landing of PE {}'s {}",
                                                      op->origin().rank, call_at(op->call));
  report(with_reproduction({.message = fmt::format("the sanitizer stopped {}\n", who)}));
  stop_in_debugger();
  const int status = write_outputs(this_job().has_findings() ? finding_exit_status : EXIT_FAILURE);
  if (status != EXIT_FAILURE) _exit(status);
}

// The scheduler stops at its next choice. Code that never gets there is stopped from here.
void on_tick(int /*signal*/, siginfo_t* /*info*/, void* context) {
  scheduler().request_interrupt();
  ticks = ticks + 1;
  const Registers registers = registers_of(context);
  // AddressSanitizer's allocator is a part of the program, and the report would wait for its locks.
  const bool holds_no_lock = is_program_code(registers.instruction) && !has_address_sanitizer();
  const bool may_be_in_malloc = c_library != nullptr && c_library->contains(registers.instruction);
  if (running_task != nullptr && running_task->fiber.stack().contains(registers.stack) &&
      (holds_no_lock || ticks > patient_ticks + (may_be_in_malloc ? ticks_to_leave_malloc : 0))) {
    scheduler().end(Scheduler::Outcome::interrupted);
  }
}

// The first goes to the PEs' own handlers, if they have any. The next stops the job, and one more
// ends it at once.
void on_interruption(int signal, siginfo_t* info, void* /*context*/) {
  static constinit bool was_passed_on = false;
  if (!std::exchange(was_passed_on, true) && libc::note_outside_signal(*info)) return;
  if (!has_timer || !libc::is_job_running() || is_stopping()) {
    const OutsideEmulation outside;
    std::signal(signal, SIG_DFL);
    std::raise(signal);
    return;
  }
  this_job().interrupting_signal = signal;
  start_timer(0);
}

void on_monitor_tick(int /*signal*/, siginfo_t* /*info*/, void* /*context*/) {
  const int error = errno;
  if (has_timer && ticks == 0 && !look_at_job()) {
    // Wait only a few ticks for a system library: a memset may be what takes the memory.
    ticks = patient_ticks - 5;
    start_timer(0);
  }
  errno = error;
}

bool create_timer(clockid_t clock, int signal, timer_t& created) {
  sigevent event{};
  event.sigev_notify = SIGEV_SIGNAL;
  event.sigev_signo = signal;
  return timer_create(clock, &event, &created) == 0;
}

void handle(int signal, void (*handler)(int, siginfo_t*, void*), int flags) {
  struct sigaction action{};
  action.sa_sigaction = handler;
  action.sa_flags = SA_SIGINFO | flags;
  sigaction(signal, &action, nullptr);
}

// Debuggers pass this signal on in silence. It follows the processor's time, so it wakes no system
// call that sleeps, and it has its own stack, so it leaves nothing on the program's.
void start_monitor() {
  handle(SIGURG, on_monitor_tick, SA_RESTART | SA_ONSTACK);
  has_monitor = create_timer(CLOCK_THREAD_CPUTIME_ID, SIGURG, monitor_timer);
  const itimerspec times{{0, monitor_period_nanoseconds}, {0, monitor_period_nanoseconds}};
  if (has_monitor) timer_settime(monitor_timer, 0, &times, nullptr);
}

}  // namespace

void install_signal_handlers() {
  static const Region& handler_stack = *new Region(Region::reserve(mib, "signal handlers"));
  const stack_t stack{handler_stack.base(), 0, handler_stack.bytes()};
  // It replaces AddressSanitizer's, which is too small for reading debug information.
  sigaltstack(&stack, nullptr);
  for (const LoadedObject& object : LoadedObject::all()) {
    if (object.is_called(LIBC_SO)) c_library = new LoadedObject(object);
  }
  brief_crash_report = new Finding;
  brief_crash_report->message.reserve(64);
  for (const int signal : libc::crash_signals) {
    handle(signal, on_crash, SA_ONSTACK | SA_NODEFER);
  }
  if (__sanitizer_set_death_callback != nullptr) __sanitizer_set_death_callback(on_sanitizer_error);

  start_monitor();
  has_timer = create_timer(CLOCK_MONOTONIC, timer_signal(), timer);
  handle(timer_signal(), on_tick, SA_RESTART);
  for (const int signal : {SIGINT, SIGTERM}) {
    if (std::signal(signal, SIG_IGN) != SIG_IGN) handle(signal, on_interruption, SA_RESTART);
  }
  if (this_job().options.timeout_seconds > 0) start_timer(this_job().options.timeout_seconds);
}

bool is_stopping() { return ticks != 0 || this_job().interrupting_signal != 0; }

void stop_timer() {
  if (std::exchange(has_timer, false)) timer_delete(timer);
  if (std::exchange(has_monitor, false)) timer_delete(monitor_timer);
}

void end_if_crashed() {
  if (crash_report == nullptr) return;
  running_task = nullptr;
  end_output();
  report(*crash_report);
  _exit(write_outputs(this_job().has_findings() ? finding_exit_status : crash_status));
}

}  // namespace shmemlab::sim
