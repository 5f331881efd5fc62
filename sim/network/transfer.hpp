#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include "sim/network/events.hpp"

namespace shmemlab::sim {

/// Copies bytes [begin, end) of the shape, counted as if it had no gaps.
void copy_shape(std::byte* dest, const std::byte* source, const Shape& shape, std::size_t begin,
                std::size_t end);

/// Carries out an atomic, and returns the old value.
std::uint64_t perform(const Atomic& atomic, std::byte* word);

/// What an operation carries: data that is delivered in pieces, and then an atomic. Either may be
/// missing.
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
  /// Where the data goes, or else the atomic's word.
  [[nodiscard]] Range destination() const;
  /// The destination from the first piece that has not been delivered to the last.
  [[nodiscard]] Range missing() const;
  /// Its process is null unless the source is still to be read.
  [[nodiscard]] Range source() const { return shape_.source_at<Memory>(source_); }
  [[nodiscard]] bool torn() const { return pieces_left_ != 0 && pieces_left_ != all_pieces(); }
  [[nodiscard]] std::size_t copied_bytes() const { return large_copy_ ? bytes_ - begin_ : 0; }
  [[nodiscard]] bool writes_same_place_as(const Transfer& other) const;

 private:
  static constexpr std::size_t max_pieces = 16;

  void cut_into_pieces();
  [[nodiscard]] std::uint32_t all_pieces() const;
  bool deliver(std::size_t begin, std::size_t end);
  bool deliver_atomic();
  void note_delivery(std::uint64_t old);

  Memory dest_;
  Memory source_;  ///< Without a process once the data has been copied.
  Shape shape_;
  std::size_t begin_ = 0;  ///< The bytes before this were delivered by take_copy().
  std::size_t bytes_ = 0;
  std::size_t piece_bytes_ = 0;
  std::uint32_t pieces_left_ = 0;  ///< A bit for each piece.
  bool returning_ = false;
  events::Tags tags_;
  Memory word_;
  Atomic atomic_;
  Memory fetched_;
  std::array<std::byte, small_copy_bytes> small_copy_{};
  std::unique_ptr<std::byte[]> large_copy_;
};

}  // namespace shmemlab::sim
