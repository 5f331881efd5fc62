// When one-sided operations are over, where that can be said without an entry in the clocks.
//
// A main thread that completes an operation of its own writes its present tick in the operation's
// record, and an actor that sees a fenced one arrive becomes its Witness. A clock then includes the
// operation if it includes that tick. All else is in the clocks' trees; see clock_keys.hpp.
#pragma once

#include <unordered_map>
#include <vector>

#include "sim/check/actor_state.hpp"
#include "sim/check/id_map.hpp"

namespace shmemlab::sim::check {

class Completions {
 public:
  Completions(AccessTable& accesses, Delivery delivery)
      : accesses_(accesses), delivery_(delivery) {}

  /// The record is of an operation that completes after its call. No earlier one has a later tick.
  void add(AccessRef operation);
  // The main thread's fence or quiet, for all targets.
  void fence(std::uint32_t pe, std::uint32_t context, Tick now);
  void quiet(std::uint32_t pe, std::uint32_t context, Tick now);

  Tick last_quiet(std::uint32_t pe, std::uint32_t context) {
    return context_of(pe, context).last_quiet;
  }
  /// For the main threads' operations.
  [[nodiscard]] bool are_all_complete() const { return incomplete_contexts_ == 0; }

  /// For an operation whose call comes after that tick of its PE's main thread: the operations with
  /// a Record::fenced_at up to the result are delivered before it. It is zero if none need be.
  Tick fenced_before(std::uint32_t pe, std::uint32_t context, Tick tick) {
    const Context& found = context_of(pe, context);
    return found.last_quiet >= found.last_fence && tick >= found.last_quiet
               ? 0
               : std::min(tick, found.last_fence);
  }
  /// The main thread of `pe` learns that those have been delivered.
  void deliver_for_issuer(std::uint32_t pe, Route route, Tick fenced, Tick now);
  /// An actor of the route's target learns that. Returns false if its clock needs an entry for it.
  bool deliver_for_target(std::uint32_t pe, Route route, Tick fenced, ActorState& reader);
  /// The same for the operations of other actors, whose calls are in `fenced`. `is_known` says
  /// whether one happens before the reader already.
  bool deliver_for_target(std::uint32_t pe, Route route, const ClockTree& fenced,
                          ActorState& reader, FunctionRef<bool(AccessRef)> is_known);

 private:
  /// Records in the order of their calls. It does not keep them alive.
  class Queue {
   public:
    static constexpr std::size_t readers = 2;

    void push(const AccessTable& accesses, std::uint32_t index);
    /// Passes the records that this reader has not had to `take`, until that returns false.
    template <class Take>
    void read(const AccessTable& accesses, std::size_t reader, const Take& take);
    /// The same, for a queue with one reader.
    template <class Take>
    void read(const AccessTable& accesses, const Take& take);
    void clear();

   private:
    struct Entry {
      Tick tick;
      std::uint32_t index;
    };
    static constexpr std::uint32_t shortest_pruned = 8;

    static Record* record_of(const AccessTable& accesses, Entry entry);

    std::vector<Entry, PoolAllocator<Entry>> entries_;
    std::array<std::uint32_t, readers> next_{};
    std::uint32_t pruned_at_ = shortest_pruned;
  };

  struct Channel {
    Queue fenced;  ///< The main thread's operations.
    Queue others;
    Witness reader;  ///< It follows all the operations that the target has read from the queues.
  };

  struct Context {
    Queue incomplete;
    Queue others;  ///< Other actors' operations, until they are sorted by their targets.
    bool is_complete = true;
    bool is_main_threads = false;  ///< That has issued operations on it.
    Tick last_fence = 0;
    Tick last_quiet = 0;
    std::unordered_map<int, Channel, std::hash<int>, std::equal_to<>,
                       PoolAllocator<std::pair<const int, Channel>>>
        channels;  ///< By target.
  };

  Context& context_of(std::uint32_t pe, std::uint32_t context) { return contexts_[pe][context]; }

  AccessTable& accesses_;
  Delivery delivery_;
  std::size_t incomplete_contexts_ = 0;
  IdMap<std::uint32_t, IdMap<std::uint32_t, Context>> contexts_;
};

}  // namespace shmemlab::sim::check
