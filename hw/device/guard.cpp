// The kernels' side of an AtomicGuard.

#include "hw/device/transport.hpp"

namespace shmemlab::device {

// Nothing in here waits while it is inside the guard, so the proxy never waits for long.
[[gnu::noinline]] SHMEMLAB_KERNEL_CODE std::uint64_t apply_guarded(Remote word, Atomic atomic) {
  auto& guard = *reinterpret_cast<AtomicGuard*>(
      Transport::direct_pointer({word.pe, {Segment::heap, state.guard_offset}}));
  const ActiveLanes lanes = ActiveLanes::to(word.pe);
  const auto count = [&](std::uint64_t change) {
    if (lanes.rank() == 0)
      platform::modify<std::uint64_t>(&guard.kernels_inside, AtomicOp::add, change, 0);
  };
  count(1);
  lanes.converge();
  platform::full_fence();
  const bool entered = platform::load_acquire(&guard.proxy_inside) == 0;
  std::uint64_t old = 0;
  if (entered) old = platform::modify(Transport::direct_pointer(word), atomic);
  lanes.converge();
  platform::full_fence();
  count(UINT64_MAX);
  // It is awaited even if it fetches nothing: the stores after a fence would overtake it.
  return entered ? old : queue::apply(word, atomic, true);
}

}  // namespace shmemlab::device
