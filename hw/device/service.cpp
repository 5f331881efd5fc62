// The service kernel; see tasks.hpp.

#include "hw/device/library.hpp"
#include "hw/device/thread_group.hpp"

namespace shmemlab::device {
namespace {

using Presence = TaskRing::Presence;
using Step = Task::Step;

SHMEMLAB_KERNEL_CODE void move_blocks(Share share, const Task& task) {
  const bool writes = task.kind == Task::Kind::write;
  auto* pinned = reinterpret_cast<std::byte*>(task.words[0]);
  std::byte* dest = writes ? task.heap : pinned;
  const std::byte* source = writes ? pinned : task.heap;
  if (task.blocks == 1) return copy_over_bus(share, dest, source, task.block_bytes);
  const Shape strided{task.block_bytes, task.blocks, task.words[1], task.words[1]};
  copy_blocks(share, dest, source, writes ? unpacking(strided) : packing(strided));
}

SHMEMLAB_KERNEL_CODE void carry_out(Share share, const Task& task, Flagged<Answer>& answer) {
  using Kind = Task::Kind;
  if (task.kind == Kind::write || task.kind == Kind::read) return move_blocks(share, task);
  if (share.rank != 0) return;
  Answer old;
  if (task.kind == Kind::store) {
    platform::put_words(task.heap, task.words[0], task.words[1], task.block_bytes);
  } else if (task.kind == Kind::load) {
    old.word = platform::acquire_word(task.heap, task.block_bytes);
  } else {
    old.word = platform::modify(
        platform::in_global_memory(task.heap),
        {task.op, static_cast<std::uint8_t>(task.block_bytes), task.words[0], task.words[1]});
  }
  if (task.is_answered()) answer.write(old);
}

class Service {
 public:
  SHMEMLAB_KERNEL_CODE Service(TaskRing& ring, TaskWindow& window, Scope scope)
      : ring_(ring), window_(window), threads_(scope) {}

  SHMEMLAB_KERNEL_CODE void run() {
    const unsigned patience = ring_.patience;
    report({Presence::serving, 0});
    unsigned batches = 0;
    for (Step step; (step.flags & Step::ends_kernel) == 0 && await_batch(patience);) {
      while (step = carry_out_step(), (step.flags & Step::ends_batch) == 0) platform::release();
      // An answered task has landed by the time that it has its answer.
      if (threads_.rank() == 0 && (step.flags & Step::has_stores) != 0) platform::release();
      report({Presence::serving, ++batches});
    }
    report({Presence::left, batches});
  }

 private:
  SHMEMLAB_KERNEL_CODE void report(TaskRing::Status status) const {
    if (threads_.rank() == 0)
      platform::store_relaxed(&ring_.status, __builtin_bit_cast(std::uint64_t, status));
  }

  [[nodiscard]] SHMEMLAB_KERNEL_CODE Slot<Task>& slot(unsigned number) const {
    return ring_.slots[number % TaskRing::size];
  }

  /// Copies the slots from the next one on.
  SHMEMLAB_KERNEL_CODE void fill_window(unsigned slots) {
    threads_.converge();
    SHMEMLAB_ROLLED
    for (unsigned item = threads_.rank(); item < 4 * slots; item += threads_.size()) {
      if (item % 4 < Flagged<Task>::pairs)
        window_.tasks[item / 4].copy_pair(slot(next_ + (item / 4)).request, item % 4);
    }
    threads_.converge();
    window_start_ = next_;
    window_end_ = next_ + slots;
  }

  /// Returns false if the host posts none for long.
  SHMEMLAB_KERNEL_CODE bool await_batch(unsigned patience) {
    constexpr unsigned slots_a_look = TaskRing::slots_a_look;
    SHMEMLAB_ROLLED
    for (unsigned looks = 0; looks < patience; ++looks) {
      fill_window(slots_a_look);
      unsigned arrived = 0;
      SHMEMLAB_ROLLED
      while (arrived < slots_a_look && window_.tasks[arrived].has_arrived()) ++arrived;
      if (arrived != 0) {
        window_end_ = next_ + arrived;
        if (threads_.rank() == 0) platform::acquire();
        threads_.converge();
        return true;
      }
      platform::wait_for_host();
    }
    return false;
  }

  /// One of the batch under way, which is in the window.
  [[nodiscard]] SHMEMLAB_KERNEL_CODE Task task_at(unsigned number) const {
    return window_.tasks[number - window_start_].value();
  }

  SHMEMLAB_KERNEL_CODE Step carry_out_step() {
    if (next_ == window_end_) fill_window(TaskWindow::size);
    const Step step = task_at(next_).step;
    // The number of threads is a power of two.
    const auto shift = static_cast<unsigned>(
        at_most(step.sharers_log2, platform::count_bits(threads_.size() - 1)));
    const Share share{threads_.rank() & ((1U << shift) - 1), 1U << shift};
    SHMEMLAB_ROLLED
    for (unsigned left = step.tasks; left != 0;) {
      if (next_ == window_end_) fill_window(TaskWindow::size);
      const auto count = static_cast<unsigned>(at_most(left, window_end_ - next_));
      SHMEMLAB_ROLLED
      for (unsigned index = threads_.rank() >> shift; index < count;
           index += threads_.size() >> shift) {
        carry_out(share, task_at(next_ + index), slot(next_ + index).answer);
      }
      next_ += count;
      left -= count;
    }
    threads_.converge();
    return step;
  }

  TaskRing& ring_;
  TaskWindow& window_;
  ThreadGroup threads_;
  // These count slots from the kernel's start.
  unsigned next_ = 0;
  unsigned window_start_ = 0;
  unsigned window_end_ = 0;
};

}  // namespace

SHMEMLAB_KERNEL_CODE void serve_tasks(TaskRing& ring, TaskWindow& window, Scope scope) {
  Service(ring, window, scope).run();
}

}  // namespace shmemlab::device
