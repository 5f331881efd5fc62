// The kernels' side of a CopyOffer.

#include "hw/device/library.hpp"
#include "hw/device/thread_group.hpp"

namespace shmemlab::device {
namespace {

using Progress = CopyOffer::Progress;

SHMEMLAB_KERNEL_CODE void report(CopyOffer& offer, unsigned slice, Progress progress) {
  platform::store_relaxed(&offer.progress[slice], static_cast<std::uint32_t>(progress));
}

SHMEMLAB_KERNEL_CODE bool accepts(CopyOffer& offer, unsigned slice) {
  report(offer, slice, Progress::begun);
  platform::full_fence();  // Store before load: the host does the reverse.
  return platform::load_relaxed(&offer.withdrawn) == 0;
}

/// `dest` is aligned for the widest store, as a block of the heap is.
SHMEMLAB_KERNEL_CODE void write_zeros(Share share, std::byte* dest, std::size_t bytes) {
  using platform::Wide;
  for (std::size_t unit = share.rank; unit < bytes / sizeof(Wide); unit += share.size)
    reinterpret_cast<Wide*>(dest)[unit] = Wide{};
  for (std::size_t at = align_down(bytes, sizeof(Wide)) + share.rank; at < bytes; at += share.size)
    dest[at] = std::byte{};
}

}  // namespace

SHMEMLAB_KERNEL_CODE void copy_slice(const BulkCopy& copy, Scope scope, unsigned slice) {
  const ThreadGroup threads(scope);
  const bool reports = copy.offer != nullptr && threads.rank() == 0;
  const bool accepted = threads.share(!reports || accepts(*copy.offer, slice) ? 1 : 0) != 0;
  const std::size_t start = slice * copy.slice_bytes();
  const std::size_t bytes = at_most(copy.bytes - start, copy.slice_bytes());
  if (accepted && copy.source == nullptr) write_zeros(threads.part(), copy.dest + start, bytes);
  if (accepted && copy.source != nullptr)
    copy_bytes(threads.part(), copy.dest + start, copy.source + start, bytes);
  threads.converge();
  if (!reports) return;
  platform::release();
  report(*copy.offer, slice, accepted ? Progress::done : Progress::declined);
}

}  // namespace shmemlab::device
