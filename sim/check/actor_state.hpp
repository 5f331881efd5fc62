// The detector's state for one actor: a thread, a piece of a stream's work, or a wave.
#pragma once

#include <map>

#include "sim/check/access_table.hpp"
#include "sim/check/lock_step.hpp"

namespace shmemlab::sim::check {

/// An actor's vector clocks, as in the C++ memory model. Waves join all of them at a barrier, so
/// one wave's fence serves the others too.
struct View {
  Clock known;  ///< What happens before the actor's present.
  /// The clocks of its last release fences, which its later relaxed and volatile stores publish.
  ScopedClocks released;
  /// The clocks that its relaxed loads have read, by the scope of the fence that would acquire
  /// them.
  ScopedClocks pending;
  bool fenced = false;          ///< If false, `released` is still the clock of its kernel's launch.
  ReleaseClock cached_release;  ///< A shared copy of `released`, once a write has needed it.

  void join(const View& other) {
    known.join(other.known);
    pending.join(other.pending);
    if (!other.fenced) return;
    released.join(other.released);
    fenced = true;
    cached_release.reset();
  }
};

/// An access of a work-group's call, and an earlier one that conflicts with it. They are ordered
/// for the wave that did the work, and must still be checked against the clock of each wave.
struct DeferredConflict {
  AccessTable::Owned earlier;
  AccessTable::Owned later;
  Address address = 0;
};

/// By the index of the earlier access's record.
using DeferredConflicts = std::map<std::uint32_t, DeferredConflict>;

/// The addresses of an actor's last calls of one kind.
class EvenSteps {
 public:
  /// Notes the address, and returns whether the step to it repeats the one before.
  bool goes_on_to(Address address) {
    const Address step = address - std::exchange(last_, address);
    return step != 0 && std::exchange(step_, step) == step;
  }
  [[nodiscard]] Address ahead(unsigned steps) const { return last_ + (steps * step_); }

 private:
  Address last_ = 0;
  Address step_ = 0;
};

struct ActorState {
  /// A tick that no other actor's clock includes yet. A main thread's own clock does include it.
  Tick present() {
    unpublished = true;
    if (id.is_main_thread() && std::exchange(raised_to, tick) != tick) view.known.raise(id, tick);
    return tick;
  }
  /// For one of its own PE. It follows an empty one too.
  [[nodiscard]] bool follows(const Witness& other) const {
    return !other || other.is(id) || other.is_in(view.known.main_threads, id.slot.pe) ||
           other.is_in(view.known.tree, id.slot.pe);
  }
  /// Makes it the witness if there is none. Returns false if there is one that it does not follow.
  bool witness(Witness& first) {
    if (!first) first = {id, present()};
    return follows(first);
  }

  Identity id;
  /// The time of its present accesses. It advances whenever the actor releases or issues an
  /// operation.
  Tick tick = 0;
  Tick started = 0;
  Tick raised_to = 0;         ///< By present().
  bool unpublished = false;   ///< It has made accesses that `view.known` does not include yet.
  bool has_released = false;  ///< Its clock may have reached an actor outside its work-group.
  View view;
  /// A clock that `view.known` includes, and that many actors share: that of its kernel's launch,
  /// or of its last collective.
  Clock base;
  boost::intrusive_ptr<const ActorLabel> label;
  /// While it waits in a collective of the whole job, the number of PEs that have arrived there.
  const int* awaited = nullptr;
  std::optional<std::uint32_t> awaited_context;  ///< See event::Arrival::completed_context.
  WorkgroupId workgroup{};
  LockStep lock_step;
  bool accessed_since_convergence = false;
  /// Set while the wave does the work of its work-group's call.
  DeferredConflicts* deferred = nullptr;

  ReleaseClock issued;  ///< `view.known` as of its last put.
  /// The records of that put's two ends, if a signal is to follow it.
  std::array<AccessTable::Owned, 2> last_put;

  /// Between these ticks it has started gets, and released nothing.
  struct {
    Tick first = 0;
    Tick last = 0;
  } gets;

  struct Poll {
    Address address = 0;
    const void* code = nullptr;
    Tick tick = 0;
    std::uint64_t changes = 0;
    friend bool operator==(const Poll&, const Poll&) = default;
  };
  Poll last_poll;

  // These are for the Prefetcher.
  EvenSteps transfers;
  EvenSteps atomics;
  EvenSteps waits;
};

}  // namespace shmemlab::sim::check
