#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "hw/gpu/gpu.hpp"

namespace shmemlab::hw {

/// A thread for calls to the GPU that their caller must not wait for: a launch can block behind the
/// program's calls. As a class's last member, it ends before the others do.
class GpuThread {
 public:
  explicit GpuThread(Gpu& gpu);
  ~GpuThread();
  GpuThread(const GpuThread&) = delete;
  GpuThread& operator=(const GpuThread&) = delete;

  /// It does not wait. The last call must have begun.
  void begin(std::function<void()> call);

 private:
  void keep_calling(Gpu& gpu);

  std::mutex mutex_;
  std::condition_variable changed_;
  std::function<void()> next_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace shmemlab::hw
