// The host's way into its own GPU's heap.
#pragma once

#include "src/backend/transport.hpp"

namespace shmemlab::hw {

/// Copies between the host's memory and the heap's region. A kernel may be waiting for one of
/// them, so they need no compute unit, and no lock, queue or engine that a program's calls can
/// hold.
class Aperture {
 public:
  /// Copies in one queue happen in order. The service's queue is for the network's messages.
  enum class CopyQueue : std::uint8_t { program, service };

  virtual ~Aperture() = default;

  /// The host's side of each is in use until finish().
  virtual void begin_write(CopyQueue queue, void* dest, const void* source, const Shape& shape) = 0;
  virtual void begin_read(CopyQueue queue, void* dest, const void* source, const Shape& shape) = 0;
  /// Waits for the calling thread's copies in that queue.
  virtual void finish(CopyQueue queue) = 0;

  /// Whether it also reaches these bytes of the GPU's other memory.
  [[nodiscard]] virtual bool reaches(const void* address, std::size_t bytes) const = 0;
  /// Whether a kernel is much faster at a long read.
  [[nodiscard]] virtual bool reads_slowly() const = 0;
};

}  // namespace shmemlab::hw
