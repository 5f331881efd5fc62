// The blocks that a pool holds on to after hipFreeAsync, to give them out again.
#pragma once

#include <deque>
#include <memory>

#include "sim/hip/memory.hpp"
#include "sim/hip/streams.hpp"

namespace shmemlab::sim::hip {

class FreedBlocks {
 public:
  /// Frees the block in the stream's order. The PE's table has forgotten it already.
  void add(const Call& call, Stream& stream, const Allocation& block);
  /// Gives up a block of this size that the stream's next work may use, and returns its base. That
  /// is null if there is none, or if the block was only counted.
  std::byte* take(const Stream& stream, std::size_t bytes, bool from_other_streams);
  /// Gives blocks back to the device until at most `bytes` are left, as far as they are out of use.
  void trim_to(std::size_t bytes);
  void release_all();

  [[nodiscard]] std::size_t bytes() const;

 private:
  struct Entry;
  static void release(Entry& entry);

  std::deque<std::shared_ptr<Entry>> entries_;  ///< The oldest is first.
};

}  // namespace shmemlab::sim::hip
