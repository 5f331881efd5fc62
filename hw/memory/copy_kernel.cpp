#include "hw/memory/copy_kernel.hpp"

#include <chrono>
#include <thread>

#include "hw/platform/words.hpp"

namespace shmemlab::hw {

CopyKernel::CopyKernel(Gpu& gpu)
    : gpu_(gpu),
      pinned_(gpu.allocate(Gpu::Memory::pinned, sizeof(device::CopyOffer))),
      offer_(*new(pinned_.get()) device::CopyOffer),
      launcher_(gpu) {}

CopyKernel::Progress CopyKernel::progress_of(unsigned slice) const {
  return Progress{platform::load_acquire(&offer_.progress[slice])};
}

bool CopyKernel::any_slice_is(Progress progress) const {
  for (unsigned slice = 0; slice < slices_; ++slice) {
    if (progress_of(slice) == progress) return true;
  }
  return false;
}

std::vector<CopyKernel::Range> CopyKernel::offer(void* dest, const void* source,
                                                 std::size_t bytes) {
  using namespace std::chrono;
  const std::unique_lock one_at_a_time(offering_, std::try_to_lock);
  // Until the last offer's kernel has run, the GPU is still too full for another.
  if (bytes < least_bytes || !one_at_a_time.owns_lock() || any_slice_is(Progress::waiting) ||
      any_slice_is(Progress::begun)) {
    return {{0, bytes}};
  }
  const device::BulkCopy copy{byte_at(dest, 0), static_cast<const std::byte*>(source), bytes,
                              &offer_};
  offer_ = {};
  slices_ = copy.slices();
  launcher_.begin([this, copy] { gpu_.launch_copy(copy); });

  const auto deadline = steady_clock::now() + 500us + nanoseconds(bytes / 2);
  while (any_slice_is(Progress::waiting) && steady_clock::now() < deadline)
    std::this_thread::yield();
  if (any_slice_is(Progress::waiting)) {
    platform::store_relaxed(&offer_.withdrawn, 1U);
    platform::full_fence();  // Store before load: a block does the reverse.
  }
  std::vector<Range> left;
  for (unsigned slice = 0; slice < slices_; ++slice) {
    // A block that has begun waits for nothing.
    while (progress_of(slice) == Progress::begun) std::this_thread::yield();
    if (progress_of(slice) == Progress::done) continue;
    const std::size_t offset = slice * copy.slice_bytes();
    if (left.empty() || left.back().offset + left.back().bytes != offset) left.push_back({offset});
    left.back().bytes += at_most(bytes - offset, copy.slice_bytes());
  }
  return left;
}

}  // namespace shmemlab::hw
