#include "sim/system/sanitizer.hpp"

#include <algorithm>

#include "sim/system/address_space.hpp"
#include "sim/system/valgrind.hpp"

namespace shmemlab::sim {
namespace {

/// AddressSanitizer's marks take an eighth of the memory that they are about.
constexpr std::size_t most_marked_bytes = mib;

void unpoison_sparsely(const void* address, std::size_t bytes) {
  if (bytes <= 2 * most_marked_bytes) return __asan_unpoison_memory_region(address, bytes);
  std::size_t scale = 0;
  std::size_t offset = 0;
  __asan_get_shadow_mapping(&scale, &offset);
  discard_pages(reinterpret_cast<std::byte*>((address_of(address) >> scale) + offset),
                bytes >> scale);
  __asan_unpoison_memory_region(address, most_marked_bytes);
  __asan_unpoison_memory_region(byte_at(address, bytes - most_marked_bytes), most_marked_bytes);
}

}  // namespace

bool has_memory_checker() {
  return has_address_sanitizer() || valgrind::ask(valgrind::Request::is_running) != 0;
}

void forbid_access(const void* address, std::size_t bytes) {
  if (has_address_sanitizer())
    __asan_poison_memory_region(address, std::min(bytes, most_marked_bytes));
  mark_unused(address, bytes);
}

void permit_access(const void* address, std::size_t bytes) {
  if (has_address_sanitizer()) unpoison_sparsely(address, bytes);
  valgrind::ask(valgrind::Request::define_memory, address, bytes);
}

void mark_unused(const void* address, std::size_t bytes) {
  valgrind::ask(valgrind::Request::forbid_memory, address, bytes);
}

void mark_stack(const void* bottom, std::size_t bytes) {
  valgrind::ask(valgrind::Request::define_memory, bottom, bytes);
  valgrind::ask(valgrind::Request::register_stack, bottom, address_of(bottom) + bytes - 1);
}

}  // namespace shmemlab::sim
