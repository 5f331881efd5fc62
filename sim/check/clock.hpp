// A vector clock. The PEs' main threads have a dense table, which is quick to join however much two
// clocks differ. All else is in a tree, which stays small however many waves there are.
#pragma once

#include "sim/check/clock_keys.hpp"
#include "sim/check/tick_table.hpp"

namespace shmemlab::sim::check {

struct Clock {
  /// Identifies a clock's value: equal serials mean equal clocks.
  using Serial = std::pair<std::uint64_t, std::uint64_t>;

  TickTable main_threads;  ///< By PE.
  ClockTree tree;

  [[nodiscard]] bool empty() const { return main_threads.empty() && tree.empty(); }
  [[nodiscard]] Serial serial() const { return {main_threads.serial(), tree.serial()}; }

  [[nodiscard]] bool includes(const Identity& actor, Tick tick) const {
    return actor.is_main_thread() ? main_threads[actor.slot.pe] >= tick
                                  : tree.includes(progress_key(actor), tick);
  }
  void raise(const Identity& actor, Tick tick) {
    if (actor.is_main_thread()) return main_threads.raise(actor.slot.pe, tick);
    tree.raise(progress_key(actor), tick);
  }
  /// Returns whether this clock changed.
  bool join(const Clock& other) {
    const bool changed = main_threads.join(other.main_threads);
    return tree.join(other.tree) || changed;
  }
};

}  // namespace shmemlab::sim::check
