// The threads around the executor in a real process; see sim/hooks/host_process.hpp.

#include <cstdlib>
#include <map>
#include <mutex>
#include <system_error>
#include <thread>

#include "sim/engine/scheduler.hpp"
#include "sim/hip/streams.hpp"
#include "sim/hooks/host_process.hpp"
#include "sim/standalone/doorbell.hpp"
#include "sim/standalone/service.hpp"
#include "src/backend/executor.hpp"
#include "src/settings/launcher.hpp"

namespace shmemlab::sim {

// The backend knows the PE's number, and names the running thread in place of `caller`.
void report_survivable_by(std::string_view /*caller*/, const Call& call, Rule rule,
                          std::string_view what) {
  backend::report_survivable(call, rule, what);
}

namespace host_process {

bool run_on_task(FunctionRef<void()> body) {
  if (running_task != nullptr) {
    body();
    return true;
  }
  struct {
    FunctionRef<void()> body;
    std::uint32_t number = standalone::thread_number();
    standalone::Doorbell done;
  } visit{body};
  standalone::post([&visit] {
    running_task->number = visit.number;
    visit.body();
    visit.done.ring();
  });
  visit.done.wait(never, true);
  return true;
}

hip::HostThread* host_thread() {
  static constinit std::mutex mutex;
  static auto& all = *new std::map<std::uint32_t, hip::HostThread>;
  const std::scoped_lock lock(mutex);
  return &all[running_task != nullptr ? running_task->number : standalone::thread_number()];
}

Task& spawn_stream(std::function<void()> body) { return standalone::spawn_task(std::move(body)); }

// On the executor's own thread, a function that blocks would stop every kernel.
void call_back(const Call& call, const std::function<void()>& function) try {
  bool done = false;
  std::thread([&, stream = running_task] {
    function();
    standalone::post([&done, stream] {
      done = true;
      scheduler().wake(*stream);
    });
  }).detach();
  const auto what = [] { return std::string("waiting for the function to return"); };
  while (!done) scheduler().block({call.name, what});
} catch (const std::system_error& error) {
  backend::reject_usage(fmt::format("{} cannot start a thread: {}", call.name, error.what()));
}

void end_kernel() {}

// Programs choose their device before MPI has started, so only the launcher can say.
int launched_processes() {
  const std::optional<LaunchSize> launch = launch_size();
  return torchrun_size().value_or(launch ? launch->processes : 1);
}

}  // namespace host_process
}  // namespace shmemlab::sim

void shmemlab::executor::wait_for_streams() {
  using namespace sim;
  host_process::run_on_task(
      [] { hip::synchronize({"the library's copy"}, hip::backlog_of_all_devices()); });
}
