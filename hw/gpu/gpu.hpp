// What the host needs of the processor that runs the kernels. The mpi and hip backends differ only
// in how they define these functions and backend::submit().
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "hw/device/layout.hpp"
#include "hw/gpu/aperture.hpp"
#include "hw/process/options.hpp"
#include "hw/process/shareable.hpp"

namespace shmemlab::hw {

/// A GPU with memory of its own. A failure ends the job.
///
/// All methods but aperture() call the GPU's run-time, which a program's calls can hold up until
/// its kernels end. So nothing that a kernel may be waiting for is allowed to wait for them.
class Gpu {
 public:
  enum class Memory : std::uint8_t { device, pinned };

  virtual ~Gpu() = default;

  /// Coherent between devices. Its first `zeroed_from` bytes are left as they are.
  virtual std::unique_ptr<Shareable> new_heap(std::size_t bytes, std::size_t zeroed_from) = 0;
  /// Zeroed. Freeing it waits for all kernels.
  virtual std::shared_ptr<std::byte> allocate(Memory memory, std::size_t bytes) = 0;
  /// This one never waits for a kernel.
  [[nodiscard]] virtual bool holds(const void* address) const = 0;
  virtual Aperture& aperture() = 0;
  /// Between the host's memory and device memory that the aperture does not reach.
  virtual void copy(void* dest, const void* source, std::size_t bytes) = 0;

  /// Prepares a thread of the library's own for the calls below.
  virtual void adopt_thread() = 0;
  virtual void launch_copy(const device::BulkCopy& copy) = 0;
  virtual void launch_service(device::TaskRing& ring) = 0;
  /// Starts a kernel that answers the probe, and does not wait. A failure is only returned.
  virtual bool probe_clock(device::ClockProbe& probe) = 0;
  /// The run-time's words for it, if a kernel has faulted.
  [[nodiscard]] virtual std::optional<std::string> fault() = 0;
};

extern const char* const backend_name;

/// Whether kernels run on a GPU, with its own clock and no access to the host's variables.
extern const bool kernels_run_on_gpu;

/// The calling thread's current GPU, or null if the heap is to be in the host's memory.
std::unique_ptr<Gpu> open_gpu(const Options& options);

/// Gives the device library its state. `gpu` may be null.
void install(Gpu* gpu, const device::State& state);

inline device::StreamCall stream_call(const Call& call, std::uint32_t stream) {
  device::StreamCall named{.stream = stream};
  std::string_view(call.name).copy(named.name, sizeof named.name - 1);
  return named;
}

/// Who the caller is within its PE, such as "stream 2". Empty for a thread of the program's.
std::string name_caller();
/// The number of the stream whose work the host's processor is doing, if it is.
std::optional<std::uint32_t> calling_stream();
/// A line for each place at which kernels or streams are known to wait.
std::vector<std::string> describe_streams();

}  // namespace shmemlab::hw
