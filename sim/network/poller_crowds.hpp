// Keeps the cost of a contended word in proportion to its changes, in predicted time.
//
// When many PEs spin on remote words, as at a lock, each hand-over is preceded by a failed attempt
// from every one of them. So they stop sending, and join the *crowd* of their word. The fabric
// counts their attempts as a standing load, which delays other messages as the attempts would have.
// When the word changes, they come to read it in turn, as far apart as their attempts were.
#pragma once

#include <list>
#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "sim/engine/predicted_time.hpp"
#include "sim/network/network.hpp"
#include "sim/timing/fabric.hpp"

namespace shmemlab::sim {

class PollerCrowds {
 public:
  PollerCrowds(Scheduler& scheduler, PredictedTime& time, timing::Fabric& fabric);

  /// Call it before a blocking read is sent. Returns whether it only repeats the PE's last one, in
  /// a loop that does nothing else. Then await_turn() must follow.
  bool begin_read(const Task& self, const RemoteRead& read);
  /// For a repeated read that has reached its word. If many PEs spin, it returns when a later
  /// attempt would find something new.
  void await_turn(Task& self, const RemoteRead& read, const timing::Request& request);
  /// The reply reaches the caller at that moment.
  void end_read(const Task& self, const RemoteRead& read, FineTime replied);

 private:
  struct LastRead {
    const void* word = nullptr;
    const Process* target = nullptr;
    FineTime replied{};
    std::uint64_t value = 0;
    std::uint64_t expected = 0;  ///< Of a compare-and-swap.
    bool repeats = false;
  };
  struct Crowd {
    std::list<Task*> members;   ///< The first watches the word, and wakes the next as it leaves.
    FineTime spacing = never;   ///< Between the attempts that follow the word's last change.
    FineTime longest_period{};  ///< From one attempt of a member to its next.
    /// A value that has stayed for so long that all members would have seen it.
    std::optional<std::uint64_t> settled;
  };
  /// The word, and for a compare-and-swap the value that it expects.
  using Key = std::tuple<const Process*, const void*, std::optional<std::uint64_t>>;

  void wait_in_crowd(Task& self, Crowd& crowd, const RemoteRead& read,
                     const timing::Request& request);
  /// For the first member. Returns whether it has had to wait for the word.
  bool await_news(Task& self, Crowd& crowd, const RemoteRead& read, std::uint64_t seen);

  Scheduler& scheduler_;
  PredictedTime& time_;
  timing::Fabric& fabric_;
  std::vector<LastRead> last_reads_;  ///< Of each PE.
  std::size_t spinning_ = 0;          ///< The PEs between begin_read() and the end of await_turn().
  std::map<Key, Crowd> crowds_;
};

}  // namespace shmemlab::sim
