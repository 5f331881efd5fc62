// The library's own threads.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace shmemlab::hw {

/// The thread leaves all signals to the program's threads. Linux refuses a `name` of more than 15
/// letters.
std::thread start_thread(const char* name, std::function<void()> body);

/// A thread that runs until it is stopped. As a class's last member, it ends before the others do.
class BackgroundThread {
 public:
  ~BackgroundThread() { stop(); }

  /// As start_thread().
  void start(const char* name, std::function<void()> body);
  /// Cuts the body's sleep short, and waits for it to return.
  void stop();

  [[nodiscard]] bool stopping() const { return stopping_; }
  /// For the body. Returns false as soon as the thread is to stop.
  [[nodiscard]] bool sleep_for(std::chrono::nanoseconds time);

 private:
  std::mutex mutex_;
  std::condition_variable wake_;
  std::atomic<bool> stopping_ = false;
  std::thread thread_;
};

}  // namespace shmemlab::hw
