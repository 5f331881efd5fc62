// The queue through which kernels hand operations to the proxy. It is a ring; see ring.hpp.
#pragma once

#include "hw/device/chunks.hpp"
#include "hw/device/flagged.hpp"

namespace shmemlab::device {

struct Command {
  enum class Kind : std::uint8_t { put, get, atomic, fence, quiet };
  /// Where the local side of a transfer is. In the payload, its blocks have no gaps.
  enum class Data : std::uint8_t { in_slot, in_payload, in_heap };

  Kind kind = Kind::quiet;
  Data data = Data::in_slot;
  /// The thread waits for an answer, and clears that when it has no more use for the slots.
  bool awaited = false;
  AtomicOp op = AtomicOp::fetch;
  std::uint8_t unused[3]{};
  std::uint8_t spare = 0;
  WorldPe pe{};
  Segment segment = Segment::heap;
  std::uint64_t offset = 0;
  std::uint64_t block_bytes = 0;
  /// A put's own bytes, or an atomic's operand and expected value; for the payload, the number of
  /// blocks and their remote stride; for the heap, the local address.
  std::uint64_t words[2]{};

  [[nodiscard]] SHMEMLAB_HOST_DEVICE Remote remote() const { return {pe, {segment, offset}}; }
};

struct Queue {
  /// What each slot has of `payloads`. A command takes as many slots as its payload needs.
  static constexpr std::size_t payload_bytes = 128;
  /// A word from each lane of a wave must fit one command.
  static constexpr std::size_t least_payload = 64 * sizeof(std::uint64_t);

  Slot<Command>* slots = nullptr;  ///< Null if the job has no proxy.
  std::uint64_t size = 0;          ///< A power of two.
  /// It has room for one payload after its end, so none wraps round.
  std::byte* payloads = nullptr;
  std::uint64_t* freed = nullptr;    ///< In pinned memory.
  std::uint64_t* tickets = nullptr;  ///< In the heap's region, where the host can read it too.

  [[nodiscard]] SHMEMLAB_HOST_DEVICE Slot<Command>& slot(std::uint64_t ticket) const {
    return slots[ticket & (size - 1)];
  }
  [[nodiscard]] SHMEMLAB_HOST_DEVICE std::byte* payload(std::uint64_t ticket) const {
    return payloads + ((ticket & (size - 1)) * payload_bytes);
  }
  [[nodiscard]] SHMEMLAB_HOST_DEVICE std::size_t longest_payload() const {
    const std::size_t share = size * payload_bytes / 8;
    return share < least_payload ? least_payload : at_most(share, chunk_bytes);
  }
  [[nodiscard]] SHMEMLAB_HOST_DEVICE std::size_t all_payload_bytes() const {
    return (size * payload_bytes) + longest_payload();
  }

  [[nodiscard]] SHMEMLAB_HOST_DEVICE static unsigned slots_for(const Command& command) {
    if (command.data != Command::Data::in_payload) return 1;
    return static_cast<unsigned>(((command.block_bytes * command.words[0]) + payload_bytes - 1) /
                                 payload_bytes);
  }
};

}  // namespace shmemlab::device
