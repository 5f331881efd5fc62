#pragma once

#include "hw/process/shareable.hpp"
#include "src/support/posix.hpp"

namespace shmemlab::hw {

/// Host memory in a file without a name, which peers open through /proc. So nothing is left behind
/// however the job ends, /dev/shm's size is no limit, and only the pages in use cost memory.
class SharedFile final : public Shareable {
 public:
  /// Zeroed. A failure ends the job, with a message that calls the memory `purpose`.
  SharedFile(std::size_t bytes, std::size_t alignment, const char* purpose);

  [[nodiscard]] std::byte* base() const override { return own_.get(); }
  [[nodiscard]] Ticket ticket() const override;
  [[nodiscard]] Mapping open(const Ticket& ticket) const override;

  [[nodiscard]] int descriptor() const { return descriptor_.get(); }
  /// Throws Unreachable.
  [[nodiscard]] static Descriptor open_descriptor(const Ticket& ticket);

 private:
  std::size_t bytes_;
  std::size_t alignment_;
  Descriptor descriptor_;
  Mapping own_;
};

}  // namespace shmemlab::hw
