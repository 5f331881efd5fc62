// SHMEMLAB_HEAP_ACCESS=bar: the host treats its heap as an AMD GPU's, so that the hip backend's
// ways of reaching one also run on a machine without a GPU.

#include <hip/hip_runtime_api.h>

#include "hw/device/library.hpp"
#include "hw/gpu/bar.hpp"
#include "hw/gpu/gpu.hpp"
#include "hw/gpu/kernel_memory.hpp"
#include "hw/process/endings.hpp"
#include "hw/process/shared_file.hpp"
#include "src/backend/executor.hpp"

namespace shmemlab::hw {
namespace {

/// It is the least helpful GPU that HIP allows: while any kernel runs, it has no room for another.
class EmulatedGpu final : public Gpu {
 public:
  std::unique_ptr<Shareable> new_heap(std::size_t bytes, std::size_t /*zeroed_from*/) override {
    return std::make_unique<SharedFile>(bytes, 2 * mib, "the heap");
  }

  std::shared_ptr<std::byte> allocate(Memory memory, std::size_t bytes) override {
    return allocate_for(nullptr, memory, bytes);
  }

  [[nodiscard]] bool holds(const void* address) const override {
    hipPointerAttribute_t attributes{};
    return hipPointerGetAttributes(&attributes, address) == hipSuccess &&
           attributes.type == hipMemoryTypeDevice;
  }

  Aperture& aperture() override { return bar_; }

  void copy(void* dest, const void* source, std::size_t bytes) override {
    // hipMemcpy would invalidate a capture that the program has under way.
    if (hipMemcpyWithStream(dest, source, bytes, hipMemcpyDefault, hipStreamLegacy) != hipSuccess)
      fail("a copy failed");
  }

  void adopt_thread() override {}

  void launch_copy(const device::BulkCopy& copy) override {
    executor::wait_for_streams();
    for (unsigned slice = 0; slice < copy.slices(); ++slice)
      device::copy_slice(copy, Scope::thread, slice);
  }

  void launch_service(device::TaskRing& ring) override {
    executor::wait_for_streams();
    device::TaskWindow window{};
    device::serve_tasks(ring, window, Scope::thread);
  }

  /// Its kernels read the host's clock.
  bool probe_clock(device::ClockProbe& /*probe*/) override { return false; }
  /// A kernel's fault is a signal to the process.
  std::optional<std::string> fault() override { return std::nullopt; }

 private:
  Bar bar_{nullptr};
};

}  // namespace

std::unique_ptr<Gpu> open_gpu(const Options& options) {
  return options.emulates_bar ? std::make_unique<EmulatedGpu>() : nullptr;
}

}  // namespace shmemlab::hw
