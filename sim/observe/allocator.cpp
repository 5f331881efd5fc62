// All PEs and threads share malloc's heap, so a block's accesses must be forgotten when it is
// freed.

#include <malloc.h>

#include <cstdlib>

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

/// With `release`, the block may go into quarantine. Returns whether it has.
bool note_free(const Call& call, void* block, void (*release)(void*) = nullptr) {
  if (session == nullptr || block == nullptr || running_task == nullptr || session->busy())
    return false;
  const std::size_t bytes = malloc_usable_size(block);
  session->free(call, block, bytes);
  // A program that is allowed to read a block after freeing it expects to find its data.
  if (release != nullptr && !this_job().options.allows(Rule::use_after_free) &&
      session->objects.quarantine(call, block, bytes, release))
    return true;
  session->objects.forget_host_block(block);
  return false;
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
  if (!shmemlab::sim::observe::note_free({__func__, __builtin_return_address(0)}, block,
                                         system_free))
    system_free(block);
}

SHMEMLAB_EXPORT void* realloc(void* block, std::size_t bytes) noexcept {
  shmemlab::sim::observe::note_free({__func__, __builtin_return_address(0)}, block);
  return SHMEMLAB_SYSTEM(realloc)(block, bytes);
}
