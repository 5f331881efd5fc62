// The hooks that the plugin's code calls; see abi::CheckHooks.

#include <bit>
#include <cstring>

#include "sim/hooks/polling.hpp"
#include "sim/libc/events.hpp"
#include "sim/observe/addresses.hpp"
#include "sim/observe/session.hpp"
#include "sim/system/interpose.hpp"

extern "C" {
[[gnu::visibility("default")]] constinit shmemlab::sim::abi::CheckHooks shmemlab_check_hooks{};
}

namespace shmemlab::sim::observe {
namespace {

const void* users_code(const void* caller, std::uint32_t flags) {
  const void* last = (flags & abi::in_library_header) != 0 ? session->notes().user_call : nullptr;
  return last != nullptr ? last : caller;
}

/// Host code has no narrower scope than the system.
abi::Sharing sharing_from(std::uint32_t bits) {
  auto sharing = std::bit_cast<abi::Sharing>(static_cast<std::uint16_t>(bits));
  if (running_task->wave == nullptr) sharing.reach = abi::Reach::system;
  return sharing;
}

void on_access(const void* address, std::size_t bytes, std::uint32_t flags) {
  if (!session->listens() || address == nullptr || session->is_unshared(address)) return;
  const void* code = users_code(__builtin_return_address(0), flags);
  if ((flags & abi::allocates_bytes) != 0)
    return session->reporter.note_block(address, bytes, code);
  if (session->notes().interrupted != 0 && this_job().image.is_thread_local(address))
    session->tie_to_thread();
  if ((flags & abi::ends_at_zero) != 0)
    bytes = std::min(strnlen(static_cast<const char*>(address), bytes) + 1, bytes);
  session->send(check::event::Access{Session::actor(),
                                     {nullptr, code},
                                     {own_address(address), bytes},
                                     (flags & abi::writes_bytes) != 0,
                                     check::Role::program,
                                     (flags & abi::stores_silently) != 0});
}

void on_library_accessed(const events::LibraryAccessed& access) {
  if (!session->listens() || session->is_unshared(access.memory)) return;
  if (session->notes().interrupted != 0 && this_job().image.is_thread_local(access.memory))
    session->tie_to_thread();
  session->send(check::event::Access{Session::actor(),
                                     {access.call.name, users_code(access.call.site, access.flags)},
                                     {own_address(access.memory), access.bytes},
                                     (access.flags & abi::writes_bytes) != 0,
                                     check::Role::program});
}

void on_shared(const void* address, std::uint32_t bytes, std::uint32_t bits, std::uint32_t flags) {
  note_outside_sync();
  if (!session->listens() || session->is_unshared(address)) return;
  const abi::Sharing sharing = sharing_from(bits);
  const Process& process = this_process();
  const check::Address own = own_address(address);
  const int owner = sharing.writes && process.holds_pointers ? place_of(own).owner : no_pe;
  session->send(
      check::event::SharedAccess{Session::actor(),
                                 {nullptr, users_code(__builtin_return_address(0), flags)},
                                 own,
                                 bytes,
                                 sharing,
                                 peek(address, bytes),
                                 owner != no_pe ? owner : process.rank});
}

void on_fence(std::uint32_t bits) {
  if (session->listens())
    session->send(check::event::MemoryFence{Session::actor(), sharing_from(bits)});
}

void on_call() {
  if (session->listens()) session->notes().user_call = __builtin_return_address(0);
}

void on_blind_wait() {
  if (session->listens()) session->notes().ignores_signal = true;
}

void on_converge(std::uint64_t lanes, std::uint32_t asked) {
  if (session->listens())
    session->send(check::event::Convergence{Session::actor(), lanes, asked != 0});
}

}  // namespace

void hook_program() {
  shmemlab_check_hooks = {on_access, on_shared, on_fence, on_call, on_blind_wait, on_converge};
  subscribe(on_library_accessed);
}

}  // namespace shmemlab::sim::observe
