// Shadow memory: a Cell for each byte. Adjacent bytes with the same history share a cell, so a
// large copy costs little, and an array costs one cell for each element.
#pragma once

#include <array>
#include <memory>
#include <unordered_map>

#include "sim/check/access_table.hpp"
#include "src/support/function_ref.hpp"

namespace shmemlab::sim::check {

class Shadow {
 public:
  /// Gives the new value of a cell, whose first byte in the span has this address.
  using Change = FunctionRef<Cell(Cell, Address)>;

  explicit Shadow(AccessTable& accesses) : accesses_(accesses) {}

  /// Applies `change` to the span's cells. One call of it may serve several equal cells.
  void update(const Span& span, Change change);
  /// Null unless one cell stands for exactly these bytes.
  Cell* exactly(Address first, std::size_t bytes) {
    const Chunk* chunk = find(first >> Chunk::bits);
    if (chunk == nullptr || !chunk->parts) return nullptr;
    const Page& page = chunk->part(first);
    if (!page.parts) return nullptr;
    const Leaf& leaf = page.part(first);
    if (!leaf.cells || bytes != std::size_t{1} << leaf.shift || (first & (bytes - 1)) != 0)
      return nullptr;
    return &leaf.cell_at(first);
  }
  Cell at(Address address) { return *part_at(address).first; }
  /// The first byte from `first` on whose cell is wanted, or else `end`.
  template <class Predicate>
  Address find_first(Address first, Address end, const Predicate& is_wanted) {
    while (first < end) {
      const auto [cell, bits] = part_at(first);
      // The cells of a leaf lie side by side.
      const Address stop =
          std::min(end, ((first >> std::max(bits, Leaf::bits)) + 1) << std::max(bits, Leaf::bits));
      for (const Cell* next = cell; first < stop; first = ((first >> bits) + 1) << bits) {
        if (is_wanted(*next++)) return first;
      }
    }
    return end;
  }
  /// Empties the cells, and first passes each that is not empty to `on_clear`.
  void clear(Address first, std::size_t bytes, FunctionRef<void(Cell, Address)> on_clear);

 private:
  static constexpr unsigned fan_bits = 6;

  // In a Leaf and a Branch, `cell` stands for all the bytes until they are split into parts.
  struct Leaf {
    static constexpr unsigned bits = 8;
    Cell cell;
    std::unique_ptr<Cell[]> cells;
    unsigned shift = bits;

    [[nodiscard]] bool is_uniform() const { return !cells; }
    [[nodiscard]] Cell& cell_at(Address address) const {
      return cells[(address & ((1U << bits) - 1)) >> shift];
    }
  };

  template <class Part>
  struct Branch {
    static constexpr unsigned bits = Part::bits + fan_bits;
    Cell cell;
    std::unique_ptr<Part[]> parts;

    [[nodiscard]] bool is_uniform() const { return !parts; }
    [[nodiscard]] Part& part(Address address) const {
      return parts[(address >> Part::bits) & ((1U << fan_bits) - 1)];
    }
  };

  using Page = Branch<Leaf>;
  using Chunk = Branch<Page>;
  class Pass;

  /// The byte's cell, which stands for 2^bits bytes.
  std::pair<const Cell*, unsigned> part_at(Address address);

  Chunk* find(Address number) {
    Recent& recent = recent_[(number * 0x9e3779b97f4a7c15U) >> 56U];
    if (recent.number != number) {
      const auto found = chunks_.find(number);
      if (found == chunks_.end()) return nullptr;
      recent = {number, &found->second};
    }
    return recent.chunk;
  }

  struct Recent {
    Address number = UINT64_MAX;
    Chunk* chunk = nullptr;
  };

  AccessTable& accesses_;
  std::unordered_map<Address, Chunk> chunks_;
  std::array<Recent, 256> recent_;
};

}  // namespace shmemlab::sim::check
