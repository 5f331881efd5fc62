#pragma once

#include <deque>
#include <map>

#include "src/support/function_ref.hpp"
#include "tools/explore/worker.hpp"

namespace shmemlab::tools {

/// Runs trials in parallel, and returns their verdicts in the trials' order, so that no result
/// depends on the number of cores.
class WorkerPool {
 public:
  /// Gives the trial with this index, or none at the end. It may be asked for the same index again.
  using Plan = FunctionRef<std::optional<Trial>(std::uint64_t)>;
  /// Takes a trial's index and verdict, and returns whether to stop.
  using Judge = FunctionRef<bool(std::uint64_t, Verdict&)>;

  WorkerPool(JobCommand program, std::size_t size);

  void run_all(Plan plan, Judge judge);
  Verdict run(const Trial& trial);
  /// The shared memory of the worker that run() uses.
  [[nodiscard]] Exchange& exchange() const { return workers_.front().exchange(); }
  [[nodiscard]] bool has_read_input() const { return input_.is_loaded(); }
  [[nodiscard]] bool fed_input() const { return input_.has_data(); }

 private:
  using Verdicts = std::map<std::uint64_t, Verdict>;

  bool dispatch(Plan plan, std::uint64_t& next, std::uint64_t end);
  void collect(Verdicts& verdicts);
  bool must_start_over();
  void cancel_all();

  JobCommand program_;
  std::size_t size_;
  Input input_;
  std::deque<Worker> workers_;
  std::vector<std::uint64_t> indices_;  ///< The index of each worker's trial.
};

}  // namespace shmemlab::tools
