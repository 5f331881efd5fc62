// All PEs and threads share malloc's heap, so a block's accesses must be forgotten when it is
// freed.

#include <malloc.h>

#include <cstdlib>
#include <cstring>

#include "sim/observe/session.hpp"
#include "sim/system/interpose.hpp"

// NOLINTBEGIN(readability-identifier-naming)
#pragma GCC visibility push(default)
extern "C" [[gnu::weak]] int __sanitizer_install_malloc_and_free_hooks(
    void (*on_malloc)(const volatile void*, std::size_t), void (*on_free)(const volatile void*));
extern "C" [[gnu::weak]] int __sanitizer_get_ownership(const volatile void*);
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)

namespace shmemlab::sim::observe {
namespace {

bool is_observed_block(const void* block) {
  return session != nullptr && block != nullptr && running_task != nullptr && !session->busy();
}

/// With `may_keep`, the block may go into quarantine. Returns whether it has.
bool note_free(const Call& call, void* block, bool may_keep = false) {
  if (!is_observed_block(block)) return false;
  const std::size_t bytes = malloc_usable_size(block);
  session->free(call, block, bytes);
  // A program that is allowed to read a block after freeing it expects to find its data.
  if (may_keep && !this_job().options.allows(Rule::use_after_free) &&
      session->objects.quarantine(call, block, bytes))
    return true;
  session->objects.forget_host_block(block);
  return false;
}

/// A checked run moves a growing block itself, so that a pointer from before is found to be stale.
/// Returns null if it has left the block alone.
void* move_block(const Call& call, void* block, std::size_t bytes) {
  if (!is_observed_block(block) || bytes == 0 || !session->objects.size_of_host_block(block))
    return nullptr;
  // A block that grows by small steps would otherwise be copied at each.
  const std::size_t room = malloc_usable_size(block);
  if (bytes <= room) return block;
  void* moved = std::malloc(std::max(bytes, room + (room / 4)));
  if (moved == nullptr) return nullptr;
  std::memcpy(moved, block, room);
  if (!note_free(call, block, true)) std::free(block);
  return moved;
}

}  // namespace

// AddressSanitizer's `free` hides ours.
void hook_allocator() {
  if (__sanitizer_get_ownership == nullptr) return;
  __sanitizer_install_malloc_and_free_hooks([](const volatile void*, std::size_t) {},
                                            [](const volatile void* block) {
                                              if (__sanitizer_get_ownership(block) != 0)
                                                note_free({"free", __builtin_return_address(0)},
                                                          const_cast<void*>(block));
                                            });
}

}  // namespace shmemlab::sim::observe

SHMEMLAB_EXPORT void free(void* block) noexcept {
  using Free = void (*)(void*);
  static constinit Free system_free = nullptr;
  static constinit bool looking = false;
  if (system_free == nullptr) {
    // The look-up may free an earlier error's text, which then leaks.
    if (looking) return;
    looking = true;
    system_free = reinterpret_cast<Free>(dlsym(RTLD_NEXT, "free"));
  }
  if (!shmemlab::sim::observe::note_free({__func__, __builtin_return_address(0)}, block, true))
    system_free(block);
}

SHMEMLAB_EXPORT void* realloc(void* block, std::size_t bytes) noexcept {
  const shmemlab::Call call{__func__, __builtin_return_address(0)};
  if (void* moved = shmemlab::sim::observe::move_block(call, block, bytes)) return moved;
  shmemlab::sim::observe::note_free(call, block);
  return SHMEMLAB_SYSTEM(realloc)(block, bytes);
}
