#include "hw/network/outgoing.hpp"

#include <algorithm>
#include <cstring>

#include "hw/gpu/kernel_memory.hpp"

namespace shmemlab::hw {
namespace {

constexpr std::size_t pinned_buffers = 32;
constexpr std::size_t plain_bytes = 32 * kib;
constexpr std::size_t most_spare_buffers = 256;

}  // namespace

std::byte* Outgoing::Message::append(const Record& record) {
  const std::size_t start = std::exchange(bytes, record.next_after(bytes));
  std::memcpy(data + start, &record, sizeof record);
  return data + record.payload_after(start);
}

Outgoing::Outgoing(Messenger& messenger, Gpu* gpu)
    : messenger_(messenger),
      pinned_memory_(allocate_for(gpu, Gpu::Memory::pinned, pinned_buffers * message_bytes)),
      peers_(static_cast<std::size_t>(messenger.size())) {
  for (std::size_t index = 0; index < pinned_buffers; ++index)
    pinned_.push_back(pinned_memory_.get() + (index * message_bytes));
}

Outgoing::Message& Outgoing::open(int pe, std::size_t room, bool pinned) {
  Peer& peer = peers_[static_cast<std::size_t>(pe)];
  peer.open ? close(peer) : opened_.push_back(pe);
  ++peer.unsent;
  Message& message = peer.open.emplace(Message{.pe = pe});
  if (pinned && !pinned_.empty()) {
    message.capacity = message_bytes;
    message.data = pinned_.back();
    pinned_.pop_back();
    return message;
  }
  message.capacity = std::max(sizeof(MessageHeader) + room, plain_bytes);
  if (message.capacity == plain_bytes && !spare_.empty()) {
    message.own = std::move(spare_.back());
    spare_.pop_back();
  } else {
    message.own = std::make_unique_for_overwrite<std::byte[]>(message.capacity);
  }
  message.data = message.own.get();
  return message;
}

void Outgoing::close(Peer& peer) {
  if (peer.open) closed_.push_back(std::move(*peer.open));
  peer.open.reset();
}

void Outgoing::close_all() {
  for (const int pe : opened_) close(peers_[static_cast<std::size_t>(pe)]);
  opened_.clear();
}

void Outgoing::send(std::uint64_t landed, FunctionRef<MessageHeader(const Message&)> stamp) {
  for (; !closed_.empty() && closed_.front().filled_at <= landed; closed_.pop_front()) {
    Message& message = sending_.emplace_back(std::move(closed_.front()));
    --peers_[static_cast<std::size_t>(message.pe)].unsent;
    const MessageHeader header = stamp(message);
    std::memcpy(message.data, &header, sizeof header);
    message.request = messenger_.begin_send(message.pe, {message.data, message.bytes});
  }
}

bool Outgoing::reap() {
  // They mostly end in order, but one to a slow PE must not hold the others' buffers.
  std::size_t misses = 0;
  const std::size_t before = sending_.size();
  std::erase_if(sending_, [&](Message& message) {
    if (misses > pinned_buffers || !messenger_.has_ended(message.request, nullptr)) {
      ++misses;
      return false;
    }
    if (message.is_pinned()) {
      pinned_.push_back(message.data);
    } else if (message.capacity == plain_bytes && spare_.size() < most_spare_buffers) {
      spare_.push_back(std::move(message.own));
    }
    return true;
  });
  return sending_.size() != before;
}

}  // namespace shmemlab::hw
