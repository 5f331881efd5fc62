#include "hw/network/messages.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "hw/gpu/kernel_memory.hpp"

namespace shmemlab::hw {
namespace {

constexpr Aperture::CopyQueue service_queue = Aperture::CopyQueue::service;
/// The cost that one PE may have on its way to another, and the least that a message costs. So a
/// fast sender fills neither MPI's queue of unexpected messages nor the target's replies.
constexpr std::uint64_t window = 2 * mib;
constexpr std::uint64_t least_cost = 16 * kib;
constexpr std::size_t longest_unpooled = kib;

}  // namespace

Messages::Messages(const Communicator& job, const AddressSpace& memory, HostAccess& access,
                   Gpu* gpu)
    : communicator_(job.split(0)),
      memory_(memory),
      access_(access),
      peers_(static_cast<std::size_t>(job.size())),
      buffers_(allocate_for(gpu, Gpu::Memory::pinned, 2 * buffers_each_way * buffer_bytes)),
      receives_(buffers_each_way) {
  for (std::size_t index = 0; index < buffers_each_way; ++index) {
    post_receive(index);
    pool_.push_back(buffers_.get() + ((buffers_each_way + index) * buffer_bytes));
  }
}

Messages::~Messages() {
  for (Messenger::Request& receive : receives_) messenger_.cancel(receive);
}

bool Messages::has_room(WorldPe target) const {
  return !pool_.empty() && sent(target) - completed(target) < window;
}

void Messages::put(Remote dest, const void* source, const Shape& shape) {
  request(dest.pe, {.kind = Kind::put, .at = dest.at, .shape = shape}, source);
}

void Messages::get(void* dest, Remote source, const Shape& shape) {
  request(source.pe, {.kind = Kind::get, .at = source.at, .local = dest, .shape = shape}, nullptr);
}

void Messages::apply(Remote word, const Atomic& atomic, void* fetched) {
  request(word.pe,
          {.kind = Kind::atomic,
           .at = word.at,
           .local = fetched,
           .shape = {atomic.bytes},
           .atomic = atomic},
          nullptr);
}

void Messages::request(WorldPe target, Header header, const void* payload) {
  header.sequence = peers_[static_cast<std::size_t>(target)].sent +=
      std::max(header.shape.bytes(), least_cost);
  send(static_cast<int>(target), header, payload);
}

void Messages::send(int pe, const Header& header, const void* payload) {
  const std::size_t payload_bytes = payload != nullptr ? header.shape.bytes() : 0;
  Send& send = sends_.emplace_back();
  if (!pool_.empty() &&
      (payload_bytes > longest_unpooled || (payload != nullptr && access_.in_gpu_heap(payload)))) {
    send.pooled = pool_.back();
    pool_.pop_back();
  } else {
    send.own.resize(sizeof header + payload_bytes);
  }
  std::byte* message = send.pooled != nullptr ? send.pooled : send.own.data();
  std::memcpy(message, &header, sizeof header);
  if (payload != nullptr)
    access_.copy(service_queue, message + sizeof header, payload, packing(header.shape));
  send.request = messenger_.begin_send(pe, {message, sizeof header + payload_bytes});
}

void Messages::post_receive(std::size_t index) {
  receives_[index] =
      messenger_.begin_receive({buffers_.get() + (index * buffer_bytes), buffer_bytes});
}

void Messages::serve(int sender, std::byte* message) {
  Header header;
  std::memcpy(&header, message, sizeof header);
  std::byte* payload = message + sizeof header;
  Peer& from = peers_[static_cast<std::size_t>(sender)];
  const auto reply = [&](const void* data) {
    header.kind = Kind::data;
    from.owed_receipt = 0;
    send(sender, header, data);
  };
  switch (header.kind) {
    case Kind::put:
      access_.begin_copy(service_queue, memory_.local(header.at), payload, unpacking(header.shape));
      from.owed_receipt = header.sequence;
      break;
    case Kind::get: reply(memory_.local(header.at)); break;
    case Kind::atomic: {
      const std::uint64_t old =
          access_.apply_as_owner(header.at, header.atomic, header.local != nullptr, payload);
      from.owed_receipt = header.sequence;
      if (header.local != nullptr) reply(&old);
      break;
    }
    case Kind::data:
      access_.begin_copy(service_queue, header.local, payload, unpacking(header.shape));
      [[fallthrough]];
    case Kind::receipt: from.completed = header.sequence;
  }
}

bool Messages::reap_sends() {
  const std::size_t before = sends_.size();
  // They mostly end in order, but one to a slow PE must not hold the others' buffers.
  std::size_t misses = 0;
  std::erase_if(sends_, [&](Send& send) {
    if (misses > buffers_each_way || !messenger_.has_ended(send.request, nullptr)) {
      ++misses;
      return false;
    }
    if (send.pooled != nullptr) pool_.push_back(send.pooled);
    return true;
  });
  return sends_.size() != before;
}

// Copies to a GPU run while the next messages arrive. Nobody hears of them before they have landed.
bool Messages::progress() {
  std::array<int, buffers_each_way> senders{};
  std::size_t count = 0;
  for (; count < buffers_each_way; ++count) {
    const std::size_t index = (next_receive_ + count) % buffers_each_way;
    if (!messenger_.has_ended(receives_[index], &senders.at(count))) break;
    serve(senders.at(count), buffers_.get() + (index * buffer_bytes));
  }
  if (count != 0) access_.finish_service();
  for (std::size_t served = 0; served < count; ++served) {
    post_receive(std::exchange(next_receive_, (next_receive_ + 1) % buffers_each_way));
    const int sender = senders.at(served);
    if (const std::uint64_t owed =
            std::exchange(peers_[static_cast<std::size_t>(sender)].owed_receipt, 0)) {
      send(sender, {.sequence = owed}, nullptr);
    }
  }
  return reap_sends() || count != 0;
}

}  // namespace shmemlab::hw
