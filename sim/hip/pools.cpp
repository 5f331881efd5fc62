// Allocation in stream order. A pool only keeps count: it holds no memory back.

#include <array>
#include <map>
#include <span>

#include "sim/engine/process.hpp"
#include "sim/hip/capture.hpp"
#include "sim/hip/devices.hpp"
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

hipMemPool_t add(const Pool& pool) { return new_handle<hipMemPool_t>(pools().table, pool); }

DevicePools& pools_of(int device) {
  DevicePools& own = pools().devices[checked_device(device)];
  if (own.preset == nullptr) own.preset = own.current = add({device});
  return own;
}

void create(hipMemPool_t* handle, const hipMemPoolProps& properties) {
  require(handle != nullptr && properties.allocType == hipMemAllocationTypePinned &&
          is_device(properties.location));
  *handle = add({properties.location.id, properties.maxSize != 0 ? properties.maxSize : SIZE_MAX});
}

void destroy(const Call& call, hipMemPool_t handle) {
  DevicePools& own = pools_of(pool_of(handle).device);
  require(handle != own.preset);
  if (handle == own.current) own.current = own.preset;
  pools().table.erase(call, handle_of<PoolHandle>(handle));
}

void make_current(int device, hipMemPool_t handle) {
  require(pool_of(handle).device == checked_device(device));
  pools_of(device).current = handle;
}

void give_memory(const Call& call, void** pointer, std::size_t bytes, hipMemPool_t handle,
                 hipStream_t target) {
  given(pointer) = nullptr;
  const std::shared_ptr<Stream> stream = stream_of(call, target);
  const Pool& pool = pool_of(handle);
  if (stream->capture != nullptr && bytes != 0) {
    hipMemAllocNodeParams node{.poolProps = {.allocType = hipMemAllocationTypePinned,
                                             .location = {hipMemLocationTypeDevice, pool.device}},
                               .bytesize = bytes};
    enqueue(call, *stream, allocation_operation(call, node));
    *pointer = node.dptr;
    return;
  }
  require(bytes <= pool.max_bytes - pool.state->now, hipErrorOutOfMemory);
  *pointer = allocate({MemoryKind::device, nullptr, bytes, pool.device, 0, call, pool.state});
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
  require(found.in_arena() && found.base == pointer);
  forget(found);
  submit(call, *stream, Delay::none, [call, found] { release_block(call, found); });
}

int* reuse_flag(Pool& pool, hipMemPoolAttr attribute) {
  const std::size_t index =
      static_cast<std::size_t>(attribute) - hipMemPoolReuseFollowEventDependencies;
  return index < pool.reuse.size() ? &pool.reuse.at(index) : nullptr;
}

std::uint64_t size_attribute(const Pool& pool, hipMemPoolAttr attribute) {
  switch (attribute) {
    case hipMemPoolAttrReleaseThreshold: return pool.release_threshold;
    case hipMemPoolAttrReservedMemCurrent:
    case hipMemPoolAttrUsedMemCurrent: return pool.state->now;
    case hipMemPoolAttrReservedMemHigh:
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
  pool.state->most = pool.state->now;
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

}  // namespace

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
SHMEMLAB_HIP(hipMemPoolTrimTo, (hipMemPool_t pool, size_t /*bytes*/),
             static_cast<void>(pool_of(pool)))

}  // namespace shmemlab::sim::hip
