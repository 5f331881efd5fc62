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

void note_free(const Call& call, void* block) {
  if (session == nullptr || block == nullptr || running_task == nullptr || session->busy()) return;
  session->free(call, block, malloc_usable_size(block));
  session->objects.forget_host_block(block);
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
  shmemlab::sim::observe::note_free({__func__, __builtin_return_address(0)}, block);
  system_free(block);
}

SHMEMLAB_EXPORT void* realloc(void* block, std::size_t bytes) noexcept {
  shmemlab::sim::observe::note_free({__func__, __builtin_return_address(0)}, block);
  return SHMEMLAB_SYSTEM(realloc)(block, bytes);
}
