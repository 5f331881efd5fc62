// Questions about memory. Host and device use the same addresses.

#include <span>

#include "sim/hip/devices.hpp"
#include "sim/hip/memory.hpp"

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
void store(void* to, T value) {
  given(static_cast<T*>(to)) = value;
}

void give_attribute(void* to, hipPointer_attribute attribute, void* pointer) {
  const Allocation found = known_allocation(pointer);
  const hipPointerAttribute_t all = attributes_of(pointer);
  switch (attribute) {
    case HIP_POINTER_ATTRIBUTE_MEMORY_TYPE: return store<unsigned>(to, all.type);
    case HIP_POINTER_ATTRIBUTE_DEVICE_POINTER: return store(to, pointer);
    case HIP_POINTER_ATTRIBUTE_HOST_POINTER: require(!found.on_device()); return store(to, pointer);
    case HIP_POINTER_ATTRIBUTE_IS_MANAGED: return store(to, all.isManaged);
    case HIP_POINTER_ATTRIBUTE_DEVICE_ORDINAL: return store(to, all.device);
    case HIP_POINTER_ATTRIBUTE_RANGE_START_ADDR: return store<void*>(to, found.base);
    case HIP_POINTER_ATTRIBUTE_RANGE_SIZE: return store(to, found.bytes);
    case HIP_POINTER_ATTRIBUTE_MAPPED: return store(to, 1);
    default: fail(hipErrorNotSupported);
  }
}

void give_attributes(std::span<const hipPointer_attribute> attributes, void** values,
                     void* pointer) {
  require(!attributes.empty());
  for (const hipPointer_attribute attribute : attributes)
    give_attribute(*values++, attribute, pointer);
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
