#pragma once

#include <cstddef>
#include <cstdint>

#include "src/support/bits.hpp"

namespace shmemlab::sim {

/// The source of every choice in a run. It has its own generator (SplitMix64), because the
/// standard library's distributions differ between versions.
class Chooser {
 public:
  /// Makes the choices that a program can see, in place of the generator.
  class Controller {
   public:
    /// One of [0, count). Zero is the plainest choice.
    virtual std::size_t choose(std::size_t count) = 0;

   protected:
    ~Controller() = default;
  };

  explicit Chooser(std::uint64_t seed) : state_(scramble(seed)) {}

  void hand_over_to(Controller& controller) { controller_ = &controller; }

  std::uint64_t bits() { return scramble(state_ += 0x9e3779b97f4a7c15U); }

  /// One of [0, count), always from the generator.
  std::size_t draw(std::size_t count) {
    __extension__ using Wide = unsigned __int128;
    return count == 1 ? 0 : static_cast<std::size_t>((Wide{bits()} * count) >> 64U);
  }

  /// One of [0, count).
  std::size_t pick(std::size_t count) {
    return is_seeded() || count == 1 ? draw(count) : controller_->choose(count);
  }

  /// For varying who runs when. It is always false with a controller, which varies that itself.
  bool one_in(std::size_t count) { return is_seeded() && draw(count) == 0; }

  /// Whether to do something unusual that the specification allows.
  bool takes_unusual_way() { return is_seeded() ? draw(2) == 0 : controller_->choose(2) != 0; }

 private:
  [[nodiscard]] bool is_seeded() const { return controller_ == nullptr; }

  Controller* controller_ = nullptr;
  std::uint64_t state_;
};

}  // namespace shmemlab::sim
