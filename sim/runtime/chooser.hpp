#pragma once

#include <cstddef>
#include <cstdint>

#include "sim/runtime/guide.hpp"
#include "src/support/bits.hpp"

namespace shmemlab::sim {

/// The source of every choice in a run. It has its own generator (SplitMix64), because the
/// standard library's distributions differ between versions.
class Chooser {
 public:
  explicit Chooser(std::uint64_t seed) : state_(scramble(seed)) {}

  std::uint64_t bits() { return scramble(state_ += 0x9e3779b97f4a7c15U); }

  /// One of [0, count), for a choice that a guide need not control.
  std::size_t draw(std::size_t count) {
    __extension__ using Wide = unsigned __int128;
    return count == 1 ? 0 : static_cast<std::size_t>((Wide{bits()} * count) >> 64U);
  }

  /// One of [0, count).
  std::size_t pick(std::size_t count) {
    return guide == nullptr || count == 1 ? draw(count) : guide->choose(count);
  }

  /// For varying who runs when. It is false under a guide, which sees to that itself.
  bool one_in(std::size_t count) { return guide == nullptr && draw(count) == 0; }

  /// Whether to do something unusual that the specification allows.
  bool dares() { return guide == nullptr ? draw(2) == 0 : guide->choose(2) != 0; }

  Guide* guide = nullptr;

 private:
  std::uint64_t state_;
};

}  // namespace shmemlab::sim
