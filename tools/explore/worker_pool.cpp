#include "tools/explore/worker_pool.hpp"

#include <algorithm>

#include "tools/common/status_line.hpp"

namespace shmemlab::tools {

WorkerPool::WorkerPool(JobCommand program, std::size_t size)
    : program_(std::move(program)), size_(size), indices_(size) {
  workers_.emplace_back(program_, input_);
}

void WorkerPool::run_all(Plan plan, Judge judge) {
  // Bounds memory: the verdicts that wait behind a slow run keep their output.
  const std::uint64_t most_ahead = 16 * size_;
  Verdicts verdicts;
  std::uint64_t judged = 0;
  for (std::uint64_t next = 0; dispatch(plan, next, judged + most_ahead);) {
    collect(verdicts);
    if (must_start_over()) {
      verdicts.clear();
      next = judged;
    }
    for (; verdicts.contains(judged); ++judged) {
      if (judge(judged, verdicts.extract(judged).mapped())) return cancel_all();
    }
  }
}

Verdict WorkerPool::run(const Trial& trial) {
  Verdict result;
  run_all([&](std::uint64_t index) { return index == 0 ? std::optional(trial) : std::nullopt; },
          [&](std::uint64_t, Verdict& verdict) {
            result = std::move(verdict);
            return true;
          });
  return result;
}

// Starts the next trials on idle workers. Returns whether any worker is busy.
bool WorkerPool::dispatch(Plan plan, std::uint64_t& next, std::uint64_t end) {
  for (std::size_t i = 0; i < size_ && next < end; ++i) {
    if (i < workers_.size() && workers_[i].busy()) continue;
    const std::optional<Trial> trial = plan(next);
    if (!trial) break;
    if (i == workers_.size()) workers_.emplace_back(program_, input_);
    indices_[i] = next++;
    workers_[i].start(*trial);
  }
  return std::ranges::any_of(workers_, &Worker::busy);
}

void WorkerPool::collect(Verdicts& verdicts) {
  constexpr int tick_milliseconds = 100;
  std::vector<pollfd> waits;
  for (const Worker& worker : workers_) worker.listen(waits);
  poll(waits.data(), waits.size(), tick_milliseconds);
  for (std::size_t i = 0; i < workers_.size(); ++i) {
    const auto own = std::span(waits).subspan(Worker::descriptors * i).first<Worker::descriptors>();
    if (auto verdict = workers_[i].service(own)) verdicts[indices_[i]] = std::move(*verdict);
  }
}

bool WorkerPool::must_start_over() {
  const auto reads = [&](const Worker& worker) {
    return input_.has_read_placeholder(worker.input());
  };
  if (std::ranges::any_of(workers_, reads)) {
    cancel_all();
    input_.load();
    return true;
  }
  const auto writes = [](const Worker& worker) { return worker.exchange().tally.writes_files; };
  if (size_ == 1 || std::ranges::none_of(workers_, writes)) return false;
  say("explore: the program writes files, so its runs take turns");
  size_ = 1;
  if (workers_.size() == 1) return false;
  cancel_all();
  return true;
}

void WorkerPool::cancel_all() {
  for (Worker& worker : workers_) worker.cancel();
}

}  // namespace shmemlab::tools
