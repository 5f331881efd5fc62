#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "sim/network/events.hpp"
#include "sim/system/running_task.hpp"

namespace shmemlab::sim {

/// Copies bytes [begin, end) of the shape, counted as if it had no gaps.
void copy_shape(std::byte* dest, const std::byte* source, const Shape& shape, std::size_t begin,
                std::size_t end);

/// Carries out an atomic, and returns the old value.
std::uint64_t perform(const Atomic& atomic, std::byte* word);

/// What an operation carries: data that is delivered in pieces, and then an atomic. Either may be
/// missing. Millions may be pending, so what only a strided or a long one needs is kept apart.
class Transfer {
 public:
  using Range = Strided<Memory>;

  static constexpr std::size_t small_copy_bytes = 16;

  /// The source is read when the data is delivered.
  void carry(Memory dest, Memory source, const Shape& shape);
  /// Reads the source now. All but the last `limit` bytes are delivered now, so no fence may hold
  /// them back.
  void take_copy(std::size_t limit);
  /// `fetched`, if it has an address, receives the old value.
  void then_apply(Memory word, const Atomic& atomic, Memory fetched = {});

  void tag(events::Tags tags) { tags_ = tags; }
  /// Makes one that is done ready for another operation.
  void reset() {
    bytes_ = 0;
    tags_ = {};
    holds_copy_ = returning_ = false;
    large_copy_.reset();
    strided_.reset();
  }

  // These return whether they woke a thread.
  /// `skipped` of the pieces that are left come before it. After the last one, it is the atomic.
  bool deliver_piece(std::size_t skipped);
  bool deliver_rest();

  [[nodiscard]] bool done() const { return pieces_left_ == 0 && word_.address == nullptr; }
  /// The update has happened, and only its old value is still on its way.
  [[nodiscard]] bool only_returning() const { return returning_; }
  [[nodiscard]] std::size_t pieces_left() const {
    return static_cast<std::size_t>(std::popcount(pieces_left_));
  }
  [[nodiscard]] bool has_atomic() const { return word_.address != nullptr; }
  /// Only while it has an atomic.
  [[nodiscard]] Range atomic_word() const { return {word_, atomic_.bytes}; }
  /// Where the data goes, or else the atomic's word.
  [[nodiscard]] Range destination() const;
  /// The destination from the first piece that has not been delivered to the last.
  [[nodiscard]] Range missing() const;
  /// Its process is null unless the source is still to be read.
  [[nodiscard]] Range source() const {
    return shape().source_at<Memory>(holds_copy_ || bytes_ == 0 ? Memory{} : data_.source);
  }
  [[nodiscard]] bool torn() const { return pieces_left_ != 0 && pieces_left_ != all_pieces_; }
  [[nodiscard]] std::size_t copied_bytes() const { return large_copy_ ? bytes_ : 0; }
  [[nodiscard]] bool writes_same_place_as(const Transfer& other) const;

 private:
  static constexpr std::size_t max_pieces = 16;

  struct Gaps {
    Shape shape;
    std::size_t delivered = 0;  ///< The bytes that take_copy() has delivered.
  };
  /// The program never sees the copy, so nothing need be told that it is freed.
  struct FreeUnobserved {
    void operator()(const std::byte* copy) const {
      const OutsideEmulation outside;
      delete[] copy;
    }
  };
  union Data {
    Data() : source() {}
    Memory source;
    std::array<std::byte, small_copy_bytes> small_copy;
  };

  [[nodiscard]] Shape shape() const { return strided_ ? strided_->shape : Shape{bytes_}; }
  [[nodiscard]] std::byte* copy() {
    return large_copy_ ? large_copy_.get() : data_.small_copy.data();
  }
  void cut_into_pieces();
  bool deliver(std::size_t begin, std::size_t end);
  void deliver_head(std::size_t bytes);
  bool deliver_strided(std::size_t begin, std::size_t end);
  bool deliver_atomic();
  void note_delivery(std::uint64_t old);

  Memory dest_;  ///< Of the data, or of the value that the atomic fetches.
  Data data_;
  Memory word_;
  std::size_t bytes_ = 0;  ///< Without those that take_copy() has delivered.
  std::size_t piece_bytes_ = 0;
  std::uint16_t pieces_left_ = 0;  ///< A bit for each piece.
  std::uint16_t all_pieces_ = 0;
  std::uint8_t granule_ = 1;  ///< A piece is a multiple of this many bytes.
  bool holds_copy_ = false;
  bool fetches_ = false;
  bool returning_ = false;
  events::Tags tags_;
  Atomic atomic_;
  std::unique_ptr<std::byte[], FreeUnobserved> large_copy_;
  std::unique_ptr<Gaps> strided_;  ///< Null for one block.
};

}  // namespace shmemlab::sim
