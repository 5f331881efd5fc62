#pragma once

#include <deque>
#include <map>

#include "src/support/function_ref.hpp"
#include "tools/explore/worker.hpp"

namespace shmemlab::tools {

/// Runs trials side by side, and hands their verdicts back in order. So nothing that follows from
/// them depends on the number of cores.
class Crew {
 public:
  /// Gives the trial with this index, or none at the end. It may be asked for one again.
  using Plan = FunctionRef<std::optional<Trial>(std::uint64_t)>;
  /// Returns whether to stop.
  using Judge = FunctionRef<bool(std::uint64_t, Verdict&)>;

  Crew(Subject subject, std::size_t size);

  void run_all(Plan plan, Judge judge);
  Verdict run(const Trial& trial);
  /// The one that run() uses.
  [[nodiscard]] Exchange& exchange() const { return workers_.front().exchange(); }
  [[nodiscard]] bool fed_input() const { return input_.has_data(); }

 private:
  using Verdicts = std::map<std::uint64_t, Verdict>;

  bool hand_out(Plan plan, std::uint64_t& next, std::uint64_t end);
  void collect(Verdicts& verdicts);
  bool must_start_over();
  void cancel_all();

  Subject subject_;
  std::size_t size_;
  Input input_;
  std::deque<Worker> workers_;
  std::vector<std::uint64_t> indices_;  ///< Of each worker's trial.
};

}  // namespace shmemlab::tools
