#include "hw/network/messages.hpp"

#include <algorithm>
#include <cstring>

#include "hw/gpu/kernel_memory.hpp"

namespace shmemlab::hw {
namespace {

using Kind = Record::Kind;

/// The cost that one PE may have on its way to another, and the least that a message costs. So a
/// fast sender fills neither MPI's queue of unexpected messages nor the target's replies.
constexpr std::uint64_t window = 8 * mib;
constexpr std::uint64_t message_cost = 32 * kib;
/// MPI may fill all posted receives in one call, and nothing else gets on meanwhile.
constexpr std::size_t most_posted_receives = 2;

Record transfer_record(Kind kind, const Shape& shape, std::size_t stride) {
  return {.kind = kind,
          .block_bytes = static_cast<std::uint32_t>(shape.block_bytes),
          .blocks = static_cast<std::uint32_t>(shape.blocks),
          .words = {stride}};
}

Record data_for(Record request) {
  request.kind = Kind::data;
  return request;
}

}  // namespace

Messages::Messages(const Communicator& job, const AddressSpace& memory, HostAccess& access,
                   Gpu* gpu, bool guards_atomics)
    : communicator_(job.split(0)),
      memory_(memory),
      access_(access),
      peers_(static_cast<std::size_t>(job.size())),
      outgoing_(messenger_, gpu),
      incoming_(allocate_for(gpu, Gpu::Memory::pinned, receive_buffers * message_bytes)) {
  if (gpu != nullptr) heap_.emplace(memory, access, *gpu, guards_atomics);
  post_receives();
}

Messages::~Messages() {
  for (Messenger::Request& receive : receives_) messenger_.cancel(receive);
}

bool Messages::has_room(WorldPe target) const {
  return outgoing_.has_pinned_buffer() && sent(target) - completed(target) < window;
}

void Messages::put(Remote dest, const void* source, const Shape& shape) {
  request(dest, transfer_record(Kind::put, shape, shape.dest_stride), source, shape);
}

void Messages::get(void* dest, Remote source, const Shape& shape) {
  peer(static_cast<int>(source.pe)).awaited.push_back({byte_at(dest, 0), shape.dest_stride});
  request(source, transfer_record(Kind::get, shape, shape.source_stride), nullptr, shape);
}

void Messages::apply(Remote word, const Atomic& atomic, void* fetched) {
  if (fetched != nullptr) peer(static_cast<int>(word.pe)).awaited.push_back({byte_at(fetched, 0)});
  request(word,
          {.kind = fetched != nullptr ? Kind::fetching_atomic : Kind::atomic,
           .op = atomic.op,
           .block_bytes = atomic.bytes,
           .words = {atomic.operand, atomic.expected}},
          nullptr, {atomic.bytes});
}

bool Messages::wants_pinned(const Record& record, const void* source) const {
  return record.payload_bytes() > kib || (source != nullptr && access_.in_gpu_heap(source));
}

Outgoing::Message& Messages::message_for(int pe, const Record& record, bool pinned) {
  Outgoing::Message* open = outgoing_.open_to(pe);
  const bool is_full = open != nullptr && open->bytes + record.room() > open->capacity;
  if (open != nullptr && !is_full &&
      (open->is_pinned() || !pinned || !outgoing_.has_pinned_buffer())) {
    return *open;
  }
  // Pinned buffers are long, so they also serve a stream that has filled a message.
  Outgoing::Message& message = outgoing_.open(pe, record.room(), pinned || is_full);
  message.sequence = peer(pe).sent;
  message.answers = peer(pe).served;
  return message;
}

void Messages::request(Remote remote, Record record, const void* source, const Shape& shape) {
  const auto pe = static_cast<int>(remote.pe);
  Peer& target = peer(pe);
  record.segment = remote.at.segment;
  record.offset = remote.at.offset;
  record.follows_fence = std::exchange(target.fences, fences_) != fences_;
  Outgoing::Message& message = message_for(pe, record, wants_pinned(record, source));
  const bool is_first = message.bytes == sizeof(MessageHeader);
  message.sequence = target.sent += (is_first ? message_cost : 0) + sizeof record + shape.bytes();
  append_copy(message, record, byte_at(source, 0), shape);
  // The target can work on the last message while this one is filled.
  if (is_first && outgoing_.has_closed()) {
    if (heap_) heap_->progress();
    send_filled();
  }
}

/// `source` is null if the record has no payload.
void Messages::append_copy(Outgoing::Message& message, const Record& record,
                           const std::byte* source, const Shape& shape) {
  std::byte* payload = message.append(record);
  if (source == nullptr) return;
  if (!heap_ || !access_.in_gpu_heap(source))
    return copy_each_block(payload, source, packing(shape), copy_on_host);
  if (!message.is_pinned()) {
    heap_->finish();
    return access_.copy(Aperture::CopyQueue::service, payload, source, packing(shape));
  }
  heap_->add({HeapOperation::Kind::read, const_cast<std::byte*>(source), payload, shape});
  message.filled_at = heap_->added();
}

void Messages::finish_reading() {
  if (heap_) heap_->finish();
}

void Messages::write(std::byte* dest, std::byte* payload, const Shape& shape) {
  if (heap_ && access_.in_gpu_heap(dest))
    return heap_->add({HeapOperation::Kind::write, dest, payload, shape});
  if (!device::fits_request(address_of(dest), shape, true))
    return copy_each_block(dest, payload, unpacking(shape), copy_on_host);
  std::uint64_t words[2]{};
  std::memcpy(words, payload, shape.block_bytes);
  platform::put_words(dest, words[0], words[1], shape.block_bytes);
}

void Messages::serve_atomic(int sender, const Record& record) {
  std::byte* word = memory_.local(record.at());
  const Atomic atomic{record.op, static_cast<std::uint8_t>(record.block_bytes), record.words[0],
                      record.words[1]};
  const Record data = data_for(record);
  Outgoing::Message* reply =
      record.kind == Kind::fetching_atomic ? &message_for(sender, data, false) : nullptr;
  std::byte* fetched = reply != nullptr ? reply->append(data) : nullptr;
  if (heap_ && access_.in_gpu_heap(word)) {
    heap_->add({HeapOperation::Kind::atomic, word, fetched, {atomic.bytes}, atomic});
    if (reply != nullptr) reply->filled_at = heap_->added();
    return;
  }
  const std::uint64_t old = platform::apply(word, atomic);
  if (fetched != nullptr) std::memcpy(fetched, &old, atomic.bytes);
}

void Messages::serve(int sender, const Record& record, std::byte* payload) {
  Shape shape = record.shape();
  if (record.kind == Kind::data) {
    const Destination dest = peer(sender).awaited.front();
    peer(sender).awaited.pop_front();
    shape.dest_stride = dest.stride;
    return write(dest.address, payload, shape);
  }
  std::byte* place = memory_.local(record.at());
  // The host's own flags may tell of what has gone to the GPU before.
  if (heap_ && !access_.in_gpu_heap(place)) heap_->finish();
  if (record.follows_fence) heap_ ? heap_->fence() : platform::release();
  if (record.kind == Kind::put) return write(place, payload, shape);
  if (record.kind != Kind::get) return serve_atomic(sender, record);
  const Record data = data_for(record);
  append_copy(message_for(sender, data, wants_pinned(data, place)), data, place, shape);
}

std::byte* Messages::receive_buffer(std::uint64_t number) const {
  return incoming_.get() + ((number % receive_buffers) * message_bytes);
}

void Messages::post_receives() {
  while (receives_.size() < most_posted_receives &&
         landing_.size() + receives_.size() < receive_buffers) {
    receives_.push_back(
        messenger_.begin_receive({receive_buffer(received_ + receives_.size()), message_bytes}));
  }
}

/// Begins the operations of the next message, if one has come.
bool Messages::receive() {
  int sender = 0;
  if (receives_.empty() || !messenger_.has_ended(receives_.front(), &sender)) return false;
  receives_.pop_front();
  std::byte* message = receive_buffer(received_++);
  MessageHeader header;
  std::memcpy(&header, message, sizeof header);
  Record record;
  for (std::size_t at = sizeof header; at < header.bytes; at = record.next_after(at)) {
    std::memcpy(&record, message + at, sizeof record);
    serve(sender, record, message + record.payload_after(at));
  }
  peer(sender).served = header.sequence;
  if (Outgoing::Message* open = outgoing_.open_to(sender)) open->answers = header.sequence;
  landing_.push_back({sender, header, heap_ ? heap_->added() : 0});
  return true;
}

void Messages::acknowledge_landed() {
  for (; !landing_.empty() && landing_.front().lands_at <= landed(); landing_.pop_front()) {
    const auto& [sender, header, lands_at] = landing_.front();
    Peer& from = peer(sender);
    from.completed.store(header.receipt, std::memory_order_release);
    from.landed = header.sequence;
    if (from.landed != from.receipted && !std::exchange(from.is_owed, true))
      owed_.push_back(sender);
  }
}

bool Messages::dispatch() {
  const bool has_worked = heap_ && heap_->progress();
  acknowledge_landed();
  // A receipt goes with the next message, or else as one of its own.
  std::erase_if(owed_, [&](int pe) {
    Peer& owed = peer(pe);
    owed.is_owed = owed.landed != owed.receipted;
    if (owed.is_owed && !outgoing_.holds_any_for(pe)) message_for(pe, {}, false);
    return !owed.is_owed;
  });
  outgoing_.close_all();
  send_filled();
  return has_worked;
}

void Messages::send_filled() {
  outgoing_.send(landed(), [&](const Outgoing::Message& message) {
    Peer& target = peer(message.pe);
    target.receipted = std::min(message.answers, target.landed);
    return MessageHeader{message.bytes, message.sequence, target.receipted};
  });
}

bool Messages::progress() {
  bool has_received = false;
  while (receive()) has_received = true;
  const bool has_worked = dispatch();
  post_receives();
  return outgoing_.reap() || has_received || has_worked;
}

}  // namespace shmemlab::hw
