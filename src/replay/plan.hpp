// Turns a trace into a list of calls for each PE, which the PEs can make at their own pace.
//
// No PE can be left waiting, since all lists are parts of one order in which each call comes after
// what it needs: a write at its beginning, a read at its end, and a collective when its last member
// has begun. The values of the recorded run would not come back at another pace, so a word that is
// waited for becomes a counter: a write to it adds one, and a wait awaits the writes before it.
#pragma once

#include <deque>
#include <optional>
#include <unordered_map>

#include "src/replay/survey.hpp"
#include "src/support/collective_queue.hpp"

namespace shmemlab::replay {

struct Step {
  trace::Event event;
  std::int64_t pause = 0;  ///< The nanoseconds before it that its PE spent in no call.
};

class Plan {
 public:
  /// It keeps the steps of `only_pe` alone, if that is given. Throws UsageError.
  Plan(const trace::Input& input, std::optional<int> only_pe);

  /// Plans one more batch. The PEs can finish it without the next. Throws UsageError.
  void extend();
  [[nodiscard]] bool is_complete() const { return complete_; }
  /// None if the PE has had all that is planned.
  std::optional<Step> take(int pe);
  [[nodiscard]] std::size_t steps_left() const { return steps_left_; }
  /// The number of the object that holds the counters. It follows the catalog's last.
  [[nodiscard]] std::uint32_t counters() const;

  const Survey survey;
  // Of all PEs, so far.
  std::uint64_t calls = 0;
  std::uint64_t bytes = 0;

 private:
  struct PeState {
    std::deque<Step> steps;
    std::int64_t busy_until = 0;
  };

  bool read_event();
  void add(Step&& step);
  void add_collective(Step&& step);
  void add_write(Step&& step);
  void add_read(Step&& step);
  void add_lock(Step&& step);
  /// Counts a write, and returns the counter's place.
  trace::Place count_write(int pe, std::size_t counter);
  std::uint64_t& writes_to(int pe, std::size_t counter);

  trace::Reader reader_;
  std::optional<int> only_pe_;
  std::vector<PeState> pes_;
  std::multimap<std::uint64_t, Step> reads_;  ///< Keyed by the step at which each read ends.
  /// By team, side, and whether the calls are non-blocking.
  std::map<std::tuple<std::uint32_t, bool, bool>, CollectiveQueue<std::vector<Step>>> collectives_;
  std::unordered_map<std::uint64_t, std::uint64_t> writes_;
  std::size_t steps_left_ = 0;
  int locks_held_ = 0;
  bool complete_ = false;
};

}  // namespace shmemlab::replay
