// Compares each access with the earlier ones to the same bytes, and records it in shadow memory.
// ordering.cpp decides happens-before, and readers.cpp which reads and atomics must stay recorded.
#pragma once

#include <cstring>
#include <functional>
#include <span>

#include "sim/check/actor_state.hpp"
#include "sim/check/shadow.hpp"
#include "sim/check/sightings.hpp"
#include "sim/launch/options.hpp"

namespace shmemlab::sim::check {

inline constexpr std::uint64_t no_trace_steps = 0;

struct Policy {
  int pes = 1;
  Delivery delivery = Delivery::any;
  bool strict = false;  ///< Report Conflict::flag and RaceCause::lock_step too.
  /// Counts the records of the run's trace, so that a race can name its place there.
  const std::uint64_t* trace_steps = &no_trace_steps;
  /// Without them the clocks are larger, and the races must be the same; see witness.hpp.
  bool has_witnesses = true;
};

using RaceSink = std::function<void(const Race&)>;

/// For History::shared_record(), if reading the access's value acquires nothing.
inline constexpr auto publishes_nothing = [] { return ReleaseClock(); };

/// Members of a collective that may write another's `dest` before that one calls.
struct EarlyWriters {
  Clock base;                                  ///< All their clocks include it.
  std::vector<std::pair<Clock, int>> members;  ///< Each one's clock and PE.
};

class History {
 public:
  /// The access that is being checked.
  struct CurrentAccess {
    ActorState& actor;
    AccessRef ref;
    bool silent = false;
    bool is_coarse_grained = false;
    /// It has read the value of the earlier atomics, so they need not stay recorded.
    bool supersedes = false;
    /// For a collective's write, and whether an early one would race with earlier reads.
    std::span<const EarlyWriters> early_writers;
    bool early_writes_hit_reads = false;
  };

  History(const Policy& policy, RaceSink sink) : policy_(policy), sink_(std::move(sink)) {}

  /// A new record of an access that the actor makes now. It has no references yet.
  AccessRef describe(ActorState& actor, const Site& site, const AccessKind& kind);
  /// As describe(), but reuses the record of an equal access at this site and time. The result is
  /// valid until the next call.
  template <class Published>
  AccessRef shared_record(ActorState& actor, const Site& site, const AccessKind& kind,
                          const Published& published) {
    const std::size_t slot = slot_for(address_of(site.code) + actor.id.slot.pe, recent_.size());
    AccessTable::Owned& recent = recent_[slot ^ (kind.writes ? 1U : 0U)];
    if (const AccessRef ref = recent) {
      const Record& record = accesses[ref];
      if (record.tick == actor.tick && record.site == site && record.kind == kind &&
          record.trace_step == *policy_.trace_steps && is_of_own_wave(ref, actor)) {
        actor.unpublished = actor.accessed_since_convergence = true;
        return {ref.index, LaneMap::of(actor.id.lane.lane())};
      }
    }
    const AccessRef ref = describe(actor, site, kind);
    if (kind.writes) accesses[ref].published = published();
    return recent = {accesses, ref};
  }

  void check(const CurrentAccess& current, const Span& span);
  void check(const CurrentAccess& current, const Bitmap& bytes);
  /// The two halves of check(), for an atomic. Other such atomics may come in between.
  void compare_only(const CurrentAccess& current, const Span& span);
  void add_compared(const CurrentAccess& current, const Span& span);
  /// Records a read or an atomic that races with nothing so far.
  void add_past(AccessRef access, const Span& span);
  /// The same for a wave's store. Its lanes were last asked to meet at the tick `converged`.
  void add_past_store(AccessRef store, const Span& span, Tick converged);
  void mark_unwritten(Address first, std::size_t bytes);
  [[nodiscard]] bool has_writes(AccessRef others) const {
    return (accesses.kind_bits(others) & writes_) != 0;
  }
  /// After the shadow's own two come the cell's records, and then those of its list.
  template <Depth depth>
  [[gnu::always_inline]] void prefetch(Address address) {
    if constexpr (depth <= Depth::second) return shadow.prefetch<depth>(address);
    const Cell cell = shadow.at(address);
    if constexpr (depth == Depth::third) {
      accesses.prefetch(cell.write);
      accesses.prefetch(cell.others);
    } else if (cell.others.is_list()) {
      accesses.prefetch_members(cell.others);
    }
  }
  /// Notes the write whose value a wait or a poll has just read.
  void note_sighting(AccessRef read, Address address, std::uint64_t value);
  /// For memory that is freed: reports the operations that may still use it, and forgets it.
  void release(const CurrentAccess& current, Address first, std::size_t bytes);
  void forget(Address first, std::size_t bytes);
  /// Reports the deferred conflicts that are not ordered for a wave with this clock.
  void report_deferred(const DeferredConflicts& deferred, const Clock& wave);

  /// Whether the access has completed before the point that the clock stands for.
  [[nodiscard]] bool happens_before(AccessRef ref, const Clock& clock) const;
  /// The same, for what the operation releases.
  [[nodiscard]] bool happens_before(AccessRef ref, const IssuedOperation& operation) const;
  [[nodiscard]] bool happens_before_actor(AccessRef ref, const ActorState& actor,
                                          Address address) const;
  /// The kind bits of the program's own atomic writes.
  [[nodiscard]] KindBits native_writes() const { return native_writes_; }

  AccessTable accesses;
  Shadow shadow{accesses};
  /// Counts writes and deliveries, so that a repeated poll can be skipped.
  std::uint64_t changes = 0;
  /// Counts the times that anything but a lock's calls has touched a lock's word.
  std::uint64_t lock_disturbances = 0;
  /// For each PE, what happens before any of its kernels' starts.
  IdMap<std::uint32_t, Clock> launched;

 private:
  /// For one kind of access, the kinds that it may race with.
  struct Conflicting {
    KindBits anywhere = 0;
    KindBits in_one_kernel = 0;
  };

  /// What an access has last made of a cell. It makes the same of an equal one.
  struct Outcome {
    AccessTable::Owned access;
    Cell before;
    Cell after;
  };

  [[gnu::always_inline]] std::uint8_t number_of(const AccessKind& kind) {
    std::uint64_t bytes = 0;
    std::memcpy(&bytes, &kind, sizeof bytes);
    auto& [recent, number] = recent_kinds_[slot_for(bytes, recent_kinds_.size())];
    if (recent != kind) number = find_kind(recent.emplace(kind));
    return number;
  }
  /// Adds the kind if it is new.
  std::uint8_t find_kind(const AccessKind& kind);
  [[nodiscard]] bool counts(Conflict conflict) const {
    return conflict != Conflict::none && (conflict != Conflict::flag || policy_.strict);
  }
  /// A host thread counts as a wave of one lane.
  [[nodiscard, gnu::always_inline]] bool is_of_own_wave(AccessRef ref,
                                                        const ActorState& actor) const {
    const Identity& other = accesses[ref].actor;
    return other.slot == actor.id.slot && other.lane.shares_wave_with(actor.id.lane);
  }
  /// Empty unless the access is of the actor's own wave, and is complete. `lanes` are the actor's.
  [[nodiscard]] std::optional<LockStep::Order> order_in_wave(AccessRef ref, const ActorState& actor,
                                                             LaneMap lanes, Address address) const;
  [[nodiscard]] bool happens_before_lanes(AccessRef ref, const ActorState& actor, LaneMap lanes,
                                          Address address) const;
  /// The record that has the ticks of its completion.
  [[nodiscard]] const Record& whole_of(AccessRef ref) const {
    const Record& record = accesses[ref];
    return record.original != 0 ? accesses[{record.original}] : record;
  }
  [[nodiscard]] bool has_state(const ClockTree& tree, AccessRef ref, OpState which) const;
  [[nodiscard]] bool is_in_tree(AccessRef ref, const ClockTree& tree) const;
  [[nodiscard]] bool is_fenced_before(AccessRef earlier, AccessRef later, const Clock& clock) const;
  [[nodiscard, gnu::always_inline]] bool is_ordered_before(AccessRef earlier, Address address,
                                                           const CurrentAccess& current) const {
    const Record& record = accesses[earlier];
    const ActorState& actor = current.actor;
    if (record.timing == Timing::at_once && record.actor.is_main_thread() &&
        actor.id.is_main_thread_of(static_cast<int>(record.actor.slot.pe)))
      return true;
    return is_other_ordered_before(earlier, address, current);
  }
  [[nodiscard]] bool is_other_ordered_before(AccessRef earlier, Address address,
                                             const CurrentAccess& current) const;
  [[nodiscard]] RaceCause cause_of_race(AccessRef earlier, Address address,
                                        const CurrentAccess& current) const;
  [[nodiscard]] Conflict conflict_of(AccessRef earlier, const CurrentAccess& current) const;

  bool lacks_kernel_boundary(AccessRef write, const ActorState& actor);
  void note_disturbance(Cell cell) {
    if (locks_ != 0 && (accesses.kind_bits(cell.others) & locks_) != 0) ++lock_disturbances;
  }

  void compare_with(Cell& cell, Address address, const CurrentAccess& current);
  Cell examine(Cell cell, Address address, const CurrentAccess& current);
  void compare_with_list(AccessRef others, Address address, const CurrentAccess& current);
  void compare(AccessRef earlier, Address address, const CurrentAccess& current);
  void report(AccessRef earlier, Address address, const CurrentAccess& current);
  void compare_for_other_callers(AccessRef earlier, Address address, const CurrentAccess& current);
  Race race_of(AccessRef earlier, AccessRef later, Address address, Conflict conflict,
               RaceCause cause);
  AccessRef with_newest(AccessRef others, Address address, const CurrentAccess& current);
  AccessRef compacted(AccessRef others, Address address, const CurrentAccess& current);

  Policy policy_;
  RaceSink sink_;
  std::vector<AccessKind> kinds_;  ///< The kinds seen so far. Each one's index is its bit.
  /// Kinds with their indices, by a hash.
  std::array<std::pair<std::optional<AccessKind>, std::uint8_t>, 64> recent_kinds_;
  std::array<Conflicting, 64> conflicting_{};  ///< By a kind's index.
  KindBits native_writes_ = 0;
  KindBits writes_ = 0;
  KindBits locks_ = 0;
  std::array<AccessTable::Owned, 1024> recent_;
  std::array<Outcome, 64> outcomes_;  ///< By the index of their record.
  Sightings sightings_{accesses};
};

}  // namespace shmemlab::sim::check
