// Memory that has more than one address, in one process or in several of a node. It lies in a
// MemoryFile on both backends, so a peer's pointer to it differs from its owner's, as on a card.
#pragma once

#include <cstring>
#include <map>
#include <memory>

#include "sim/engine/process.hpp"
#include "sim/hip/api.hpp"
#include "sim/system/memory_file.hpp"

namespace shmemlab::sim::hip {

/// What the users of the memory have in common, if they are in one process of the system.
struct Home {
  Process* owner = nullptr;
  Call call;  ///< It made the memory.
  std::size_t bytes = 0;
  /// The one address by which the race detector knows the memory. Nothing need be mapped there.
  const std::byte* address = nullptr;
  MemoryFile::Location location;  ///< Of the owner's file, while that is open.

  struct Close {
    Call call;
    std::uint32_t bookmark = 0;
  };
  std::map<int, Close> closes;  ///< In a checked run, each PE's last close of its handle.
};

/// What one process passes to another. On the emulator it is the same in every run.
struct Ticket {
  enum class Kind : std::uint32_t {
    memory = 0x6d656d69,
    event = 0x74766569,
    physical = 0x73796870,
    pool = 0x6c6f6f70,
    pool_memory = 0x6d6c6f70
  };

  Kind kind{};
  std::int32_t process = 0;
  std::uint64_t node = 0;
  std::uint64_t serial = 0;
  std::uint64_t bytes = 0;
  std::uint64_t offset = 0;  ///< Of the pointer that the program has asked about.
  MemoryFile::Location location;
};

/// One PE's hold on such memory.
class Share {
 public:
  /// For new memory of zeros. `address` is null unless it has one that it will keep.
  Share(const Call& call, Ticket::Kind kind, std::size_t bytes, const std::byte* address = nullptr);
  /// For the memory of a ticket that is meant for this node.
  Share(const Ticket& its_ticket, MemoryFile its_file);
  ~Share();
  Share(const Share&) = delete;
  Share& operator=(const Share&) = delete;

  Ticket ticket;
  MemoryFile file;
  Home* home = nullptr;  ///< Null for the memory of another real process.
};

/// Fails with `error`, and says why, if the ticket is of another node.
void check_node(const Call& call, const Ticket& ticket, hipError_t error);
/// Opens what another process has offered. Fails with `error` if that is out of reach, or gone.
std::shared_ptr<Share> open_ticket(const Call& call, const Ticket& ticket, Ticket::Kind kind,
                                   hipError_t error);
/// A new descriptor of the memory, which carries its ticket.
int export_descriptor(const Share& share);
/// Opens such a descriptor, as the program passes it.
std::pair<Ticket, MemoryFile> import_descriptor(const Call& call, const void* descriptor,
                                                Ticket::Kind kind);
/// The memory that has its home address there, or null.
const Home* home_around(const void* address);
/// For a PE that exits: as the system would, it closes its files.
void close_shares();

template <class Handle>
Handle handle_with(const Ticket& ticket) {
  static_assert(sizeof ticket <= sizeof(Handle));
  Handle handle{};
  std::memcpy(&handle, &ticket, sizeof ticket);
  return handle;
}

template <class Handle>
Ticket ticket_in(const Handle& handle) {
  Ticket ticket;
  std::memcpy(static_cast<void*>(&ticket), &handle, sizeof ticket);
  return ticket;
}

}  // namespace shmemlab::sim::hip
