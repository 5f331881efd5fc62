// The hooks that the plugin's code calls; see abi::CheckHooks.

#include <bit>
#include <cstring>

#include "sim/hooks/polling.hpp"
#include "sim/image/modules.hpp"
#include "sim/observe/addresses.hpp"
#include "sim/observe/session.hpp"
#include "sim/system/interpose.hpp"
#include "src/pe/symmetric.hpp"

extern "C" {
[[gnu::visibility("default")]] constinit shmemlab::sim::abi::CheckHooks shmemlab_check_hooks{};
}

namespace shmemlab::sim::observe {
namespace {

/// Host code has no narrower scope than the system.
abi::Sharing sharing_from(std::uint32_t bits) {
  auto sharing = std::bit_cast<abi::Sharing>(bits);
  if (running_task->wave == nullptr) sharing.reach = abi::Reach::system;
  return sharing;
}

/// As Session::begins_check(), for a plain access.
[[gnu::always_inline]] inline bool begins_check(const abi::AccessSite& site, const void* address) {
  if (session->accesses.copies.awaits_store() && (site.flags & abi::writes_bytes) != 0 &&
      session->listens()) [[unlikely]]
    session->watch(address);
  return session->begins_check(address);
}

/// For an access that is not checked.
void skip(const abi::AccessSite& site, const Elements& elements, unsigned lane) {
  if ((site.flags & abi::writes_bytes) != 0) session->accesses.copies.drop(elements, lane);
}

unsigned running_lane() {
  return running_task != nullptr && running_task->wave != nullptr ? running_task->wave->lane : 0;
}

[[gnu::noinline]] void add_to_sweep(abi::AccessSite& site, const void* code, std::uint64_t key,
                                    const void* base) {
  bool is_listed = false;
  if (gpu::SharedMemory::surrounds(pointer_in(key)))
    session->inside([&] { is_listed = session->accesses.list_scattered(site, key, base); });
  if (is_listed) return;
  if (!begins_check(site, pointer_in(key))) return skip(site, {}, running_lane());
  session->inside([&] { session->accesses.add_to_sweep(site, code, key, base); });
}

void on_access(abi::AccessSite* site, std::uint64_t key, const void* base) {
  if (key == site->next && key != site->stop) {
    site->next += site->stride;
  } else if (!Accesses::add_in_window(*site, key, base)) {
    add_to_sweep(*site, __builtin_return_address(0), key, base);
  }
}

void on_range(abi::AccessSite* site, const void* address, const void* base, std::size_t bytes) {
  if (bytes == 0 || !begins_check(*site, address)) return skip(*site, {}, running_lane());
  const check::Site where = session->site_at(__builtin_return_address(0), site->flags);
  if ((site->flags & abi::allocates_bytes) != 0) {
    // The emulator may have freed a copy of unwritten memory here, outside any task.
    if (session->accesses.copies.fills() != 0) session->forget(address, bytes);
    return session->objects.note_host_block(address, bytes, where.code);
  }
  session->inside([&] { session->accesses.add(where, address, bytes, site->flags, site, base); });
}

[[gnu::noinline]] void add_run(abi::AccessSite& site, const void* code, const Elements& run,
                               const void* base, unsigned first_lane, std::uint64_t silent) {
  if (!begins_check(site, run.first)) return skip(site, run, first_lane);
  session->inside([&] { session->accesses.add_run(site, code, run, base, first_lane, silent); });
}

Elements run_of(const abi::AccessSite& site, const void* address, std::int32_t stride,
                std::uint32_t lanes) {
  return {byte_at(address, 0), site.bytes, (lanes >> 8U) + 1, stride, true};
}

[[gnu::flatten]] void on_run(abi::AccessSite* site, const void* address, const void* base,
                             std::int32_t stride, std::uint32_t lanes, std::uint64_t silent) {
  if (!session->accesses.list_run(*site, run_of(*site, address, stride, lanes), base,
                                  lanes & 0xffU))
    add_run(*site, __builtin_return_address(0), run_of(*site, address, stride, lanes), base,
            lanes & 0xffU, silent);
}

[[gnu::flatten]] void on_loop(abi::AccessSite* site, const void* first, const void* base,
                              std::int64_t stride, std::size_t count) {
  if (constexpr std::int64_t small = 1 << 16;
      count - 1 < small && stride > 0 && stride < small &&
      Accesses::add_in_window(*site, {byte_at(first, 0), site->bytes, count, stride}, base))
    return;
  // A loop that is far too long leaves its object early, and then no more of it is looked at.
  const std::size_t most =
      stride == 0 ? 1 : (std::size_t{1} << 46U) / static_cast<std::size_t>(std::abs(stride));
  const Elements all{byte_at(first, 0), site->bytes,
                     std::clamp<std::size_t>(most, 1, std::max<std::size_t>(count, 1)), stride};
  add_run(*site, __builtin_return_address(0), all, base, 0, 0);
}

[[gnu::noinline]] void add_shared(const void* address, std::uint32_t bytes, std::uint32_t bits,
                                  std::uint32_t flags, const void* base, const void* place,
                                  const void* code) {
  note_outside_sync();
  if (!session->begins_check(address)) return;
  const abi::Sharing sharing = sharing_from(bits);
  const check::Site where = session->site_at(code, flags);
  bool is_listed = false;
  if (running_task->wave != nullptr && sharing.updates && sharing.writes && !sharing.releases &&
      !sharing.acquires && sharing.reach >= abi::Reach::group) {
    session->inside([&] {
      is_listed = session->accesses.updates.add({place, byte_at(address, 0), base, bytes, bits},
                                                where, flags);
    });
  }
  if (is_listed) return;
  const std::uint64_t value = peek(address, bytes);
  Object object;
  session->inside([&] {
    object = session->accesses.admit(where, address, bytes, sharing.writes ? abi::writes_bytes : 0,
                                     {base});
    const bool uses = sharing.writes ? sharing.updates && !sharing.replaces
                                     : (!sharing.lone || sharing.decides) && value == 0;
    if (uses && session->accesses.copies.may_be_unwritten(object))
      session->accesses.check_written(where, object.address_of(address), bytes);
  });
  const Process& process = this_process();
  const bool has_owner = process.holds_pointers && object.owner != no_pe;
  session->send(check::event::SharedAccess{
      Session::actor(), where, object.address_of(address), bytes, sharing, value,
      has_owner ? object.owner : process.rank, object.is_coarse_grained});
}

[[gnu::flatten]] void on_shared(const void* address, std::uint32_t bytes, std::uint32_t bits,
                                std::uint32_t flags, const void* base, const void* place) {
  if (place == nullptr ||
      !session->accesses.updates.add_next({place, byte_at(address, 0), base, bytes, bits}))
    add_shared(address, bytes, bits, flags, base, place, __builtin_return_address(0));
}

void on_fence(std::uint32_t bits) {
  if (session->listens())
    session->send(check::event::MemoryFence{Session::actor(), sharing_from(bits)});
}

// A library that calls back, as `qsort` does, leaves the user's call of it as the last.
void on_call(const void* caller) {
  if (session->listens() && (caller == nullptr || is_program_code(caller)))
    session->notes().user_call = caller != nullptr ? caller : __builtin_return_address(0);
}

void on_used_get() {
  if (session->listens()) session->notes().uses_get = true;
}

void on_blind_wait() {
  if (session->listens()) session->notes().ignores_signal = true;
}

void on_lone_fetch() {
  if (session->listens()) session->notes().fetches_alone = true;
}

void on_converge(std::uint64_t lanes, std::uint32_t asked) {
  if (session->listens())
    session->send(check::event::Convergence{Session::actor(), lanes, asked != 0});
}

}  // namespace

void hook_program() {
  shmemlab_check_hooks = {on_access,     on_range,    on_run,     on_loop,
                          on_shared,     on_fence,    on_call,    on_blind_wait,
                          on_lone_fetch, on_converge, on_used_get};
}

}  // namespace shmemlab::sim::observe
