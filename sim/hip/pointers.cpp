// Questions about memory. Host and device use the same addresses.

#include <span>

#include "sim/hip/devices.hpp"
#include "sim/hip/ipc_memory.hpp"

namespace shmemlab::sim::hip {
namespace {

Allocation known_allocation(const void* pointer, hipError_t error = hipErrorInvalidValue) {
  Allocation found = find_allocation(pointer);
  require(found.known(), error);
  return found;
}

Allocation host_allocation(const void* pointer) {
  Allocation found = known_allocation(pointer);
  require(!found.on_device());
  return found;
}

hipPointerAttribute_t attributes_of(const void* pointer) {
  require(pointer != nullptr);
  const Allocation found = find_allocation(pointer);
  if (!found.known()) return {hipMemoryTypeUnregistered, hipInvalidDeviceId};
  void* address = const_cast<void*>(pointer);
  if (found.on_device())
    return {hipMemoryTypeDevice, found.device, address, nullptr, 0, found.flags};
  const bool managed = found.kind == MemoryKind::managed;
  return {managed ? hipMemoryTypeManaged : hipMemoryTypeHost,
          found.device,
          address,
          address,
          managed ? 1 : 0,
          found.flags};
}

template <class T>
bool store(void* to, T value) {
  given(static_cast<T*>(to)) = value;
  return true;
}

/// Stores zero where the memory has no such attribute. Returns false, and stores nothing, for one
/// that ROCm lacks. The widths are ROCm's, which are often less than CUDA's.
bool store_attribute(void* to, hipPointer_attribute attribute, void* pointer) {
  const Allocation found = find_allocation(pointer);
  const hipPointerAttribute_t all = attributes_of(pointer);
  switch (attribute) {
    case HIP_POINTER_ATTRIBUTE_MEMORY_TYPE: return store<unsigned>(to, all.type);
    case HIP_POINTER_ATTRIBUTE_DEVICE_POINTER: return store(to, all.devicePointer);
    case HIP_POINTER_ATTRIBUTE_HOST_POINTER: return store(to, all.hostPointer);
    case HIP_POINTER_ATTRIBUTE_IS_MANAGED: return store(to, all.isManaged != 0);
    case HIP_POINTER_ATTRIBUTE_DEVICE_ORDINAL: return store(to, all.device);
    case HIP_POINTER_ATTRIBUTE_RANGE_START_ADDR: return store<void*>(to, found.base);
    case HIP_POINTER_ATTRIBUTE_RANGE_SIZE: return store(to, static_cast<unsigned>(found.bytes));
    case HIP_POINTER_ATTRIBUTE_MAPPED: return store(to, found.known());
    case HIP_POINTER_ATTRIBUTE_BUFFER_ID: return store(to, found.serial);
    case HIP_POINTER_ATTRIBUTE_SYNC_MEMOPS: return store(to, found.syncs_transfers);
    case HIP_POINTER_ATTRIBUTE_ACCESS_FLAGS: return store(to, found.flags);
    case HIP_POINTER_ATTRIBUTE_IS_LEGACY_HIP_IPC_CAPABLE: return store(to, can_have_handle(found));
    case HIP_POINTER_ATTRIBUTE_MEMPOOL_HANDLE:
      return store(to, found.pool ? found.pool->handle : nullptr);
    default:
      require(attribute >= HIP_POINTER_ATTRIBUTE_CONTEXT &&
              attribute <= HIP_POINTER_ATTRIBUTE_MEMPOOL_HANDLE);
      return false;
  }
}

void give_attribute(void* to, hipPointer_attribute attribute, void* pointer) {
  require(store_attribute(to, attribute, pointer), hipErrorNotSupported);
  const Allocation found = known_allocation(pointer);
  require(attribute != HIP_POINTER_ATTRIBUTE_HOST_POINTER || !found.on_device());
}

void set_pointer_attribute(unsigned value, hipPointer_attribute attribute, const void* pointer) {
  require(pointer != nullptr && attribute == HIP_POINTER_ATTRIBUTE_SYNC_MEMOPS && value <= 1);
  // Variables and the symmetric heap have no entry in the table, and no serial.
  if (known_allocation(pointer, hipErrorInvalidDevicePointer).serial != 0)
    edit_allocation(pointer).syncs_transfers = value != 0;
}

/// Libraries ask this of any pointer, so it succeeds for memory that HIP does not know.
void give_attributes(std::span<const hipPointer_attribute> attributes, void** values,
                     void* pointer) {
  require(!attributes.empty());
  for (const hipPointer_attribute attribute : attributes)
    store_attribute(*values++, attribute, pointer);
}

void give_range(void** base, std::size_t* bytes, const void* pointer) {
  const Allocation found = known_allocation(pointer, hipErrorNotFound);
  if (base != nullptr) *base = found.base;
  if (bytes != nullptr) *bytes = found.bytes;
}

void give_device_pointer(void** device_pointer, void* pointer, unsigned flags) {
  host_allocation(pointer);
  require(flags == 0);
  given(device_pointer) = pointer;
}

}  // namespace

SHMEMLAB_HIP(hipPointerGetAttributes, (hipPointerAttribute_t * attributes, const void* pointer),
             given(attributes) = attributes_of(pointer))
SHMEMLAB_HIP(hipPointerGetAttribute,
             (void* value, hipPointer_attribute attribute, hipDeviceptr_t pointer),
             give_attribute(value, attribute, pointer))
SHMEMLAB_HIP(hipPointerSetAttribute,
             (const void* value, hipPointer_attribute attribute, hipDeviceptr_t pointer),
             set_pointer_attribute(given(static_cast<const unsigned*>(value)), attribute, pointer))
SHMEMLAB_HIP(hipDrvPointerGetAttributes,
             (unsigned count, hipPointer_attribute* attributes, void** values,
              hipDeviceptr_t pointer),
             give_attributes({&given(attributes), count}, &given(values), pointer))
SHMEMLAB_HIP(hipMemGetAddressRange, (hipDeviceptr_t * base, size_t* bytes, hipDeviceptr_t pointer),
             give_range(base, bytes, pointer))
SHMEMLAB_HIP(hipMemPtrGetInfo, (void* pointer, size_t* bytes),
             given(bytes) = known_allocation(pointer).bytes)
SHMEMLAB_HIP(hipHostGetDevicePointer, (void** device_pointer, void* pointer, unsigned flags),
             give_device_pointer(device_pointer, pointer, flags))
SHMEMLAB_HIP(hipHostGetFlags, (unsigned* flags, void* pointer),
             given(flags) = host_allocation(pointer).flags)

}  // namespace shmemlab::sim::hip
