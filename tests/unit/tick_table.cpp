// Compares tick tables with plain arrays.

#include "sim/check/tick_table.hpp"

#include <doctest/doctest.h>

#include <map>
#include <random>

namespace shmemlab::test::tick_table_cases {
namespace {

using sim::check::Tick;
using sim::check::TickTable;
using Ticks = std::map<std::uint32_t, Tick>;

struct Modelled {
  TickTable table;
  Ticks ticks;

  /// Returns whether the tick was higher.
  bool raise_model(std::uint32_t index, Tick tick) {
    return std::exchange(ticks[index], std::max(ticks[index], tick)) < tick;
  }
};

TEST_CASE("a tick table takes maxima, and leaves its copies as they were") {
  for (unsigned seed = 1; seed <= 40; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    // The tables get one, two, three and four levels.
    std::vector<std::uint32_t> indices(24);
    for (std::uint32_t& index : indices) index = random() % (8U << (random() % (1 + (seed % 15))));
    std::array<Modelled, 5> all;
    std::map<std::uint64_t, Ticks> by_serial;
    bool agrees = true;
    for (Tick step = 1; step <= 400; ++step) {
      Modelled& one = all.at(random() % all.size());
      const Modelled& other = all.at(random() % all.size());
      if (const auto verb = random() % 8; verb == 0) {
        one = other;
      } else if (verb < 4) {
        bool changed = false;
        for (const auto& [index, tick] : other.ticks) changed |= one.raise_model(index, tick);
        agrees = agrees && one.table.join(other.table) == changed;
      } else {
        const std::uint32_t index = indices[random() % indices.size()];
        const Tick tick = 1 + (random() % step);
        one.table.raise(index, tick);
        one.raise_model(index, tick);
      }
      for (const auto& [table, ticks] : all) {
        agrees = agrees && by_serial.emplace(table.serial(), ticks).first->second == ticks;
        for (const std::uint32_t index : indices)
          agrees = agrees && table[index] == (ticks.contains(index) ? ticks.at(index) : 0);
      }
    }
    CHECK(agrees);
  }
}

}  // namespace
}  // namespace shmemlab::test::tick_table_cases
