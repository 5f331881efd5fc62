// What writes release, and what a read of a flag acquires.
#pragma once

#include <array>
#include <vector>

#include "sim/check/race.hpp"

namespace shmemlab::sim::check {

/// One clock for each memory scope. A narrower scope's clock includes a wider one's.
class ScopedClocks {
 public:
  static constexpr std::array all{Scope::group, Scope::device, Scope::system};

  Clock& operator[](Scope scope) { return clocks_[index_of(scope)]; }
  const Clock& operator[](Scope scope) const { return clocks_[index_of(scope)]; }

  void set_up_to(Scope widest, const Clock& clock) {
    for (const Scope scope : all) {
      if (scope <= widest) (*this)[scope] = clock;
    }
  }

  void join(const ScopedClocks& other) {
    for (const Scope scope : all) (*this)[scope].join(other[scope]);
  }

 private:
  static std::size_t index_of(Scope scope) {
    return static_cast<std::size_t>(scope) - static_cast<std::size_t>(Scope::group);
  }

  std::array<Clock, all.size()> clocks_;
};

/// Any write may turn out to be a flag, so each keeps its clocks. Many share one of these.
struct SharedClocks : Counted<SharedClocks>, Pooled {
  explicit SharedClocks(ScopedClocks all) : clocks(std::move(all)) {}
  explicit SharedClocks(const Clock& widest, Tick fenced_before = 0) : fenced(fenced_before) {
    clocks[Scope::system] = widest;
  }

  [[nodiscard]] const Clock& clock(Scope scope = Scope::system) const { return clocks[scope]; }

  ScopedClocks clocks;
  Tick fenced = 0;  ///< For puts; see IssuedOperation::fenced.
};

using ReleaseClock = boost::intrusive_ptr<const SharedClocks>;

/// An entry of the clocks that stands for some writes to one word. With it a clock can include the
/// writes that a reader has seen, and none of their writers' other operations. Its number is used
/// again when no write has it; that is safe, since later writes have later ticks.
class WriteSequence : public Counted<WriteSequence>, public Pooled {
 public:
  struct Numbers {
    std::uint32_t next = 0;
    std::vector<std::uint32_t> spare;
  };

  WriteSequence(std::uint32_t pe, Numbers& numbers) : numbers_(numbers), pe_(pe) {
    if (numbers.spare.empty()) numbers.spare.push_back(numbers.next++);
    number_ = numbers.spare.back();
    numbers.spare.pop_back();
  }
  WriteSequence(const WriteSequence&) = delete;
  WriteSequence& operator=(const WriteSequence&) = delete;
  ~WriteSequence() { numbers_.spare.push_back(number_); }

  [[nodiscard]] ClockKey key() const { return {pe_, write_index, number_}; }

  /// Its word has another sequence now, and nobody has read this one.
  mutable bool is_abandoned = false;

 private:
  Numbers& numbers_;
  std::uint32_t pe_;
  std::uint32_t number_ = 0;
};

/// A clock includes the write if it has that tick at the sequence's key.
struct PlaceInSequence {
  boost::intrusive_ptr<const WriteSequence> sequence;
  Tick tick = 0;

  [[nodiscard]] bool is_in(const ClockTree& tree) const {
    return sequence && tree.includes(sequence->key(), tick);
  }
  void add_to(Clock& clock) const {
    if (sequence && !is_in(clock.tree)) clock.tree.raise(sequence->key(), tick);
  }
};

}  // namespace shmemlab::sim::check
