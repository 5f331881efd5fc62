// The memory that a PE's HIP runtime knows of.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>

#include "sim/hip/api.hpp"

namespace shmemlab::sim {
struct Process;
}

namespace shmemlab::sim::hip {

class Share;

enum class MemoryKind : std::uint8_t {
  device,
  symmetric,  ///< rocSHMEM keeps its heap on the device.
  symbol,
  managed,
  pinned,
  registered,
  pageable,
  invalid,  ///< Freed, between allocations, or another PE's.
};

/// Where device memory comes from, which says how it is given back.
enum class Origin : std::uint8_t {
  program,
  graph,
  peer,     ///< From hipIpcOpenMemHandle or hipMemPoolImportPointer.
  mapping,  ///< From hipMemMap.
};

struct Usage {
  std::size_t now = 0;
  std::size_t most = 0;
};

/// What a pool shares with its allocations, which can outlive it.
struct PoolState : Usage {
  std::set<int> peers;  ///< The other devices that have access.
  hipMemPool_t handle = nullptr;
  hipMemAllocationHandleType exported_as = hipMemHandleTypeNone;
};

struct Allocation {
  MemoryKind kind = MemoryKind::pageable;
  std::byte* base = nullptr;
  std::size_t bytes = 0;
  int device = 0;
  unsigned flags = 0;
  Call call;
  std::shared_ptr<PoolState> pool;
  Origin origin = Origin::program;
  std::shared_ptr<Share> share;             ///< If it has, or can get, other addresses too.
  std::map<int, hipMemAccessFlags> access;  ///< For a mapping, by device.
  std::uint32_t serial = 0;                 ///< Counts the entries of the PE's table from 1.
  bool syncs_transfers = false;             ///< HIP_POINTER_ATTRIBUTE_SYNC_MEMOPS.

  /// The program gives it back with hipFree or its like.
  [[nodiscard]] bool is_freeable() const { return in_arena() || (origin == Origin::peer && pool); }
  [[nodiscard]] bool on_device() const { return kind <= MemoryKind::symbol; }
  [[nodiscard]] bool takes_advice() const { return !on_device() && kind != MemoryKind::pinned; }
  /// The runtime knows its bounds, and can use it without the host's help.
  [[nodiscard]] bool known() const { return kind <= MemoryKind::registered; }
  [[nodiscard]] bool in_arena() const {
    if (origin == Origin::peer || origin == Origin::mapping) return false;
    return kind == MemoryKind::device || kind == MemoryKind::managed || kind == MemoryKind::pinned;
  }
};

/// Takes room on a device for as long as it lives.
class DeviceRoom {
 public:
  DeviceRoom(int device, std::size_t bytes);
  ~DeviceRoom();
  DeviceRoom(const DeviceRoom&) = delete;
  DeviceRoom& operator=(const DeviceRoom&) = delete;

 private:
  std::size_t& account_;
  std::size_t bytes_;
};

Allocation find_allocation(const void* address);
/// The table's entry for an address that has one.
Allocation& edit_allocation(const void* address);
bool overlaps_allocation(const void* address, std::size_t bytes);

struct Block {
  const Process* owner = nullptr;
  const Allocation* allocation = nullptr;
};
/// Looks among the memory that any PE's runtime has allocated or mapped.
Block find_block(const void* address);

/// Fails unless all the bytes may be used. `name` is for a report on the symmetric heap.
Allocation checked_range(const Call& call, std::string_view name, const void* address,
                         std::size_t bytes);

/// Allocates the memory that `wanted` describes, and returns its base. That is null for zero bytes.
/// If it has a base already, that is of a block of its size which a pool has kept.
void* allocate(Allocation wanted);
bool has_had_memory(int device);
std::size_t free_device_bytes(int device);
/// Adds memory that the program owns. Returns false if some of it is known already.
bool adopt(const Allocation& allocation);
/// Removes an allocation from the PE's table. Its memory is still the caller's to release.
void forget(const Allocation& allocation);
void free_all(const Call& call, int device);

/// Whether the address is in device or managed memory outside the symmetric heap.
bool is_device_allocation(const void* address);

/// Such as "byte 8 of the 64 bytes from hipMalloc at ring.hip:12". Empty for other memory.
std::string describe_allocation(const Process& process, const void* address);
/// Says that the address is good only in its owner's process.
std::string describe_foreign(const Process& owner, const void* address);

}  // namespace shmemlab::sim::hip
