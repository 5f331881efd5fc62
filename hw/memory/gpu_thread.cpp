#include "hw/memory/gpu_thread.hpp"

#include <utility>

#include "hw/process/threads.hpp"

namespace shmemlab::hw {

GpuThread::GpuThread(Gpu& gpu)
    : thread_(start_thread("shmemlab-gpu", [this, &gpu] { keep_calling(gpu); })) {}

GpuThread::~GpuThread() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

void GpuThread::begin(std::function<void()> call) {
  {
    const std::lock_guard lock(mutex_);
    next_ = std::move(call);
  }
  changed_.notify_one();
}

void GpuThread::keep_calling(Gpu& gpu) {
  gpu.adopt_thread();
  for (std::unique_lock lock(mutex_);; lock.lock()) {
    changed_.wait(lock, [&] { return stopping_ || next_; });
    if (stopping_) return;
    const std::function<void()> call = std::exchange(next_, nullptr);
    lock.unlock();
    call();
  }
}

}  // namespace shmemlab::hw
