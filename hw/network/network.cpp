#include "hw/network/network.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "hw/process/waiting.hpp"
#include "src/backend/limits.hpp"

namespace shmemlab::hw {
namespace {

void await_pe(const Call& call, WorldPe target, FunctionRef<bool()> done) {
  wait_until(call, done,
             [&] { return fmt::format("waiting for PE {} to answer", static_cast<int>(target)); });
}

}  // namespace

Network::Network(const Communicator& job, const AddressSpace& memory, HostAccess& access, Gpu* gpu,
                 bool guards_atomics, const Options& options)
    : access_(access),
      messages_(job, memory, access, gpu, guards_atomics),
      windows_(job, memory, access, options),
      targets_(static_cast<std::size_t>(job.size())) {}

void Network::note_operation(WorldPe target) {
  Target& known = targets_[static_cast<std::size_t>(target)];
  if (!std::exchange(known.listed, true)) listed_.push_back(target);
}

Network::Lock Network::begin_message(const Call& call, WorldPe target) {
  Lock lock(mutex_);
  while (!messages_.has_room(target)) {
    lock.unlock();
    await_pe(call, target, [&] {
      const Lock while_asking(mutex_);
      return messages_.has_room(target);
    });
    lock.lock();
  }
  windows_.flush(target);
  note_operation(target);
  return lock;
}

Network::Lock Network::begin_rma(const Call& call, WorldPe target) {
  Lock lock(mutex_);
  Target& known = targets_[static_cast<std::size_t>(target)];
  if (const std::uint64_t fences = messages_.fences(); known.fences != fences) {
    lock.unlock();
    quiet(call, target);
    lock.lock();
    known.fences = std::max(known.fences, fences);
  }
  note_operation(target);
  return lock;
}

// Short transfers in a row are faster in one message than each by itself, and they keep their
// order.
bool Network::goes_by_rma(Remote remote, const void* local, const Shape& shape, Dispatch dispatch) {
  if (!windows_.can_move(remote.at, local, shape)) return false;
  if (shape.block_bytes > limits::longest_to_gather) return true;
  if (dispatch == Dispatch::later) return false;
  const Lock lock(mutex_);
  return messages_.completed(remote.pe) == messages_.sent(remote.pe);
}

void Network::put(const Call& call, Remote dest, const void* source, const Shape& shape,
                  Completion completion, Dispatch dispatch) {
  if (goes_by_rma(dest, source, shape, dispatch)) {
    const Lock lock = begin_rma(call, dest.pe);
    return windows_.put(dest, source, shape.block_bytes, completion);
  }
  const bool waits_for_gpu = completion == Completion::blocking && access_.in_gpu_heap(source);
  for (ChunkCursor cursor(shape); !cursor.at_end();) {
    const Chunk chunk = cursor.chunk();
    const Lock lock = begin_message(call, dest.pe);
    messages_.put({dest.pe, dest.at + chunk.dest_offset}, byte_at(source, chunk.source_offset),
                  chunk.shape);
    cursor.advance();
    if (cursor.at_end() && waits_for_gpu) messages_.finish_reading();
    if (dispatch == Dispatch::now && cursor.at_end()) messages_.dispatch();
  }
}

Network::Ticket Network::get(const Call& call, void* dest, Remote source, const Shape& shape,
                             Completion completion, Dispatch dispatch) {
  Ticket ticket{source.pe};
  if (goes_by_rma(source, dest, shape, dispatch)) {
    const Lock lock = begin_rma(call, source.pe);
    windows_.get(dest, source, shape.block_bytes, completion);
    return ticket;
  }
  for_each_chunk(shape, [&](const Chunk& chunk) {
    const Lock lock = begin_message(call, source.pe);
    messages_.get(byte_at(dest, chunk.dest_offset), {source.pe, source.at + chunk.source_offset},
                  chunk.shape);
    ticket.sequence = messages_.sent(source.pe);
    if (dispatch == Dispatch::now) messages_.dispatch();
  });
  return ticket;
}

Network::Ticket Network::apply(const Call& call, Remote word, const Atomic& atomic, void* fetched,
                               Dispatch dispatch) {
  const Lock lock = begin_message(call, word.pe);
  messages_.apply(word, atomic, fetched);
  if (dispatch == Dispatch::now) messages_.dispatch();
  return {word.pe, messages_.sent(word.pe)};
}

void Network::dispatch() {
  const Lock lock(mutex_);
  messages_.dispatch();
}

void Network::await(const Call& call, Ticket ticket) {
  await_pe(call, ticket.target, [&] { return has_ended(ticket); });
}

void Network::fence() {
  const Lock lock(mutex_);
  messages_.fence();
}

void Network::quiet(const Call& call, WorldPe target) {
  Lock lock(mutex_);
  windows_.flush(target);
  const Ticket ticket{target, messages_.sent(target)};
  lock.unlock();
  await(call, ticket);
}

// A target stays listed until it is known to be complete, for another thread's quiet to see.
std::vector<Network::Ticket> Network::begin_quiet() {
  const Lock lock(mutex_);
  std::vector<Ticket> tickets;
  std::erase_if(listed_, [&](WorldPe target) {
    windows_.flush(target);
    const bool busy = messages_.completed(target) != messages_.sent(target);
    if (busy) tickets.push_back({target, messages_.sent(target)});
    targets_[static_cast<std::size_t>(target)].listed = busy;
    return !busy;
  });
  return tickets;
}

void Network::quiet(const Call& call) {
  for (const Ticket ticket : begin_quiet()) await(call, ticket);
}

bool Network::try_progress() {
  const Lock lock(mutex_, std::try_to_lock);
  return lock.owns_lock() && messages_.progress();
}

void Network::finish(const Call& call) {
  wait_until(
      call, [&] { return !messages_.is_busy(); },
      [] { return std::string("sending its last replies"); });
}

}  // namespace shmemlab::hw
