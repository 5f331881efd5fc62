// How the host's threads copy and change memory, which may be a GPU's.
//
// A kernel may fill the GPU while it waits for one of these, and the program may have queued any
// amount of work behind that kernel. So they go through the GPU's Aperture, and only offer long
// copies to a kernel. The aperture does not reach another PE's heap: that is its own proxy's job.
#pragma once

#include <mutex>
#include <optional>

#include "hw/memory/address_space.hpp"
#include "hw/memory/copy_kernel.hpp"
#include "src/support/function_ref.hpp"

namespace shmemlab::hw {

class HostAccess {
 public:
  using CopyQueue = Aperture::CopyQueue;

  /// `gpu` may be null.
  HostAccess(const AddressSpace& memory, Gpu* gpu);

  /// Whether the address is in this PE's heap region, and that is on a GPU.
  [[nodiscard]] bool in_gpu_heap(const void* address) const {
    return gpu_ != nullptr && memory_.in_own_region(address);
  }
  /// Whether it is in other memory of the GPU's. Such memory never comes to the service's queue.
  [[nodiscard]] bool in_private_gpu_memory(const void* address) const {
    return gpu_ != nullptr && !memory_.in_own_region(address) &&
           !memory_.area(Segment::scratch).offset_of(address) && gpu_->holds(address);
  }
  [[nodiscard]] bool on_gpu(const void* address) const {
    return in_gpu_heap(address) || in_private_gpu_memory(address);
  }

  /// Between any two kinds of this PE's own memory. It lands by the queue's finish().
  void begin_copy(CopyQueue queue, void* dest, const void* source, const Shape& shape);
  void finish(CopyQueue queue);
  void copy(CopyQueue queue, void* dest, const void* source, const Shape& shape) {
    begin_copy(queue, dest, source, shape);
    finish(queue);
  }
  void zero(void* address, std::size_t bytes);
  /// Offers the GPU a copy between places that its kernels reach, a near PE's heap among them.
  /// `otherwise` is called for each part that the GPU does not take.
  void offer_copy(void* dest, const void* source, const Shape& shape,
                  FunctionRef<void(const Chunk&)> otherwise);

 private:
  enum class Memory : std::uint8_t { host, aperture, run_time };

  [[nodiscard]] Memory memory_of(CopyQueue queue, const void* address, std::size_t bytes) const;
  void begin_read(CopyQueue queue, void* dest, const void* source, const Shape& shape);
  void copy_within_gpu(void* dest, const void* source, const Shape& shape);

  const AddressSpace& memory_;
  Gpu* gpu_;
  /// Pinned memory, into which a kernel makes the long reads of a slow aperture.
  std::shared_ptr<std::byte> read_buffer_;
  std::mutex reading_;
  std::optional<CopyKernel> kernel_;
};

/// Programs put and poll flags as plain data, so an aligned word is read and written whole.
void copy_on_host(std::byte* dest, const std::byte* source, std::size_t bytes);

/// Moves a transfer through a buffer of the host's, a chunk at a time. `read` fills the buffer from
/// the source at an offset, and `write` empties it into the destination at an offset.
using StagedStep = FunctionRef<void(std::byte* buffer, std::size_t offset, const Shape& shape)>;
void stage_on_host(const Shape& shape, StagedStep read, StagedStep write);

}  // namespace shmemlab::hw
