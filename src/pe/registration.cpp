#include "src/pe/registration.hpp"

#include <mutex>

namespace shmemlab {

bool is_registered(const Pe& pe, const void* address) {
  const std::lock_guard lock(pe.tables);
  const auto after = pe.registered.upper_bound(address_of(address));
  if (after == pe.registered.begin()) return false;
  const auto [start, bytes] = *std::prev(after);
  return address_of(address) - start < bytes;
}

bool register_buffer(const Call& call, const void* address, std::size_t bytes) {
  Pe& pe = initialized_pe(call);
  if (address == nullptr || bytes == 0 || is_registered(pe, address)) return false;
  const std::lock_guard lock(pe.tables);
  const auto next = pe.registered.upper_bound(address_of(address));
  if (next != pe.registered.end() && next->first - address_of(address) < bytes) return false;
  pe.registered.emplace(address_of(address), bytes);
  return true;
}

bool unregister_buffer(const Call& call, const void* address) {
  Pe& pe = initialized_pe(call);
  const std::lock_guard lock(pe.tables);
  return pe.registered.erase(address_of(address)) != 0;
}

void unregister_all_buffers(const Call& call) {
  Pe& pe = initialized_pe(call);
  const std::lock_guard lock(pe.tables);
  pe.registered.clear();
}

}  // namespace shmemlab
