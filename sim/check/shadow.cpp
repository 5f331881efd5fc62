#include "sim/check/shadow.hpp"

#include <algorithm>
#include <numeric>

namespace shmemlab::sim::check {
namespace {

/// Calls `action` for the bytes in each block of 2^bits.
template <unsigned bits, class Action>
void for_each_block(Address first, Address end, const Action& action) {
  while (first < end) {
    const Address stop = std::min(end, ((first >> bits) + 1) << bits);
    action(first, stop);
    first = stop;
  }
}

/// Calls `action` for the bytes of each run of set bits, where a bit stands for 2^shift bytes.
template <class Action>
void for_each_run(std::uint64_t bits, Address start, unsigned shift, const Action& action) {
  while (bits != 0) {
    const std::uint64_t carried = bits + (bits & -bits);
    action(start + (static_cast<Address>(std::countr_zero(bits)) << shift),
           start + (static_cast<Address>(std::countr_zero(carried)) << shift));
    bits &= carried;
  }
}

}  // namespace

Shadow::Chunk* Shadow::look_up(Address number, Recent& recent) {
  const auto found = chunks_.find(number);
  return found != chunks_.end() ? (recent = {number, &found->second}).chunk : nullptr;
}

template <class Changer>
Shadow::Mask Shadow::change_parts(Leaf& leaf, Address start, Mask words, const Changer& change) {
  while (words != 0 && !leaf.cells) {
    const Pattern* pattern = leaf.pattern;
    const unsigned part = pattern != nullptr ? pattern->part_at(words) : 0;
    const Mask alike = pattern != nullptr ? pattern->masks[part] & words : words;
    const Cell cell = pattern != nullptr ? pattern->cells[part] : leaf.cell;
    const Cell value =
        change(cell, start + (static_cast<Address>(std::countr_zero(words)) << word_bits));
    words &= ~alike;
    if (value == cell) continue;
    if (alike == all_words && pattern == nullptr) {
      accesses_.assign(leaf.cell, value);
    } else if (!assign_words(leaf, part, alike, value)) {
      constexpr Mask odd_words = 0xaaaaaaaaaaaaaaaaU;
      refine(leaf, ((alike ^ (alike << 1U)) & odd_words) != 0 ? word_bits : word_bits + 1);
      for_each_run(alike, start, word_bits, [&](Address first, Address end) {
        for (; first != end; first += Address{1} << leaf.shift)
          accesses_.assign(leaf.cell_at(first), value);
      });
    }
  }
  return words;
}

/// Applies one change to some bytes, and merges the parts that it leaves equal.
class Shadow::Pass {
 public:
  Pass(Shadow& shadow, Change change)
      : shadow_(shadow), accesses_(shadow.accesses_), change_(change) {}
  Pass(const Pass&) = delete;
  Pass& operator=(const Pass&) = delete;
  ~Pass() {
    for (const Outcome& outcome : known()) {
      accesses_.release(outcome.before);
      accesses_.release(outcome.after);
    }
    for (PageStep& step : page_steps_) {
      shadow_.assign(step.before, {});
      shadow_.assign(step.after, {});
    }
  }

  void visit(Address first, Address end) {
    if (first >> Leaf::bits == (end - 1) >> Leaf::bits && first != end) {
      if (Leaf* leaf = shadow_.find_own_leaf(first)) return visit(*leaf, first, end);
    }
    for_each_block<Chunk::bits>(
        first, end, [&](Address from, Address to) { visit(shadow_.chunk_at(from), from, to); });
  }

  /// The bytes of a page that a pass changes. Equal shapes stand for equal offsets.
  struct Shape {
    static constexpr std::size_t whole = SIZE_MAX;

    std::size_t phase = whole;
    std::span<const Mask> masks;

    friend bool operator==(const Shape& a, const Shape& b) {
      return a.phase == b.phase && std::ranges::equal(a.masks, b.masks);
    }
  };

  /// Calls `action` to change the page, unless an earlier one was alike and had this shape.
  template <class Action>
  void visit_page(Page& page, const Shape& shape, const Action& action) {
    constexpr std::size_t most_steps = 32;
    if (page.owns_parts()) return action();
    for (const PageStep& step : page_steps_) {
      if (step.before.parts == page.parts && step.before.cell == page.cell && step.shape == shape)
        return shadow_.assign(page, step.after);
    }
    if (page_steps_.size() == most_steps) return action();
    PageStep& step = page_steps_.emplace_back(shape);
    shadow_.assign(step.before, page);
    action();
    shadow_.assign(step.after, page);
  }

  void visit(Page& page, Address first, Address end) {
    if (!page.parts || end - first != Address{1} << Page::bits)
      return visit_parts(page, first, end);
    visit_page(page, {}, [&] {
      if (!unify(page, first)) visit_parts(page, first, end);
    });
  }
  void visit(Chunk& chunk, Address first, Address end) { visit_parts(chunk, first, end); }

  template <class Part>
  void visit_parts(Branch<Part>& branch, Address first, Address end) {
    const bool whole = end - first == Address{1} << branch.bits;
    if (!branch.parts && change_whole(branch.cell, first, whole)) return;
    shadow_.split(branch);
    for_each_block<Part::bits>(
        first, end, [&](Address from, Address to) { visit(branch.part(from), from, to); });
    if (!whole) return;
    const auto& parts = branch.parts->all;
    const auto is_alike = [&](const Part& part) {
      return part.is_uniform() && part.cell == parts[0].cell;
    };
    if (!std::ranges::all_of(parts, is_alike)) return;
    accesses_.release(branch.cell = parts[0].cell, (1U << fan_bits) - 1);
    branch.parts.reset();
  }

  void visit(Leaf& leaf, Address first, Address end) {
    const bool whole = end - first == Address{1} << Leaf::bits;
    if (leaf.is_uniform() && change_whole(leaf.cell, first, whole)) return;
    if (leaf.cells || (first | end) % (1U << word_bits) != 0) return visit_cells(leaf, first, end);
    visit_words(leaf, first >> Leaf::bits << Leaf::bits, Leaf::mask_of(first, end));
  }

  /// `start` is the leaf's first byte.
  void visit_words(Leaf& leaf, Address start, Mask words) {
    words = shadow_.change_parts(
        leaf, start, words, [&](Cell cell, Address address) { return changed(cell, address); });
    for_each_run(words, start, word_bits,
                 [&](Address first, Address end) { visit_cells(leaf, first, end); });
  }

  Cell changed(Cell cell, Address address) {
    for (const Outcome& outcome : known()) {
      if (outcome.before == cell) return outcome.after;
    }
    const Cell value = change_(cell, address);
    Outcome& oldest = outcomes_[changes_++ % outcomes_.size()];
    accesses_.assign(oldest.after, value);
    accesses_.assign(oldest.before, cell);
    return value;
  }

 private:
  /// It holds references, so that its records are not reused.
  struct Outcome {
    Cell before;
    Cell after;
  };

  struct PageStep {
    Shape shape;
    Page before;
    Page after;
  };

  /// A quick way for a store over a page that has only a few different cells. Returns false unless
  /// they all become equal.
  bool unify(Page& page, Address start) {
    std::array<Cell, 2> found;
    std::size_t count = 0;
    Cell value;
    const auto agrees = [&](Cell cell, Address address) {
      if (count != 0 && (cell == found[0] || cell == found[count - 1])) return true;
      if (count == found.size()) return false;
      found[count++] = cell;
      const Cell before = std::exchange(value, changed(cell, address));
      return count == 1 || before == value;
    };
    for (const Leaf& leaf : page.parts->all) {
      if (leaf.cells) return false;
      if (leaf.pattern != nullptr) leaf.pattern->prefetch_first_parts();
    }
    for (const Leaf& leaf : page.parts->all) {
      const Pattern* pattern = leaf.pattern;
      if (pattern == nullptr && !agrees(leaf.cell, start)) return false;
      for (unsigned part = 0; pattern != nullptr && part < pattern->parts; ++part) {
        const auto word = static_cast<Address>(std::countr_zero(pattern->masks[part]));
        if (!agrees(pattern->cells[part], start + (word << word_bits))) return false;
      }
      start += Address{1} << Leaf::bits;
    }
    shadow_.assign(page, Page{value});
    return true;
  }

  std::span<Outcome> known() { return {outcomes_.data(), std::min(changes_, outcomes_.size())}; }

  /// Makes the change and returns true, unless the cell's bytes must be split for it.
  bool change_whole(Cell& cell, Address address, bool whole) {
    const Cell value = changed(cell, address);
    if (whole) accesses_.assign(cell, value);
    return cell == value;
  }

  void visit_cells(Leaf& leaf, Address first, Address end) {
    const bool whole = end - first == Address{1} << Leaf::bits;
    const auto alignment = static_cast<unsigned>(std::countr_zero(first | end));
    if (alignment < leaf.shift) shadow_.refine(leaf, alignment);
    Cell* const last = &leaf.cell_at(end - 1);
    for (Cell* cell = &leaf.cell_at(first); cell <= last;) {
      std::uint32_t count = 1;
      while (cell + count <= last && cell[count] == *cell) ++count;
      const Cell old = *cell;
      const Cell value = changed(old, first);
      cell = std::fill_n(cell, count, value);
      accesses_.retain(value, count);
      accesses_.release(old, count);
      first += Address{count} << leaf.shift;
    }
    if (!whole) return;
    const std::span cells(leaf.cells.get(), last + 1);
    if (!std::ranges::all_of(cells, [&](Cell cell) { return cell == cells[0]; })) return;
    accesses_.release(cells[0], static_cast<std::uint32_t>(cells.size()) - 1);
    leaf = {{cells[0]}};
  }

  Shadow& shadow_;
  AccessTable& accesses_;
  Change change_;
  std::size_t changes_ = 0;
  std::array<Outcome, 4> outcomes_;
  std::vector<PageStep> page_steps_;
};

/// A pass over some words of many leaves. Those that were alike stay so, and share their pattern.
class Shadow::ScatteredPass {
 public:
  ScatteredPass(Shadow& shadow, Change change) : shadow_(shadow), pass_(shadow, change) {}
  ScatteredPass(const ScatteredPass&) = delete;
  ScatteredPass& operator=(const ScatteredPass&) = delete;
  ~ScatteredPass() {
    for (Step& step : std::span(steps_).first(std::min(made_, steps_.size()))) {
      shadow_.release(step.before, 1);
      shadow_.release(step.after, 1);
    }
  }

  /// `action` changes the leaves of the page that has [first, end), in this shape.
  template <class Action>
  void visit_page(Address first, Address end, const Pass::Shape& shape, const Action& action) {
    Page& page = shadow_.page_at(first);
    const auto change_leaves = [&] {
      shadow_.split(page);
      action(page);
      count_references();
    };
    if (end - first != Address{1} << Page::bits) return change_leaves();
    pass_.visit_page(page, shape, change_leaves);
  }

  void visit(Address first, Address end) { pass_.visit(first, end); }

  /// For a whole page, whose first byte is `start`. Returns false unless it has one cell.
  bool visit_uniform(Address start, std::span<const Mask> masks) {
    Page& page = shadow_.page_at(start);
    if (page.parts) return false;
    pass_.visit_page(page, {0, masks}, [&] {
      const auto touched = std::ranges::find_if(masks, [](Mask mask) { return mask != 0; });
      const Address first = start + (static_cast<Address>(touched - masks.begin()) << Leaf::bits) +
                            (static_cast<Address>(std::countr_zero(*touched)) << word_bits);
      shadow_.split(page, masks, pass_.changed(page.cell, first));
    });
    return true;
  }

  /// `start` is the leaf's first byte.
  [[gnu::always_inline]] void visit(Leaf& leaf, Address start, Mask words) {
    for (Step& step : std::span(steps_).first(std::min(made_, steps_.size()))) {
      if (step.words != words || step.before != leaf || leaf.cells) continue;
      static_cast<Contents&>(leaf) = step.after;
      ++step.uncounted;
      has_uncounted_ = true;
      return;
    }
    take_new_step(leaf, start, words);
  }

 private:
  struct Step {
    Mask words = 0;
    Contents before;
    Contents after;
    std::uint32_t uncounted = 0;  ///< So many leaves have taken it, and not moved their references.
  };

  void take_new_step(Leaf& leaf, Address start, Mask words) {
    count_references();
    // Words that are picked at random never repeat, and nor does a pattern of one leaf.
    Mask& tried = tried_[slot_for(words, tried_.size())];
    if (leaf.cells || (leaf.pattern != nullptr && leaf.pattern->references == 1) ||
        std::exchange(tried, words) != words)
      return pass_.visit_words(leaf, start, words);
    Step& step = steps_[made_++ % steps_.size()];
    shadow_.assign(step.before, leaf);
    pass_.visit_words(leaf, start, words);
    shadow_.assign(step.after, leaf);
    step.words = leaf.cells ? 0 : words;
  }

  void count_references() {
    if (!std::exchange(has_uncounted_, false)) return;
    for (const Step& step : steps_) shadow_.retain(step.after, step.uncounted);
    for (Step& step : steps_) shadow_.release(step.before, std::exchange(step.uncounted, 0));
  }

  Shadow& shadow_;
  Pass pass_;
  std::size_t made_ = 0;
  bool has_uncounted_ = false;
  std::array<Step, 8> steps_;
  std::array<Mask, 64> tried_{};
};

void Shadow::update_words(Leaf& leaf, Address start, Mask words, Change change) {
  words = change_parts(leaf, start, words, change);
  if (words != 0) Pass(*this, change).visit_words(leaf, start, words);
}

void Shadow::update_all(const Span& span, Change change) {
  if (span.block_bytes == 0) return;
  if (span.dense()) return Pass(*this, change).visit(span.first, span.first + span.bytes());
  const bool is_in_words = (span.first | span.block_bytes | span.stride) % (1U << word_bits) == 0;
  if (is_in_words && span.block_bytes < span.stride && span.stride < 1U << Leaf::bits)
    return update_blocks_of_words(span, change);
  update_blocks(span, change);
}

void Shadow::update_blocks(const Span& span, Change change) {
  constexpr std::size_t page_bytes = std::size_t{1} << Page::bits;
  Pass pass(*this, change);
  // To keep pages alike, one is copied for each offset at which the blocks start in a page.
  constexpr std::size_t blocks_for_a_copy = 128;
  if (span.block_bytes >= span.stride || span.stride > page_bytes ||
      span.extent() < 4 * page_bytes ||
      span.blocks < blocks_for_a_copy * (span.stride / std::gcd(span.stride, page_bytes))) {
    for (std::size_t block = 0; block < span.blocks; ++block) {
      const Address first = span.first + (block * span.stride);
      pass.visit(first, first + span.block_bytes);
    }
    return;
  }
  for_each_block<Page::bits>(
      span.first, span.first + span.extent(), [&](Address first, Address end) {
        const std::size_t phase = (first - span.first) % span.stride;
        const auto change_blocks = [&] {
          for (Address block = first - phase; block < end; block += span.stride) {
            if (block + span.block_bytes > first)
              pass.visit(std::max(block, first), std::min(block + span.block_bytes, end));
          }
        };
        end - first == page_bytes ? pass.visit_page(page_at(first), {phase}, change_blocks)
                                  : change_blocks();
      });
}

void Shadow::update_blocks_of_words(const Span& span, Change change) {
  // In words: the blocks of a leaf that starts with one, and how far into the next leaf one starts.
  const auto stride = static_cast<unsigned>(span.stride >> word_bits);
  const Mask block = Leaf::mask_of(0, span.block_bytes);
  Mask blocks = 0;
  for (unsigned word = 0; word < 64; word += stride) blocks |= block << word;
  const unsigned slip = 64 % stride;
  ScatteredPass pass(*this, change);
  const auto change_page = [&](Address first, Address end) {
    const Address start = first >> Leaf::bits << Leaf::bits;
    const std::size_t lead = start > span.first
                                 ? span.stride - 1 - ((start - span.first - 1) % span.stride)
                                 : (span.first - start) % span.stride;
    auto phase = static_cast<unsigned>(lead >> word_bits);
    pass.visit_page(first, end, {phase}, [&](Page& page) {
      for_each_block<Leaf::bits>(first, end, [&](Address from, Address to) {
        const Mask words =
            ((blocks << phase) | (block >> (stride - phase))) & Leaf::mask_of(from, to);
        if (words != 0) pass.visit(page.part(from), from >> Leaf::bits << Leaf::bits, words);
        phase += (phase < slip ? stride : 0) - slip;
      });
    });
  };
  for_each_block<Page::bits>(span.first, span.first + span.extent(), change_page);
}

void Shadow::update(const Bitmap& bitmap, Change change) {
  ScatteredPass pass(*this, change);
  const unsigned bits = bitmap.shift + 6;
  const Address stop = bitmap.first + (bitmap.masks.size() << bits);
  for_each_block<Page::bits>(bitmap.first, stop, [&](Address first, Address end) {
    const std::span masks =
        bitmap.masks.subspan((first - bitmap.first) >> bits, (end - first) >> bits);
    if (std::ranges::all_of(masks, [](Mask mask) { return mask == 0; })) return;
    if (std::ranges::all_of(masks, [](Mask mask) { return mask == all_words; }))
      return pass.visit(first, end);
    if (bitmap.shift == word_bits && masks.size() == 1U << fan_bits &&
        pass.visit_uniform(first, masks))
      return;
    pass.visit_page(first, end, {0, masks}, [&](Page& page) {
      for (Address start = first; const Mask mask : masks) {
        if (bitmap.shift != word_bits) {
          for_each_run(mask, start, bitmap.shift,
                       [&](Address from, Address to) { pass.visit(from, to); });
        } else if (mask != 0) {
          pass.visit(page.part(start), start, mask);
        }
        start += Address{1} << bits;
      }
    });
  });
}

std::pair<Cell, unsigned> Shadow::branch_at(Address address) {
  const Chunk* chunk = find(address >> Chunk::bits);
  if (chunk == nullptr) return {{}, Chunk::bits};
  if (!chunk->parts) return {chunk->cell, Chunk::bits};
  return {chunk->part(address).cell, Page::bits};
}

Cell Shadow::at(Address address) {
  const Leaf* leaf = find_leaf(address);
  if (leaf == nullptr) return branch_at(address).first;
  if (leaf->cells) return leaf->cell_at(address);
  if (leaf->pattern == nullptr) return leaf->cell;
  return leaf->pattern->cells[leaf->pattern->part_at(Leaf::mask_of(address, address + 1))];
}

Address Shadow::find_first(const Leaf& leaf, Address first, Address end, bool unwritten) {
  if (leaf.cells) {
    while (first < end && leaf.cell_at(first).is_unwritten() != unwritten)
      first = ((first >> leaf.shift) + 1) << leaf.shift;
    return std::min(first, end);
  }
  if (leaf.pattern == nullptr) return leaf.cell.is_unwritten() == unwritten ? first : end;
  const Pattern& pattern = *leaf.pattern;
  Mask left = Leaf::mask_of(first, end);
  Mask words = 0;
  for (unsigned part = 0; left != 0; ++part) {
    const Mask mask = pattern.masks[part] & left;
    if (mask == 0) continue;
    left ^= mask;
    if (pattern.cells[part].is_unwritten() == unwritten) words |= mask;
  }
  if (words == 0) return end;
  return std::max(first, (first >> Leaf::bits << Leaf::bits) +
                             (static_cast<Address>(std::countr_zero(words)) << word_bits));
}

Address Shadow::find_first(Address first, Address end, bool unwritten) {
  const auto end_of_block = [&](unsigned bits) {
    return std::min(end, ((first >> bits) + 1) << bits);
  };
  while (first < end) {
    if (const Leaf* leaf = find_leaf(first)) {
      for (const Address page_end = end_of_block(Page::bits); first < page_end; ++leaf) {
        const Address stop = end_of_block(Leaf::bits);
        first = find_first(*leaf, first, stop, unwritten);
        if (first != stop) return first;
      }
    } else {
      const auto [cell, bits] = branch_at(first);
      if (cell.is_unwritten() == unwritten) return first;
      first = end_of_block(bits);
    }
  }
  return end;
}

void Shadow::clear(Address start, std::size_t bytes, FunctionRef<void(Cell, Address)> on_clear) {
  const auto empty = [&](Cell cell, Address address) {
    if (cell != Cell{}) on_clear(cell, address);
    return Cell{};
  };
  Pass pass(*this, empty);
  for_each_block<Chunk::bits>(start, start + bytes, [&](Address first, Address end) {
    if (Chunk* chunk = find(first >> Chunk::bits)) pass.visit(*chunk, first, end);
  });
}

}  // namespace shmemlab::sim::check
