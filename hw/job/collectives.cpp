// The backend's side of the core's algorithms; see src/collectives/backend.hpp.

#include <fmt/core.h>

#include <condition_variable>
#include <deque>
#include <mutex>

#include "hw/job/job.hpp"
#include "hw/process/threads.hpp"
#include "hw/process/waiting.hpp"
#include "src/collectives/backend.hpp"

namespace shmemlab::hw {
namespace {

/// The threads of non-blocking collectives. There are as many as have been busy at once, since one
/// piece of work may wait for another.
class Helpers {
 public:
  void add(std::function<void()> work) {
    const std::lock_guard lock(mutex_);
    work_.push_back(std::move(work));
    if (work_.size() <= idle_) return arrived_.notify_one();
    start_thread("shmemlab-helper", [this] { serve(); }).detach();
  }

 private:
  void serve() {
    for (std::unique_lock lock(mutex_);; lock.lock()) {
      ++idle_;
      arrived_.wait(lock, [&] { return !work_.empty(); });
      --idle_;
      const std::function<void()> work = std::move(work_.front());
      work_.pop_front();
      lock.unlock();
      work();
    }
  }

  std::mutex mutex_;
  std::condition_variable arrived_;
  std::deque<std::function<void()>> work_;
  std::size_t idle_ = 0;
};

}  // namespace
}  // namespace shmemlab::hw

namespace shmemlab::backend {

using namespace hw;

const algorithms::Tuning& tuning(const Call& /*call*/) { return the_job->tuning; }

bool host_reaches(Segment segment) {
  return segment == Segment::none ? !the_job->gpu : !the_job->memory.area(segment).on_gpu;
}

std::byte* direct_pointer(Remote remote) {
  return host_reaches(remote.at.segment) ? the_job->memory.mapped(remote) : nullptr;
}

// Only the emulator finds races and predicts time.
void note_fold(const Call& /*call*/, const std::byte* /*result*/,
               std::span<const std::byte* const> /*inputs*/, std::size_t /*bytes*/) {}
void note_use(const Call& /*call*/, Use /*use*/, const void* /*address*/, std::size_t /*bytes*/) {}
void release_object(const void* /*object*/) {}
void acquire_object(const void* /*object*/) {}

void run_on_worker(const Call& call, std::function<void()> work) try {
  // Never destroyed: its threads sleep until the process ends.
  static auto& helpers = *new Helpers;
  helpers.add(std::move(work));
} catch (const std::system_error& error) {
  reject_usage(
      fmt::format("{} needs a thread, and the system gave none: {}", call.name, error.what()));
}

void raise_flag(std::uint64_t& flag) { __atomic_store_n(&flag, 1, __ATOMIC_RELEASE); }

void await_flag(const Call& call, const std::uint64_t& flag, const char* what) {
  wait_until(
      call, [&] { return load_word(&flag, sizeof flag) != 0; },
      [&] { return fmt::format("waiting for its {} to end", what); });
}

}  // namespace shmemlab::backend
