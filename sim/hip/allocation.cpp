// HIP's functions that allocate, register and free memory.

#include <sys/mman.h>

#include "sim/hip/arena.hpp"
#include "sim/hip/capture.hpp"
#include "sim/hip/devices.hpp"
#include "sim/hip/graph_memory.hpp"
#include "sim/hip/ipc_memory.hpp"
#include "sim/hip/streams.hpp"
#include "sim/system/address_space.hpp"
#include "src/support/bits.hpp"

namespace shmemlab::sim::hip {
namespace {

void give_memory(const Call& call, void** pointer, MemoryKind kind, std::size_t bytes,
                 unsigned flags, bool valid = true) {
  given(pointer) = nullptr;
  require(valid);
  check_capture_modes();
  *pointer = allocate({kind, nullptr, bytes, current_device(), flags, call});
}

void give_pinned(const Call& call, void** pointer, std::size_t bytes, unsigned flags) {
  constexpr unsigned coherences = hipHostMallocCoherent | hipHostMallocNonCoherent;
  constexpr unsigned known = hipHostMallocPortable | hipHostMallocMapped |
                             hipHostMallocWriteCombined | hipHostMallocUncached |
                             hipHostMallocNumaUser | coherences;
  give_memory(call, pointer, MemoryKind::pinned, bytes, flags,
              (flags & ~known) == 0 && (flags & coherences) != coherences);
}

void give_pitched(const Call& call, void** pointer, std::size_t* pitch, std::size_t width,
                  std::size_t rows) {
  require(width <= PTRDIFF_MAX);
  given(pitch) = align_up(width, arena::alignment);
  give_memory(call, pointer, MemoryKind::device, saturating_multiply(*pitch, rows), 0);
}

void give_box(const Call& call, hipPitchedPtr& box, hipExtent extent) {
  box = {nullptr, 0, extent.width, extent.height};
  give_pitched(call, &box.ptr, &box.pitch, extent.width,
               saturating_multiply(extent.height, extent.depth));
}

/// Removes the allocation that starts at `pointer` from the PE's table, once no stream can be using
/// it.
Allocation withdraw(const Call& call, void* pointer, FunctionRef<bool(const Allocation&)> is_right,
                    hipError_t error) {
  const auto find = [&] {
    Allocation found = find_allocation(pointer);
    require(is_right(found) && found.base == pointer, error);
    return found;
  };
  find();
  synchronize(call, backlog_of_all_devices());
  // Another thread may have freed it meanwhile.
  Allocation found = find();
  forget(found);
  return found;
}

void free_memory(const Call& call, void* pointer, bool host_only) {
  check_capture_modes();
  if (pointer == nullptr) return;
  if (!host_only && find_allocation(pointer).origin == Origin::graph) {
    const op::Free free = free_outside_graph(pointer);
    synchronize(call, backlog_of_all_devices());
    return free.memory->wipe(call);
  }
  const auto is_right = [&](const Allocation& found) {
    return found.is_freeable() && !(host_only && found.on_device());
  };
  release_block(call, withdraw(call, pointer, is_right, hipErrorInvalidValue));
}

/// With this flag, msync only looks for a gap.
bool is_mapped(void* pointer, std::size_t bytes) {
  const std::size_t into_page = address_of(pointer) % page_size();
  return msync(static_cast<std::byte*>(pointer) - into_page, into_page + bytes, MS_ASYNC) == 0;
}

void register_memory(const Call& call, void* pointer, std::size_t bytes, unsigned flags) {
  constexpr unsigned known = hipHostRegisterPortable | hipHostRegisterMapped |
                             hipHostRegisterIoMemory | hipHostRegisterReadOnly |
                             hipExtHostRegisterUncached;
  require(pointer != nullptr && bytes != 0 && bytes <= PTRDIFF_MAX && (flags & ~known) == 0);
  check_capture_modes();
  const Allocation found = find_allocation(pointer);
  require(!found.on_device() && found.kind != MemoryKind::invalid && is_mapped(pointer, bytes));
  require(adopt({MemoryKind::registered, static_cast<std::byte*>(pointer), bytes, current_device(),
                 flags, call}),
          hipErrorHostMemoryAlreadyRegistered);
}

void unregister_memory(const Call& call, void* pointer) {
  require(pointer != nullptr);
  check_capture_modes();
  const auto is_right = [](const Allocation& found) {
    return found.kind == MemoryKind::registered;
  };
  withdraw(call, pointer, is_right, hipErrorHostMemoryNotRegistered);
}

void give_room(std::size_t* free_bytes, std::size_t* total_bytes) {
  if (free_bytes != nullptr) *free_bytes = free_device_bytes(current_device());
  if (total_bytes != nullptr) *total_bytes = model().memory_bytes;
}

}  // namespace

SHMEMLAB_HIP(hipMalloc, (void** pointer, size_t bytes),
             give_memory(call, pointer, MemoryKind::device, bytes, hipDeviceMallocDefault))
SHMEMLAB_HIP(hipExtMallocWithFlags, (void** pointer, size_t bytes, unsigned flags),
             give_memory(call, pointer, MemoryKind::device, bytes, flags,
                         flags <= hipDeviceMallocContiguous &&
                             (flags != hipMallocSignalMemory || bytes == sizeof(std::uint64_t))))
SHMEMLAB_HIP(hipMallocPitch, (void** pointer, size_t* pitch, size_t width, size_t height),
             give_pitched(call, pointer, pitch, width, height))
SHMEMLAB_HIP(hipMemAllocPitch,
             (hipDeviceptr_t * pointer, size_t* pitch, size_t width, size_t height,
              unsigned /*element_bytes*/),
             give_pitched(call, pointer, pitch, width, height))
SHMEMLAB_HIP(hipMalloc3D, (hipPitchedPtr * pointer, hipExtent extent),
             give_box(call, given(pointer), extent))
SHMEMLAB_HIP(hipMallocManaged, (void** pointer, size_t bytes, unsigned flags),
             give_memory(call, pointer, MemoryKind::managed, bytes, flags,
                         bytes != 0 && (flags == hipMemAttachGlobal || flags == hipMemAttachHost)))
SHMEMLAB_HIP(hipFree, (void* pointer), free_memory(call, pointer, false))

SHMEMLAB_HIP(hipHostMalloc, (void** pointer, size_t bytes, unsigned flags),
             give_pinned(call, pointer, bytes, flags))
SHMEMLAB_HIP(hipHostAlloc, (void** pointer, size_t bytes, unsigned flags),
             give_pinned(call, pointer, bytes, flags))
SHMEMLAB_HIP(hipMallocHost, (void** pointer, size_t bytes), give_pinned(call, pointer, bytes, 0))
SHMEMLAB_HIP(hipMemAllocHost, (void** pointer, size_t bytes), give_pinned(call, pointer, bytes, 0))
SHMEMLAB_HIP(hipHostFree, (void* pointer), free_memory(call, pointer, true))
SHMEMLAB_HIP(hipFreeHost, (void* pointer), free_memory(call, pointer, true))
SHMEMLAB_HIP(hipHostRegister, (void* pointer, size_t bytes, unsigned flags),
             register_memory(call, pointer, bytes, flags))
SHMEMLAB_HIP(hipHostUnregister, (void* pointer), unregister_memory(call, pointer))
SHMEMLAB_HIP(hipMemGetInfo, (size_t* free_bytes, size_t* total_bytes),
             give_room(free_bytes, total_bytes))

}  // namespace shmemlab::sim::hip
