// A happens-before race detector with vector clocks, extended to one-sided operations that complete
// after their calls return. It finds the conflicting accesses that the specification leaves
// unordered, whether or not the run's schedule made them change a result.
#pragma once

#include <deque>
#include <memory>
#include <unordered_map>

#include "sim/check/atomic_log.hpp"
#include "sim/check/id_map.hpp"
#include "sim/check/prefetcher.hpp"

namespace shmemlab::sim::check {

class Detector {
 public:
  Detector(const Policy& policy, RaceSink sink)
      : policy_(policy), history_(policy, std::move(sink)) {}

  /// Whether the object's last Bookmark happens before the actor's present.
  [[nodiscard]] bool follows(Actor id, SyncObject object);

  /// The first byte from `first` on that nothing has written since an event::Allocate, or `end`.
  Address first_unwritten(Address first, Address end) {
    return history_.shadow.find_first(first, end, true);
  }
  Holes holes_in(const Span& span);
  /// Those that the actor's collective is about to bring to its `dest`.
  Holes holes_received(Actor id);
  /// The site of the last write to the byte.
  std::optional<Site> writer_of(Address address);
  /// Whether only the lock's calls have touched its copies since an event::LockAccess listed them.
  [[nodiscard]] bool has_copies_of(Address lock) const;
  /// The tick of an access that the actor makes now, and that may be sent later as an
  /// event::PastAccess.
  Tick tick_of_access(Actor id) {
    ActorState& actor = actors_[id];
    actor.unpublished = actor.accessed_since_convergence = true;
    return actor.tick;
  }

  /// The tick at which the wave's lanes last met because the program asked for it.
  Tick last_asked_convergence(Actor id) { return actors_[id].lock_step.last_asked(); }
  /// If not, its relaxed atomics release nothing to its own kernel.
  bool has_fenced(Actor id) { return actors_[id].view.fenced; }

  // threads.cpp
  void on(const event::Start& start);
  void on(const event::Finish& finish);
  void on(const event::Release& release);
  void on(const event::Acquire& acquire);
  void on(const event::Merge& merge);
  void on(const event::Discard& discard);
  void on(const event::Bookmark& bookmark);
  void on(const event::Unlock& unlock);
  void on(const event::Lock& lock);
  // accesses.cpp
  void on(const event::Access& access);
  void on(const event::ScatteredAccesses& accesses);
  void on(const event::PastAccess& access);
  void on(const event::SharedAccess& access);
  void on(const event::LaneUpdates& updates);
  void on(const event::MemoryFence& fence);
  void on(const event::Forget& forget);
  void on(const event::Allocate& allocate);
  void on(const event::SetUnwritten& change);
  void on(const event::WaitSatisfied& satisfied);
  void on(const event::LockAccess& access);
  // transfers.cpp
  void on(const event::Transfer& transfer);
  // operations.cpp
  void on(const event::Amo& amo);
  void on(const event::AmoDelivered& delivered);
  void on(const event::Fence& fence);
  void on(const event::Quiet& quiet);
  void on(const event::Outlived& outlived);
  void on(const event::QuietOutlived& quiet);
  // collectives.cpp
  void on(const event::Arrival& arrival);
  void on(const event::Departure& departure);
  // kernels.cpp
  void on(const event::Launch& launch);
  void on(const event::KernelEnd& end);
  void on(const event::GroupStart& start);
  void on(const event::GroupEnd& end);
  void on(const event::WaveStart& start);
  void on(const event::LaneSwitch& next) { actors_[next.actor].id.lane.move_to(next.lane); }
  void on(const event::Convergence& convergence);
  void on(const event::WaveStop& stop);
  void on(const event::WaveResume& resume);
  void on(const event::Barrier& barrier);
  void on(const event::GroupCall& call);

 private:
  struct Context {
    bool used = false;
    bool fenced = false;
    bool has_listed = false;  ///< The AtomicLog may have some of its incomplete operations.
    /// What its non-blocking fetches have acquired. The next quiet passes that to its caller.
    Clock fetched;
  };

  struct FreeSlot {
    std::uint32_t number = 0;
    Tick last = 0;
  };

  struct PeState {
    bool has_main_thread = false;
    std::uint32_t slots = ClockSlot::of_main_thread + 1;
    std::vector<FreeSlot> free_slots;
    std::vector<Context> contexts;
    std::vector<const ActorState*> actors;  ///< Its running threads and streams.
  };

  struct PendingAmo : Pooled {
    IssuedOperation operation;
    std::array<AccessTable::Owned, 3> records;  ///< See Flags::Update::completes.
    Address address = 0;
    std::uint8_t bytes = 0;
    Actor actor{};
    AtomicOp op = AtomicOp::add;
    bool blocks = false;
    bool fetches_later = false;
    bool is_lone = false;
    std::uint64_t expected = 0;
    Flags::Places places;
  };

  struct PendingCollective {
    int arrived = 0;
    std::size_t contributions = 0;
    Clock result;
    std::vector<EarlyWriters> early_writers;
    /// For a scan, each member's clock. The first `scanned` have been joined with those of the
    /// lower ranks.
    std::vector<Clock> by_rank;
    std::size_t scanned = 1;
    std::vector<std::pair<std::size_t, Holes>> holes;  ///< Of the ranks that have any.
    std::vector<std::size_t> sizes;  ///< Each rank's contribution, if they land side by side.
  };

  struct CollectiveQueue {
    std::vector<std::uint64_t> calls;  ///< How many collectives each rank has called.
    std::uint64_t closed = 0;
    std::deque<std::shared_ptr<PendingCollective>> open;
  };

  struct Participant {
    std::shared_ptr<PendingCollective> collective;
    event::Arrival arrival;
    Clock::Serial clock_serial;  ///< The serial of the member's clock when it called.
  };

  /// A barrier of a wave, a work-group or a kernel. Waves join their views into `arrived` as they
  /// stop, and resume with `passed`, which is `arrived` as of the last barrier.
  struct WaveBarrier {
    View arrived;
    View passed;
    Tick tick = 0;
    bool has_arrivals = false;
  };

  struct Kernel {
    WaveBarrier all;
    boost::intrusive_ptr<const ActorLabel> label;
    ClockSlot slot;
  };

  struct Group {
    Kernel* kernel = nullptr;
    Lane first;
    std::vector<WaveBarrier> waves;
    DeferredConflicts deferred;
    Tick call_began = 0;
    bool has_released = false;
  };

  /// All copies of a lock's word share one record, which each next holder takes over.
  struct LockWord {
    AccessTable::Owned record;
    std::uint64_t disturbances = 0;  ///< History::lock_disturbances, when they were given it.
  };

  ClockSlot take_slot(std::uint32_t pe, const Clock& known);
  Context& context_of(std::uint32_t pe, Route route);
  static ReleaseClock released_by(View& view);
  void memory_fence(ActorState& actor, abi::Sharing sharing);
  void publish_atomic(ActorState& actor, const event::SharedAccess& access);
  bool is_repeated_poll(ActorState& actor, Address address, Site site);
  void begin_operation(ActorState& actor);
  AccessTable::Owned operation_record(ActorState& actor, Site site, const AccessKind& kind,
                                      Route route, Timing timing);
  /// See IssuedOperation::fenced.
  Tick fenced_before(const ActorState& actor, Route route);
  void await_fenced(ActorState& actor, Route route);
  bool will_follow(const ActorState& waiter, Identity issuer);
  bool will_see_complete(const ActorState& waiter, const IssuedOperation& operation);
  void trim(Versions& versions, int pe, std::uint64_t present);
  void add_version(Record& put, const event::Transfer& transfer);
  void put(ActorState& actor, const event::Transfer& transfer);
  void get(ActorState& actor, const event::Transfer& transfer);
  void start_get(ActorState& actor, const event::Transfer& transfer);
  void acquire_fetched(const PendingAmo& amo, std::uint64_t value);
  void deliver(PendingAmo& amo, std::uint64_t before, std::uint64_t after);
  // listed_atomics.cpp
  class AtomicReplayer;
  /// Returns false if the atomic must be recorded at once.
  bool list_atomic(ActorState& actor, const event::Amo& amo, const AccessKind& kind);
  /// Must come before any other use of these bytes' history or flags.
  void replay_atomics(const Span& span) {
    if (!atomic_log_.empty() && span.block_bytes != 0)
      replay_atomics(span.first, saturating_add(span.first, span.extent()));
  }
  void replay_atomics(Address first, Address end);
  void drop_atomics_at_barrier();
  void pass_barrier(WaveBarrier& barrier, const ClockKey& lanes);

  Policy policy_;
  Timeline timeline_;
  History history_;
  Completions completions_{history_.accesses, policy_.delivery};
  Flags flags_{policy_, timeline_, history_, completions_};
  Prefetcher prefetcher_{history_, flags_};
  AtomicLog atomic_log_;
  std::array<AccessRef, 1024> models_;  ///< The AtomicLog's newest, by a hash of site and PE.
  std::array<AccessTable::Owned, 4096> sources_of_gets_;  ///< The newest, by a hash.
  bool has_other_actors_ = false;  ///< Than the main threads, at any time so far.
  IdMap<Actor, ActorState> actors_;
  IdMap<SyncObject, Clock> sync_objects_;
  IdMap<SyncObject, std::pair<Identity, Tick>> bookmarks_;
  IdMap<std::uint32_t, PeState> pes_;
  IdMap<AmoId, PendingAmo> pending_amos_;
  std::unordered_map<std::uint64_t, CollectiveQueue> collectives_;
  std::unordered_map<Address, LockWord> locks_;
  IdMap<Actor, Participant> participants_;
  IdMap<Actor, Kernel> kernels_;
  IdMap<WorkgroupId, Group> groups_;
};

}  // namespace shmemlab::sim::check
