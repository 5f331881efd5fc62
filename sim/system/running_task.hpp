#pragma once

namespace shmemlab::sim {

struct Task;

/// The task on this system thread. It is null outside the emulation: before and after the job,
/// during a report, in a forked child and on other system threads.
[[gnu::tls_model("initial-exec")]] inline constinit thread_local Task* running_task = nullptr;

/// While one lives, the emulator's own calls reach the system's libraries.
class OutsideEmulation {
 public:
  OutsideEmulation() : task_(running_task) { running_task = nullptr; }
  ~OutsideEmulation() { running_task = task_; }
  OutsideEmulation(const OutsideEmulation&) = delete;
  OutsideEmulation& operator=(const OutsideEmulation&) = delete;

 private:
  Task* task_;
};

}  // namespace shmemlab::sim
