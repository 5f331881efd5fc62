// The messages that a PE is filling or sending. Those to one PE leave in order.
#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "hw/gpu/gpu.hpp"
#include "hw/network/records.hpp"
#include "hw/process/messenger.hpp"
#include "src/support/function_ref.hpp"

namespace shmemlab::hw {

/// The room of the longest message: a chunk, in up to 64 records.
inline constexpr std::size_t message_bytes =
    sizeof(MessageHeader) + chunk_bytes + (64 * (sizeof(Record) + Record::padding));

class Outgoing {
 public:
  struct Message {
    int pe = 0;
    std::byte* data = nullptr;
    std::size_t capacity = 0;
    std::size_t bytes = sizeof(MessageHeader);
    std::unique_ptr<std::byte[]> own;  ///< Null if the message is in a pinned buffer.
    /// It cannot leave until this many of the heap service's operations have landed.
    std::uint64_t filled_at = 0;
    std::uint64_t sequence = 0;  ///< Of the latest request to the PE, up to this message.
    /// The PE's requests up to this one have their data in this message or in earlier ones.
    std::uint64_t answers = 0;
    Messenger::Request request;

    [[nodiscard]] bool is_pinned() const { return !own; }
    /// Returns where the record's payload goes.
    std::byte* append(const Record& record);
  };

  Outgoing(Messenger& messenger, Gpu* gpu);

  [[nodiscard]] bool has_pinned_buffer() const { return !pinned_.empty(); }
  /// The PE's open message, if it has one.
  [[nodiscard]] Message* open_to(int pe) {
    std::optional<Message>& open = peers_[static_cast<std::size_t>(pe)].open;
    return open ? &*open : nullptr;
  }
  /// Whether a message to the PE has yet to leave.
  [[nodiscard]] bool holds_any_for(int pe) const {
    return peers_[static_cast<std::size_t>(pe)].unsent != 0;
  }
  [[nodiscard]] bool has_closed() const { return !closed_.empty(); }
  [[nodiscard]] bool is_empty() const {
    return opened_.empty() && closed_.empty() && sending_.empty();
  }

  /// Begins a message with at least this much room, and closes the PE's last. It is pinned if that
  /// is wished for and a buffer is free.
  Message& open(int pe, std::size_t room, bool pinned);
  void close_all();
  /// Sends the closed messages that are filled. `stamp` gives each its header.
  void send(std::uint64_t landed, FunctionRef<MessageHeader(const Message&)> stamp);
  /// Frees those that have left, and returns whether there were any.
  bool reap();

 private:
  struct Peer {
    std::optional<Message> open;
    std::size_t unsent = 0;
  };

  void close(Peer& peer);

  Messenger& messenger_;
  std::shared_ptr<std::byte> pinned_memory_;
  std::vector<std::byte*> pinned_;                   ///< The free ones of its buffers.
  std::vector<std::unique_ptr<std::byte[]>> spare_;  ///< Plain buffers of the usual size.
  std::vector<Peer> peers_;
  std::vector<int> opened_;  ///< The PEs that have an open message.
  std::deque<Message> closed_;
  std::deque<Message> sending_;
};

}  // namespace shmemlab::hw
