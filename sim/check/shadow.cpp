#include "sim/check/shadow.hpp"

#include <algorithm>
#include <bit>

namespace shmemlab::sim::check {

/// Applies one change to the bytes [first, end), and merges the parts that it leaves equal.
class Shadow::Pass {
 public:
  Pass(AccessTable& accesses, Change change) : accesses_(accesses), change_(change) {}
  Pass(const Pass&) = delete;
  Pass& operator=(const Pass&) = delete;
  ~Pass() {
    accesses_.assign(&before_, 1, {});
    accesses_.assign(&after_, 1, {});
  }

  /// Calls `action` for the bytes in each block of 2^bits.
  template <unsigned bits, class Action>
  static void for_each_block(Address first, Address end, const Action& action) {
    while (first < end) {
      const Address stop = std::min(end, ((first >> bits) + 1) << bits);
      action(first, stop);
      first = stop;
    }
  }

  template <class Part>
  void visit(Branch<Part>& branch, Address first, Address end) {
    const bool whole = end - first == Address{1} << branch.bits;
    if (!branch.parts) {
      if (change_whole(branch.cell, first, whole)) return;
      branch.parts = std::make_unique<Part[]>(1U << fan_bits);
      for (Part& part : std::span(branch.parts.get(), 1U << fan_bits))
        accesses_.assign(&part.cell, 1, branch.cell);
      accesses_.assign(&branch.cell, 1, {});
    }
    for_each_block<Part::bits>(
        first, end, [&](Address from, Address to) { visit(branch.part(from), from, to); });
    if (!whole) return;
    const std::span parts(branch.parts.get(), 1U << fan_bits);
    const auto is_alike = [&](const Part& part) {
      return part.is_uniform() && part.cell == parts[0].cell;
    };
    if (!std::ranges::all_of(parts, is_alike)) return;
    accesses_.assign(&branch.cell, 1, parts[0].cell);
    for (Part& part : parts) accesses_.assign(&part.cell, 1, {});
    branch.parts.reset();
  }

  void visit(Leaf& leaf, Address first, Address end) {
    const bool whole = end - first == Address{1} << Leaf::bits;
    if (!leaf.cells && change_whole(leaf.cell, first, whole)) return;
    const auto alignment = static_cast<unsigned>(std::countr_zero(first | end));
    if (alignment < leaf.shift) refine(leaf, alignment);
    Cell* const last = &leaf.cell_at(end - 1);
    for (Cell* cell = &leaf.cell_at(first); cell <= last;) {
      std::uint32_t count = 1;
      while (cell + count <= last && cell[count] == *cell) ++count;
      accesses_.assign(cell, count, changed(*cell, first));
      cell += count;
      first += Address{count} << leaf.shift;
    }
    if (!whole) return;
    const std::span cells(leaf.cells.get(), last + 1);
    if (std::ranges::count(cells, cells[0]) != std::ssize(cells)) return;
    accesses_.assign(&leaf.cell, 1, cells[0]);
    accesses_.assign(cells.data(), static_cast<std::uint32_t>(cells.size()), {});
    leaf = {leaf.cell};
  }

  /// For the elements of a strided span that each have a cell already. Returns how many it changed.
  std::size_t visit_elements(Shadow& shadow, Address first, std::size_t bytes, std::size_t count,
                             std::size_t stride) {
    std::uint32_t alike = 0;  // So many cells have gone from `before_` to `after_`.
    std::size_t done = 0;
    for (; done != count && alike != UINT32_MAX / 2; ++done, first += stride) {
      Cell* cell = shadow.exactly(first, bytes);
      if (cell == nullptr) break;
      if (!begun_ || *cell != before_) {
        accesses_.exchange(before_, after_, std::exchange(alike, 0));
        changed(*cell, first);
      }
      *cell = after_;
      ++alike;
    }
    accesses_.exchange(before_, after_, alike);
    return done;
  }

 private:
  Cell changed(Cell cell, Address address) {
    if (!std::exchange(begun_, true) || cell != before_) {
      accesses_.assign(&before_, 1, cell);
      accesses_.assign(&after_, 1, change_(cell, address));
    }
    return after_;
  }

  /// Makes the change and returns true, unless the cell's bytes must be split for it.
  bool change_whole(Cell& cell, Address address, bool whole) {
    const Cell value = changed(cell, address);
    if (whole) accesses_.assign(&cell, 1, value);
    return cell == value;
  }

  void refine(Leaf& leaf, unsigned shift) {
    auto finer = std::make_unique<Cell[]>(1U << (Leaf::bits - shift));
    const std::uint32_t each = 1U << (leaf.shift - shift);
    Cell* to = finer.get();
    for (Cell& cell :
         std::span(leaf.cells ? leaf.cells.get() : &leaf.cell, 1U << (Leaf::bits - leaf.shift))) {
      accesses_.assign(std::exchange(to, to + each), each, cell);
      accesses_.assign(&cell, 1, {});
    }
    leaf.cells = std::move(finer);
    leaf.shift = shift;
  }

  AccessTable& accesses_;
  Change change_;
  bool begun_ = false;
  /// The last change's input and result. They hold references, so that their records are not
  /// reused.
  Cell before_;
  Cell after_;
};

void Shadow::update(const Span& span, Change change) {
  Pass pass(accesses_, change);
  const bool dense = span.dense();
  const std::size_t bytes = dense ? span.bytes() : span.block_bytes;
  for (std::size_t block = 0; block < (dense ? 1 : span.blocks); ++block) {
    if (!dense) {
      block += pass.visit_elements(*this, span.first + (block * span.stride), bytes,
                                   span.blocks - block, span.stride);
      if (block == span.blocks) return;
    }
    const Address start = span.first + (block * span.stride);
    Pass::for_each_block<Chunk::bits>(start, start + bytes, [&](Address first, Address end) {
      Chunk* chunk = find(first >> Chunk::bits);
      pass.visit(chunk != nullptr ? *chunk : chunks_[first >> Chunk::bits], first, end);
    });
  }
}

std::pair<const Cell*, unsigned> Shadow::part_at(Address address) {
  static constexpr Cell empty;
  const Chunk* chunk = find(address >> Chunk::bits);
  if (chunk == nullptr) return {&empty, Chunk::bits};
  if (!chunk->parts) return {&chunk->cell, Chunk::bits};
  const Page& page = chunk->part(address);
  if (!page.parts) return {&page.cell, Page::bits};
  const Leaf& leaf = page.part(address);
  return {leaf.cells ? &leaf.cell_at(address) : &leaf.cell, leaf.shift};
}

void Shadow::clear(Address start, std::size_t bytes, FunctionRef<void(Cell, Address)> on_clear) {
  const auto empty = [&](Cell cell, Address address) {
    if (cell != Cell{}) on_clear(cell, address);
    return Cell{};
  };
  Pass pass(accesses_, empty);
  Pass::for_each_block<Chunk::bits>(start, start + bytes, [&](Address first, Address end) {
    if (Chunk* chunk = find(first >> Chunk::bits)) pass.visit(*chunk, first, end);
  });
}

}  // namespace shmemlab::sim::check
