#include "sim/libc/pe_exit.hpp"

#include <algorithm>

#include "sim/hip/sharing.hpp"
#include "sim/hip/streams.hpp"
#include "sim/libc/libc.hpp"
#include "sim/machine/emulated_job.hpp"
#include "sim/threads/threads.hpp"

namespace shmemlab::sim::libc {
namespace {

struct ExitHandler {
  std::function<void(int)> run;
  const void* module;
};
using ExitHandlers = std::vector<ExitHandler>;

}  // namespace

void at_process_exit(std::function<void(int)> handler, const void* module) {
  PerProcess<ExitHandlers>::current().push_back({std::move(handler), module});
}

void run_exit_handlers(int status, const void* module) {
  auto* handlers = PerProcess<ExitHandlers>::if_used(*running_task->process);
  // A handler may add others, or call exit itself.
  while (handlers != nullptr) {
    const auto newest = std::find_if(
        handlers->rbegin(), handlers->rend(),
        [&](const ExitHandler& handler) { return module == nullptr || handler.module == module; });
    if (newest == handlers->rend()) return;
    const ExitHandler handler = std::move(*newest);
    handlers->erase(std::next(newest).base());
    handler.run(status);
  }
}

void exit_process(int status) {
  Process& process = *running_task->process;
  this_job().note_exit(process, status);
  // Work that nobody waited for would never run, and its races would go unseen.
  if (this_job().options.checking != Checking::off && process.pe.init_depth == 0 &&
      !scheduler().frozen())
    hip::let_streams_run();
  threads::run_thread_local_destructors();
  run_exit_handlers(status);
  this_job().image.destruct(process);
  exit_process_at_once(status);
}

void exit_process_at_once(int status) {
  EmulatedJob& job = this_job();
  Process& process = *running_task->process;
  job.note_exit(process, status);
  process.exited = true;
  ++job.ended_pes;
  end_process(process);
  hip::close_shares();
  for (auto task = process.tasks.begin(); task != process.tasks.end();) {
    Task& other = *task++;
    if (&other != running_task) job.scheduler.kill(other);
  }
  // Operations in flight may still read this stack.
  job.scheduler.finish(false);
}

}  // namespace shmemlab::sim::libc
