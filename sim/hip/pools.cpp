#include "sim/hip/pools.hpp"

#include <array>
#include <map>
#include <span>

#include "sim/engine/process.hpp"
#include "sim/hip/capture.hpp"
#include "sim/hip/devices.hpp"
#include "sim/hip/freed_blocks.hpp"
#include "sim/hip/graph_memory.hpp"
#include "sim/hip/ipc_memory.hpp"
#include "sim/hip/streams.hpp"
#include "sim/hip/views.hpp"

namespace shmemlab::sim::hip {
namespace {

enum class PoolHandle : std::uint64_t { invalid };

struct Pool {
  int device = 0;
  std::size_t max_bytes = SIZE_MAX;
  std::shared_ptr<PoolState> state = std::make_shared<PoolState>();
  std::uint64_t release_threshold = 0;
  std::array<int, 3> reuse{1, 1, 1};  ///< The first three attributes.
  FreedBlocks freed;
  std::size_t most_reserved = 0;
  std::shared_ptr<Share> share;  ///< Once it has been exported.

  [[nodiscard]] std::size_t reserved() const { return state->now + freed.bytes(); }
  void trim_to(std::size_t bytes) { freed.trim_to(bytes - std::min(bytes, state->now)); }
};

struct DevicePools {
  hipMemPool_t preset = nullptr;
  hipMemPool_t current = nullptr;
};

struct Pools {
  HandleTable<PoolHandle, Pool> table;
  std::map<int, DevicePools> devices;
};

Pools& pools() { return PerProcess<Pools>::current(); }
Pool& pool_of(hipMemPool_t handle) {
  return live_value(pools().table, handle, hipErrorInvalidValue);
}

hipMemPool_t add(const Pool& pool) {
  return pool.state->handle = new_handle<hipMemPool_t>(pools().table, pool);
}

DevicePools& pools_of(int device) {
  DevicePools& own = pools().devices[checked_device(device)];
  if (own.preset == nullptr) own.preset = own.current = add({device});
  return own;
}

void create(hipMemPool_t* handle, const hipMemPoolProps& properties) {
  require(handle != nullptr && properties.allocType == hipMemAllocationTypePinned &&
          is_device(properties.location));
  require(properties.handleTypes == hipMemHandleTypeNone ||
          properties.handleTypes == hipMemHandleTypePosixFileDescriptor);
  *handle = add({properties.location.id, properties.maxSize != 0 ? properties.maxSize : SIZE_MAX});
  pool_of(*handle).state->exported_as = properties.handleTypes;
}

void destroy(const Call& call, hipMemPool_t handle) {
  DevicePools& own = pools_of(pool_of(handle).device);
  require(handle != own.preset);
  if (handle == own.current) own.current = own.preset;
  Pool& pool = pool_of(handle);
  pool.freed.release_all();
  pool.state->handle = nullptr;
  pool.share = nullptr;
  pools().table.erase(call, handle_of<PoolHandle>(handle));
}

void make_current(int device, hipMemPool_t handle) {
  require(pool_of(handle).device == checked_device(device));
  pools_of(device).current = handle;
}

int* reuse_flag(Pool& pool, hipMemPoolAttr attribute) {
  const std::size_t index =
      static_cast<std::size_t>(attribute) - hipMemPoolReuseFollowEventDependencies;
  return index < pool.reuse.size() ? &pool.reuse.at(index) : nullptr;
}

void give_memory(const Call& call, void** pointer, std::size_t bytes, hipMemPool_t handle,
                 hipStream_t target) {
  given(pointer) = nullptr;
  const std::shared_ptr<Stream> stream = stream_of(call, target);
  Pool& pool = pool_of(handle);
  if (stream->capture != nullptr && bytes != 0) {
    hipMemAllocNodeParams node{.poolProps = {.allocType = hipMemAllocationTypePinned,
                                             .location = {hipMemLocationTypeDevice, pool.device}},
                               .bytesize = bytes};
    enqueue(call, *stream, allocation_operation(call, node));
    *pointer = node.dptr;
    return;
  }
  require(bytes <= pool.max_bytes - pool.state->now, hipErrorOutOfMemory);
  require(bytes <= free_device_bytes(pool.device), hipErrorOutOfMemory);
  std::byte* kept =
      pool.freed.take(*stream, bytes, *reuse_flag(pool, hipMemPoolReuseAllowOpportunistic) != 0);
  *pointer = allocate({MemoryKind::device, kept, bytes, pool.device, 0, call, pool.state});
  pool.most_reserved = std::max(pool.most_reserved, pool.reserved());
}

// The device has room again at once, as a pool would hand the block to later work of the stream.
void free_later(const Call& call, void* pointer, hipStream_t handle) {
  const std::shared_ptr<Stream> stream = stream_of(call, handle);
  if (pointer == nullptr) return;
  if (stream->capture != nullptr) {
    const op::Free free = free_operation(pointer);
    free.memory->claim_free_node();
    return enqueue(call, *stream, free);
  }
  const Allocation found = find_allocation(pointer);
  if (found.origin == Origin::graph) return enqueue(call, *stream, free_outside_graph(pointer));
  require(found.is_freeable() && found.base == pointer);
  forget(found);
  if (found.pool && found.pool->handle != nullptr && found.origin == Origin::program)
    return pool_of(found.pool->handle).freed.add(call, *stream, found);
  submit(call, *stream, Delay::none, [call, found] { release_block(call, found); });
}

std::uint64_t size_attribute(const Pool& pool, hipMemPoolAttr attribute) {
  switch (attribute) {
    case hipMemPoolAttrReleaseThreshold: return pool.release_threshold;
    case hipMemPoolAttrReservedMemCurrent: return pool.reserved();
    case hipMemPoolAttrUsedMemCurrent: return pool.state->now;
    case hipMemPoolAttrReservedMemHigh: return std::max(pool.most_reserved, pool.reserved());
    case hipMemPoolAttrUsedMemHigh: return pool.state->most;
    default: fail(hipErrorInvalidValue);
  }
}

void get_attribute(Pool& pool, hipMemPoolAttr attribute, void* value) {
  if (const int* flag = reuse_flag(pool, attribute)) {
    given(static_cast<int*>(value)) = *flag;
  } else {
    given(static_cast<std::uint64_t*>(value)) = size_attribute(pool, attribute);
  }
}

void set_attribute(Pool& pool, hipMemPoolAttr attribute, const void* value) {
  if (int* flag = reuse_flag(pool, attribute)) {
    *flag = given(static_cast<const int*>(value));
    return;
  }
  const std::uint64_t size = given(static_cast<const std::uint64_t*>(value));
  if (attribute == hipMemPoolAttrReleaseThreshold) {
    pool.release_threshold = size;
    return;
  }
  require(size == 0 &&
          (attribute == hipMemPoolAttrReservedMemHigh || attribute == hipMemPoolAttrUsedMemHigh));
  if (attribute == hipMemPoolAttrUsedMemHigh) {
    pool.state->most = pool.state->now;
  } else {
    pool.most_reserved = 0;
  }
}

void set_pool_access(Pool& pool, const hipMemAccessDesc* list, std::size_t count) {
  require(list != nullptr || count == 0);
  require(count <= static_cast<std::size_t>(device_count()), hipErrorInvalidDevice);
  std::set<int> peers = pool.state->peers;
  for (const auto& [location, flags] : std::span(list, count)) {
    require(location.type == hipMemLocationTypeDevice);
    require(flags == hipMemAccessFlagsProtNone || flags == hipMemAccessFlagsProtReadWrite);
    if (checked_device(location.id) == pool.device) {
      require(flags != hipMemAccessFlagsProtNone, hipErrorInvalidDevice);
    } else if (flags == hipMemAccessFlagsProtNone) {
      peers.erase(location.id);
    } else {
      peers.insert(location.id);
    }
  }
  pool.state->peers = peers;
  note_change_of_memory();
}

hipMemAccessFlags pool_access(const Pool& pool, hipMemLocation location) {
  require(is_device(location));
  const bool has = location.id == pool.device || pool.state->peers.contains(location.id);
  return has ? hipMemAccessFlagsProtReadWrite : hipMemAccessFlagsProtNone;
}

/// The descriptor only proves that the importer is on the pool's node. Each block has its own file.
void export_pool(const Call& call, int& descriptor, Pool& pool, hipMemAllocationHandleType type,
                 unsigned flags) {
  require(flags == 0 && type != hipMemHandleTypeNone && type == pool.state->exported_as);
  if (!pool.share) pool.share = std::make_shared<Share>(call, Ticket::Kind::pool, 0);
  descriptor = export_descriptor(*pool.share);
}

void import_pool(const Call& call, hipMemPool_t& handle, const void* descriptor,
                 hipMemAllocationHandleType type, unsigned flags) {
  require(flags == 0 && type == hipMemHandleTypePosixFileDescriptor);
  import_descriptor(call, descriptor, Ticket::Kind::pool);
  handle = add({current_device()});
}

void export_pointer(hipMemPoolPtrExportData& data, const void* pointer) {
  const Allocation found = find_allocation(pointer);
  require(found.pool && found.origin == Origin::program);
  data = handle_with<hipMemPoolPtrExportData>(ticket_for(pointer, Ticket::Kind::pool_memory));
}

void import_pointer(const Call& call, void*& pointer, const Pool& pool, const Ticket& ticket) {
  pointer = map_ticket(call, ticket, pool.state) + ticket.offset;
}

}  // namespace

void trim_pools() {
  if (PerProcess<Pools>::if_used(this_process()) == nullptr) return;
  for (const PoolHandle handle : pools().table.live_handles([](const Pool&) { return true; })) {
    Pool& pool = pool_of(pointer_of<hipMemPool_t>(handle));
    pool.trim_to(pool.release_threshold);
  }
}

SHMEMLAB_HIP_AND_SPT(hipMallocAsync, (void** pointer, size_t bytes, hipStream_t stream),
                     give_memory(call, pointer, bytes,
                                 pools_of(stream_of(call, stream)->device).current, stream))
SHMEMLAB_HIP_AND_SPT(hipMallocFromPoolAsync,
                     (void** pointer, size_t bytes, hipMemPool_t pool, hipStream_t stream),
                     give_memory(call, pointer, bytes, pool, stream))
SHMEMLAB_HIP_AND_SPT(hipFreeAsync, (void* pointer, hipStream_t stream),
                     free_later(call, pointer, stream))
SHMEMLAB_HIP(hipMemPoolCreate, (hipMemPool_t * pool, const hipMemPoolProps* properties),
             create(pool, given(properties)))
SHMEMLAB_HIP(hipMemPoolDestroy, (hipMemPool_t pool), destroy(call, pool))
SHMEMLAB_HIP(hipDeviceGetDefaultMemPool, (hipMemPool_t * pool, int device),
             given(pool) = pools_of(device).preset)
SHMEMLAB_HIP(hipDeviceGetMemPool, (hipMemPool_t * pool, int device),
             given(pool) = pools_of(device).current)
SHMEMLAB_HIP(hipDeviceSetMemPool, (int device, hipMemPool_t pool), make_current(device, pool))
SHMEMLAB_HIP(hipMemPoolGetAttribute, (hipMemPool_t pool, hipMemPoolAttr attribute, void* value),
             get_attribute(pool_of(pool), attribute, value))
SHMEMLAB_HIP(hipMemPoolSetAttribute, (hipMemPool_t pool, hipMemPoolAttr attribute, void* value),
             set_attribute(pool_of(pool), attribute, value))
SHMEMLAB_HIP(hipMemPoolSetAccess, (hipMemPool_t pool, const hipMemAccessDesc* list, size_t count),
             set_pool_access(pool_of(pool), list, count))
SHMEMLAB_HIP(hipMemPoolGetAccess,
             (hipMemAccessFlags * flags, hipMemPool_t pool, hipMemLocation* location),
             given(flags) = pool_access(pool_of(pool), given(location)))
SHMEMLAB_HIP(hipMemPoolTrimTo, (hipMemPool_t pool, size_t bytes), pool_of(pool).trim_to(bytes))
SHMEMLAB_HIP(hipMemPoolExportToShareableHandle,
             (void* descriptor, hipMemPool_t pool, hipMemAllocationHandleType type, unsigned flags),
             export_pool(call, given(static_cast<int*>(descriptor)), pool_of(pool), type, flags))
SHMEMLAB_HIP(hipMemPoolImportFromShareableHandle,
             (hipMemPool_t * pool, void* descriptor, hipMemAllocationHandleType type,
              unsigned flags),
             import_pool(call, given(pool), descriptor, type, flags))
SHMEMLAB_HIP(hipMemPoolExportPointer, (hipMemPoolPtrExportData * data, void* pointer),
             export_pointer(given(data), pointer))
SHMEMLAB_HIP(hipMemPoolImportPointer,
             (void** pointer, hipMemPool_t pool, hipMemPoolPtrExportData* data),
             import_pointer(call, given(pointer), pool_of(pool), ticket_in(given(data))))

}  // namespace shmemlab::sim::hip
