#include "sim/network/transfer.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace shmemlab::sim {
namespace {

/// Calls `action(block, offset in it, bytes)` for the parts of [begin, end).
template <class Action>
void for_each_run(const Shape& shape, std::size_t begin, std::size_t end, const Action& action) {
  if (shape.blocks == 1) return action(0, begin, end - begin);
  while (begin < end) {
    const std::size_t offset = begin % shape.block_bytes;
    const std::size_t bytes = std::min(shape.block_bytes - offset, end - begin);
    action(begin / shape.block_bytes, offset, bytes);
    begin += bytes;
  }
}

/// A wait never sees half an element, nor half a word of an untyped put.
std::size_t granule_of(const Shape& shape) {
  return shape.element_bytes == 1 && shape.blocks == 1 ? sizeof(std::uint64_t)
                                                       : shape.element_bytes;
}

std::size_t round_up(std::size_t value, std::size_t multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

}  // namespace

void copy_shape(std::byte* dest, const std::byte* source, const Shape& shape, std::size_t begin,
                std::size_t end) {
  for_each_run(shape, begin, end, [&](std::size_t block, std::size_t offset, std::size_t bytes) {
    std::memmove(dest + (block * shape.dest_stride) + offset,
                 source + (block * shape.source_stride) + offset, bytes);
  });
}

std::uint64_t perform(const Atomic& atomic, std::byte* word) {
  static_assert(std::endian::native == std::endian::little);
  std::uint64_t old = 0;
  std::memcpy(&old, word, atomic.bytes);
  const std::uint64_t value = atomic.applied_to(old);
  if (value != old) std::memcpy(word, &value, atomic.bytes);
  return old;
}

void Transfer::carry(Memory dest, Memory source, const Shape& shape) {
  dest_ = dest;
  source_ = source;
  shape_ = shape;
  bytes_ = shape.bytes();
  cut_into_pieces();
}

void Transfer::take_copy(std::size_t limit) {
  if (bytes_ > limit) {
    const std::size_t head = round_up(bytes_ - limit, granule_of(shape_));
    deliver(0, head);
    begin_ = head;
    cut_into_pieces();
  }
  const std::size_t held = bytes_ - begin_;
  if (held > small_copy_.size()) large_copy_ = std::make_unique_for_overwrite<std::byte[]>(held);
  std::byte* copy = large_copy_ ? large_copy_.get() : small_copy_.data();
  for_each_run(
      shape_, begin_, bytes_, [&](std::size_t block, std::size_t offset, std::size_t bytes) {
        std::memcpy(copy, source_.address + (block * shape_.source_stride) + offset, bytes);
        copy += bytes;
      });
  source_ = {};
}

void Transfer::then_apply(Memory word, const Atomic& atomic, Memory fetched) {
  word_ = word;
  atomic_ = atomic;
  fetched_ = fetched;
}

bool Transfer::deliver_piece(std::size_t skipped) {
  if (pieces_left_ == 0) return deliver_atomic();
  std::uint32_t candidates = pieces_left_;
  for (; skipped > 0; --skipped) candidates &= candidates - 1;
  const auto piece = static_cast<unsigned>(std::countr_zero(candidates));
  pieces_left_ &= ~(1U << piece);
  const std::size_t begin = begin_ + (piece * piece_bytes_);
  const bool woke = deliver(begin, std::min(begin + piece_bytes_, bytes_));
  if (done()) note_delivery(0);
  return woke;
}

bool Transfer::deliver_rest() {
  bool woke = false;
  while (pieces_left_ != 0) {
    const auto first = static_cast<unsigned>(std::countr_zero(pieces_left_));
    const unsigned last = first + static_cast<unsigned>(std::countr_one(pieces_left_ >> first));
    pieces_left_ &= ~0U << last;
    woke |=
        deliver(begin_ + (first * piece_bytes_), std::min(begin_ + (last * piece_bytes_), bytes_));
  }
  if (has_atomic()) return deliver_atomic() || woke;
  note_delivery(0);
  return woke;
}

Transfer::Range Transfer::destination() const {
  if (pieces_left_ == 0 && has_atomic()) return {word_, atomic_.bytes};
  return shape_.dest_at<Memory>(dest_);
}

Transfer::Range Transfer::missing() const {
  if (!torn() || shape_.blocks != 1) return destination();
  const std::size_t begin = begin_ + (std::countr_zero(pieces_left_) * piece_bytes_);
  const std::size_t end = begin_ + (std::bit_width(pieces_left_) * piece_bytes_);
  return {dest_ + begin, std::min(end, bytes_) - begin};
}

bool Transfer::writes_same_place_as(const Transfer& other) const {
  const Range mine = destination();
  const Range theirs = other.destination();
  return overlap(mine.first.address, mine.extent(), theirs.first.address, theirs.extent());
}

void Transfer::cut_into_pieces() {
  const std::size_t bytes = bytes_ - begin_;
  piece_bytes_ = round_up((bytes / max_pieces) + 1, granule_of(shape_));
  pieces_left_ = all_pieces();
}

std::uint32_t Transfer::all_pieces() const {
  return (1U << ((bytes_ - begin_ + piece_bytes_ - 1) / piece_bytes_)) - 1;
}

bool Transfer::deliver(std::size_t begin, std::size_t end) {
  std::byte* dest = dest_.resident();
  if (source_.process != nullptr) {
    copy_shape(dest, source_.resident(), shape_, begin, end);
  } else {
    const std::byte* copy =
        (large_copy_ ? large_copy_.get() : small_copy_.data()) + (begin - begin_);
    for_each_run(shape_, begin, end, [&](std::size_t block, std::size_t offset, std::size_t bytes) {
      std::memcpy(dest + (block * shape_.dest_stride) + offset, copy, bytes);
      copy += bytes;
    });
  }
  if (shape_.blocks == 1) return (dest_ + begin).changed(end - begin);
  return dest_.changed(shape_.dest_extent());
}

bool Transfer::deliver_atomic() {
  const Memory word = std::exchange(word_, {});
  const std::uint64_t old = perform(atomic_, word.resident());
  publish(events::AtomicApplied{tags_, atomic_, old});
  note_delivery(old);
  if (fetched_.address != nullptr) {
    returning_ = true;
    carry(fetched_, {}, {.block_bytes = atomic_.bytes, .element_bytes = atomic_.bytes});
    std::memcpy(small_copy_.data(), &old, sizeof old);
  }
  return word.changed(atomic_.bytes);
}

void Transfer::note_delivery(std::uint64_t old) {
  if (tags_.traced == 0) return;
  const void* dest = dest_.process != nullptr ? dest_.resident() : nullptr;
  publish(events::Delivered{tags_, old, dest});
  tags_.traced = 0;
}

}  // namespace shmemlab::sim
