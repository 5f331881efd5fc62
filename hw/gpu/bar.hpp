#pragma once

#include "hw/gpu/aperture.hpp"

namespace shmemlab::hw {

/// The processor's own loads and stores, for a GPU whose memory is all mapped by a large BAR.
class Bar final : public Aperture {
 public:
  /// Writing `flush_register` empties the GPU's buffer for the host's stores. It may be null.
  explicit Bar(volatile unsigned* flush_register) : flush_register_(flush_register) {}

  void begin_write(CopyQueue queue, void* dest, const void* source, const Shape& shape) override;
  void begin_read(CopyQueue queue, void* dest, const void* source, const Shape& shape) override;
  void order(CopyQueue queue) override { finish(queue); }
  void finish(CopyQueue queue) override;
  [[nodiscard]] bool reaches(const void* address, std::size_t bytes) const override;
  /// Each load is a round trip over the bus.
  [[nodiscard]] bool reads_slowly() const override { return true; }

 private:
  volatile unsigned* flush_register_;
};

}  // namespace shmemlab::hw
