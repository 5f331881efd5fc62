// What the emulator tells AddressSanitizer and Valgrind. The program brings the sanitizer, not the
// emulator, so these are weak: null in a program without it.
#pragma once

#include <cstddef>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
#pragma GCC visibility push(default)
extern "C" {
[[gnu::weak]] void __sanitizer_start_switch_fiber(void** fake_stack, const void* bottom,
                                                  std::size_t size);
[[gnu::weak]] void __sanitizer_finish_switch_fiber(void* fake_stack, const void** old_bottom,
                                                   std::size_t* old_size);
[[gnu::weak]] void __sanitizer_set_death_callback(void (*callback)());
[[gnu::weak]] void __asan_handle_no_return();
[[gnu::weak]] void* __asan_get_current_fake_stack();
[[gnu::weak]] void* __asan_addr_is_in_fake_stack(void* stack, void* address, void** begin,
                                                 void** end);
[[gnu::weak]] void __asan_poison_memory_region(const volatile void* address, std::size_t size);
[[gnu::weak]] void __asan_unpoison_memory_region(const volatile void* address, std::size_t size);
[[gnu::weak]] void __asan_get_shadow_mapping(std::size_t* scale, std::size_t* offset);
[[gnu::weak]] void __lsan_register_root_region(const void* address, std::size_t size);
}
#pragma GCC visibility pop
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace shmemlab::sim {

inline bool has_address_sanitizer() { return __asan_poison_memory_region != nullptr; }

/// AddressSanitizer moves local variables to a stack of its own.
inline bool is_on_fake_stack(const void* address) {
  return __asan_get_current_fake_stack != nullptr &&
         __asan_addr_is_in_fake_stack(__asan_get_current_fake_stack(), const_cast<void*>(address),
                                      nullptr, nullptr) != nullptr;
}
/// Whether the program runs under AddressSanitizer or Valgrind.
bool has_memory_checker();
/// A checker reports any use of this memory; AddressSanitizer only of its first MiB.
void forbid_access(const void* address, std::size_t bytes);
void permit_access(const void* address, std::size_t bytes);
/// Valgrind leaves this memory alone until permit_access(). It would otherwise search all of a
/// reserved region for pointers.
void mark_unused(const void* address, std::size_t bytes);
void mark_stack(const void* bottom, std::size_t bytes);

/// Pointers in this memory keep the blocks that they point to from counting as leaks.
inline void add_leak_roots(const void* address, std::size_t bytes) {
  if (__lsan_register_root_region != nullptr) __lsan_register_root_region(address, bytes);
}

}  // namespace shmemlab::sim
