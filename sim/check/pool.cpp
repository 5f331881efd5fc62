#include "sim/check/pool.hpp"

#include "sim/system/record_store.hpp"

namespace shmemlab::sim::check {

void* Pool::carve(std::size_t bytes) {
  constexpr std::size_t cache_line = 64;
  if (bytes % cache_line == 0) used_ = align_up(used_, cache_line);
  if (used_ + bytes > slab_bytes_) {
    // A short run would spend more on clearing a huge page than on all its checks.
    slab_bytes_ = slab_ == nullptr ? huge_page_bytes / 2 : huge_page_bytes;
    slab_ = new (allocate_records(slab_bytes_)) void*(slab_);
    used_ = cache_line;
  }
  used_ += bytes;
  return byte_at(slab_, used_ - bytes);
}

}  // namespace shmemlab::sim::check
