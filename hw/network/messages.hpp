// One-sided operations as messages, which the target's own threads carry out. They need nothing
// but sends and receives of host memory, so they work on every network and for every GPU.
//
// The operations for one PE share a message until it is full or is sent. They take effect in order,
// except that a GPU's heap takes them as HeapBatch says. Each has a sequence number, which rises by
// its cost, and every message back tells the highest that has taken effect. So one number says both
// what is complete and whether there is room to send more. Replies never wait for room.
#pragma once

#include <atomic>
#include <deque>
#include <vector>

#include "hw/memory/heap_service.hpp"
#include "hw/network/outgoing.hpp"

namespace shmemlab::hw {

/// One thread may use it at a time. No method waits for another PE. A transfer has at most
/// `chunk_bytes`, and its local side is in the host's memory or the heap's region.
class Messages {
 public:
  /// All PEs must call it together.
  Messages(const Communicator& job, const AddressSpace& memory, HostAccess& access, Gpu* gpu,
           bool guards_atomics);
  /// No message may be on its way here.
  ~Messages();
  Messages(const Messages&) = delete;
  Messages& operator=(const Messages&) = delete;

  /// It must hold before each put(), get() or apply().
  [[nodiscard]] bool has_room(WorldPe target) const;
  /// A source in a GPU's heap is in use until finish_reading().
  void put(Remote dest, const void* source, const Shape& shape);
  void get(void* dest, Remote source, const Shape& shape);
  /// `fetched` may be null.
  void apply(Remote word, const Atomic& atomic, void* fetched);
  void fence() { ++fences_; }
  [[nodiscard]] std::uint64_t fences() const { return fences_; }
  void finish_reading();
  /// Sends what has been gathered, as soon as its data has been read. Returns whether the heap's
  /// service has got on.
  bool dispatch();

  [[nodiscard]] std::uint64_t sent(WorldPe target) const { return peer(target).sent; }
  /// Any thread may ask this at any time.
  [[nodiscard]] std::uint64_t completed(WorldPe target) const {
    return peer(target).completed.load(std::memory_order_acquire);
  }
  [[nodiscard]] bool is_busy() const { return !outgoing_.is_empty() || !landing_.empty(); }

  /// Carries out what has arrived, and dispatches. Returns whether anything has happened.
  bool progress();

 private:
  /// Where the data that a request asked for is to go.
  struct Destination {
    std::byte* address = nullptr;
    std::size_t stride = 0;
  };

  struct Peer {
    // Of the requests to it.
    std::uint64_t sent = 0;
    std::atomic<std::uint64_t> completed = 0;
    std::uint64_t fences = 0;
    std::deque<Destination> awaited;
    // Of the requests from it: the latest that has been begun, has landed, and has its receipt.
    std::uint64_t served = 0;
    std::uint64_t landed = 0;
    std::uint64_t receipted = 0;
    bool is_owed = false;
  };

  /// A message that has been served, and whose buffer is in use until its operations have landed.
  struct Landing {
    int sender = 0;
    MessageHeader header;
    std::uint64_t lands_at = 0;
  };

  static constexpr std::size_t receive_buffers = 32;

  [[nodiscard]] const Peer& peer(WorldPe pe) const { return peers_[static_cast<std::size_t>(pe)]; }
  [[nodiscard]] Peer& peer(int pe) { return peers_[static_cast<std::size_t>(pe)]; }
  [[nodiscard]] std::byte* receive_buffer(std::uint64_t number) const;
  [[nodiscard]] std::uint64_t landed() const { return heap_ ? heap_->landed() : 0; }

  Outgoing::Message& message_for(int pe, const Record& record, bool pinned);
  void request(Remote remote, Record record, const void* source, const Shape& shape);
  void append_copy(Outgoing::Message& message, const Record& record, const std::byte* source,
                   const Shape& shape);
  [[nodiscard]] bool wants_pinned(const Record& record, const void* source) const;
  void write(std::byte* dest, std::byte* payload, const Shape& shape);
  void serve_atomic(int sender, const Record& record);
  void serve(int sender, const Record& record, std::byte* payload);
  bool receive();
  void acknowledge_landed();
  void send_filled();
  void post_receives();

  Communicator communicator_;
  Messenger& messenger_ = communicator_.messenger();
  const AddressSpace& memory_;
  HostAccess& access_;
  std::vector<Peer> peers_;
  std::vector<int> owed_;  ///< The PEs that may lack a receipt.
  std::uint64_t fences_ = 0;
  Outgoing outgoing_;

  // The receives go round their buffers: those that are landing, and then those that are posted.
  std::shared_ptr<std::byte> incoming_;
  std::deque<Landing> landing_;
  std::deque<Messenger::Request> receives_;
  std::uint64_t received_ = 0;

  std::optional<HeapService> heap_;  ///< There is one if there is a GPU.
};

}  // namespace shmemlab::hw
