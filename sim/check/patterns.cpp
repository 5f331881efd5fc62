// The forms of a leaf of shadow memory: one cell, a pattern of a few, or a cell for each element.

#include "sim/check/shadow.hpp"

namespace shmemlab::sim::check {

void Shadow::retain(Contents contents, std::uint32_t times) {
  if (contents.pattern == nullptr) return accesses_.retain(contents.cell, times);
  contents.pattern->references += times;
}

void Shadow::release(Contents contents, std::uint32_t times) {
  Pattern* old = contents.pattern;
  if (old == nullptr) return accesses_.release(contents.cell, times);
  if ((old->references -= times) != 0) return;
  for (const Cell cell : std::span(old->cells).first(old->parts)) accesses_.release(cell);
  spare_patterns_.push_back(old);
}

Shadow::Pattern& Shadow::own_pattern(Contents& contents) {
  Pattern* shared = contents.pattern;
  if (shared != nullptr && shared->references == 1) return *shared;
  if (spare_patterns_.empty()) spare_patterns_.push_back(&patterns_.emplace_back());
  Pattern& own = *spare_patterns_.back();
  spare_patterns_.pop_back();
  if (shared != nullptr) {
    own = *shared;
    --shared->references;
    for (const Cell cell : std::span(own.cells).first(own.parts)) accesses_.retain(cell);
  } else {
    own.parts = 1;
    own.masks[0] = all_words;
    own.cells[0] = std::exchange(contents.cell, {});
  }
  own.references = 1;
  return *(contents.pattern = &own);
}

bool Shadow::assign_words(Contents& contents, Mask words, Cell value) {
  Pattern& pattern = own_pattern(contents);
  const unsigned from = pattern.part_at(words);
  unsigned to = 0;
  while (to != pattern.parts && pattern.cells[to] != value) ++to;
  if (to == pattern.parts) {
    if (pattern.masks[from] == words) return accesses_.assign(pattern.cells[from], value), true;
    if (to == Pattern::most_parts) return false;
    ++pattern.parts;
    pattern.masks[to] = 0;
    accesses_.retain(pattern.cells[to] = value);
  }
  pattern.masks[to] |= words;
  if ((pattern.masks[from] &= ~words) != 0) return true;
  accesses_.release(pattern.cells[from]);
  pattern.masks[from] = pattern.masks[--pattern.parts];
  pattern.cells[from] = pattern.cells[pattern.parts];
  if (pattern.parts == 1) assign(contents, {value});
  return true;
}

void Shadow::refine(Leaf& leaf, unsigned shift) {
  const Pattern* pattern = leaf.pattern;
  if (pattern != nullptr) {
    Mask edges = 0;
    for (const Mask mask : std::span(pattern->masks).first(pattern->parts))
      edges |= mask ^ (mask << 1U);
    constexpr Mask odd_words = 0xaaaaaaaaaaaaaaaaU;
    shift = std::min(shift, (edges & odd_words) != 0 ? word_bits : word_bits + 1);
  }
  const unsigned count = 1U << (Leaf::bits - shift);
  auto finer = std::make_unique<Cell[]>(count);
  for (unsigned index = 0; index < count; ++index) {
    const unsigned offset = index << shift;
    finer[index] = leaf.cells ? leaf.cell_at(offset)
                   : pattern != nullptr
                       ? pattern->cells[pattern->part_at(Mask{1} << (offset >> word_bits))]
                       : leaf.cell;
    accesses_.retain(finer[index]);
  }
  for (const Cell cell :
       std::span(leaf.cells.get(), leaf.cells ? 1U << (Leaf::bits - leaf.shift) : 0))
    accesses_.release(cell);
  assign(leaf, {});
  leaf.cells = std::move(finer);
  leaf.shift = shift;
}

}  // namespace shmemlab::sim::check
