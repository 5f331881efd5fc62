// The emulator's large mappings. They cost memory only where they are touched, and lie at the same
// addresses in every run, even where the system will not turn address randomisation off.
#pragma once

#include <cstddef>
#include <string_view>
#include <utility>

#include "src/support/bits.hpp"
#include "src/support/posix.hpp"

namespace shmemlab::sim {

/// A range of the address space, which reads as zero at first.
class Region {
 public:
  Region() = default;
  /// Empty if the system refuses.
  static Region try_reserve(std::size_t bytes, std::size_t alignment = 1);
  /// Throws a UsageError that names `purpose`.
  static Region reserve(std::size_t bytes, std::string_view purpose, std::size_t alignment = 1);

  Region(Region&& other) noexcept
      : base_(std::exchange(other.base_, nullptr)), bytes_(std::exchange(other.bytes_, 0)) {}
  Region& operator=(Region&& other) noexcept {
    std::swap(base_, other.base_);
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~Region();

  explicit operator bool() const { return base_ != nullptr; }
  [[nodiscard]] std::byte* base() const { return base_; }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  [[nodiscard]] bool contains(const void* address) const {
    return address_of(address) - address_of(base_) < bytes_;
  }

 private:
  std::byte* base_ = nullptr;
  std::size_t bytes_ = 0;
};

/// Gives whole pages back to the system; they read as zero afterwards.
void discard_pages(std::byte* at, std::size_t bytes);
/// Like memset and memcpy, but they leave untouched pages untouched.
void zero_sparsely(std::byte* at, std::size_t bytes);
void copy_sparsely(std::byte* to, const std::byte* from, std::size_t bytes);

}  // namespace shmemlab::sim
