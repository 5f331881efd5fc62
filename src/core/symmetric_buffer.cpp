#include "src/core/symmetric_buffer.hpp"

#include <unistd.h>

#include <array>

#include "src/backend/misuse.hpp"
#include "src/core/allocation.hpp"
#include "src/core/team.hpp"

namespace shmemlab {
namespace {

/// Also a barrier: nobody uses the block before every PE has changed what lies behind it.
bool holds_on_all(const Call& call, bool holds) {
  Pe& pe = initialized_pe(call);
  std::array<std::int64_t, 1> fails{holds ? 0 : 1};
  take_maxima(pe, call,
              {.kind = CollectiveKind::split_2d, .group = group_of(pe, call, TeamHandle::world)},
              fails);
  return fails[0] == 0;
}

}  // namespace

void* register_symmetric(const Call& call, const void* address, std::size_t bytes) {
  initialized_pe(call);
  const char* obstacle = backend::why_not_symmetric(address, bytes);
  if (obstacle != nullptr) warn(call, "null is returned: {}", obstacle);
  if (!holds_on_all(call, obstacle == nullptr)) return nullptr;
  void* block = allocate_aligned(call, static_cast<std::size_t>(getpagesize()), bytes);
  if (block == nullptr) return nullptr;
  if (holds_on_all(call, backend::join_to_block(block, address, bytes))) return block;
  backend::part_from_block(block);
  deallocate(call, block);
  return nullptr;
}

bool unregister_symmetric(const Call& call, void* block) {
  barrier(call, Party{Scope::thread, ContextHandle::predefined, TeamHandle::world});
  if (!holds_on_all(call, backend::part_from_block(block))) return false;
  deallocate(call, block);
  return true;
}

}  // namespace shmemlab
