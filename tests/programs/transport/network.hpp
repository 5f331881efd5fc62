// Stands in for hw::Network under the emulator, which has no MPI windows. As there, messages to one
// PE take effect in order, and the owner's proxy carries out each of them.
#pragma once

#include <mpi.h>

#include <cstring>
#include <deque>
#include <thread>
#include <vector>

#include "hw/device/layout.hpp"
#include "hw/platform/words.hpp"

namespace transport_test {

using namespace shmemlab;

class Network {
 public:
  struct Ticket {
    WorldPe target{};
    std::uint64_t sequence = 0;
  };

  enum class Dispatch : std::uint8_t { now, later };

  Network(std::byte* region, std::size_t heap_bytes, device::AtomicGuard& guard, int pes)
      : region_(region), heap_bytes_(heap_bytes), guard_(guard), peers_(pes) {}

  void put(const Call& /*call*/, Remote dest, const void* source, const Shape& shape,
           Completion /*completion*/, Dispatch /*dispatch*/) {
    std::vector<std::byte> data(shape.bytes());
    for (std::size_t at = 0; at < data.size(); ++at)
      data[at] = *byte_at(source, shape.source_at(source).offset_of(at));
    request(dest.pe, {Kind::put, dest.at, shape}, data, {});
  }
  Ticket get(const Call& /*call*/, void* dest, Remote source, const Shape& shape,
             Completion /*completion*/, Dispatch /*dispatch*/) {
    return request(source.pe, {Kind::get, source.at, shape}, {}, shape.dest_at<void*>(dest));
  }
  Ticket apply(const Call& /*call*/, Remote word, const Atomic& atomic, void* fetched,
               Dispatch /*dispatch*/) {
    return request(word.pe, {Kind::atomic, word.at, {}, atomic}, {},
                   {fetched, fetched != nullptr ? atomic.bytes : 0U});
  }
  static void fence() {}
  static void dispatch() {}
  std::vector<Ticket> begin_quiet() {
    std::vector<Ticket> tickets;
    for (const Peer& peer : peers_)
      tickets.push_back({WorldPe{static_cast<int>(tickets.size())}, peer.asked});
    return tickets;
  }
  bool has_ended(Ticket ticket) {
    return peers_[static_cast<int>(ticket.target)].answered >= ticket.sequence;
  }

  /// Handles one message, if one has come.
  void progress() {
    int arrived = 0;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &arrived, &status);
    if (arrived == 0) return std::this_thread::yield();
    int bytes = 0;
    MPI_Get_count(&status, MPI_BYTE, &bytes);
    std::vector<std::byte> message(bytes);
    MPI_Recv(message.data(), bytes, MPI_BYTE, status.MPI_SOURCE, status.MPI_TAG, MPI_COMM_WORLD,
             MPI_STATUS_IGNORE);
    if (status.MPI_TAG == request_tag) return send(status.MPI_SOURCE, reply_tag, serve(message));
    Peer& peer = peers_[status.MPI_SOURCE];
    const Strided<void*> dest = peer.replies_go_to.front();
    for (std::size_t at = 0; at < dest.bytes(); ++at)
      *byte_at(dest.first, dest.offset_of(at)) = message[at];
    peer.replies_go_to.pop_front();
    ++peer.answered;
  }

 private:
  enum class Kind : std::uint8_t { put, get, atomic };
  static constexpr int request_tag = 1;
  static constexpr int reply_tag = 2;

  struct Header {
    Kind kind;
    Symmetric at;
    Shape shape;
    Atomic atomic;
  };

  struct Peer {
    std::deque<Strided<void*>> replies_go_to;
    std::uint64_t asked = 0;
    std::uint64_t answered = 0;
  };

  static void send(int pe, int tag, const std::vector<std::byte>& message) {
    MPI_Bsend(message.data(), static_cast<int>(message.size()), MPI_BYTE, pe, tag, MPI_COMM_WORLD);
  }

  Ticket request(WorldPe pe, const Header& header, std::vector<std::byte> data,
                 Strided<void*> reply_goes_to) {
    data.insert(data.begin(), byte_at(&header, 0), byte_at(&header, sizeof header));
    send(static_cast<int>(pe), request_tag, data);
    Peer& peer = peers_[static_cast<int>(pe)];
    peer.replies_go_to.push_back(reply_goes_to);
    return {pe, ++peer.asked};
  }

  std::vector<std::byte> serve(const std::vector<std::byte>& message) {
    Header header{};
    std::memcpy(&header, message.data(), sizeof header);
    const bool in_heap = header.at.segment == Segment::heap;
    std::byte* place = region_ + (in_heap ? 0 : heap_bytes_) + header.at.offset;
    const Shape& shape = header.shape;
    std::vector<std::byte> reply(header.kind == Kind::put ? 0 : shape.bytes());
    // Kernels poll words, so each is moved whole, as the BAR moves it.
    const std::size_t word = (address_of(place) | shape.block_bytes) % 8 == 0 ? 8 : 1;
    for (std::size_t at = 0; at < shape.bytes(); at += word) {
      if (header.kind == Kind::get) {
        platform::get_word(&reply[at], place + shape.source_at(place).offset_of(at), word);
      } else {
        __atomic_thread_fence(__ATOMIC_RELEASE);
        platform::put_word(place + shape.dest_at(place).offset_of(at), &message[sizeof header + at],
                           word);
      }
    }
    if (header.kind != Kind::atomic) return reply;
    const std::uint64_t old =
        in_heap ? apply_in_guard(place, header.atomic)
                : store_result(place, load_word(place, header.atomic.bytes), header.atomic);
    return {byte_at(&old, 0), byte_at(&old, sizeof old)};
  }

  static std::uint64_t store_result(std::byte* word, std::uint64_t old, const Atomic& atomic) {
    const std::uint64_t now = atomic.applied_to(old);
    __atomic_thread_fence(__ATOMIC_RELEASE);
    if (now != old) platform::put_word(word, &now, atomic.bytes);
    return old;
  }

  std::uint64_t apply_in_guard(std::byte* word, const Atomic& atomic) {
    __atomic_store_n(&guard_.proxy_inside, 1, __ATOMIC_SEQ_CST);
    while (__atomic_load_n(&guard_.kernels_inside, __ATOMIC_SEQ_CST) != 0)
      std::this_thread::yield();
    // A plain load, so that a kernel's atomic which the guard fails to keep apart is a race.
    std::uint64_t old = 0;
    std::memcpy(&old, word, atomic.bytes);
    store_result(word, old, atomic);
    __atomic_store_n(&guard_.proxy_inside, 0, __ATOMIC_SEQ_CST);
    return old;
  }

  std::byte* region_;
  std::size_t heap_bytes_;
  device::AtomicGuard& guard_;
  std::vector<Peer> peers_;
};

}  // namespace transport_test
