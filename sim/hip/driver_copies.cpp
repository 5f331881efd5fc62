#include "sim/hip/driver_copies.hpp"

#include "sim/hip/memory.hpp"

namespace shmemlab::sim::hip {
namespace {

/// There are no arrays.
void* chosen_pointer(hipMemoryType type, const void* host, void* device) {
  require(type == hipMemoryTypeHost || type == hipMemoryTypeDevice || type == hipMemoryTypeUnified);
  return type == hipMemoryTypeHost ? const_cast<void*>(host) : device;
}

hipMemcpyKind direction_of(hipMemoryType to, hipMemoryType from) {
  if (to == hipMemoryTypeUnified || from == hipMemoryTypeUnified) return hipMemcpyDefault;
  if (from == hipMemoryTypeHost)
    return to == hipMemoryTypeHost ? hipMemcpyHostToHost : hipMemcpyHostToDevice;
  return to == hipMemoryTypeHost ? hipMemcpyDeviceToHost : hipMemcpyDeviceToDevice;
}

hipMemoryType side_of(const void* pointer) {
  return find_allocation(pointer).on_device() ? hipMemoryTypeDevice : hipMemoryTypeHost;
}

}  // namespace

// A pitch or a height of zero stands for the box's own.
hipMemcpy3DParms runtime_form(const HIP_MEMCPY3D& copy) {
  const auto pitched_end = [&](void* pointer, std::size_t pitch, std::size_t height) {
    return hipPitchedPtr{pointer, pitch != 0 ? pitch : copy.WidthInBytes, copy.WidthInBytes,
                         height != 0 ? height : copy.Height};
  };
  return {.srcPos = {copy.srcXInBytes, copy.srcY, copy.srcZ},
          .srcPtr = pitched_end(chosen_pointer(copy.srcMemoryType, copy.srcHost, copy.srcDevice),
                                copy.srcPitch, copy.srcHeight),
          .dstPos = {copy.dstXInBytes, copy.dstY, copy.dstZ},
          .dstPtr = pitched_end(chosen_pointer(copy.dstMemoryType, copy.dstHost, copy.dstDevice),
                                copy.dstPitch, copy.dstHeight),
          .extent = {copy.WidthInBytes, copy.Height, copy.Depth},
          .kind = direction_of(copy.dstMemoryType, copy.srcMemoryType)};
}

hipMemcpy3DParms runtime_form(const hip_Memcpy2D& copy) {
  return runtime_form(HIP_MEMCPY3D{.srcXInBytes = copy.srcXInBytes,
                                   .srcY = copy.srcY,
                                   .srcMemoryType = copy.srcMemoryType,
                                   .srcHost = copy.srcHost,
                                   .srcDevice = copy.srcDevice,
                                   .srcPitch = copy.srcPitch,
                                   .dstXInBytes = copy.dstXInBytes,
                                   .dstY = copy.dstY,
                                   .dstMemoryType = copy.dstMemoryType,
                                   .dstHost = copy.dstHost,
                                   .dstDevice = copy.dstDevice,
                                   .dstPitch = copy.dstPitch,
                                   .WidthInBytes = copy.WidthInBytes,
                                   .Height = copy.Height,
                                   .Depth = 1});
}

HIP_MEMCPY3D driver_form(const hipMemcpy3DParms& copy) {
  const hipMemoryType from = side_of(copy.srcPtr.ptr);
  const hipMemoryType to = side_of(copy.dstPtr.ptr);
  return {.srcXInBytes = copy.srcPos.x,
          .srcY = copy.srcPos.y,
          .srcZ = copy.srcPos.z,
          .srcMemoryType = from,
          .srcHost = from == hipMemoryTypeHost ? copy.srcPtr.ptr : nullptr,
          .srcDevice = from == hipMemoryTypeHost ? nullptr : copy.srcPtr.ptr,
          .srcPitch = copy.srcPtr.pitch,
          .srcHeight = copy.srcPtr.ysize,
          .dstXInBytes = copy.dstPos.x,
          .dstY = copy.dstPos.y,
          .dstZ = copy.dstPos.z,
          .dstMemoryType = to,
          .dstHost = to == hipMemoryTypeHost ? copy.dstPtr.ptr : nullptr,
          .dstDevice = to == hipMemoryTypeHost ? nullptr : copy.dstPtr.ptr,
          .dstPitch = copy.dstPtr.pitch,
          .dstHeight = copy.dstPtr.ysize,
          .WidthInBytes = copy.extent.width,
          .Height = copy.extent.height,
          .Depth = copy.extent.depth};
}

}  // namespace shmemlab::sim::hip
