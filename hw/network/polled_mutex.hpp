#pragma once

#include <atomic>
#include <mutex>

namespace shmemlab::hw {

/// A mutex that a polling thread holds most of the time, each time briefly. With a plain one, a
/// caller would go to sleep at almost every call, and find it taken again when it wakes.
class PolledMutex {
 public:
  void lock() {
    constexpr int most_spins = 256;
    for (int spin = 0; spin < most_spins; ++spin) {
      if (mutex_.try_lock()) return;
      is_wanted_.store(true, std::memory_order_relaxed);
      __builtin_ia32_pause();
    }
    mutex_.lock();
  }
  /// For the poller, which leaves out a turn for a caller that has had to wait.
  bool try_lock() {
    if (!is_wanted_.load(std::memory_order_relaxed)) return mutex_.try_lock();
    is_wanted_.store(false, std::memory_order_relaxed);
    return false;
  }
  void unlock() { mutex_.unlock(); }

 private:
  std::mutex mutex_;
  std::atomic<bool> is_wanted_ = false;
};

}  // namespace shmemlab::hw
