// The host's way into its own GPU's heap.
#pragma once

#include "src/backend/transport.hpp"

namespace shmemlab::hw {

/// Calls `copy(to, from, bytes)` for each block of a transfer.
template <class Copy>
void copy_each_block(void* dest, const void* source, const Shape& shape, const Copy& copy) {
  for (std::size_t block = 0; block < shape.blocks; ++block) {
    copy(byte_at(dest, block * shape.dest_stride), byte_at(source, block * shape.source_stride),
         shape.block_bytes);
  }
}

/// Copies between the host's memory and the heap's region. A kernel may be waiting for one of
/// them, so they need no compute unit, and no lock, queue or engine that a program's calls can
/// hold.
class Aperture {
 public:
  /// A read comes after its queue's earlier copies. The service's queue is for the network.
  enum class CopyQueue : std::uint8_t { program, service };

  virtual ~Aperture() = default;

  /// The host's side of each is in use until finish().
  virtual void begin_write(CopyQueue queue, void* dest, const void* source, const Shape& shape) = 0;
  virtual void begin_read(CopyQueue queue, void* dest, const void* source, const Shape& shape) = 0;
  /// The calling thread's earlier writes in that queue land before its later ones.
  virtual void order(CopyQueue queue) = 0;
  /// Waits for the calling thread's copies in that queue.
  virtual void finish(CopyQueue queue) = 0;

  /// Whether it also reaches these bytes of the GPU's other memory.
  [[nodiscard]] virtual bool reaches(const void* address, std::size_t bytes) const = 0;
  /// Whether a kernel is much faster at a long read.
  [[nodiscard]] virtual bool reads_slowly() const = 0;
};

}  // namespace shmemlab::hw
