// Shadow memory: a Cell for each byte. Bytes with the same history share a cell, so a large copy
// costs little, and so does a loop over some fields or some elements of an array.
#pragma once

#include <array>
#include <bit>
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
  template <class Changer>
  [[gnu::always_inline]] void update(const Span& span, const Changer& change) {
    update(span, change, change);
  }
  /// `change_one` is used instead if one cell stands for exactly these bytes.
  template <class Changer, class OneChanger>
  [[gnu::always_inline]] void update(const Span& span, const Changer& change,
                                     const OneChanger& change_one) {
    const Address first = span.first;
    const Address end = first + span.block_bytes;
    const bool is_small = span.blocks == 1 && first < end && (first ^ (end - 1)) >> Leaf::bits == 0;
    Leaf* leaf = is_small ? find_own_leaf(first) : nullptr;
    if (leaf == nullptr) return update_all(span, change);
    if (leaf->cells) {
      if (span.block_bytes != std::size_t{1} << leaf->shift ||
          (first & (span.block_bytes - 1)) != 0)
        return update_all(span, change);
      Cell& cell = leaf->cell_at(first);
      return accesses_.assign(cell, change_one(cell, first));
    }
    if ((first | end) % (1U << word_bits) != 0) return update_all(span, change);
    const Mask words = Leaf::mask_of(first, end);
    if (Pattern* pattern = leaf->pattern; pattern != nullptr && pattern->references == 1) {
      // The masks and the cell then miss the cache together.
      __builtin_prefetch(&pattern->cells[3]);
      const unsigned part = pattern->part_at(words);
      if (Cell& cell = pattern->cells[part]; pattern->masks[part] == words)
        return accesses_.assign(cell, change_one(cell, first));
    }
    update_words(*leaf, first >> Leaf::bits << Leaf::bits, words, change);
  }
  void update(const Bitmap& bitmap, Change change);
  Cell at(Address address);
  /// The byte's leaf is first, and its cell second.
  template <Depth depth>
  [[gnu::always_inline]] void prefetch(Address address) {
    const Leaf* leaf = find_leaf(address);
    if (depth == Depth::first || leaf == nullptr) return __builtin_prefetch(leaf);
    if (leaf->cells) return __builtin_prefetch(&leaf->cell_at(address));
    if (leaf->pattern != nullptr) prefetch_record(*leaf->pattern);
  }
  /// It may give false for bytes that have no history.
  bool is_empty(Address first, std::size_t bytes) {
    return (first ^ (first + bytes - 1)) >> Page::bits == 0 && find_leaf(first) == nullptr &&
           branch_at(first).first == Cell{};
  }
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
  struct Pattern : Pooled {
    static constexpr unsigned most_parts = 8;

    /// These words have `value`, and the others `rest`.
    Pattern(Cell rest, Mask words, Cell value) {
      masks[0] = ~words;
      masks[1] = words;
      cells[0] = rest;
      cells[1] = value;
    }

    std::uint32_t references = 1;
    std::uint32_t parts = 2;
    std::array<Mask, most_parts> masks;
    union {
      std::array<Cell, most_parts> cells;  ///< In a union, so that they are not cleared first.
    };

    [[gnu::always_inline]] void prefetch_first_parts() const {
      __builtin_prefetch(this);
      __builtin_prefetch(&cells[1]);
    }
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
    [[nodiscard]] std::span<Cell> all_cells() const {
      return {cells.get(), cells ? 1U << (bits - shift) : 0};
    }
    [[nodiscard]] Cell& cell_at(Address address) const {
      return cells[(address & ((1U << bits) - 1)) >> shift];
    }
    /// The words that hold the bytes [first, end).
    static Mask mask_of(Address first, Address end) {
      return (all_words << ((first >> word_bits) & 63U)) &
             (all_words >> (~((end - 1) >> word_bits) & 63U));
    }
  };

  /// `cell` stands for all the bytes until they are split into parts. Pages that are alike share
  /// their parts, so that a loop over some fields of a large array costs by the page.
  template <class Part>
  struct Branch {
    static constexpr unsigned bits = Part::bits + fan_bits;
    struct Parts : Counted<Parts>, Pooled {
      std::array<Part, 1U << fan_bits> all;
    };

    Cell cell;
    boost::intrusive_ptr<Parts> parts;

    [[nodiscard]] bool is_uniform() const { return !parts; }
    [[nodiscard]] bool owns_parts() const { return parts && parts->use_count() == 1; }
    [[nodiscard]] Part& part(Address address) const {
      return parts->all[(address >> Part::bits) & ((1U << fan_bits) - 1)];
    }
  };

  using Page = Branch<Leaf>;
  using Chunk = Branch<Page>;
  struct Recent {
    Address number = UINT64_MAX;
    Chunk* chunk = nullptr;
  };
  class Pass;
  class ScatteredPass;

  void update_all(const Span& span, Change change);
  /// For a leaf with no `cells`, whose first byte is `start`.
  void update_words(Leaf& leaf, Address start, Mask words, Change change);
  /// Returns the words that are left, if the leaf has got `cells` on the way.
  template <class Changer>
  Mask change_parts(Leaf& leaf, Address start, Mask words, const Changer& change);
  static Address find_first(const Leaf& leaf, Address first, Address end, bool unwritten);
  /// For a byte with no leaf: its cell, which stands for 2^bits bytes.
  std::pair<Cell, unsigned> branch_at(Address address);

  [[gnu::always_inline]] Chunk* find(Address number) {
    Recent& recent = recent_[slot_for(number, recent_.size())];
    return recent.number == number ? recent.chunk : look_up(number, recent);
  }
  Chunk* look_up(Address number, Recent& recent);
  Chunk& chunk_at(Address address) {
    Chunk* chunk = find(address >> Chunk::bits);
    return chunk != nullptr ? *chunk : chunks_[address >> Chunk::bits];
  }
  Page& page_at(Address address) {
    Chunk& chunk = chunk_at(address);
    split(chunk);
    return chunk.part(address);
  }
  [[gnu::always_inline]] const Page* find_page(Address address) {
    const Chunk* chunk = find(address >> Chunk::bits);
    return chunk != nullptr && chunk->parts ? &chunk->part(address) : nullptr;
  }
  [[gnu::always_inline]] const Leaf* find_leaf(Address address) {
    const Page* page = find_page(address);
    return page != nullptr && page->parts ? &page->part(address) : nullptr;
  }
  /// Null too if other pages share it.
  [[gnu::always_inline]] Leaf* find_own_leaf(Address address) {
    const Page* page = find_page(address);
    return page != nullptr && page->owns_parts() ? &page->part(address) : nullptr;
  }
  void update_blocks(const Span& span, Change change);
  void update_blocks_of_words(const Span& span, Change change);

  // patterns.cpp
  /// Gives the branch parts that nothing else refers to.
  void split(Chunk& chunk);
  void split(Page& page);
  /// Gives `value` to these words of each leaf of a page that has one cell.
  void split(Page& page, std::span<const Mask> masks, Cell value);
  void assign(Page& page, const Page& value);
  void retain(Contents contents, std::uint32_t times);
  void release(Contents contents, std::uint32_t times);
  void assign(Contents& contents, Contents value) {
    retain(value, 1);
    release(std::exchange(contents, value), 1);
  }
  /// Makes their pattern one that nothing else refers to.
  Pattern& own_pattern(Contents& contents) {
    return contents.pattern->references == 1 ? *contents.pattern : copy_pattern(contents);
  }
  Pattern& copy_pattern(Contents& contents);
  /// Gives some words of the part `from` another cell. Returns false if that needs too many parts.
  bool assign_words(Contents& contents, unsigned from, Mask words, Cell value);
  /// Gives the leaf a cell for each 2^shift bytes, or for fewer if its pattern needs that.
  void refine(Leaf& leaf, unsigned shift);

  AccessTable& accesses_;
  std::unordered_map<Address, Chunk> chunks_;
  std::array<Recent, 1024> recent_;
};

}  // namespace shmemlab::sim::check
