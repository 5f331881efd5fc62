// Compares each access with the earlier ones to the same bytes, and records it in shadow memory.
// ordering.cpp decides happens-before, and readers.cpp which reads and atomics must stay recorded.
#pragma once

#include <functional>
#include <span>

#include "sim/check/actor_state.hpp"
#include "sim/check/shadow.hpp"
#include "sim/launch/options.hpp"

namespace shmemlab::sim::check {

struct Policy {
  int pes = 1;
  Delivery delivery = Delivery::any;
  bool strict = false;  ///< Report Conflict::flag and RaceCause::lock_step too.
};

using RaceSink = std::function<void(const Race&)>;

/// For History::shared_record(), if reading the access's value acquires nothing.
inline constexpr auto publishes_nothing = [] { return ReleaseClock(); };

class History {
 public:
  /// The access that is being checked.
  struct CurrentAccess {
    ActorState& actor;
    AccessRef ref;
    bool silent = false;
    /// It has read the value of the earlier atomics, so they need not stay recorded.
    bool supersedes = false;
    /// For a collective's write: the clocks of the members that may make it before this one calls,
    /// and whether such a write would race with earlier reads.
    std::span<const Clock> early_writers;
    bool early_writes_hit_reads = false;
  };

  History(const Policy& policy, RaceSink sink) : policy_(policy), sink_(std::move(sink)) {}

  /// A new record of an access that the actor makes now.
  Record describe(ActorState& actor, Site site, const AccessKind& kind);
  /// As describe(), but reuses the record of an equal access at this site and time. The result is
  /// valid until the next call.
  AccessRef shared_record(ActorState& actor, Site site, const AccessKind& kind,
                          FunctionRef<ReleaseClock()> published);

  void check(const CurrentAccess& current, const Span& span);
  /// For memory that is freed: reports the operations that may still use it, and forgets it.
  void release(const CurrentAccess& current, Address first, std::size_t bytes);
  void forget(Address first, std::size_t bytes);
  /// Reports the deferred conflicts that are not ordered for a wave with this clock.
  void report_deferred(std::span<const DeferredConflict> deferred, const Clock& wave);

  /// Whether the access has completed before the point that the clock stands for.
  [[nodiscard]] bool happens_before(AccessRef ref, const Clock& clock) const;
  [[nodiscard]] bool happens_before_actor(AccessRef ref, const ActorState& actor) const;
  [[nodiscard]] bool is_completed(AccessRef ref, const Clock& clock) const {
    return has_state(clock, ref, OpState::completed);
  }
  /// The kind bits of the program's own atomic writes.
  [[nodiscard]] std::uint32_t native_writes() const { return native_writes_; }

  AccessTable accesses;
  Shadow shadow{accesses};
  /// Counts writes and deliveries, so that a repeated poll can be skipped.
  std::uint64_t changes = 0;

 private:
  std::uint32_t bit_of(const AccessKind& kind);
  [[nodiscard]] bool counts(Conflict conflict) const {
    return conflict != Conflict::none && (conflict != Conflict::flag || policy_.strict);
  }
  /// A host thread counts as a wave of one lane.
  [[nodiscard]] bool is_of_own_wave(AccessRef ref, const ActorState& actor) const {
    return accesses[ref].slot == actor.id.slot && ref.lane.shares_wave_with(actor.id.lane);
  }
  /// Empty unless the access is of the actor's own wave, and is complete.
  [[nodiscard]] std::optional<LockStep::Order> order_in_wave(AccessRef ref,
                                                             const ActorState& actor) const;
  [[nodiscard]] bool has_state(const Clock& clock, AccessRef ref, OpState which) const;
  [[nodiscard]] bool is_fenced_before(AccessRef earlier, AccessRef later, const Clock& clock) const;
  [[nodiscard]] bool is_ordered_before(AccessRef earlier, const CurrentAccess& current) const;
  [[nodiscard]] RaceCause cause_of_race(AccessRef earlier, const ActorState& actor) const;
  [[nodiscard]] Conflict conflict_of(AccessRef earlier, const CurrentAccess& current) const;

  Cell examine(Cell cell, Address address, const CurrentAccess& current);
  void compare(AccessRef earlier, Address address, const CurrentAccess& current);
  void compare_for_other_callers(AccessRef earlier, Address address, const CurrentAccess& current);
  void report(AccessRef earlier, AccessRef later, Address address, Conflict conflict,
              RaceCause cause, Tick started = 0);
  AccessRef with_newest(AccessRef others, const CurrentAccess& current);
  AccessRef compacted(AccessRef others);

  Policy policy_;
  RaceSink sink_;
  std::vector<AccessKind> kinds_;  ///< The kinds seen so far. Each one's index is its bit.
  /// By that index, the bits of the kinds that each may race with.
  std::array<std::uint32_t, 32> conflicting_{};
  std::uint32_t native_writes_ = 0;
  std::array<AccessTable::Owned, 1024> recent_;
};

}  // namespace shmemlab::sim::check
