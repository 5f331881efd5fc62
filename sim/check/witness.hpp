// If clocks had an entry for each flag and each route, those of P PEs that all signal each other
// would differ in P * P entries. So the first actor of the target PE to see an operation arrive
// notes its own present instead, and a clock that includes that moment includes the operation. Only
// an actor that is not ordered after the witness needs an entry; see clock_keys.hpp.
#pragma once

#include "sim/check/clock.hpp"

namespace shmemlab::sim::check {

/// A thread or a wave at one of its ticks. Its PE is known from elsewhere.
class Witness {
 public:
  Witness() = default;
  Witness(const Identity& actor, Tick tick) : actor_(packed(actor)), tick_(tick) {}

  static bool can_be(const Identity& actor) { return actor.slot.number >> slot_bits == 0; }

  explicit operator bool() const { return tick_ != never; }
  [[nodiscard]] bool is(const Identity& actor) const {
    return *this && actor_ == packed(actor) && can_be(actor);
  }
  [[nodiscard]] bool is_in(const TickTable& main_threads, std::uint32_t pe) const {
    return *this && slot() == ClockSlot::of_main_thread && main_threads[pe] >= tick_;
  }
  [[nodiscard]] bool is_in(const ClockTree& tree, std::uint32_t pe) const {
    if (!*this || slot() == ClockSlot::of_main_thread) return false;
    const Lane lane(actor_ >> 32U, static_cast<std::uint8_t>(actor_ >> slot_bits), 0);
    return tree.includes(progress_key(Identity{{pe, slot()}, lane}), tick_);
  }

 private:
  static constexpr unsigned slot_bits = 24;

  // A record has room for no more than this.
  static std::uint64_t packed(const Identity& actor) {
    return (std::uint64_t{actor.lane.group()} << 32U) | (actor.lane.wave() << slot_bits) |
           actor.slot.number;
  }
  [[nodiscard]] std::uint32_t slot() const { return actor_ % (1U << slot_bits); }

  std::uint64_t actor_ = 0;
  Tick tick_ = never;
};

}  // namespace shmemlab::sim::check
