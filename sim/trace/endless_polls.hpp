// Finds the PEs that were polling in vain when a real job was ended. An emulated job reports that
// itself.
#pragma once

#include <vector>

#include "sim/trace/replay_scheduler.hpp"

namespace shmemlab::sim::tracing {

class EndlessPolls {
 public:
  explicit EndlessPolls(int pes) : polls_(static_cast<std::size_t>(pes)) {}

  /// Call it for each call that has ended.
  void note(const trace::Event& event) {
    using trace::Kind;
    if (event.kind() == Kind::fence || event.kind() == Kind::quiet) return;
    Poll& poll = polls_[static_cast<std::size_t>(event.actor.pe)];
    const std::uint64_t key = hash_of(event.request.peer, event.remote().object,
                                      event.remote().offset, event.outcome.digest);
    if (!is_poll(event)) {
      poll = {};
    } else if (poll.key != key) {
      poll = {key, event.begun.time, event.begun.time, event.remote()};
    } else {
      poll.last = event.begun.time;
    }
  }

  /// What the PE's last calls have read, if that was the same for a second or more.
  [[nodiscard]] std::optional<trace::Place> polled_by(int pe) const {
    constexpr std::int64_t second = 1'000'000'000;
    const Poll& poll = polls_[static_cast<std::size_t>(pe)];
    return poll.last - poll.first >= second ? std::optional(poll.place) : std::nullopt;
  }

 private:
  struct Poll {
    std::uint64_t key = 0;
    std::int64_t first = 0;
    std::int64_t last = 0;
    trace::Place place;
  };

  static bool is_poll(const trace::Event& event) {
    using trace::Kind;
    if (event.kind() == Kind::test_lock) return event.outcome.result != 0;
    return event.kind() == Kind::test ||
           (event.is_one_sided() && has_found_word(event) && !has_changed_word(event));
  }

  std::vector<Poll> polls_;
};

}  // namespace shmemlab::sim::tracing
