// One-sided operations as messages, which the target's own threads carry out. They need nothing
// but sends and receives of host memory, so they work on every network and for every GPU.
//
// Messages from one PE to another take effect in order. Each has a sequence number, which rises by
// the message's cost, and every reply tells the highest that has taken effect. So one number says
// both what is complete and whether there is room to send more. Replies never wait for room.
#pragma once

#include <deque>
#include <vector>

#include "hw/memory/host_access.hpp"

namespace shmemlab::hw {

/// One thread may use it at a time. No method waits for another PE. A transfer has at most
/// `chunk_bytes`, and its local side is in the host's memory or the heap's region.
class Messages {
 public:
  /// All PEs must call it together.
  Messages(const Communicator& job, const AddressSpace& memory, HostAccess& access, Gpu* gpu);
  /// No message may be on its way here.
  ~Messages();
  Messages(const Messages&) = delete;
  Messages& operator=(const Messages&) = delete;

  /// It must hold before each put(), get() or apply().
  [[nodiscard]] bool has_room(WorldPe target) const;
  void put(Remote dest, const void* source, const Shape& shape);
  void get(void* dest, Remote source, const Shape& shape);
  /// `fetched` may be null.
  void apply(Remote word, const Atomic& atomic, void* fetched);

  [[nodiscard]] std::uint64_t sent(WorldPe target) const { return peer(target).sent; }
  [[nodiscard]] std::uint64_t completed(WorldPe target) const { return peer(target).completed; }
  [[nodiscard]] bool is_sending() const { return !sends_.empty(); }

  /// Carries out what has arrived. Returns whether anything had.
  bool progress();

 private:
  enum class Kind : std::uint8_t { put, get, atomic, data, receipt };

  struct alignas(16) Header {
    Kind kind = Kind::receipt;
    std::uint64_t sequence = 0;  ///< A reply's is that of the request.
    Symmetric at;
    void* local = nullptr;  ///< Where in the requester the data that comes back goes.
    Shape shape;
    Atomic atomic;
  };

  struct Peer {
    std::uint64_t sent = 0;
    std::uint64_t completed = 0;
    std::uint64_t owed_receipt = 0;  ///< Zero if the peer has been told of all that it has sent.
  };

  struct Send {
    Messenger::Request request;
    std::byte* pooled = nullptr;
    std::vector<std::byte> own;  ///< If it is not in one of the pool's buffers.
  };

  static constexpr std::size_t buffer_bytes = sizeof(Header) + chunk_bytes;
  static constexpr std::size_t buffers_each_way = 16;

  [[nodiscard]] const Peer& peer(WorldPe pe) const { return peers_[static_cast<std::size_t>(pe)]; }
  void request(WorldPe target, Header header, const void* payload);
  void send(int pe, const Header& header, const void* payload);
  void post_receive(std::size_t index);
  void serve(int sender, std::byte* message);
  bool reap_sends();

  Communicator communicator_;
  Messenger& messenger_ = communicator_.messenger();
  const AddressSpace& memory_;
  HostAccess& access_;
  std::vector<Peer> peers_;
  std::shared_ptr<std::byte> buffers_;  ///< Pinned, if there is a GPU. The receives' come first.
  std::vector<std::byte*> pool_;
  std::vector<Messenger::Request> receives_;  ///< A ring, in the order in which they were posted.
  std::size_t next_receive_ = 0;
  std::deque<Send> sends_;
};

}  // namespace shmemlab::hw
