// A run follows either its seed or a guide. With a guide the scheduler and the network choose
// nothing: they say what could happen next, and the guide picks; see
// sim/explore/schedule_controller.hpp.
#pragma once

#include <cstddef>
#include <cstdint>

namespace shmemlab::sim {

struct Actor;
struct PendingOp;
struct Process;
struct Task;

class Guide {
 public:
  /// State beside the PEs' memory, on which the order of two steps can matter.
  enum class Shared : std::uint8_t { collectives, everything };

  /// A quiet is a barrier too, at which its operations arrive. This bit marks those.
  static constexpr std::uint64_t quiet_mark = std::uint64_t{1} << 63U;

  /// One of [0, count). Zero is the plainest choice.
  virtual std::size_t choose(std::size_t count) = 0;
  /// Ends the running step, and lands operations until it is a ready task's turn. Null if none is.
  virtual Task* next() = 0;
  /// Nothing was ready, and the scheduler lets this task look at what it waits for.
  virtual void impose(Task& task) = 0;

  // What can happen next.

  virtual void offer(Task& task) = 0;
  virtual void withdraw(Task& task) = 0;
  virtual void launch(PendingOp& op) = 0;
  virtual void offer(PendingOp& op) = 0;
  virtual void withdraw(PendingOp& op) = 0;
  virtual void retire(PendingOp& op) = 0;
  /// The running task has a new kernel thread. Returns whether that must wait for its turn.
  virtual bool starts_lane(Task& task) = 0;
  /// Whether each of the task's volatile and atomic accesses still ends a step.
  virtual bool follows_closely(const Task& task) = 0;
  /// Whether a task that reads the same value again is not yet taken to be waiting.
  virtual bool keeps_awake(const Task& task, bool reads_memory) = 0;

  // What the running step does.

  virtual void read(const Process& owner, const void* address) = 0;
  /// A null address stands for the PE's other state.
  virtual void write(const Process& owner, const void* address, std::size_t bytes) = 0;
  virtual void touch(Shared state) = 0;
  /// It begins inside this call, so none of the program's code has run in it yet.
  virtual void resume_in(const char* call) = 0;
  /// It ends by joining a barrier, where the order of arrival does not matter.
  virtual void arrive(std::uint64_t barrier, const char* call) = 0;
  /// It begins after all that have arrived there.
  virtual void depart(std::uint64_t barrier) = 0;

 protected:
  ~Guide() = default;
};

}  // namespace shmemlab::sim
