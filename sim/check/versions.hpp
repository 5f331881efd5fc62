// The values that the library's atomics, or its puts, have given one word, and what each of them
// releases. A wait acquires only as much as the earliest value that would have ended it.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "sim/check/release_clocks.hpp"
#include "sim/check/witness.hpp"
#include "sim/launch/options.hpp"
#include "sim/system/record_store.hpp"
#include "src/support/function_ref.hpp"

namespace shmemlab::sim::check {

/// Whether the wait would have ended if its word had held these bits.
bool would_end(const event::WaitSatisfied& wait, std::uint64_t bits);

/// Whether the tree gives that state to the operation that `issuer` called at `tick`.
bool has_state(const ClockTree& tree, const Identity& issuer, Tick tick, Route route,
               OpState which);

/// The calls, by actor, of the operations that are delivered before a call with this tree.
ClockTree calls_fenced_in(const ClockTree& known, std::uint32_t pe, Route route, Delivery delivery);
/// Adds to a tree that the route's operations with these calls have been delivered.
void deliver_fenced(ClockTree& tree, std::uint32_t pe, Route route, const ClockTree& calls);
/// The same for those of the PE's main thread; see IssuedOperation::fenced.
void deliver_fenced(ClockTree& tree, std::uint32_t pe, Route route, Tick fenced);

/// What an operation releases. Most are never read, so its clock is put together only on demand.
struct IssuedOperation {
  Clock known;
  Identity issuer;
  Tick tick = 0;
  Route route;
  Tick fenced = 0;  ///< See Completions::fenced_before().

  /// Adds its call, and not yet the operations that are fenced before it.
  void add_call_to(Clock& clock) const;
  /// The calls of those operations, by actor, apart from those that `fenced` stands for.
  [[nodiscard]] ClockTree fenced_calls(Delivery delivery) const;
  void add_to(Clock& clock, Delivery delivery) const {
    add_call_to(clock);
    deliver_fenced(clock.tree, issuer.slot.pe, route, fenced_calls(delivery));
    deliver_fenced(clock.tree, issuer.slot.pe, route, fenced);
  }
  [[nodiscard]] Clock clock(Delivery delivery) const {
    Clock clock;
    add_to(clock, delivery);
    return clock;
  }
  /// If so, the older one releases nothing more.
  [[nodiscard]] bool repeats(const IssuedOperation& older) const {
    return issuer == older.issuer && route == older.route && tick > older.tick;
  }
};

class Versions {
 public:
  struct Version {
    IssuedOperation operation;
    Tick delivered = 0;
    std::uint64_t value = 0;
    Clock folded;  ///< What the versions release that were dropped before this one.
    /// The indices of the records that are complete with it. They may have been reused since.
    std::array<std::uint32_t, 3> completes{};
    /// The tick of a quiet that has completed it, or zero if it needs none; see Detector::trim().
    Tick quieted = never;
  };

  /// An actor of the word's PE takes each version by itself, and so gets no Prefix of it.
  using Take = FunctionRef<void(const Version&)>;

  /// What the versions up to one release together.
  struct Prefix {
    Clock clock;
    Tick delivered = 0;
  };

  /// If the list is empty, this is where its next version will lie, or null.
  [[nodiscard]] const Version* place_of_newest() const {
    return list_.empty() ? list_.data() : &list_.back();
  }
  void start_at(std::uint64_t value) { first_value_ = value; }
  Version& append(IssuedOperation&& operation, Tick delivered, std::uint64_t value);
  /// Empty after a write whose value is not known.
  [[nodiscard]] std::optional<std::uint64_t> value() const {
    return list_.size() > consumed_ ? list_.back().value : first_value_;
  }
  /// For a write of the program's own, which takes effect at once.
  void append_unknown(const Clock& released, Delivery delivery);

  /// A position in the list: the number of versions up to the last that has this value.
  [[nodiscard]] std::optional<std::size_t> position_of(std::uint64_t value) const;
  [[nodiscard]] std::size_t first_position() const { return consumed_; }
  [[nodiscard]] std::size_t last_position() const { return list_.size(); }
  /// For a read at that position. With `consumes`, later waits acquire no less. A read with `take`
  /// always consumes, and its actor must follow taker().
  const Prefix& up_to(std::size_t position, bool consumes, const Take* take, Delivery delivery);
  const Prefix& at_end_of(const event::WaitSatisfied& wait, std::size_t position, const Take* take,
                          Delivery delivery);
  /// It follows all that the taken versions release. Each Take must set it.
  Witness& taker() { return taker_; }
  /// Moves what the taken versions release into the prefixes, for any other reader.
  void share_taken(Delivery delivery);
  /// The Version::delivered of the last that was taken.
  [[nodiscard]] Tick last_taken() const { return last_taken_; }

  [[nodiscard]] std::size_t size() const { return list_.size() - consumed_; }
  [[nodiscard]] std::span<Version> unconsumed() { return std::span(list_).subspan(consumed_); }
  [[nodiscard]] bool is_due_for_trimming() const { return size() >= trimmed_at_; }
  /// Drops the versions at which no wait can end, or from which none would gain. `present` is the
  /// word's value.
  void trim(FunctionRef<bool(const Version&)> is_known, std::uint64_t present, Delivery delivery);

 private:
  /// A flag that one PE writes and one actor reads needs none of these.
  struct Prefixes : Pooled {
    Prefix consumed;
    Prefix read;
    Clock taken;  ///< What the taken versions before `taken_` release, for other readers.
  };

  Prefixes& prefixes() {
    if (!prefixes_) prefixes_ = std::make_unique<Prefixes>();
    return *prefixes_;
  }
  const Prefix& prefix(Prefix Prefixes::* which) const {
    return prefixes_ ? *prefixes_.*which : no_prefix;
  }
  void extend(Prefix& prefix, std::size_t from, std::size_t count, Delivery delivery) const;
  void consume(std::size_t count, Delivery delivery);
  void consume(std::size_t count, const Take& take, Delivery delivery);
  void drop_consumed();
  void fold_repeats(std::size_t count, Delivery delivery);

  static const Prefix no_prefix;
  static constexpr std::uint32_t fewest_trimmed = 16;

  std::vector<Version, PoolAllocator<Version>> list_;
  // These two count the versions that are still listed.
  std::size_t consumed_ = 0;                  ///< No wait can end at an earlier value.
  std::size_t read_ = 0;                      ///< As far as any fetch has read.
  std::optional<std::uint64_t> first_value_;  ///< The word's value after `consumed_`.
  /// The values have never fallen, and are positive in every type.
  bool rises_ = true;
  std::uint32_t trimmed_at_ = fewest_trimmed;
  std::unique_ptr<Prefixes> prefixes_;
  Witness taker_;
  Tick last_taken_ = 0;
  IssuedOperation taken_;  ///< The last that was taken, unless `last_taken_` is zero.
};

}  // namespace shmemlab::sim::check
