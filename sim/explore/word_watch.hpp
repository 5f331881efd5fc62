// Sees which words of symmetric memory a step touches, so that an exhaustive search need not take a
// delivery to conflict with every step of its target.
//
// Each PE gets a group of a footprint's bits. The first stands for all that is not watched, and the
// words share the others.
#pragma once

#include <span>
#include <vector>

#include "sim/engine/process.hpp"
#include "sim/explore/watchpoint.hpp"
#include "sim/launch/exchange.hpp"

namespace shmemlab::sim::explore {

class WordWatch {
 public:
  static constexpr int most_pes = 21;

  void begin_step();
  /// An access of the library's. A null address stands for the PE's other state.
  void note(const Process& owner, const void* address, bool writes);
  /// The step has done something that may escape the watch.
  void give_up() { is_exact_ = false; }
  /// `coarse` has a bit for each PE.
  Footprint end_step(const Footprint& coarse);

 private:
  using Areas = std::vector<std::span<std::byte>>;

  static Areas areas();
  bool see(const watchpoint::Access& access);
  void add(int pe, std::uint64_t bit, bool writes);
  [[nodiscard]] static std::uint64_t widened(std::uint64_t coarse);

  Areas watched_;
  Footprint seen_;
  int accesses_ = 0;
  bool is_exact_ = false;
};

}  // namespace shmemlab::sim::explore
