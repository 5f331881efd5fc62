// The threads of a kernel that make a call together.
#pragma once

#include "hw/device/copy.hpp"
#include "src/backend/kernel.hpp"

namespace shmemlab::device {

class ThreadGroup {
 public:
  static constexpr std::size_t fold_bytes = 128;

  /// The calling thread alone.
  ThreadGroup() = default;
  SHMEMLAB_KERNEL_CODE explicit ThreadGroup(Scope scope) : scope_(scope) {
    if (scope == Scope::group) {
      const unsigned each = platform::threads_a_worker();
      share_ = {platform::thread() / each, (platform::threads() + each - 1) / each};
    } else if (scope == Scope::wave) {
      lanes_ = platform::live_lanes();
      const std::uint64_t lower = (std::uint64_t{1} << platform::lane()) - 1;
      share_ = {platform::count_bits(lanes_ & lower), platform::count_bits(lanes_)};
    }
  }

  /// Threads that only share out copies between near memory, and so never have to meet.
  SHMEMLAB_KERNEL_CODE explicit ThreadGroup(Share share) : share_(share) {}

  [[nodiscard]] SHMEMLAB_KERNEL_CODE Share part() const { return share_; }
  [[nodiscard]] SHMEMLAB_KERNEL_CODE unsigned rank() const { return share_.rank; }
  [[nodiscard]] SHMEMLAB_KERNEL_CODE unsigned size() const { return share_.size; }

  SHMEMLAB_KERNEL_CODE void converge() const {
    if (scope_ == Scope::group) platform::meet_group();
    if (scope_ == Scope::wave) platform::meet_lanes(lanes_);
  }

  [[nodiscard]] SHMEMLAB_KERNEL_CODE std::uint64_t share(std::uint64_t value) const {
    if (scope_ == Scope::thread) return value;
    converge();
    if (scope_ == Scope::wave) {
      return platform::read_lane(lanes_, value, platform::count_bits(~lanes_ & (lanes_ - 1)));
    }
    if (rank() == 0) platform::group_word() = value;
    converge();
    return platform::group_word();
  }

 private:
  Scope scope_ = Scope::thread;
  Share share_;
  std::uint64_t lanes_ = 0;
};

}  // namespace shmemlab::device
