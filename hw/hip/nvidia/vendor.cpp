#include "hw/hip/vendor.hpp"

#include <unistd.h>

#include <cstdlib>
#include <optional>

#include "hw/hip/nvidia/descriptor_server.hpp"
#include "hw/hip/nvidia/driver.hpp"

namespace shmemlab::hw::vendor {
namespace {

/// A kernel that is loaded at its first launch would wait for those that run. The run-time reads
/// this when it starts, which may be long before init.
[[gnu::constructor]] void load_kernels_eagerly() { setenv("CUDA_MODULE_LOADING", "EAGER", 0); }

/// Memory from the virtual memory calls belongs to no context, so the aperture's copies need no
/// lock of the program's.
class VirtualHeap final : public Shareable {
 public:
  /// base() is null if the GPU has no room.
  VirtualHeap(int device, std::size_t bytes)
      : location_{CU_MEM_LOCATION_TYPE_DEVICE, device}, bytes_(align_up(bytes, granule)) {
    const CUmemAllocationProp kind{.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                   .requestedHandleTypes = as_descriptor,
                                   .location = location_,
                                   .allocFlags = {.gpuDirectRDMACapable = supports_rdma(device)}};
    CUmemGenericAllocationHandle memory = 0;
    const CUresult result = cuMemCreate_(&memory, bytes_, &kind, 0);
    if (result == CUDA_ERROR_OUT_OF_MEMORY) return;
    check_driver(result, "allocating the heap");
    int descriptor = -1;
    check_driver(cuMemExportToShareableHandle_(&descriptor, memory, as_descriptor, 0),
                 "sharing the heap");
    server_.emplace(descriptor);
    own_ = map(memory);
  }

  [[nodiscard]] std::byte* base() const override { return own_.get(); }
  [[nodiscard]] Ticket ticket() const override { return server_->ticket(); }

  [[nodiscard]] Mapping open(const Ticket& ticket) const override {
    const Descriptor file = DescriptorServer::fetch(ticket);
    CUmemGenericAllocationHandle memory = 0;
    const CUresult result = cuMemImportFromShareableHandle_(
        &memory, reinterpret_cast<void*>(static_cast<std::intptr_t>(file.get())), as_descriptor);
    Mapping mapping = result == CUDA_SUCCESS ? map(memory) : nullptr;
    if (!mapping) throw Unreachable("its GPU cannot map a peer's heap; see CUDA_VISIBLE_DEVICES");
    return mapping;
  }

 private:
  static constexpr std::size_t granule = 2 * mib;
  static constexpr auto as_descriptor = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;

  [[nodiscard]] unsigned char supports_rdma(int device) const {
    int supported = 0;
    cuDeviceGetAttribute_(&supported, CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_WITH_CUDA_VMM_SUPPORTED,
                          device);
    return static_cast<unsigned char>(supported);
  }

  /// The memory then lasts as long as the mapping. Null if this GPU cannot reach it.
  [[nodiscard]] Mapping map(CUmemGenericAllocationHandle memory) const {
    CUdeviceptr address = 0;
    check_driver(cuMemAddressReserve_(&address, bytes_, granule, 0, 0), "mapping a heap");
    const Mapping mapping(reinterpret_cast<std::byte*>(address),
                          [address, bytes = bytes_, unmap = cuMemUnmap_,
                           release = cuMemAddressFree_](std::byte* /*base*/) {
                            // Unlike cudaFree, these calls do not wait for kernels.
                            static_cast<void>(hipDeviceSynchronize());
                            unmap(address, bytes);
                            release(address, bytes);
                          });
    const CUmemAccessDesc access{location_, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    const bool mapped = cuMemMap_(address, bytes_, 0, memory, 0) == CUDA_SUCCESS &&
                        cuMemSetAccess_(address, bytes_, &access, 1) == CUDA_SUCCESS;
    cuMemRelease_(memory);
    return mapped ? mapping : nullptr;
  }

  SHMEMLAB_DRIVER_FUNCTION(cuDeviceGetAttribute);
  SHMEMLAB_DRIVER_FUNCTION(cuMemCreate);
  SHMEMLAB_DRIVER_FUNCTION(cuMemRelease);
  SHMEMLAB_DRIVER_FUNCTION(cuMemExportToShareableHandle);
  SHMEMLAB_DRIVER_FUNCTION(cuMemImportFromShareableHandle);
  SHMEMLAB_DRIVER_FUNCTION(cuMemAddressReserve);
  SHMEMLAB_DRIVER_FUNCTION(cuMemAddressFree);
  SHMEMLAB_DRIVER_FUNCTION(cuMemMap);
  SHMEMLAB_DRIVER_FUNCTION(cuMemUnmap);
  SHMEMLAB_DRIVER_FUNCTION(cuMemSetAccess);

  CUmemLocation location_;
  std::size_t bytes_;
  std::optional<DescriptorServer> server_;
  Mapping own_;
};

}  // namespace

std::unique_ptr<Shareable> allocate_heap(int device, std::size_t bytes) {
  auto heap = std::make_unique<VirtualHeap>(device, bytes);
  return heap->base() != nullptr ? std::move(heap) : nullptr;
}

bool is_device_memory(const hipPointerAttribute_t& attributes) {
  return attributes.type == hipMemoryTypeDevice;
}

hipError_t lasting_error(hipStream_t stream) {
  const hipError_t result = hipStreamQuery(stream);
  return result == hipErrorNotReady ? hipSuccess : result;
}

}  // namespace shmemlab::hw::vendor
