#include "hw/device/meanings.hpp"
#include "hw/device/recording.hpp"

namespace shmemlab::device {
namespace {

SHMEMLAB_KERNEL_CODE std::uint64_t add_to(std::uint64_t& counter, std::uint64_t amount) {
  return platform::modify<std::uint64_t>(&counter, AtomicOp::add, amount, 0);
}

SHMEMLAB_KERNEL_CODE ContextHandle claim_context(TeamHandle team) {
  if (add_to(state.counters->live_contexts, 1) >= state.context_limit) {
    add_to(state.counters->live_contexts, UINT64_MAX);
    return ContextHandle::invalid;
  }
  const std::uint64_t serial = add_to(state.counters->created_contexts, 1);
  return ContextHandle{ContextCode::mark | (serial << ContextCode::slot_bits) | slot_of(team)};
}

SHMEMLAB_KERNEL_CODE ContextHandle take_context(const Call& call, TeamHandle team) {
  initialized_pe(call);
  if (team == TeamHandle::invalid) return ContextHandle::invalid;
  live_team(call, team);
  const ContextHandle made = claim_context(team);
  if (is_traced()) recording::note_new_context(call, team, made);
  return made;
}

/// A fence or a quiet does nothing on the invalid context.
SHMEMLAB_KERNEL_CODE bool orders(const Call& call, ContextHandle context) {
  return context_team(call, context) != TeamHandle::invalid;
}

}  // namespace

// The barrier comes first, so that a context which the group has just destroyed is free again.
SHMEMLAB_KERNEL_CODE int new_group_context(const Call& call, TeamHandle team,
                                           rocshmem_ctx_t* context) {
  rocshmem_ctx_t& result = output(call, context, "ctx");
  const Crew crew(Scope::group);
  crew.converge();
  const ContextHandle created{
      crew.share(crew.rank() == 0 ? static_cast<std::uint64_t>(take_context(call, team)) : 0)};
  if (crew.rank() == 0 || platform::may_be_private(context))
    result = roc::public_context(created, team);
  crew.converge();
  return created == ContextHandle::invalid ? -1 : 0;
}

// There is no barrier, so each wave completes its own operations.
SHMEMLAB_KERNEL_CODE void destroy_group_context(const Call& call, rocshmem_ctx_t context) {
  const ContextHandle handle = roc::handle(context);
  if (handle == ContextHandle::predefined || !orders(call, handle)) return;
  if (Crew(Scope::wave).rank() == 0) Transport::quiet();
  if (is_traced()) recording::note_destroyed_context(call, handle);
  if (platform::thread() == 0) add_to(state.counters->live_contexts, UINT64_MAX);
}

SHMEMLAB_KERNEL_CODE TeamHandle context_team(const Call& call, ContextHandle context) {
  return context == ContextHandle::invalid ? TeamHandle::invalid : team_of(call, context).handle;
}

SHMEMLAB_KERNEL_CODE void fence(const Call& call, ContextHandle context) {
  if (!orders(call, context)) return;
  is_traced() ? recording::order(call, trace::Kind::fence, context) : Transport::fence();
}

SHMEMLAB_KERNEL_CODE void fence(const Call& call, ContextHandle context, int target) {
  if (!orders(call, context)) return;
  if (!names_member(call, team_of(call, context).members, target)) return fence(call, context);
  if (!is_traced()) return Transport::fence();
  const int targets[] = {target};
  recording::order(call, trace::Kind::fence, context, targets, 1);
}

SHMEMLAB_KERNEL_CODE void quiet(const Call& call, ContextHandle context) {
  if (!orders(call, context)) return;
  is_traced() ? recording::order(call, trace::Kind::quiet, context) : Transport::quiet();
}

SHMEMLAB_KERNEL_CODE void quiet_pes(const Call& call, ContextHandle context, const int* targets,
                                    std::size_t count) {
  if (count == 0 || !orders(call, context)) return;
  output(call, targets, "target_pes");
  for (std::size_t index = 0; index < count; ++index) {
    if (!names_member(call, team_of(call, context).members, targets[index]))
      return quiet(call, context);
  }
  if (!is_traced()) return Transport::quiet();
  recording::order(call, trace::Kind::quiet, context, targets, count);
}

SHMEMLAB_KERNEL_CODE void system_fence(const Call& /*call*/, ContextHandle /*context*/) {
  platform::full_fence();
}

SHMEMLAB_KERNEL_CODE int my_pe(const Call& call) {
  initialized_pe(call);
  return state.me;
}

SHMEMLAB_KERNEL_CODE int n_pes(const Call& call) {
  initialized_pe(call);
  return state.size;
}

SHMEMLAB_KERNEL_CODE int team_my_pe(const Call& call, TeamHandle team) {
  return team == TeamHandle::invalid ? no_pe : live_team(call, team).rank;
}

SHMEMLAB_KERNEL_CODE int team_n_pes(const Call& call, TeamHandle team) {
  return team == TeamHandle::invalid ? no_pe : live_team(call, team).members.size;
}

SHMEMLAB_KERNEL_CODE int translate_pe(const Call& call, TeamHandle from, int rank, TeamHandle to) {
  if (from == TeamHandle::invalid || to == TeamHandle::invalid) return no_pe;
  return translate(live_team(call, from).members, rank, live_team(call, to).members);
}

}  // namespace shmemlab::device
