// The forms of a leaf of shadow memory: one cell, a pattern of a few, or a cell for each element.
// And those of a page: one cell, leaves that it shares, or leaves of its own.

#include <algorithm>

#include "sim/check/shadow.hpp"

namespace shmemlab::sim::check {

void Shadow::split(Chunk& chunk) {
  if (chunk.parts) return;
  chunk.parts = new Chunk::Parts;
  for (Page& page : chunk.parts->all) page.cell = chunk.cell;
  accesses_.retain(std::exchange(chunk.cell, {}), (1U << fan_bits) - 1);
}

void Shadow::split(Page& page) {
  if (page.owns_parts()) return;
  const auto shared = std::exchange(page.parts, new Page::Parts);
  if (!shared) {
    for (Leaf& leaf : page.parts->all) leaf.cell = page.cell;
    return accesses_.retain(std::exchange(page.cell, {}), (1U << fan_bits) - 1);
  }
  for (Leaf* copy = page.parts->all.data(); const Leaf& leaf : shared->all) {
    retain(static_cast<Contents&>(*copy) = leaf, 1);
    if (leaf.cells) {
      copy->shift = leaf.shift;
      copy->cells = std::make_unique<Cell[]>(leaf.all_cells().size());
      std::ranges::copy(leaf.all_cells(), copy->cells.get());
      for (const Cell cell : leaf.all_cells()) accesses_.retain(cell);
    }
    ++copy;
  }
}

void Shadow::split(Page& page, std::span<const Mask> masks, Cell value) {
  if (value == page.cell) return;
  const Cell old = std::exchange(page.cell, {});
  page.parts = new Page::Parts;
  std::uint32_t with_old = 0;
  std::uint32_t with_value = 0;
  for (std::size_t index = 0; Leaf & leaf : page.parts->all) {
    const Mask words = masks[index++];
    if (words == 0 || words == all_words) {
      leaf.cell = words == 0 ? old : value;
      ++(words == 0 ? with_old : with_value);
    } else if (index > 1 && words == masks[index - 2]) {
      ++(leaf.pattern = (&leaf - 1)->pattern)->references;
    } else {
      leaf.pattern = new Pattern(old, words, value);
      ++with_old;
      ++with_value;
    }
  }
  accesses_.retain(value, with_value);
  accesses_.retain(old, with_old);
  accesses_.release(old);
}

void Shadow::assign(Page& page, const Page& value) {
  accesses_.assign(page.cell, value.cell);
  const auto old = std::exchange(page.parts, value.parts);
  if (!old || old->use_count() != 1) return;
  for (const Leaf& leaf : old->all) {
    release(leaf, 1);
    for (const Cell cell : leaf.all_cells()) accesses_.release(cell);
  }
}

void Shadow::retain(Contents contents, std::uint32_t times) {
  if (contents.pattern == nullptr) return accesses_.retain(contents.cell, times);
  contents.pattern->references += times;
}

void Shadow::release(Contents contents, std::uint32_t times) {
  Pattern* old = contents.pattern;
  if (old == nullptr) return accesses_.release(contents.cell, times);
  if ((old->references -= times) != 0) return;
  for (const Cell cell : std::span(old->cells).first(old->parts)) accesses_.release(cell);
  delete old;
}

Shadow::Pattern& Shadow::copy_pattern(Contents& contents) {
  --contents.pattern->references;
  Pattern& own = *new Pattern(*contents.pattern);
  for (const Cell cell : std::span(own.cells).first(own.parts)) accesses_.retain(cell);
  own.references = 1;
  return *(contents.pattern = &own);
}

bool Shadow::assign_words(Contents& contents, unsigned from, Mask words, Cell value) {
  if (contents.pattern == nullptr) {
    contents.pattern = new Pattern(std::exchange(contents.cell, {}), words, value);
    accesses_.retain(value);
    return true;
  }
  Pattern& pattern = own_pattern(contents);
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
  if (pattern.parts == 1) assign(contents, Contents{value});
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
  for (const Cell cell : leaf.all_cells()) accesses_.release(cell);
  assign(leaf, Contents{});
  leaf.cells = std::move(finer);
  leaf.shift = shift;
}

}  // namespace shmemlab::sim::check
