// The values that the library's atomics, or its puts, have given one word, and what each of them
// releases. A wait acquires only as much as the earliest value that would have ended it.
#pragma once

#include <optional>
#include <vector>

#include "sim/check/release_clocks.hpp"
#include "sim/launch/options.hpp"
#include "src/support/function_ref.hpp"

namespace shmemlab::sim::check {

/// Whether the wait would have ended if its word had held these bits.
bool would_end(const event::WaitSatisfied& wait, std::uint64_t bits);

/// Adds to an operation's clock that the operations fenced on its route are delivered before it.
void deliver_fenced(Clock& clock, std::uint32_t pe, Route route, Delivery delivery);

/// What an operation releases. Most are never read, so its clock is put together only on demand.
struct IssuedOperation {
  Clock known;
  Identity issuer;
  Tick tick = 0;
  Route route;

  [[nodiscard]] Clock clock(Delivery delivery) const;
};

class Versions {
 public:
  struct Version {
    IssuedOperation operation;
    Tick delivered = 0;
    std::uint64_t value = 0;
    Clock folded;  ///< What the versions release that were dropped before this one.
  };

  /// What the versions up to one release together.
  struct Prefix {
    Clock clock;
    Tick delivered = 0;
    std::size_t count = 0;  ///< Of the versions that are still listed.
  };

  void start_at(std::uint64_t value) { first_value_ = value; }
  void append(Version version);
  /// Empty after a write whose value is not known.
  [[nodiscard]] std::optional<std::uint64_t> value() const {
    return list_.size() > consumed_.count ? list_.back().value : first_value_;
  }
  /// For a write of the program's own, which takes effect at once.
  void append_unknown(const Clock& released, Delivery delivery);

  /// A position in the list: the number of versions up to the last that has this value.
  [[nodiscard]] std::optional<std::size_t> position_of(std::uint64_t value) const;
  [[nodiscard]] std::size_t first_position() const { return consumed_.count; }
  [[nodiscard]] std::size_t last_position() const { return list_.size(); }
  /// For a read at that position. With `consumes`, later waits acquire no less.
  const Prefix& up_to(std::size_t position, bool consumes, Delivery delivery);
  const Prefix& at_end_of(const event::WaitSatisfied& wait, std::size_t position,
                          Delivery delivery);

  [[nodiscard]] std::size_t size() const { return list_.size() - consumed_.count; }
  [[nodiscard]] bool is_due_for_trimming() const { return size() >= trimmed_at_; }
  /// Drops the versions at which no wait can end, or from which none would gain. `present` is the
  /// word's value.
  void trim(FunctionRef<bool(const Version&)> is_known, std::uint64_t present, Delivery delivery);

 private:
  void extend(Prefix& prefix, std::size_t count, Delivery delivery) const;
  void consume(std::size_t count, Delivery delivery);
  void fold_repeats(std::size_t count, Delivery delivery);

  static constexpr std::uint32_t fewest_trimmed = 16;

  std::vector<Version> list_;
  Prefix consumed_;                           ///< No wait can end at an earlier value.
  Prefix read_;                               ///< As far as any fetch has read.
  std::optional<std::uint64_t> first_value_;  ///< The word's value after `consumed_`.
  /// The values have never fallen, and are positive in every type.
  bool rises_ = true;
  std::uint32_t trimmed_at_ = fewest_trimmed;
};

}  // namespace shmemlab::sim::check
