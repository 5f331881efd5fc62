// The library's own threads.
#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace shmemlab::hw {

/// The thread leaves all signals to the program's threads. Linux refuses a `name` of more than 15
/// letters.
std::thread start_thread(const char* name, std::function<void()> body);

/// Tells a thread that mostly sleeps to end, and cuts its sleep short.
class StopSignal {
 public:
  void raise();
  /// Returns false as soon as the signal has been raised.
  [[nodiscard]] bool sleep_for(std::chrono::nanoseconds time);

 private:
  std::mutex mutex_;
  std::condition_variable wake_;
  bool raised_ = false;
};

}  // namespace shmemlab::hw
