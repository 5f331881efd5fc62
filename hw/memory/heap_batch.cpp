#include "hw/memory/heap_batch.hpp"

#include <algorithm>

namespace shmemlab::hw {
namespace {

constexpr unsigned steps_a_level = 4;

/// A thread has 128 bytes in flight, and eight threads read a line of the host's memory at once.
unsigned size_class(std::size_t bytes) {
  if (bytes <= kib) return bytes <= 16 ? 0 : 1;
  return bytes <= 4 * kib ? 2 : 3;
}

}  // namespace

unsigned HeapOperation::sharers_log2() const {
  constexpr unsigned by_class[steps_a_level] = {0, 3, 5, 10};
  return by_class[size_class(shape.bytes())];
}

HeapBatch::Use HeapBatch::use_of(const HeapOperation& operation) {
  using Kind = HeapOperation::Kind;
  if (operation.kind != Kind::atomic) return operation.kind == Kind::read ? Use::read : Use::write;
  if (operation.atomic.op == AtomicOp::fetch) return Use::read;
  if (operation.atomic.op != AtomicOp::add) return Use::write;
  return operation.host != nullptr ? Use::fetch_add : Use::add;
}

// A strided operation counts for all between its first byte and its last.
template <class Visitor>
void HeapBatch::for_each_stretch(const HeapOperation& operation, const Visitor& visit) {
  constexpr std::uint64_t all = UINT64_MAX;
  const Shape& shape = operation.shape;
  const std::size_t extent = ((shape.blocks - 1) * operation.stride()) + shape.block_bytes;
  const std::uint64_t first_word = address_of(operation.heap) / 8;
  const std::uint64_t last_word = (address_of(operation.heap) + extent - 1) / 8;
  const std::uint64_t first = first_word / 64;
  const std::uint64_t last = last_word / 64;
  if (last - first >= stretch_count) {
    for (Stretch& stretch : stretches_) visit(stretch, all);
    return;
  }
  for (std::uint64_t number = first; number <= last; ++number) {
    // Neighbours stay neighbours, but the multiples of a large power of two are spread.
    const std::uint64_t index = number + ((number / stretch_count) * 1237);
    const std::uint64_t words = (number == first ? all << (first_word % 64) : all) &
                                (number == last ? all >> (63 - (last_word % 64)) : all);
    visit(stretches_[index % stretch_count], words);
  }
}

void HeapBatch::add(const HeapOperation& operation) {
  const bool is_atomic = operation.kind == HeapOperation::Kind::atomic;
  const Use use = use_of(operation);
  std::uint64_t level = is_atomic ? std::max(floor_, top_transfer_ + 1) : floor_;
  for_each_stretch(operation, [&](Stretch& stretch, std::uint64_t words) {
    if (stretch.level < first_level_) stretch = {};
    if ((stretch.used_words & words) == 0) return;
    const bool conflicts =
        (stretch.words & words) != 0 && (use == Use::write || use != stretch.use);
    level = std::max(level, stretch.level + (conflicts ? 1 : 0));
  });
  for_each_stretch(operation, [&](Stretch& stretch, std::uint64_t words) {
    stretch.used_words |= words;
    if (stretch.level > level) return;
    if (stretch.level < level) stretch = {level, 0, stretch.used_words, use};
    stretch.words |= words;
    if (stretch.use != use) stretch.use = Use::write;
  });
  top_ = std::max(top_, level);
  if (!is_atomic) top_transfer_ = std::max(top_transfer_, level);
  const std::size_t step =
      ((level - first_level_) * steps_a_level) + size_class(operation.shape.bytes());
  if (steps_.size() <= step) steps_.resize(align_up(step + 1, steps_a_level));
  steps_[step].emplace_back(operation).step = step;
  ++size_;
}

void HeapBatch::take(std::vector<HeapOperation>& operations) {
  operations.clear();
  for (std::size_t step = 0; operations.size() != size_; ++step) {
    operations.insert(operations.end(), steps_[step].begin(), steps_[step].end());
    steps_[step].clear();
  }
  size_ = 0;
  first_level_ = floor_ = top_ + 1;
}

}  // namespace shmemlab::hw
