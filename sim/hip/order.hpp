// The order that a program has given to one PE's work: by streams, events and the host's waits.
// What merely happened to run first in this schedule does not count.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

namespace shmemlab::sim::hip {

/// A point in the life of a stream or of the host, as a vector clock. It is cheap to copy. All of a
/// PE's host threads count as one agent. The default stamp is before everything.
class Stamp {
 public:
  using Agent = std::uint32_t;
  static constexpr Agent host = 0;

  Stamp() = default;
  Stamp(Agent agent, std::uint64_t tick) : agent_(agent), tick_(tick) {}

  /// Moves on to the agent's next piece of work.
  void advance() { ++tick_; }
  /// Puts this after `earlier`, and after all that is before it.
  void follow(const Stamp& earlier);

  [[nodiscard]] Agent agent() const { return agent_; }
  /// This stamp's own agent and tick, without the rest of its vector clock.
  [[nodiscard]] Stamp bare() const { return {agent_, tick_}; }

  /// Both are of one PE. A piece of work counts as ordered before itself.
  friend bool ordered_before(const Stamp& earlier, const Stamp& later) {
    return earlier.tick_ <= later.tick_of(earlier.agent_);
  }

 private:
  using Ticks = std::vector<std::uint64_t>;

  [[nodiscard]] std::uint64_t tick_of(Agent agent) const;
  void learn(Agent agent, std::uint64_t tick);

  Agent agent_ = host;
  std::uint64_t tick_ = 0;
  std::shared_ptr<Ticks> seen_;  ///< By agent. Copies share it until one changes.
};

/// The stamp of the work that the running stream or kernel thread is doing, or else the host's.
Stamp current_stamp();

}  // namespace shmemlab::sim::hip
