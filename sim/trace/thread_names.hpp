// Which of a trace's host threads each of the program's is. A real backend numbers them otherwise
// than the emulator, but also in the order of their creation.
#pragma once

#include <map>
#include <optional>

#include "sim/machine/emulated_job.hpp"
#include "src/trace/event.hpp"
#include "src/trace/input.hpp"

namespace shmemlab::sim::tracing {

class ThreadNames {
 public:
  ThreadNames(EmulatedJob& job, const trace::Input& input) : job_(job), input_(input) {}

  /// None for a thread that has not been named.
  [[nodiscard]] std::optional<trace::Actor> recorded_as(trace::Actor own) const;
  void name(const trace::Actor& own, std::uint32_t recorded);
  /// Whether a thread that is still running has this name. A pool's thread may be several here.
  [[nodiscard]] bool is_taken(const trace::Actor& recorded) const;
  /// How many older threads than the event's have calls to come, and are not taken.
  std::size_t count_older_threads(const trace::Event& event);

 private:
  using Thread = std::pair<int, std::uint32_t>;

  EmulatedJob& job_;
  const trace::Input& input_;
  std::map<Thread, std::uint32_t>
      names_;  ///< The trace's number for each of the program's threads.
  /// The program's number for each of the trace's threads.
  std::map<Thread, std::uint32_t> program_threads_;
  /// The number of each recorded thread's last event. It is read when first needed.
  std::map<Thread, std::uint64_t> last_events_;
};

}  // namespace shmemlab::sim::tracing
