#include "sim/engine/stacks.hpp"

#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>

#include "sim/system/sanitizer.hpp"

namespace shmemlab::sim {
namespace {

constexpr std::size_t guard_bytes = 64 * kib;
/// Room for the emulator's own frames, so that the program can use all that it was promised.
constexpr std::size_t own_frames = 256 * kib;

/// MADV_GUARD_INSTALL, from Linux 6.13 on. Unlike mprotect it does not split the mapping.
constexpr int install_light_guard = 102;
/// Each protected guard costs two of the 65,530 mappings that a process may have by default.
constexpr std::size_t max_protected_guards = 8192;

/// More than these do not stay in the cache anyway, and should touch as few pages as they can.
constexpr std::size_t staggered_stacks = 4096;
constexpr std::size_t stagger = std::size_t{11} * 64;

}  // namespace

// With an odd number of pages, the stacks' tops fall in all sets of the TLB.
Stacks::Stacks(std::size_t stack_bytes, std::size_t stacks_a_chunk, const char* setting)
    : slot_bytes_(guard_bytes + align_up(stack_bytes, guard_bytes) + own_frames + page_size()),
      stacks_a_chunk_(stacks_a_chunk),
      setting_(setting) {}

Stack Stacks::allocate() {
  const std::size_t position = allocated_ % stacks_a_chunk_;
  if (position == 0) {
    chunks_.push_back(
        Region::reserve(slot_bytes_ * stacks_a_chunk_, fmt::format("stacks ({})", setting_)));
    mark_unused(chunks_.back().base(), chunks_.back().bytes());
  }
  ++allocated_;
  std::byte* slot = chunks_.back().base() + (position * slot_bytes_);
  guard(slot, position == 0);
  mark_stack(slot + guard_bytes, slot_bytes_ - guard_bytes);
  return {slot + guard_bytes, slot_bytes_ - guard_bytes,
          allocated_ <= staggered_stacks ? allocated_ * stagger % (4 * kib) : 0};
}

// Beyond the budget, an overflow runs on to its chunk's guard, unless the check at the next switch
// sees it first. The stack pointer shows in either case whose overflow it is.
void Stacks::guard(std::byte* at, bool first_of_chunk) {
  has_light_guards_ = has_light_guards_ && madvise(at, guard_bytes, install_light_guard) == 0;
  if (has_light_guards_ || (protected_ >= max_protected_guards && !first_of_chunk)) return;
  mprotect(at, guard_bytes, PROT_NONE);
  ++protected_;
}

bool Stacks::contains(const void* address) const {
  return std::ranges::any_of(chunks_, [&](const Region& chunk) { return chunk.contains(address); });
}

}  // namespace shmemlab::sim
