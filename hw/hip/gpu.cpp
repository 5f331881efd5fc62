// The Gpu interface over the HIP run-time.

#include <cstring>

#include "hw/gpu/gpu.hpp"
#include "hw/hip/errors.hpp"
#include "hw/hip/image.hpp"
#include "hw/hip/vendor.hpp"
#include "src/backend/backend.hpp"
#include "src/support/parse.hpp"

namespace shmemlab::hw {
namespace {

/// Gives the calling thread a device for a while, and makes its calls acceptable while the program
/// captures a graph.
class OnDevice {
 public:
  explicit OnDevice(int device) : device_(device) {
    check_hip(hipGetDevice(&before_), "hipGetDevice");
    if (before_ != device) check_hip(hipSetDevice(device), "hipSetDevice");
    static_cast<void>(hipThreadExchangeStreamCaptureMode(&mode_));
  }
  ~OnDevice() {
    static_cast<void>(hipThreadExchangeStreamCaptureMode(&mode_));
    if (before_ != device_) static_cast<void>(hipSetDevice(before_));
  }
  OnDevice(const OnDevice&) = delete;
  OnDevice& operator=(const OnDevice&) = delete;

 private:
  int device_;
  int before_ = 0;
  hipStreamCaptureMode mode_ = hipStreamCaptureModeRelaxed;
};

class HipGpu final : public Gpu {
 public:
  explicit HipGpu(int device)
      : device_(device),
        copies_(urgent_stream()),
        kernels_(urgent_stream()),
        service_(urgent_stream()),
        aperture_(vendor::open_aperture(device)) {
    check_hip(hipDeviceGetAttribute(&wave_size_, hipDeviceAttributeWarpSize, device),
              "asking for the size of a wave");
  }
  ~HipGpu() override {
    for (hipStream_t stream : {copies_, kernels_, service_})
      static_cast<void>(hipStreamDestroy(stream));
  }
  HipGpu(const HipGpu&) = delete;
  HipGpu& operator=(const HipGpu&) = delete;

  std::unique_ptr<Shareable> new_heap(std::size_t bytes, std::size_t zeroed_from) override {
    std::unique_ptr<Shareable> heap = vendor::allocate_heap(device_, bytes);
    if (!heap) {
      backend::reject_usage(fmt::format("the GPU has no room for a heap of {} ({})",
                                        format_size(bytes), heap_size_settings));
    }
    zero(heap->base() + zeroed_from, bytes - zeroed_from);
    return heap;
  }

  std::shared_ptr<std::byte> allocate(Memory memory, std::size_t bytes) override {
    void* base = nullptr;
    if (memory == Memory::pinned) {
      check_hip(hipHostMalloc(&base, bytes,
                              hipHostMallocCoherent | hipHostMallocMapped | hipHostMallocPortable),
                "allocating pinned memory");
      return {byte_at(std::memset(base, 0, bytes), 0),
              [](void* pinned) { static_cast<void>(hipHostFree(pinned)); }};
    }
    check_hip(hipMalloc(&base, bytes), "allocating the library's tables");
    zero(base, bytes);
    return {byte_at(base, 0), [](void* device) { static_cast<void>(hipFree(device)); }};
  }

  // Older run-times call memory that they do not know an error, which the program must not see.
  [[nodiscard]] bool holds(const void* address) const override {
    const bool had_error = hipPeekAtLastError() != hipSuccess;
    hipPointerAttribute_t attributes{};
    if (hipPointerGetAttributes(&attributes, address) == hipSuccess)
      return vendor::is_device_memory(attributes);
    if (!had_error) static_cast<void>(hipGetLastError());
    return false;
  }

  Aperture& aperture() override { return *aperture_; }

  void copy(void* dest, const void* source, std::size_t bytes) override {
    const OnDevice on(device_);
    check_hip(hipMemcpyAsync(dest, source, bytes, hipMemcpyDefault, copies_), "a copy");
    check_hip(hipStreamSynchronize(copies_), "a copy");
  }

  void adopt_thread() override {
    hipStreamCaptureMode mode = hipStreamCaptureModeRelaxed;
    check_hip(hipSetDevice(device_), "hipSetDevice");
    check_hip(hipThreadExchangeStreamCaptureMode(&mode), "hipThreadExchangeStreamCaptureMode");
  }

  void launch_copy(const device::BulkCopy& copy) override {
    check_hip(any_image().launch_copy(copy, kernels_), "launching a copy");
  }

  void launch_service(device::TaskRing& ring) override {
    check_hip(any_image().launch_service(&ring, device::service_waves * wave_size_, service_),
              "launching the service kernel");
  }

  bool probe_clock(device::ClockProbe& probe) override {
    return any_image().launch_probe(&probe, kernels_) == hipSuccess;
  }

  std::optional<std::string> fault() override {
    const hipError_t error = vendor::lasting_error(kernels_);
    return error != hipSuccess ? std::optional(hipGetErrorString(error)) : std::nullopt;
  }

 private:
  /// A stream of the usual priority may share a hardware queue with a kernel that spins.
  static hipStream_t urgent_stream() {
    int lowest = 0;
    int highest = 0;
    check_hip(hipDeviceGetStreamPriorityRange(&lowest, &highest),
              "hipDeviceGetStreamPriorityRange");
    hipStream_t stream = nullptr;
    check_hip(hipStreamCreateWithPriority(&stream, hipStreamNonBlocking, highest),
              "making a stream");
    return stream;
  }

  void zero(void* address, std::size_t bytes) {
    check_hip(hipMemsetAsync(address, 0, bytes, copies_), "clearing memory");
    check_hip(hipStreamSynchronize(copies_), "clearing memory");
  }

  int device_;
  int wave_size_ = 0;
  hipStream_t copies_;
  hipStream_t kernels_;
  hipStream_t service_;
  std::unique_ptr<Aperture> aperture_;
};

}  // namespace

std::unique_ptr<Gpu> open_gpu(const Options& /*options*/) {
  int count = 0;
  int device = 0;
  hipError_t result = hipGetDeviceCount(&count);
  if (result == hipSuccess) result = count == 0 ? hipErrorNoDevice : hipGetDevice(&device);
  if (result != hipSuccess) {
    backend::reject_usage(
        fmt::format("it has no GPU ({}); a program built with --backend=mpi needs none",
                    hipGetErrorString(result)));
  }
  return std::make_unique<HipGpu>(device);
}

}  // namespace shmemlab::hw
