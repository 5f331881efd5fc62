#include "sim/runtime/process.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "sim/hip/streams.hpp"
#include "sim/libc/libc.hpp"
#include "sim/runtime/machine.hpp"
#include "sim/runtime/observer.hpp"
#include "sim/threads/threads.hpp"

namespace shmemlab::sim {
namespace {

struct ExitHandler {
  std::function<void(int)> run;
  const void* module;
};
using ExitHandlers = std::vector<ExitHandler>;

}  // namespace

void run_process(Process& process) {
  EmulatedJob& job = this_job();
  if (observer != nullptr) observer->begin(*running_task, {}, {}, false);
  libc::start_process(process);
  job.image.construct(process, job.image.batches());
  const int status = job.program.main(job.program.argc, process.arguments, environ);
  if (&process.tasks.front() == &process.tasks.back()) ++job.clean_returns;
  std::exit(status);  // Not exit_process: a forked child may return from main too.
}

Task& spawn_thread(std::function<void()> body) {
  EmulatedJob& job = this_job();
  Process& process = *running_task->process;
  Task& task = job.spawn(process, std::move(body));
  task.number = ++process.threads_created;
  if (observer != nullptr)
    observer->begin(task, HappensBeforeToken::from_here(), "thread " + std::to_string(task.number),
                    false);
  expose(process);
  return task;
}

void expose(Process& process) {
  // Those that watch already must ask to be given turns.
  if (!std::exchange(process.exposed, true)) {
    this_job().scheduler.memory_changed(process.watchers, nullptr, SIZE_MAX);
  }
}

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
  if (observer != nullptr && process.pe.init_depth == 0 && !scheduler().frozen())
    hip::linger_for_work();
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
  libc::end_process(process);
  for (auto task = process.tasks.begin(); task != process.tasks.end();) {
    Task& other = *task++;
    if (&other != running_task) job.scheduler.kill(other);
  }
  // Operations in flight may still read this stack.
  job.scheduler.finish(false);
}

}  // namespace shmemlab::sim
