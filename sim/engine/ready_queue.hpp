#pragma once

#include <vector>

#include "sim/engine/task.hpp"

namespace shmemlab::sim {

/// The tasks that can run, in no order. Each knows its position, so any is removed in constant
/// time.
class ReadyQueue {
 public:
  [[nodiscard]] bool empty() const { return tasks_.empty(); }
  [[nodiscard]] std::size_t size() const { return tasks_.size(); }
  Task& operator[](std::size_t position) const { return *tasks_[position]; }

  void add(Task& task) {
    task.state = Task::State::ready;
    task.ready_position = tasks_.size();
    tasks_.push_back(&task);
  }
  void remove(Task& task) {
    place(*tasks_.back(), task.ready_position);
    tasks_.pop_back();
    task.state = Task::State::running;
  }
  void swap(std::size_t a, std::size_t b) {
    Task& first = *tasks_[a];
    place(*tasks_[b], a);
    place(first, b);
  }

 private:
  void place(Task& task, std::size_t position) { tasks_[task.ready_position = position] = &task; }

  std::vector<Task*> tasks_;
};

}  // namespace shmemlab::sim
