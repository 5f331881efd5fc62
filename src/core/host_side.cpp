#include "src/core/host_side.hpp"

#include "src/pe/registration.hpp"
#include "src/rules/instances.hpp"

namespace shmemlab {

// The search resumes after the last answer, or at a scrambled place if another array was searched
// in between.
std::size_t HostSide::search_start(const void* variables) const {
  if (const void* last = pe.last_wait_set.exchange(variables, relaxed); last != variables)
    pe.wait_cursor.store(last == nullptr ? 0 : scramble(++pe.wait_set_changes) >> 1U, relaxed);
  return pe.wait_cursor.load(relaxed);
}

Symmetric HostSide::locate_awaited(const Access& access) const {
  const Symmetric at = locate_if_symmetric(pe, call, access);
  if (at.segment == Segment::none) {
    misuse(call, Rule::private_buffer, "the variable is not symmetric: {} is {}", access.address,
           backend::describe_private(access.address));
  }
  return at;
}

// rocSHMEM pushes, so its source is a local buffer. Ours is too, unless it is pulled.
Symmetric HostSide::locate_buffer(const Access& access, bool is_pulled) const {
  if (access.bytes == 0) return find_symmetric(access.address);
  const Symmetric at = locate_if_symmetric(pe, call, access);
  const bool is_local = call.rocshmem() && !access.writes && !is_pulled;
  if (!is_local) check_shared(call, access, at);
  const bool registered = is_local && is_registered(pe, access.address);
  if (at.segment == Segment::none && !registered) {
    misuse(call, Rule::private_buffer, "{} is not a symmetric address: {} is {}", access.name,
           access.address, backend::describe_private(access.address));
  }
  return at;
}

void HostSide::run_exchange(const rules::Exchange& exchange, TeamHandle team, Buffer dest,
                            Buffer source) const {
  const Collective c = rules::checked(*this, exchange, exchange.kind, dest, source);
  rules::run_recorded(*this, Scope::thread, c, team, [&] { run_checked(pe, call, c); });
}

SHMEMLAB_INSTANTIATE_THREAD_CALLS(Call)

}  // namespace shmemlab
