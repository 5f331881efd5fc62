#include "sim/network/transfer.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "sim/system/sanitizer.hpp"

namespace shmemlab::sim {
namespace {

/// Most runs are one word, for which a call of memmove costs several times the copy. But that call
/// is where AddressSanitizer checks the program's buffers.
[[gnu::always_inline]] inline void move_bytes(void* dest, const void* source, std::size_t bytes) {
  if (bytes == sizeof(std::uint64_t) && !has_address_sanitizer()) {
    std::memmove(dest, source, sizeof(std::uint64_t));
  } else if (bytes == sizeof(std::uint32_t) && !has_address_sanitizer()) {
    std::memmove(dest, source, sizeof(std::uint32_t));
  } else {
    // Hides the size, or the compiler would copy a word itself here too.
    asm("" : "+r"(bytes));
    std::memmove(dest, source, bytes);
  }
}

/// Calls `action(block, offset in it, bytes)` for the parts of [begin, end).
template <class Action>
void for_each_run(const Shape& shape, std::size_t begin, std::size_t end, const Action& action) {
  if (shape.blocks == 1) return action(0, begin, end - begin);
  if (begin >= end) return;
  const std::size_t block_bytes = shape.block_bytes;
  std::size_t offset = begin % block_bytes;
  for (std::size_t block = begin / block_bytes; begin < end; ++block, offset = 0) {
    const std::size_t bytes = std::min(block_bytes - offset, end - begin);
    action(block, offset, bytes);
    begin += bytes;
  }
}

/// A wait never sees half an element, nor half a word of an untyped put. No type is longer than
/// the limit, but a replayed trace may claim anything.
std::size_t granule_of(const Shape& shape) {
  constexpr std::size_t longest = 128;
  if (shape.element_bytes == 1 && shape.blocks == 1) return sizeof(std::uint64_t);
  return std::min(shape.element_bytes, longest);
}

std::size_t round_up(std::size_t value, std::size_t multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

}  // namespace

void copy_shape(std::byte* dest, const std::byte* source, const Shape& shape, std::size_t begin,
                std::size_t end) {
  for_each_run(shape, begin, end, [&](std::size_t block, std::size_t offset, std::size_t bytes) {
    move_bytes(dest + (block * shape.dest_stride) + offset,
               source + (block * shape.source_stride) + offset, bytes);
  });
}

std::uint64_t perform(const Atomic& atomic, std::byte* word) {
  return visit_word(atomic.bytes, [&]<class Word>(Word old) -> std::uint64_t {
    move_bytes(&old, word, sizeof old);
    const auto value = static_cast<Word>(atomic.applied_to(old));
    if (value != old) move_bytes(word, &value, sizeof value);
    return old;
  });
}

void Transfer::carry(Memory dest, Memory source, const Shape& shape) {
  dest_ = dest;
  data_.source = source;
  if (shape.blocks != 1) strided_ = std::make_unique<Gaps>(Gaps{shape});
  bytes_ = shape.bytes();
  granule_ = static_cast<std::uint8_t>(granule_of(shape));
  cut_into_pieces();
}

void Transfer::deliver_head(std::size_t bytes) {
  deliver(0, bytes);
  if (strided_) {
    strided_->delivered = bytes;
  } else {
    dest_ = dest_ + bytes;
    data_.source = data_.source + bytes;
  }
  bytes_ -= bytes;
  cut_into_pieces();
}

void Transfer::take_copy(std::size_t limit) {
  if (bytes_ > limit) deliver_head(std::min(round_up(bytes_ - limit, granule_), bytes_));
  const std::byte* source = data_.source.address;
  holds_copy_ = true;
  if (bytes_ > small_copy_bytes) large_copy_.reset(new std::byte[bytes_]);
  std::byte* next = copy();
  if (!strided_) return move_bytes(next, source, bytes_);
  const auto [shape, delivered] = *strided_;
  for_each_run(
      shape, delivered, delivered + bytes_,
      [&, stride = shape.source_stride](std::size_t block, std::size_t offset, std::size_t bytes) {
        move_bytes(next, source + (block * stride) + offset, bytes);
        next += bytes;
      });
}

void Transfer::then_apply(Memory word, const Atomic& atomic, Memory fetched) {
  word_ = word;
  atomic_ = atomic;
  fetches_ = fetched.address != nullptr;
  if (fetches_) dest_ = fetched;
}

bool Transfer::deliver_piece(std::size_t skipped) {
  if (pieces_left_ == 0) return deliver_atomic();
  std::uint32_t candidates = pieces_left_;
  for (; skipped > 0; --skipped) candidates &= candidates - 1;
  const auto piece = static_cast<unsigned>(std::countr_zero(candidates));
  pieces_left_ &= ~(1U << piece);
  const std::size_t begin = piece * piece_bytes_;
  const bool woke = deliver(begin, std::min(begin + piece_bytes_, bytes_));
  if (done()) note_delivery(0);
  return woke;
}

bool Transfer::deliver_rest() {
  bool woke = false;
  while (pieces_left_ != 0) {
    const std::uint32_t left = pieces_left_;
    const auto first = static_cast<unsigned>(std::countr_zero(left));
    const unsigned last = first + static_cast<unsigned>(std::countr_one(left >> first));
    pieces_left_ &= ~0U << last;
    woke |= deliver(first * piece_bytes_, std::min(last * piece_bytes_, bytes_));
  }
  if (has_atomic()) return deliver_atomic() || woke;
  note_delivery(0);
  return woke;
}

Transfer::Range Transfer::destination() const {
  if (pieces_left_ == 0 && has_atomic()) return atomic_word();
  return shape().dest_at<Memory>(dest_);
}

Transfer::Range Transfer::missing() const {
  if (!torn() || strided_) return destination();
  const std::size_t begin = std::countr_zero(pieces_left_) * piece_bytes_;
  const std::size_t end = std::bit_width(pieces_left_) * piece_bytes_;
  return {dest_ + begin, std::min(end, bytes_) - begin};
}

bool Transfer::writes_same_place_as(const Transfer& other) const {
  const Range mine = destination();
  const Range theirs = other.destination();
  return overlap(mine.first.address, mine.extent(), theirs.first.address, theirs.extent());
}

void Transfer::cut_into_pieces() {
  if (bytes_ == granule_) {
    piece_bytes_ = bytes_;
    pieces_left_ = all_pieces_ = 1;
    return;
  }
  piece_bytes_ = round_up((bytes_ / max_pieces) + 1, granule_);
  pieces_left_ = all_pieces_ =
      static_cast<std::uint16_t>((1U << ((bytes_ + piece_bytes_ - 1) / piece_bytes_)) - 1);
}

bool Transfer::deliver(std::size_t begin, std::size_t end) {
  if (strided_) return deliver_strided(begin, end);
  std::byte* dest = dest_.resident();
  move_bytes(dest + begin, (holds_copy_ ? copy() : data_.source.resident()) + begin, end - begin);
  return (dest_ + begin).changed(end - begin);
}

bool Transfer::deliver_strided(std::size_t begin, std::size_t end) {
  const auto [shape, delivered] = *strided_;
  std::byte* dest = dest_.resident();
  if (holds_copy_) {
    const std::byte* next = copy() + begin;
    for_each_run(
        shape, delivered + begin, delivered + end,
        [&, stride = shape.dest_stride](std::size_t block, std::size_t offset, std::size_t bytes) {
          move_bytes(dest + (block * stride) + offset, next, bytes);
          next += bytes;
        });
  } else {
    copy_shape(dest, data_.source.resident(), shape, begin, end);
  }
  return dest_.changed(shape.dest_extent());
}

bool Transfer::deliver_atomic() {
  const Memory word = std::exchange(word_, {});
  const std::uint64_t old = perform(atomic_, word.resident());
  publish(events::AtomicApplied{tags_, atomic_, old});
  note_delivery(old);
  if (fetches_) {
    static_assert(std::endian::native == std::endian::little);
    carry(dest_, {}, {.block_bytes = atomic_.bytes, .element_bytes = atomic_.bytes});
    returning_ = holds_copy_ = true;
    std::memcpy(copy(), &old, sizeof old);
  }
  return word.changed(atomic_.bytes);
}

void Transfer::note_delivery(std::uint64_t old) {
  if (tags_.traced == 0) return;
  const void* dest = bytes_ != 0 ? dest_.resident() : nullptr;
  publish(events::Delivered{tags_, old, dest});
  tags_.traced = 0;
}

}  // namespace shmemlab::sim
