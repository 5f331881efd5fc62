#pragma once

#include <cstdint>
#include <deque>
#include <vector>

namespace shmemlab {

/// Matches the collective calls of one team's members: each member's nth call is its part of the
/// nth collective. Members call in order, so the oldest collective is the first to have them all.
template <class Pending>
class CollectiveQueue {
 public:
  struct Joined {
    Pending& collective;  ///< It is value-initialised if the member is the first.
    bool is_first;
    std::size_t lead;  ///< How many older collectives are still open.
  };

  /// Counts the next call of the member with this rank.
  Joined join(std::size_t rank) {
    if (rank >= calls_.size()) calls_.resize(rank + 1);
    const std::size_t lead = calls_[rank]++ - closed_;
    const bool is_first = lead == open_.size();
    return {is_first ? open_.emplace_back() : open_[lead], is_first, lead};
  }

  /// Call it when all members have joined the oldest collective.
  void close_oldest() {
    open_.pop_front();
    ++closed_;
  }

  /// The collectives that some members have called and others have not, oldest first.
  [[nodiscard]] const std::deque<Pending>& open() const { return open_; }
  [[nodiscard]] std::uint64_t calls_of(std::size_t rank) const {
    return rank < calls_.size() ? calls_[rank] : 0;
  }

 private:
  std::deque<Pending> open_;
  std::uint64_t closed_ = 0;
  std::vector<std::uint64_t> calls_;
};

}  // namespace shmemlab
