// Virtual memory: addresses and physical memory that the program puts together itself.

#include <sys/mman.h>

#include <map>
#include <span>

#include "sim/hip/devices.hpp"
#include "sim/hip/memory.hpp"
#include "sim/hip/physical.hpp"
#include "sim/hip/streams.hpp"
#include "sim/hip/window.hpp"
#include "sim/system/address_space.hpp"

namespace shmemlab::sim::hip {
namespace {

struct VirtualMemory {
  std::map<const std::byte*, std::size_t> reserved;
  std::uint64_t last_handle = 0;
  /// A handle is here once for each release that the program owes.
  std::multimap<hipMemGenericAllocationHandle_t, std::shared_ptr<Physical>> held;
};

VirtualMemory& virtual_memory() { return PerProcess<VirtualMemory>::current(); }

const std::shared_ptr<Physical>& physical_of(hipMemGenericAllocationHandle_t handle) {
  const auto found = virtual_memory().held.find(handle);
  require(found != virtual_memory().held.end());
  return found->second;
}

hipMemGenericAllocationHandle_t hold(const std::shared_ptr<Physical>& physical) {
  if (physical->handle == nullptr)
    physical->handle = pointer_of<hipMemGenericAllocationHandle_t>(++virtual_memory().last_handle);
  return virtual_memory().held.emplace(physical->handle, physical)->first;
}

void release_physical(hipMemGenericAllocationHandle_t handle) {
  physical_of(handle);
  virtual_memory().held.erase(virtual_memory().held.find(handle));
}

/// A device's number, or hipCpuDeviceId.
int accessor(hipMemLocation location) {
  if (location.type == hipMemLocationTypeHost) return hipCpuDeviceId;
  require(location.type == hipMemLocationTypeDevice && location.id >= 0 &&
          location.id < device_count());
  return location.id;
}

std::size_t granularity(const hipMemAllocationProp& properties,
                        hipMemAllocationGranularity_flags which) {
  require(properties.type == hipMemAllocationTypePinned ||
          properties.type == hipMemAllocationTypeUncached);
  require(accessor(properties.location) != hipCpuDeviceId);
  require(static_cast<unsigned>(which) <= hipMemAllocationGranularityRecommended);
  return page_size();
}

bool is_whole_pages(const void* pointer, std::size_t bytes) {
  return bytes != 0 && bytes <= PTRDIFF_MAX && (address_of(pointer) | bytes) % page_size() == 0;
}

void reserve_addresses(const Call& call, void*& pointer, std::size_t bytes, std::size_t alignment,
                       unsigned long long flags) {
  require(flags == 0 && (alignment & (alignment - 1)) == 0);
  require(is_whole_pages(nullptr, bytes), hipErrorOutOfMemory);
  std::byte* base = window::reserve(call, bytes, alignment);
  require(base != nullptr, hipErrorOutOfMemory);
  virtual_memory().reserved[base] = bytes;
  pointer = base;
}

void free_addresses(const Call& call, void* pointer, std::size_t bytes) {
  const auto found = virtual_memory().reserved.find(byte_at(pointer, 0));
  require(found != virtual_memory().reserved.end() && found->second == bytes);
  require(!overlaps_allocation(pointer, bytes));
  virtual_memory().reserved.erase(found);
  window::release(call, byte_at(pointer, 0));
}

bool is_reserved(const std::byte* first, std::size_t bytes) {
  const auto after = virtual_memory().reserved.upper_bound(first);
  if (after == virtual_memory().reserved.begin()) return false;
  const auto [base, reserved] = *std::prev(after);
  return address_of(first) - address_of(base) + bytes <= reserved;
}

void create_physical(const Call& call, hipMemGenericAllocationHandle_t& handle, std::size_t bytes,
                     const hipMemAllocationProp& properties, unsigned long long flags) {
  require(flags == 0 && bytes != 0 &&
          bytes % granularity(properties, hipMemAllocationGranularityMinimum) == 0);
  require(properties.requestedHandleType == hipMemHandleTypeNone ||
              properties.requestedHandleType == hipMemHandleTypePosixFileDescriptor,
          hipErrorNotSupported);
  require(bytes <= free_device_bytes(properties.location.id), hipErrorOutOfMemory);
  const auto physical = std::make_shared<Physical>(call, Ticket::Kind::physical, bytes);
  physical->properties = properties;
  physical->room.emplace(properties.location.id, bytes);
  handle = hold(physical);
}

void map_physical(const Call& call, void* pointer, std::size_t bytes,
                  const std::shared_ptr<Physical>& physical, bool valid) {
  std::byte* base = byte_at(pointer, 0);
  require(valid && is_whole_pages(base, bytes) && bytes <= physical->ticket.bytes);
  require(is_reserved(base, bytes) && !overlaps_allocation(base, bytes));
  require(!physical->is_lent, hipErrorNotSupported);
  require(physical->file.map(base, bytes, PROT_NONE), hipErrorOutOfMemory);
  ++physical->mappings;
  adopt({.kind = MemoryKind::device,
         .base = base,
         .bytes = bytes,
         .device = physical->properties.location.id,
         .call = call,
         .origin = Origin::mapping,
         .share = physical});
}

Allocation& mapping_at(const void* pointer) {
  const Allocation found = find_allocation(pointer);
  require(found.origin == Origin::mapping);
  return edit_allocation(found.base);
}

/// Fails unless the range is made of whole mappings.
std::vector<Allocation*> mappings_in(const void* pointer, std::size_t bytes) {
  require(is_whole_pages(pointer, bytes));
  std::vector<Allocation*> mappings;
  for (std::size_t done = 0; done < bytes; done += mappings.back()->bytes) {
    const Allocation& next = *mappings.emplace_back(&mapping_at(byte_at(pointer, done)));
    require(next.base == byte_at(pointer, done) && next.bytes <= bytes - done);
  }
  return mappings;
}

void unmap_physical(const Call& call, const void* pointer, std::size_t bytes) {
  mappings_in(pointer, bytes);
  synchronize(call, backlog_of(*stream_of(call, hipStreamLegacy)));
  for (const Allocation* entry : mappings_in(pointer, bytes)) {
    const Allocation mapping = *entry;
    forget(mapping);
    --physical_in(mapping)->mappings;
    map_private(mapping.base, mapping.bytes, PROT_NONE);
  }
}

// A page's protection cannot tell one device from another. `check` does.
void set_access(const void* pointer, std::size_t bytes, std::span<const hipMemAccessDesc> changes) {
  require(!changes.empty());
  for (const hipMemAccessDesc& change : changes) {
    accessor(change.location);
    require(change.flags == hipMemAccessFlagsProtNone ||
            change.flags == hipMemAccessFlagsProtRead ||
            change.flags == hipMemAccessFlagsProtReadWrite);
  }
  for (Allocation* mapping : mappings_in(pointer, bytes)) {
    for (const hipMemAccessDesc& change : changes)
      mapping->access[accessor(change.location)] = change.flags;
    require(mprotect(mapping->base, mapping->bytes, protection_of(*mapping)) == 0,
            hipErrorOutOfMemory);
  }
}

void retain_physical(hipMemGenericAllocationHandle_t& handle, const void* pointer) {
  handle = hold(physical_in(mapping_at(pointer)));
}

void export_physical(int& descriptor, Physical& physical, hipMemAllocationHandleType type,
                     unsigned long long flags) {
  require(flags == 0 && type == hipMemHandleTypePosixFileDescriptor &&
          type == physical.properties.requestedHandleType);
  require(!physical.is_lent, hipErrorNotSupported);
  descriptor = export_descriptor(physical);
  physical.is_exported = true;
}

void import_physical(const Call& call, hipMemGenericAllocationHandle_t& handle,
                     const void* descriptor, hipMemAllocationHandleType type) {
  require(type == hipMemHandleTypePosixFileDescriptor);
  auto [ticket, file] = import_descriptor(call, descriptor, Ticket::Kind::physical);
  const auto physical = std::make_shared<Physical>(ticket, std::move(file));
  physical->properties = {.type = hipMemAllocationTypePinned,
                          .requestedHandleType = type,
                          .location = {hipMemLocationTypeDevice, current_device()}};
  physical->is_exported = true;
  handle = hold(physical);
}

}  // namespace

SHMEMLAB_HIP(hipMemGetAllocationGranularity,
             (size_t* bytes, const hipMemAllocationProp* properties,
              hipMemAllocationGranularity_flags which),
             given(bytes) = granularity(given(properties), which))
SHMEMLAB_HIP(hipMemAddressReserve,
             (void** pointer, size_t bytes, size_t alignment, void* /*wanted*/,
              unsigned long long flags),
             reserve_addresses(call, given(pointer), bytes, alignment, flags))
SHMEMLAB_HIP(hipMemAddressFree, (void* pointer, size_t bytes), free_addresses(call, pointer, bytes))
SHMEMLAB_HIP(hipMemCreate,
             (hipMemGenericAllocationHandle_t * handle, size_t bytes,
              const hipMemAllocationProp* properties, unsigned long long flags),
             create_physical(call, given(handle), bytes, given(properties), flags))
SHMEMLAB_HIP(hipMemRelease, (hipMemGenericAllocationHandle_t handle), release_physical(handle))
SHMEMLAB_HIP(hipMemRetainAllocationHandle,
             (hipMemGenericAllocationHandle_t * handle, void* pointer),
             retain_physical(given(handle), pointer))
SHMEMLAB_HIP(hipMemGetAllocationPropertiesFromHandle,
             (hipMemAllocationProp * properties, hipMemGenericAllocationHandle_t handle),
             given(properties) = physical_of(handle)->properties)
SHMEMLAB_HIP(hipMemMap,
             (void* pointer, size_t bytes, size_t offset, hipMemGenericAllocationHandle_t handle,
              unsigned long long flags),
             map_physical(call, pointer, bytes, physical_of(handle), offset == 0 && flags == 0))
SHMEMLAB_HIP(hipMemUnmap, (void* pointer, size_t bytes), unmap_physical(call, pointer, bytes))
SHMEMLAB_HIP(hipMemSetAccess,
             (void* pointer, size_t bytes, const hipMemAccessDesc* access, size_t count),
             set_access(pointer, bytes, {&given(access), count}))
SHMEMLAB_HIP(hipMemGetAccess,
             (unsigned long long* flags, const hipMemLocation* location, void* pointer),
             given(flags) = mapping_at(pointer).access[accessor(given(location))])
SHMEMLAB_HIP(hipMemExportToShareableHandle,
             (void* descriptor, hipMemGenericAllocationHandle_t handle,
              hipMemAllocationHandleType type, unsigned long long flags),
             export_physical(given(static_cast<int*>(descriptor)), *physical_of(handle), type,
                             flags))
SHMEMLAB_HIP(hipMemImportFromShareableHandle,
             (hipMemGenericAllocationHandle_t * handle, void* descriptor,
              hipMemAllocationHandleType type),
             import_physical(call, given(handle), descriptor, type))
// Only a driver can make a dma-buf. Libraries then register the memory with their network by
// address.
SHMEMLAB_HIP(hipMemGetHandleForAddressRange,
             (void*, hipDeviceptr_t, size_t, hipMemRangeHandleType, unsigned long long),
             fail(hipErrorNotSupported))

}  // namespace shmemlab::sim::hip
