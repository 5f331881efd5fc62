// Compares each access with the earlier ones to the same bytes, and remembers it.
// ordering.cpp decides what is before what, and readers.cpp which accesses need remembering.
#pragma once

#include <functional>
#include <span>

#include "sim/check/agent.hpp"
#include "sim/check/shadow.hpp"
#include "sim/launch/options.hpp"

namespace shmemlab::sim::check {

struct Policy {
  int pes = 1;
  Delivery delivery = Delivery::any;
  bool strict = false;  ///< Conflict::flag counts too.
};

using RaceSink = std::function<void(const Race&)>;

/// For History::mark_for(), if seeing the access gives no order.
inline constexpr auto publishes_nothing = [] { return Kept(); };

class History {
 public:
  /// An access that is being made.
  struct Visit {
    Agent& agent;
    Mark mark;
    bool silent = false;
    /// It has seen the value of the earlier atomics, so what is after it is after them.
    bool supersedes = false;
    /// The clocks of others who may start it, and whether they harm earlier reads.
    std::span<const Clock> starters;
    bool starters_disturb_reads = false;
  };

  History(const Policy& policy, RaceSink sink) : policy_(policy), sink_(std::move(sink)) {}

  /// A record of the agent's present state.
  Record describe(Agent& agent, Site site, const Manner& manner);
  /// The same, shared with its earlier accesses at the site. It is valid until the next call.
  Mark mark_for(Agent& agent, Site site, const Manner& manner, FunctionRef<Kept()> published);

  void visit(const Visit& visit, const Span& span);
  /// Reports the operations that may still use the memory, and forgets it.
  void release(const Visit& visit, Address first, std::size_t bytes);
  void forget(Address first, std::size_t bytes);
  /// Reports the debts that a wave with this clock leaves open.
  void report_open(std::span<const Debt> debts, const Clock& wave);

  /// Whether the access is over for whoever has the clock.
  [[nodiscard]] bool is_over(Mark mark, const Clock& clock) const;
  [[nodiscard]] bool is_over_for(Mark mark, const Agent& agent) const {
    return (ledger.who(mark) == agent.id && ledger[mark].timing == Timing::at_once) ||
           is_over(mark, agent.view.known);
  }
  [[nodiscard]] bool is_completed(Mark mark, const Clock& clock) const {
    return has_in(clock, mark, Facet::completed);
  }
  /// The kinds of the program's own atomic writes.
  [[nodiscard]] std::uint32_t native_writes() const { return native_writes_; }

  Ledger ledger;
  Shadow shadow{ledger};
  std::uint64_t changes = 0;  ///< Rises with every write and landing.

 private:
  std::uint32_t kind_of(const Manner& manner);
  [[nodiscard]] bool counts(Conflict conflict) const {
    return conflict != Conflict::none && (conflict != Conflict::flag || policy_.strict);
  }
  [[nodiscard]] bool has_in(const Clock& clock, Mark mark, Facet which) const;
  [[nodiscard]] bool is_fenced_before(Mark earlier, Mark later, const Clock& clock) const;
  [[nodiscard]] bool is_before(Mark earlier, const Visit& visit) const;
  [[nodiscard]] Gap gap_before(Mark earlier, const Agent& agent) const;
  [[nodiscard]] Conflict conflict_of(Mark earlier, const Visit& visit) const;

  Cell examine(Cell cell, Address address, const Visit& visit);
  void compare(Mark earlier, Address address, const Visit& visit);
  void compare_for_others(Mark earlier, Address address, const Visit& visit);
  void report(Mark earlier, Mark later, Address address, Conflict conflict, Gap gap,
              Tick started = 0);
  Mark with_newest(Mark others, const Visit& visit);
  Mark tidied(Mark others);

  Policy policy_;
  RaceSink sink_;
  std::vector<Manner> manners_;                  ///< By the bit of their kind.
  std::array<std::uint32_t, 32> conflicting_{};  ///< The same: the kinds that each may race with.
  std::uint32_t native_writes_ = 0;
  std::array<Ledger::Held, 1024> recent_;
};

}  // namespace shmemlab::sim::check
