// What is in a message between two PEs' networks: a header, and then records.
#pragma once

#include "src/backend/transport.hpp"

namespace shmemlab::hw {

struct alignas(16) MessageHeader {
  std::uint64_t bytes = 0;     ///< Of the whole message.
  std::uint64_t sequence = 0;  ///< That of the sender's latest request so far.
  std::uint64_t receipt = 0;   ///< The receiver's requests up to this one have taken effect.
};

/// An operation on the receiver's memory, or the data that answers one of the receiver's. Data
/// comes in the order in which it was asked for.
struct Record {
  enum class Kind : std::uint8_t { put, get, atomic, fetching_atomic, data };

  Kind kind = Kind::put;
  bool follows_fence = false;
  AtomicOp op = AtomicOp::fetch;
  Segment segment = Segment::heap;
  std::uint64_t offset = 0;
  std::uint32_t block_bytes = 0;
  std::uint32_t blocks = 1;
  /// The stride in the segment, or an atomic's operand and expected value.
  std::uint64_t words[2]{};

  [[nodiscard]] Symmetric at() const { return {segment, offset}; }
  [[nodiscard]] Shape shape() const { return {block_bytes, blocks, words[0], words[0]}; }
  [[nodiscard]] std::size_t payload_bytes() const {
    return kind == Kind::put || kind == Kind::data ? shape().bytes() : 0;
  }
  /// The most that it takes of a message.
  [[nodiscard]] std::size_t room() const { return sizeof(Record) + payload_bytes() + padding; }

  /// A payload is aligned as its place in the segment is, so that a copy splits no word.
  [[nodiscard]] std::size_t payload_after(std::size_t start) const {
    const std::size_t end = start + sizeof(Record);
    return payload_bytes() == 0 ? end : end + ((offset - end) % 16);
  }
  [[nodiscard]] std::size_t next_after(std::size_t start) const {
    return align_up(payload_after(start) + payload_bytes(), alignof(Record));
  }

  static constexpr std::size_t padding = 24;
};

}  // namespace shmemlab::hw
