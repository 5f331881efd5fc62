// Shadow memory: a Cell for each byte. Bytes with the same history share a cell, so a large copy
// costs little, and so does a loop over some fields or some elements of an array.
#pragma once

#include <array>
#include <bit>
#include <deque>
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

  /// Applies `change` to the cells of these bytes. One call of it may serve several equal cells.
  void update(const Span& span, Change change);
  void update(const Bitmap& bitmap, Change change);
  /// Null unless one cell stands for exactly these bytes.
  Cell* exactly(Address first, std::size_t bytes) {
    const bool is_in_leaf = first >> Leaf::bits == (first + bytes - 1) >> Leaf::bits;
    const Leaf* leaf = is_in_leaf && bytes != 0 ? find_leaf(first) : nullptr;
    if (leaf == nullptr) return nullptr;
    if (leaf->cells)
      return bytes == std::size_t{1} << leaf->shift && (first & (bytes - 1)) == 0
                 ? &leaf->cell_at(first)
                 : nullptr;
    Pattern* pattern = leaf->pattern;
    if (pattern == nullptr || (first | bytes) % (1U << word_bits) != 0) return nullptr;
    // The masks and the cell then miss the cache together.
    __builtin_prefetch(&pattern->cells[3]);
    if (pattern->references != 1) return nullptr;
    const Mask words = Leaf::mask_of(first, first + bytes);
    const unsigned part = pattern->part_at(words);
    return pattern->masks[part] == words ? &pattern->cells[part] : nullptr;
  }
  Cell at(Address address);
  /// The first byte from `first` on that is unwritten, or that is not; or else `end`.
  Address find_first(Address first, Address end, bool unwritten);
  /// Empties the cells, and first passes each that is not empty to `on_clear`.
  void clear(Address first, std::size_t bytes, FunctionRef<void(Cell, Address)> on_clear);

 private:
  static constexpr unsigned fan_bits = 6;
  static constexpr unsigned word_bits = Bitmap::widest_shift;

  /// One bit for each word of a leaf.
  using Mask = std::uint64_t;
  static constexpr Mask all_words = ~Mask{0};

  /// The few different cells of a leaf, each with its words. Leaves that are alike share one.
  struct Pattern {
    static constexpr unsigned most_parts = 8;

    std::uint32_t references = 0;
    std::uint32_t parts = 0;
    std::array<Mask, most_parts> masks;
    std::array<Cell, most_parts> cells;

    /// The part that has the lowest of these words.
    [[nodiscard]] unsigned part_at(Mask words) const {
      unsigned part = 0;
      while ((masks[part] & words & -words) == 0) ++part;
      return part;
    }
  };

  /// A pattern, or without one a cell for all words.
  struct Contents {
    Cell cell;
    Pattern* pattern = nullptr;

    friend bool operator==(const Contents&, const Contents&) = default;
  };

  /// Where no pattern will do, it has `cells` instead, each for 2^shift bytes.
  struct Leaf : Contents {
    static constexpr unsigned bits = word_bits + 6;
    std::unique_ptr<Cell[]> cells;
    unsigned shift = bits;

    [[nodiscard]] bool is_uniform() const { return !cells && pattern == nullptr; }
    [[nodiscard]] Cell& cell_at(Address address) const {
      return cells[(address & ((1U << bits) - 1)) >> shift];
    }
    /// The words that hold the bytes [first, end).
    static Mask mask_of(Address first, Address end) {
      return (all_words << ((first >> word_bits) & 63U)) &
             (all_words >> (~((end - 1) >> word_bits) & 63U));
    }
  };

  /// `cell` stands for all the bytes until they are split into parts.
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
  class ScatteredPass;

  static Address find_first(const Leaf& leaf, Address first, Address end, bool unwritten);
  /// For a byte with no leaf: its cell, which stands for 2^bits bytes.
  std::pair<Cell, unsigned> branch_at(Address address);

  Chunk* find(Address number) {
    Recent& recent = recent_[(number * 0x9e3779b97f4a7c15U) >> 54U];
    if (recent.number != number) {
      const auto found = chunks_.find(number);
      if (found == chunks_.end()) return nullptr;
      recent = {number, &found->second};
    }
    return recent.chunk;
  }
  Chunk& chunk_at(Address address) {
    Chunk* chunk = find(address >> Chunk::bits);
    return chunk != nullptr ? *chunk : chunks_[address >> Chunk::bits];
  }
  Leaf* find_leaf(Address address) {
    const Chunk* chunk = find(address >> Chunk::bits);
    if (chunk == nullptr || !chunk->parts) return nullptr;
    const Page& page = chunk->part(address);
    return page.parts ? &page.part(address) : nullptr;
  }
  template <class Part>
  void split(Branch<Part>& branch);

  // patterns.cpp
  void retain(Contents contents, std::uint32_t times);
  void release(Contents contents, std::uint32_t times);
  void assign(Contents& contents, Contents value) {
    retain(value, 1);
    release(std::exchange(contents, value), 1);
  }
  /// Gives the contents a pattern that nothing else refers to.
  Pattern& own_pattern(Contents& contents);
  /// Gives some words of one part another cell. Returns false if that needs too many parts.
  bool assign_words(Contents& contents, Mask words, Cell value);
  /// Gives the leaf a cell for each 2^shift bytes, or for fewer if its pattern needs that.
  void refine(Leaf& leaf, unsigned shift);

  struct Recent {
    Address number = UINT64_MAX;
    Chunk* chunk = nullptr;
  };

  AccessTable& accesses_;
  std::unordered_map<Address, Chunk> chunks_;
  std::array<Recent, 1024> recent_;
  std::deque<Pattern> patterns_;
  std::vector<Pattern*> spare_patterns_;
};

}  // namespace shmemlab::sim::check
