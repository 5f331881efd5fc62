// The symmetric heap's allocator. It deals in offsets and never touches the memory, so a program
// that overruns a block cannot damage it. The same calls give the same offsets on every PE.
#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <set>
#include <utility>

#include "src/backend/call.hpp"

namespace shmemlab {

class Heap {
 public:
  struct Layout {
    std::size_t quota = 0;  ///< What the program may have allocated at once.
    std::size_t span = 0;   ///< Offsets in all: red zones and gaps come on top of the quota.
    /// Unused bytes after a block, so that an overrun hits no other.
    std::size_t max_red_zone = 0;
    std::size_t quarantine = 0;  ///< How many freed blocks wait before their offsets are reused.
    std::size_t max_alignment = SIZE_MAX;  ///< The alignment that offset 0 has in memory.
    std::size_t quarantine_bytes =
        0;  ///< More blocks wait, as long as they take no more than this.
  };

  struct Block {
    std::size_t offset = 0;
    std::size_t bytes = 0;    ///< What the program asked for.
    std::size_t charged = 0;  ///< What counts against the quota.
    std::size_t extent = 0;   ///< With padding and red zone.
    Call allocated;
    Call freed;

    [[nodiscard]] bool live() const { return freed.name == nullptr; }
  };

  explicit Heap(const Layout& layout);
  Heap(const Heap&) = delete;
  Heap& operator=(const Heap&) = delete;

  /// Null if there is no room. `credit` is the charge of a block that this one will replace.
  const Block* allocate(const Call& call, std::size_t bytes, std::size_t alignment,
                        std::size_t credit = 0);
  void deallocate(const Call& call, std::size_t offset);

  /// The live or quarantined block whose extent holds `offset`, or null.
  [[nodiscard]] const Block* find(std::size_t offset) const;
  /// The largest block that could be placed with no offset of the quarantine's.
  [[nodiscard]] std::size_t largest_gap() const {
    return gaps_by_size_.empty() ? 0 : gaps_by_size_.rbegin()->first;
  }
  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] std::size_t used() const { return used_; }

 private:
  const Block* carve(Block block, std::size_t alignment);
  void add_gap(std::size_t offset, std::size_t bytes);
  void remove_gap(std::size_t offset, std::size_t bytes);
  void recycle_oldest();

  Layout layout_;
  std::size_t used_ = 0;
  std::map<std::size_t, Block> blocks_;
  std::map<std::size_t, std::size_t> gaps_;                     ///< Offset to size.
  std::set<std::pair<std::size_t, std::size_t>> gaps_by_size_;  ///< Size and offset.
  std::deque<std::size_t> quarantined_;
  std::size_t quarantined_bytes_ = 0;
};

}  // namespace shmemlab
