// When the one-sided operations of the PEs' main threads are over.
//
// If clocks had an entry for each route, those of P PEs that all signal each other would differ in
// P * P entries. So a main thread that completes an operation of its own, or that sees one arrive,
// writes its present tick in the operation's record. A clock then includes the operation if it
// includes that tick. What other actors learn is in the clocks' trees; see clock_keys.hpp.
#pragma once

#include <unordered_map>
#include <vector>

#include "sim/check/access_table.hpp"
#include "sim/check/id_map.hpp"

namespace shmemlab::sim::check {

class Completions {
 public:
  Completions(AccessTable& accesses, Delivery delivery)
      : accesses_(accesses), delivery_(delivery) {}

  /// The record is of a main thread's operation that completes after its call.
  void add(AccessRef operation);
  // The main thread's fence or quiet, for all targets.
  void fence(std::uint32_t pe, std::uint32_t context, Tick now);
  void quiet(std::uint32_t pe, std::uint32_t context, Tick now);

  Tick last_quiet(std::uint32_t pe, std::uint32_t context) {
    return context_of(pe, context).last_quiet;
  }
  [[nodiscard]] bool are_all_complete() const { return incomplete_contexts_ == 0; }

  /// For an operation whose call comes after that tick of its PE's main thread: the operations with
  /// a Record::fenced_at up to the result are delivered before it. It is zero if none need be.
  Tick fenced_before(std::uint32_t pe, std::uint32_t context, Tick tick) {
    const Context& found = context_of(pe, context);
    return found.last_quiet >= found.last_fence && tick >= found.last_quiet
               ? 0
               : std::min(tick, found.last_fence);
  }
  /// The main thread of the route's target, or of `pe`, learns that those have been delivered.
  void deliver(std::uint32_t pe, Route route, Tick fenced, bool at_target, Tick now);

 private:
  /// Records in the order of their calls. It does not keep them alive.
  class Queue {
   public:
    static constexpr std::size_t readers = 2;

    void push(const AccessTable& accesses, std::uint32_t index);
    /// Passes the records that this reader has not had to `take`, until that returns false.
    template <class Take>
    void read(const AccessTable& accesses, std::size_t reader, const Take& take);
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

  struct Context {
    Queue incomplete;
    bool is_complete = true;
    Tick last_fence = 0;
    Tick last_quiet = 0;
    /// The fenced operations, by target.
    std::unordered_map<int, Queue, std::hash<int>, std::equal_to<>,
                       PoolAllocator<std::pair<const int, Queue>>>
        routes;
  };

  Context& context_of(std::uint32_t pe, std::uint32_t context) { return contexts_[pe][context]; }

  AccessTable& accesses_;
  Delivery delivery_;
  std::size_t incomplete_contexts_ = 0;
  IdMap<std::uint32_t, IdMap<std::uint32_t, Context>> contexts_;
};

}  // namespace shmemlab::sim::check
