// The waits and tests on a checked condition, over any transport.
#pragma once

#include <cstddef>
#include <cstdint>

#include "src/backend/transport.hpp"

namespace shmemlab {

/// A search for any element begins at `start`, which the caller varies: repeated calls must come to
/// every satisfied element.
template <class Transport>
class Scan {
 public:
  static constexpr std::size_t none = SIZE_MAX;

  SHMEMLAB_HOST_DEVICE Scan(const Transport& transport, const Condition& condition)
      : transport_(transport), condition_(condition) {}

  SHMEMLAB_HOST_DEVICE void wait_all() const {
    for (std::size_t index = 0; (index = first_unmet(index)) != none;) await(Purpose::all, index);
    transport_.wait_ended();
  }

  [[nodiscard]] SHMEMLAB_HOST_DEVICE bool test_all() const {
    return tested(first_unmet(0) == none);
  }

  [[nodiscard]] SHMEMLAB_HOST_DEVICE std::size_t wait_any(std::size_t start) const {
    std::size_t index = none;
    while ((index = any_met(start)) == none && !empty()) await(Purpose::any);
    waited(index != none);
    return index;
  }

  [[nodiscard]] SHMEMLAB_HOST_DEVICE std::size_t test_any(std::size_t start) const {
    return tested(any_met(start));
  }

  SHMEMLAB_HOST_DEVICE std::size_t wait_some(std::size_t* indices) const {
    std::size_t found = 0;
    while ((found = list_met(indices)) == 0 && !empty()) await(Purpose::any);
    waited(found != 0);
    return found;
  }

  SHMEMLAB_HOST_DEVICE std::size_t test_some(std::size_t* indices) const {
    return tested(list_met(indices));
  }

  /// Of the first element: the bits that satisfied the condition.
  [[nodiscard]] SHMEMLAB_HOST_DEVICE std::uint64_t wait_for_value() const {
    std::uint64_t seen = 0;
    while (!condition_.met_at(transport_, 0, &seen)) await(Purpose::all);
    transport_.wait_ended();
    return seen;
  }

 private:
  using Purpose = Awaited::Purpose;

  [[nodiscard]] SHMEMLAB_HOST_DEVICE bool counts(std::size_t index) const {
    return condition_.includes(index) && condition_.met_at(transport_, index);
  }

  /// The first element from `index` on that is included and not satisfied, or none.
  [[nodiscard]] SHMEMLAB_HOST_DEVICE std::size_t first_unmet(std::size_t index) const {
    for (; index < condition_.count; ++index) {
      if (condition_.includes(index) && !condition_.met_at(transport_, index)) return index;
    }
    return none;
  }

  [[nodiscard]] SHMEMLAB_HOST_DEVICE std::size_t any_met(std::size_t start) const {
    for (std::size_t step = 0; step < condition_.count; ++step) {
      if (const std::size_t index = (start + step) % condition_.count; counts(index)) return index;
    }
    return none;
  }

  SHMEMLAB_HOST_DEVICE std::size_t list_met(std::size_t* indices) const {
    std::size_t found = 0;
    for (std::size_t index = 0; index < condition_.count; ++index) {
      if (counts(index)) indices[found++] = index;
    }
    return found;
  }

  [[nodiscard]] SHMEMLAB_HOST_DEVICE bool empty() const {
    for (std::size_t index = 0; index < condition_.count; ++index) {
      if (condition_.includes(index)) return false;
    }
    return true;
  }

  SHMEMLAB_HOST_DEVICE void await(Purpose purpose, std::size_t index = 0) const {
    transport_.await_change({condition_, purpose, {}, index});
  }

  template <class Result>
  [[nodiscard]] SHMEMLAB_HOST_DEVICE Result tested(Result result) const {
    transport_.tested(condition_);
    return result;
  }

  /// A wait on an empty set returns at once, so a loop of them is polling.
  SHMEMLAB_HOST_DEVICE void waited(bool found) const {
    found ? transport_.wait_ended() : transport_.tested(condition_);
  }

  const Transport& transport_;
  const Condition& condition_;
};

}  // namespace shmemlab
