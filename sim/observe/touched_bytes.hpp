// The bytes of one object that a site's accesses have touched, as a check::Bitmap.
#pragma once

#include <algorithm>
#include <vector>

#include "sim/observe/elements.hpp"
#include "sim/observe/objects.hpp"

namespace shmemlab::sim::observe {

class TouchedBytes {
 public:
  /// The detector's masks must line up with those of the pointers.
  static bool can_cover(const Object& object) {
    return (object.address - object.first) % (64U << check::Bitmap::widest_shift) == 0;
  }

  /// It must be empty.
  void cover(const Object& object, unsigned shift) {
    shift_ = shift;
    first_ = object.first >> shift >> 6U;
    address_ = object.address_of(reinterpret_cast<const void*>(first_ << 6U << shift));
    masks_.resize(((object.first + object.bytes - 1) >> shift >> 6U) - first_ + 1);
  }
  /// See abi::AccessSite::masks.
  [[nodiscard]] std::uint64_t masks_from_zero() const {
    return address_of(masks_.data()) - (first_ * sizeof(std::uint64_t));
  }

  [[nodiscard]] bool is_aligned(std::uint64_t number) const { return number % (1U << shift_) == 0; }
  void add(std::uintptr_t first, std::size_t bytes) {
    const std::uintptr_t low = first >> shift_;
    const std::uintptr_t high = (first + bytes - 1) >> shift_;
    std::uint64_t* mask = &masks_[(low >> 6U) - first_];
    std::uint64_t bits = all << (low & 63U);
    for (std::uintptr_t left = (high >> 6U) - (low >> 6U); left != 0; --left)
      *mask++ |= std::exchange(bits, all);
    *mask |= bits & (all >> (~high & 63U));
  }
  void add(const check::Span& span) {
    // The blocks of a column lie alike in their masks.
    const std::size_t mask_bytes = std::size_t{64} << shift_;
    if (span.stride % mask_bytes != 0 ||
        (span.first % mask_bytes) + span.block_bytes > mask_bytes) {
      for (std::size_t block = 0; block < span.blocks; ++block)
        add(span.first + (block * span.stride), span.block_bytes);
      return;
    }
    const std::uint64_t bits = all >> (64 - (span.block_bytes >> shift_))
                                          << ((span.first >> shift_) & 63U);
    std::uint64_t* first = &masks_[(span.first / mask_bytes) - first_];
    const std::size_t step = span.stride / mask_bytes;
    for (std::size_t block = 0, blocks = span.blocks; block < blocks; ++block)
      first[block * step] |= bits;
  }

  [[nodiscard]] check::Bitmap bitmap() const { return {address_, masks_, shift_}; }
  /// Returns whether a fair part of the object was touched.
  bool clear() {
    constexpr std::ptrdiff_t fair_part = 8;
    const std::ptrdiff_t touched = std::ssize(masks_) - std::ranges::count(masks_, 0U);
    const bool is_fair = touched * fair_part >= std::ssize(masks_);
    masks_.clear();
    return is_fair;
  }

 private:
  static constexpr std::uint64_t all = ~std::uint64_t{0};

  unsigned shift_ = 0;
  std::uintptr_t first_ = 0;  ///< The number of the first mask, from address zero on.
  check::Address address_ = 0;
  std::vector<std::uint64_t> masks_;
};

}  // namespace shmemlab::sim::observe
