#include "sim/standalone/service.hpp"

#include <fmt/core.h>
#include <pthread.h>
#include <unistd.h>

#include <csignal>
#include <mutex>
#include <system_error>
#include <thread>

#include "sim/engine/scheduler.hpp"
#include "sim/engine/seeded_policy.hpp"
#include "sim/gpu/grid.hpp"
#include "sim/standalone/doorbell.hpp"
#include "sim/standalone/real_time.hpp"
#include "sim/timing/machine_file.hpp"

namespace shmemlab::sim::standalone {
namespace {

using Jobs = std::vector<std::function<void()>>;

std::atomic<bool> started{false};
/// A child lacks the thread, and would wait for it for ever.
bool forked = false;

/// The program's handlers belong on its own threads, not on a kernel thread's small stack.
void block_outside_signals() {
  sigset_t signals;
  sigfillset(&signals);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGPROF})
    sigdelset(&signals, fault);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

/// A real process gains nothing from a switch at each step. Work from its other threads goes first.
class ServicePolicy final : public SeededPolicy {
 public:
  ServicePolicy(Chooser& chooser, const Doorbell& doorbell)
      : SeededPolicy(chooser), doorbell_(doorbell) {}

  Task* pick() override {
    if (!doorbell_.has_rung()) return SeededPolicy::pick();
    scheduler_->wake(*dispatcher);
    return dispatcher->state == Task::State::ready ? &scheduler_->take_ready(*dispatcher)
                                                   : SeededPolicy::pick();
  }
  void step(Task& /*self*/) override {}

  Task* dispatcher = nullptr;  ///< Gives each job in the inbox a task.

 private:
  const Doorbell& doorbell_;
};

class Service {
 public:
  Service() {
    std::thread([this] { run(); }).detach();
    started = true;
    pthread_atfork(nullptr, nullptr, [] { forked = true; });
  }

  void post(std::function<void()> job) {
    {
      const std::scoped_lock lock(mutex_);
      inbox_.push_back(std::move(job));
    }
    doorbell_.ring();
  }

  Task& spawn(std::function<void()> body) {
    Task& task = scheduler_.spawn(process_, std::move(body));
    process_.tasks.push_back(task);
    return task;
  }

 private:
  void run() try {
    block_outside_signals();
    pthread_setname_np(pthread_self(), "shmemlab-gpu");
    policy_.dispatcher = &scheduler_.spawn(process_, [this] { admit_jobs(); });
    scheduler_.run();
  } catch (const UsageError& error) {
    backend::reject_usage(error.what());
  }

  [[noreturn]] void admit_jobs() try {
    const auto what = [] { return std::string(); };
    for (;; admitted_.clear()) {
      doorbell_.clear();
      {
        const std::scoped_lock lock(mutex_);
        admitted_.swap(inbox_);
      }
      for (std::function<void()>& job : admitted_) scheduler_.prefer(&spawn(std::move(job)));
      scheduler_.park({nullptr, what});
    }
  } catch (const UsageError& error) {
    backend::reject_usage(error.what());
  }

  Options options_ = Options::from_environment();
  Chooser chooser_{options_.seed};
  Doorbell doorbell_;
  ServicePolicy policy_{chooser_, doorbell_};
  RealTime time_{doorbell_};
  Scheduler scheduler_{options_, chooser_, policy_, time_, gpu::enter};
  Process process_{.exposed = true};
  std::mutex mutex_;
  Jobs inbox_;
  Jobs admitted_;  ///< It is not on the task's stack, where a leak check would not find it.
};

// Never destroyed: the thread runs until the process is gone, and destructors make HIP calls.
Service& service() try {
  if (forked) {
    fmt::print(stderr,
               "shmemlab: error: this process cannot use HIP, since it was forked after its parent "
               "had; fork earlier, or use multiprocessing's spawn\n");
    _exit(usage_exit_status);
  }
  static Service& only = *new Service;
  return only;
} catch (const UsageError& error) {
  backend::reject_usage(error.what());
} catch (const std::system_error& error) {
  backend::reject_usage(fmt::format("cannot start the thread that runs kernels: {}", error.what()));
}

/// Host code may read `warpSize` before its first HIP call, which is what reports a bad name.
[[gnu::constructor]] void set_wave_size() {
  gpu::host_view.wave_size = gpu::all_models().front().wave_size;
  try {
    if (const auto name = settings::machine.text())
      gpu::host_view.wave_size =
          timing::choose_machine(*name, settings::machine.name).gpu->wave_size;
  } catch (const UsageError&) {
    return;
  }
}

}  // namespace

void post(std::function<void()> job) { service().post(std::move(job)); }

bool has_started() { return started; }

Task& spawn_task(std::function<void()> body) { return service().spawn(std::move(body)); }

std::uint32_t thread_number() {
  static constinit std::atomic<std::uint32_t> threads{0};
  thread_local const std::uint32_t number = ++threads;
  return number;
}

}  // namespace shmemlab::sim::standalone
