#include "sim/python/preemption.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <ucontext.h>

#include <csignal>
#include <ctime>

#include "sim/libc/libc.hpp"
#include "sim/machine/emulated_job.hpp"

namespace shmemlab::sim::python {
namespace {

constexpr long preemption_tick_nanoseconds = 10'000'000;
/// The first preemption makes the schedule depend on real time, so it comes only after 2 s.
constexpr int first_patience = 200;
constexpr int later_patience = 2;
/// Longer than a thread waits before it asks for the interpreter's lock.
constexpr Time preemption_pause = std::chrono::milliseconds(10);

constinit Bytes interpreters_code;
constinit bool has_preempted = false;
constinit int ticks_in_loop = 0;
constinit std::uint64_t last_activity = 0;

// A long import is no loop.
void on_file_opened(const events::FileOpened& /*opened*/) { ticks_in_loop = 0; }

bool may_be_waiting(const Process& process) { return process.exposed || process.pe.init_depth > 0; }

// It runs on the interrupted thread's stack. In the interpreter's own code, that thread holds no
// lock of the C library's or the emulator's.
void on_preemption_tick(int /*signal*/, siginfo_t* /*info*/, void* context) {
  const greg_t instruction = static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_RIP];
  if (running_task == nullptr || running_task->light ||
      !overlap(interpreters_code.data(), interpreters_code.size(),
               reinterpret_cast<void*>(instruction), 1))
    return;
  const std::uint64_t activity = scheduler().progress() + scheduler().suspensions();
  if (std::exchange(last_activity, activity) != activity) ticks_in_loop = 0;
  if (++ticks_in_loop < (has_preempted ? later_patience : first_patience) ||
      !may_be_waiting(this_process()) || scheduler().frozen())
    return;
  const int error = errno;
  if (!std::exchange(has_preempted, true)) {
    libc::write_message(fmt::format(
        "shmemlab: warning: PE {} has run Python for 2 s with no call of the library, and may be "
        "waiting; the others now get turns by real time, so a seed may not repeat this run\n",
        this_process().rank));
  }
  const auto what = [] { return std::string("in a loop of Python code"); };
  scheduler().block({nullptr, what}, scheduler().now() + preemption_pause);
  scheduler().note_progress();
  errno = error;
}

}  // namespace

void preempt_long_loops() {
  const void* evaluator = dlsym(RTLD_DEFAULT, "PyEval_EvalCode");
  for (const LoadedObject& object : LoadedObject::all()) {
    for (const ElfW(Phdr) & header : object.headers()) {
      const Bytes memory = object.memory(header);
      if (header.p_type == PT_LOAD && overlap(memory.data(), memory.size(), evaluator, 1))
        interpreters_code = memory;
    }
  }
  subscribe(on_file_opened);
  // The PEs' own timers are virtual, so this signal is free. Debuggers pass it on in silence.
  struct sigaction action{};
  action.sa_sigaction = on_preemption_tick;
  action.sa_flags = SA_SIGINFO | SA_RESTART | SA_NODEFER;
  sigaction(SIGVTALRM, &action, nullptr);
  sigevent event{.sigev_signo = SIGVTALRM, .sigev_notify = SIGEV_SIGNAL};
  timer_t timer{};
  const itimerspec times{{0, preemption_tick_nanoseconds}, {0, preemption_tick_nanoseconds}};
  if (timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) == 0)
    timer_settime(timer, 0, &times, nullptr);
}

}  // namespace shmemlab::sim::python
