// Keeps the cost of a contended word in proportion to its changes, in predicted time.
//
// When many PEs spin on one remote word, as at a lock, each hand-over is preceded by a failed
// attempt from every one of them. So the members of such a *crowd* stop sending. The fabric counts
// their attempts as a standing load, which delays other messages as the attempts would have. When
// the word changes, they come to read it in turn, as far apart as their attempts were.
#pragma once

#include <list>
#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "sim/engine/predicted_time.hpp"
#include "sim/network/network.hpp"

namespace shmemlab::sim {

class PollerCrowds {
 public:
  PollerCrowds(Scheduler& scheduler, PredictedTime& time, timing::Fabric& fabric);

  /// Call it before a blocking read is sent. Returns whether it only repeats the PE's last one, in
  /// a loop that does nothing else. Then await_turn() must follow.
  bool begin_read(const Task& self, const RemoteRead& read);
  /// For a repeated read that has reached its word. If there is a crowd, it returns when a later
  /// attempt would find something new.
  void await_turn(Task& self, const RemoteRead& read, const timing::Request& request);
  /// The reply reaches the caller at that moment.
  void end_read(const Task& self, const RemoteRead& read, FineTime replied);

 private:
  struct PeState {
    // Of its own last read.
    const void* last_word = nullptr;
    const Process* last_target = nullptr;
    FineTime last_reply{};
    std::uint64_t last_value = 0;
    /// The repeated reads of this PE's memory that have been sent, and have not arrived.
    std::size_t repeats_on_their_way = 0;
  };
  struct Crowd {
    std::list<Task*> members;  ///< The first watches the word, and wakes the next as it leaves.
    FineTime spacing{};        ///< Between the attempts that follow the word's last change.
    /// A value that has stayed for so long that all members would have seen it.
    std::optional<std::uint64_t> settled;
  };
  /// The word, and for a compare-and-swap the value that it expects.
  using Key = std::tuple<const Process*, const void*, std::optional<std::uint64_t>>;

  /// For the first member. Returns whether it has had to wait for the word.
  bool await_news(Task& self, Crowd& crowd, const RemoteRead& read, std::uint64_t seen,
                  FineTime period);

  Scheduler& scheduler_;
  PredictedTime& time_;
  timing::Fabric& fabric_;
  std::vector<PeState> pes_;
  std::map<Key, Crowd> crowds_;
};

}  // namespace shmemlab::sim
