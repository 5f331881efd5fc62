// What a device says of itself. A feature that the emulator lacks, such as textures, reads as zero.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <span>

#include "sim/engine/process.hpp"
#include "sim/hip/devices.hpp"

namespace shmemlab::sim::hip {
namespace {

constexpr int wall_clock_khz = 100'000;
constexpr int buses_a_domain = 256;

/// Programs store to these to flush the host data path. Memory here is coherent anyway.
struct FlushRegisters {
  unsigned memory = 0;
  unsigned registers = 0;
};

void write_text(std::span<char> room, std::string_view text) {
  room[text.copy(room.data(), room.size() - 1)] = '\0';
}

void give_text(char* to, int room, std::string_view text) {
  require(to != nullptr && room > 0);
  write_text({to, static_cast<std::size_t>(room)}, text);
}

void fill_identity(hipDeviceProp_t& p, int device) {
  const std::string_view architecture = model().architecture;
  const bool instinct = model().wave_size == 64;
  write_text(p.name, model().product);
  const char* features = reaches_pageable_memory() ? ":sramecc+:xnack+" : ":sramecc+:xnack-";
  write_text(p.gcnArchName, fmt::format("{}{}", architecture, instinct ? features : ""));
  fmt::format("{:016x}", scramble(static_cast<unsigned>(device) + 1))
      .copy(p.uuid.bytes, sizeof p.uuid);
  p.major = architecture_version() / 10;
  p.minor = architecture_version() % 10;
  const int stepping = std::stoi(std::string(1, architecture.back()), nullptr, 16);
  p.gcnArch = (p.major * 100) + (p.minor * 10) + stepping;
  p.pciDomainID = device / buses_a_domain;
  p.pciBusID = device % buses_a_domain;
  p.ECCEnabled = instinct ? 1 : 0;
}

void fill_execution(hipDeviceProp_t& p) {
  p.multiProcessorCount = static_cast<int>(model().compute_units);
  p.warpSize = static_cast<int>(model().wave_size);
  p.maxThreadsPerBlock = gpu::max_group_threads;
  std::ranges::fill(p.maxThreadsDim, p.maxThreadsPerBlock);
  p.maxGridSize[0] = INT_MAX;
  p.maxGridSize[1] = p.maxGridSize[2] = 65536;
  p.maxThreadsPerMultiProcessor = static_cast<int>(model().threads_a_unit);
  p.maxBlocksPerMultiProcessor = p.maxThreadsPerMultiProcessor / p.warpSize;
  p.regsPerBlock = p.regsPerMultiprocessor = 65536;
  p.clockRate = p.clockInstructionRate = static_cast<int>(model().clock_khz);
  p.asyncEngineCount = 8;
  p.concurrentKernels = p.deviceOverlap = p.streamPrioritiesSupported = p.cooperativeLaunch = 1;

  hipDeviceArch_t& arch = p.arch;
  arch.hasGlobalInt32Atomics = arch.hasGlobalInt64Atomics = arch.hasGlobalFloatAtomicExch = 1;
  arch.hasSharedInt32Atomics = arch.hasSharedInt64Atomics = arch.hasSharedFloatAtomicExch = 1;
  arch.hasWarpVote = arch.hasWarpBallot = arch.hasWarpShuffle = 1;
  arch.hasFloatAtomicAdd = arch.hasDoubles = arch.hasThreadFenceSystem = arch.has3dGrid = 1;
}

void fill_memory(hipDeviceProp_t& p) {
  p.totalGlobalMem = model().memory_bytes;
  p.totalConstMem = p.memPitch = INT_MAX;
  p.sharedMemPerBlock = p.sharedMemPerBlockOptin = model().shared_bytes;
  p.sharedMemPerMultiprocessor = p.maxSharedMemoryPerMultiProcessor = model().shared_bytes;
  p.l2CacheSize = static_cast<int>(model().l2_bytes);
  // Nominal: programs print a peak bandwidth from them.
  p.memoryClockRate = 1'300'000;
  p.memoryBusWidth = 8192;
  p.textureAlignment = p.texturePitchAlignment = p.surfaceAlignment = 256;
  p.globalL1CacheSupported = p.localL1CacheSupported = p.isLargeBar = p.unifiedAddressing = 1;
  p.managedMemory = p.concurrentManagedAccess = p.directManagedMemAccessFromHost = 1;
  p.canMapHostMemory = p.canUseHostPointerForRegisteredMem = p.hostNativeAtomicSupported = 1;
  p.hostRegisterSupported = p.memoryPoolsSupported = p.ipcEventSupported = 1;
  p.pageableMemoryAccess = reaches_pageable_memory() ? 1 : 0;
  FlushRegisters& flush = PerProcess<FlushRegisters>::current();
  p.hdpMemFlushCntl = &flush.memory;
  p.hdpRegFlushCntl = &flush.registers;
}

hipDeviceProp_t properties_of(int device) {
  hipDeviceProp_t properties{};
  fill_identity(properties, checked_device(device));
  fill_execution(properties);
  fill_memory(properties);
  return properties;
}

int clamped(std::size_t value) { return static_cast<int>(std::min<std::size_t>(value, INT_MAX)); }

bool is_attribute(int attribute) {
  return (attribute >= 0 && attribute <= hipDeviceAttributeMemoryPoolSupportedHandleTypes) ||
         (attribute >= hipDeviceAttributeAmdSpecificBegin &&
          attribute <= hipDeviceAttributePciChipId);
}

int attribute_of(const hipDeviceProp_t& p, hipDeviceAttribute_t attribute) {
  switch (attribute) {
    case hipDeviceAttributeEccEnabled: return p.ECCEnabled;
    case hipDeviceAttributeAsyncEngineCount: return p.asyncEngineCount;
    case hipDeviceAttributeCanMapHostMemory: return p.canMapHostMemory;
    case hipDeviceAttributeCanUseHostPointerForRegisteredMem:
      return p.canUseHostPointerForRegisteredMem;
    case hipDeviceAttributeClockRate: return p.clockRate;
    case hipDeviceAttributeClockInstructionRate: return p.clockInstructionRate;
    case hipDeviceAttributeConcurrentKernels: return p.concurrentKernels;
    case hipDeviceAttributeConcurrentManagedAccess: return p.concurrentManagedAccess;
    case hipDeviceAttributeCooperativeLaunch: return p.cooperativeLaunch;
    case hipDeviceAttributeDeviceOverlap: return p.deviceOverlap;
    case hipDeviceAttributeDirectManagedMemAccessFromHost: return p.directManagedMemAccessFromHost;
    case hipDeviceAttributeGlobalL1CacheSupported: return p.globalL1CacheSupported;
    case hipDeviceAttributeLocalL1CacheSupported: return p.localL1CacheSupported;
    case hipDeviceAttributeHostNativeAtomicSupported: return p.hostNativeAtomicSupported;
    case hipDeviceAttributeHostRegisterSupported: return p.hostRegisterSupported;
    case hipDeviceAttributeIsLargeBar: return p.isLargeBar;
    case hipDeviceAttributeL2CacheSize: return p.l2CacheSize;
    case hipDeviceAttributeComputeCapabilityMajor: return p.major;
    case hipDeviceAttributeComputeCapabilityMinor: return p.minor;
    case hipDeviceAttributeManagedMemory: return p.managedMemory;
    case hipDeviceAttributeMaxBlocksPerMultiProcessor: return p.maxBlocksPerMultiProcessor;
    case hipDeviceAttributeMaxThreadsPerMultiProcessor: return p.maxThreadsPerMultiProcessor;
    case hipDeviceAttributeMemoryBusWidth: return p.memoryBusWidth;
    case hipDeviceAttributeMemoryClockRate: return p.memoryClockRate;
    case hipDeviceAttributeMemoryPoolsSupported: return p.memoryPoolsSupported;
    case hipDeviceAttributePageableMemoryAccess: return p.pageableMemoryAccess;
    case hipDeviceAttributePciBusId: return p.pciBusID;
    case hipDeviceAttributePciDomainId: return p.pciDomainID;
    case hipDeviceAttributeMaxRegistersPerBlock: return p.regsPerBlock;
    case hipDeviceAttributeMaxRegistersPerMultiprocessor: return p.regsPerMultiprocessor;
    case hipDeviceAttributeStreamPrioritiesSupported: return p.streamPrioritiesSupported;
    case hipDeviceAttributeUnifiedAddressing: return p.unifiedAddressing;
    case hipDeviceAttributeWarpSize: return p.warpSize;
    case hipDeviceAttributeMultiprocessorCount:
    case hipDeviceAttributePhysicalMultiProcessorCount: return p.multiProcessorCount;
    case hipDeviceAttributeMaxBlockDimX:
    case hipDeviceAttributeMaxBlockDimY:
    case hipDeviceAttributeMaxBlockDimZ:
    case hipDeviceAttributeMaxThreadsDim:
    case hipDeviceAttributeMaxThreadsPerBlock: return p.maxThreadsPerBlock;
    case hipDeviceAttributeMaxGridDimX: return p.maxGridSize[0];
    case hipDeviceAttributeMaxGridDimY: return p.maxGridSize[1];
    case hipDeviceAttributeMaxGridDimZ: return p.maxGridSize[2];
    case hipDeviceAttributeMaxSharedMemoryPerBlock:
    case hipDeviceAttributeMaxSharedMemoryPerMultiprocessor:
    case hipDeviceAttributeSharedMemPerBlockOptin:
    case hipDeviceAttributeSharedMemPerMultiprocessor: return clamped(p.sharedMemPerBlock);
    case hipDeviceAttributeSurfaceAlignment:
    case hipDeviceAttributeTextureAlignment:
    case hipDeviceAttributeTexturePitchAlignment: return clamped(p.textureAlignment);
    case hipDeviceAttributeMaxPitch: return clamped(p.memPitch);
    case hipDeviceAttributeTotalConstantMemory: return clamped(p.totalConstMem);
    case hipDeviceAttributeTotalGlobalMem: return clamped(p.totalGlobalMem);
    case hipDeviceAttributePciChipId: return static_cast<int>(model().chip_id);
    case hipDeviceAttributeMaxAvailableVgprsPerThread: return p.warpSize == 64 ? 512 : 256;
    case hipDeviceAttributeWallClockRate: return wall_clock_khz;
    case hipDeviceAttributeCanUseStreamWaitValue:
    case hipDeviceAttributeFineGrainSupport:
    case hipDeviceAttributeVirtualMemoryManagementSupported:
    case hipDeviceAttributeNumberOfXccs: return 1;
    default: require(is_attribute(attribute)); return 0;
  }
}

void give_attribute(int* value, hipDeviceAttribute_t attribute, int device) {
  require(value != nullptr);
  const hipDeviceProp_t properties = properties_of(device);
  // For these two the program passes the address of a pointer.
  if (attribute == hipDeviceAttributeHdpMemFlushCntl) {
    std::memcpy(value, &properties.hdpMemFlushCntl, sizeof(void*));
  } else if (attribute == hipDeviceAttributeHdpRegFlushCntl) {
    std::memcpy(value, &properties.hdpRegFlushCntl, sizeof(void*));
  } else {
    *value = attribute_of(properties, attribute);
  }
}

void give_capability(int* major, int* minor, int device) {
  const hipDeviceProp_t properties = properties_of(device);
  given(major) = properties.major;
  given(minor) = properties.minor;
}

std::string bus_id(int device) {
  const hipDeviceProp_t properties = properties_of(device);
  return fmt::format("{:04x}:{:02x}:00.0", properties.pciDomainID, properties.pciBusID);
}

int device_at(const char* id) {
  unsigned domain = 0;
  unsigned bus = 0;
  unsigned slot = 0;
  require(id != nullptr && std::sscanf(id, "%4x:%2x:%2x", &domain, &bus, &slot) == 3 && slot == 0);
  const auto device = static_cast<int>((domain * buses_a_domain) + bus);
  require(device >= 0 && device < device_count());
  return device;
}

}  // namespace

bool reaches_pageable_memory() {
  const char* xnack = std::getenv("HSA_XNACK");
  return model().wave_size == 64 && xnack != nullptr && std::string_view(xnack) == "1";
}

bool is_flush_register(const void* address) {
  const FlushRegisters* flush = PerProcess<FlushRegisters>::if_used(this_process());
  return flush != nullptr && overlap(flush, sizeof *flush, address, 1);
}

SHMEMLAB_HIP(hipGetDeviceProperties, (hipDeviceProp_t * properties, int device),
             given(properties) = properties_of(device))
SHMEMLAB_HIP(hipDeviceGetAttribute, (int* value, hipDeviceAttribute_t attribute, int device),
             give_attribute(value, attribute, device))
SHMEMLAB_HIP(hipDeviceGetName, (char* name, int room, hipDevice_t device),
             give_text(name, room, properties_of(device).name))
SHMEMLAB_HIP(hipDeviceGetUuid, (hipUUID * uuid, hipDevice_t device),
             given(uuid) = properties_of(device).uuid)
SHMEMLAB_HIP(hipDeviceGetPCIBusId, (char* id, int room, int device),
             give_text(id, room, bus_id(device)))
SHMEMLAB_HIP(hipDeviceGetByPCIBusId, (int* device, const char* id), given(device) = device_at(id))
SHMEMLAB_HIP(hipDeviceComputeCapability, (int* major, int* minor, hipDevice_t device),
             give_capability(major, minor, device))
SHMEMLAB_HIP(hipDeviceTotalMem, (size_t* bytes, hipDevice_t device),
             given(bytes) = properties_of(device).totalGlobalMem)

}  // namespace shmemlab::sim::hip
