#include "hw/hip/vendor.hpp"

#include <hip/hip_version.h>

#include <bit>
#include <cstdlib>

#include "hw/gpu/bar.hpp"
#include "hw/hip/errors.hpp"
#include "src/backend/backend.hpp"
#include "src/settings/settings.hpp"

namespace shmemlab::hw::vendor {
namespace {

/// Without it, a GPU outside an xGMI hive silently gives coarse-grained memory. The run-time reads
/// it when it starts, which may be long before init.
[[gnu::constructor]] void ask_for_fine_grained_memory() {
  setenv("HSA_FORCE_FINE_GRAIN_PCIE", "1", 0);
}

bool wants_uncached_heap() try {
  return settings::gpu_memory.value() == 0;
} catch (const UsageError& error) {
  backend::reject_usage(error.what());
}

/// Null on failure, which the program must not see as its last error.
void* allocate(std::size_t bytes, unsigned kind) {
  void* memory = nullptr;
  if (hipExtMallocWithFlags(&memory, bytes, kind) == hipSuccess) return memory;
  static_cast<void>(hipGetLastError());
  return nullptr;
}

class IpcHeap final : public Shareable {
 public:
  explicit IpcHeap(void* base) : base_(base) {}
  ~IpcHeap() override { static_cast<void>(hipFree(base_)); }
  IpcHeap(const IpcHeap&) = delete;
  IpcHeap& operator=(const IpcHeap&) = delete;

  [[nodiscard]] std::byte* base() const override { return byte_at(base_, 0); }

  /// An empty one if there is none, which the peers then fail to open.
  [[nodiscard]] Ticket ticket() const override {
    hipIpcMemHandle_t handle{};
    if (hipIpcGetMemHandle(&handle, base_) == hipSuccess) return std::bit_cast<Ticket>(handle);
    static_cast<void>(hipGetLastError());
    return {};
  }

  [[nodiscard]] Mapping open(const Ticket& ticket) const override {
    void* memory = nullptr;
    const hipError_t result =
        ticket == Ticket{} ? hipErrorNotSupported
                           : hipIpcOpenMemHandle(&memory, std::bit_cast<hipIpcMemHandle_t>(ticket),
                                                 hipIpcMemLazyEnablePeerAccess);
    if (result == hipSuccess)
      return {byte_at(memory, 0),
              [](void* mapped) { static_cast<void>(hipIpcCloseMemHandle(mapped)); }};
    static_cast<void>(hipGetLastError());
    throw Unreachable(
        fmt::format("hipIpcOpenMemHandle: {}; see ROCR_VISIBLE_DEVICES, srun's --gpu-bind and "
                    "HSA_ENABLE_IPC_MODE_LEGACY",
                    hipGetErrorString(result)));
  }

 private:
  void* base_;
};

}  // namespace

std::unique_ptr<Aperture> open_aperture(int device) {
  hipDeviceProp_t properties{};
  check_hip(hipGetDeviceProperties(&properties, device), "hipGetDeviceProperties");
  if (properties.isLargeBar == 0) {
    backend::reject_usage(
        "its GPU has no large BAR, through which the host must reach the heap; turn on above-4G "
        "decoding and resizable BAR in the machine's firmware");
  }
  return std::make_unique<Bar>(properties.hdpMemFlushCntl);
}

std::unique_ptr<Shareable> allocate_heap(int /*device*/, std::size_t bytes) {
  // Some GPUs have no pool of uncached memory.
  void* base = wants_uncached_heap() ? allocate(bytes, hipDeviceMallocUncached) : nullptr;
  if (base == nullptr) base = allocate(bytes, hipDeviceMallocFinegrained);
  return base != nullptr ? std::make_unique<IpcHeap>(base) : nullptr;
}

bool is_device_memory(const hipPointerAttribute_t& attributes) {
#if HIP_VERSION_MAJOR >= 6
  return attributes.type == hipMemoryTypeDevice;
#else
  return attributes.memoryType == hipMemoryTypeDevice;
#endif
}

// From ROCm 7 every call returns it, and before that the run-time aborts. A query of the stream
// would upset a capture in another thread.
hipError_t lasting_error(hipStream_t /*stream*/) {
  int device = 0;
  return hipGetDevice(&device);
}

}  // namespace shmemlab::hw::vendor
