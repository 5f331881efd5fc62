// The rules of contexts, of the calls that order and complete their operations, and of teams'
// numbers.
#pragma once

#include "src/rules/recording.hpp"

namespace shmemlab::rules {

template <class AnySide>
SHMEMLAB_RARE_PATH TicketOf<AnySide> begin_context_record(AnySide side, Scope scope,
                                                          trace::Kind kind, ContextHandle context,
                                                          const int* targets = nullptr,
                                                          std::size_t count = 0) {
  return begin_record(side, scope, {}, [&](auto& list) {
    SHMEMLAB_ROLLED
    for (std::size_t index = 0; index < count; ++index)
      list.push_back(static_cast<std::uint64_t>(targets[index]));
    return trace::Request{.kind = kind, .context = context};
  });
}

template <class AnySide>
SHMEMLAB_RARE_PATH TicketOf<AnySide> begin_creation_record(AnySide side, TeamHandle team,
                                                           bool is_private) {
  trace::Request request{.kind = trace::Kind::create_context, .team = trace::team_number(team)};
  request.set(trace::Flags::is_private, is_private);
  return begin_record(side, request);
}

/// A fence or a quiet for the targets, or else for all. They do nothing on the invalid context.
template <class AnyCall>
SHMEMLAB_COMMON_PATH void order(const AnyCall& call, Operation operation, ContextHandle handle,
                                const int* targets = nullptr, std::size_t count = 0) {
  const Side<AnyCall> side(call);
  if (handle == ContextHandle::invalid) return;
  const auto context = side.context(handle);
  for (std::size_t index = 0; index < count; ++index) {
    if (!names_member(call, context.members, targets[index])) count = 0;
  }
  const bool fences = operation == Operation::fence;
  side.emit({operation, handle});
  TicketOf<Side<AnyCall>> ticket{};
  if (side.is_traced()) {
    ticket =
        begin_context_record(side, Scope::thread, fences ? trace::Kind::fence : trace::Kind::quiet,
                             handle, targets, count);
  }
  const auto transport = side.transport(context, side.threads(Scope::thread));
  if constexpr (Side<AnyCall>::orders_by_target) {
    for (std::size_t index = 0; index < count; ++index) {
      const WorldPe peer{context.members.member(targets[index])};
      fences ? transport.fence(peer) : transport.quiet(peer);
    }
  }
  if (count == 0 || !Side<AnyCall>::orders_by_target)
    fences ? transport.fence() : transport.quiet();
  if (side.is_traced()) side.end(ticket, {});
}

/// Each thread of the scope calls it.
template <class AnyCall>
SHMEMLAB_HOST_DEVICE void destroy_context(const AnyCall& call, Scope scope, ContextHandle handle) {
  const Side<AnyCall> side(call);
  if (handle == ContextHandle::invalid) return;
  if (handle == ContextHandle::predefined)
    return misuse(call, Rule::predefined_handle, "the context is the default one");
  static_cast<void>(side.context(handle));
  side.emit({Operation::context, handle});
  TicketOf<Side<AnyCall>> ticket{};
  if (side.is_traced())
    ticket = begin_context_record(side, scope, trace::Kind::destroy_context, handle);
  side.close_context(handle);
  if (side.is_traced() && side.threads(scope).rank() == 0) side.end(ticket, {});
}

}  // namespace shmemlab::rules

namespace shmemlab {

SHMEMLAB_RULE ContextHandle create_context(const AnyCall& call, TeamHandle team, bool is_private) {
  const Side<AnyCall> side(call);
  const Triplet members = side.team(team).members;
  if (members.size == 0) return ContextHandle::invalid;
  rules::TicketOf<Side<AnyCall>> ticket{};
  if (side.is_traced()) ticket = rules::begin_creation_record(side, team, is_private);
  const ContextHandle made = side.open_context(team, members, is_private);
  if (side.is_traced()) side.end(ticket, {static_cast<std::uint64_t>(made)});
  return made;
}

SHMEMLAB_RULE void destroy_context(const AnyCall& call, ContextHandle context) {
  rules::destroy_context(call, Scope::thread, context);
}

SHMEMLAB_RULE void require_context(const AnyCall& call, ContextHandle context) {
  static_cast<void>(Side<AnyCall>(call).context(context));
}

SHMEMLAB_RULE TeamHandle context_team(const AnyCall& call, ContextHandle context) {
  const Side<AnyCall> side(call);
  return context == ContextHandle::invalid ? TeamHandle::invalid : side.context(context).team;
}

SHMEMLAB_RULE void fence(const AnyCall& call, ContextHandle context) {
  rules::order(call, Operation::fence, context);
}

SHMEMLAB_RULE void fence(const AnyCall& call, ContextHandle context, int target) {
  rules::order(call, Operation::fence, context, &target, 1);
}

SHMEMLAB_RULE void quiet(const AnyCall& call, ContextHandle context) {
  rules::order(call, Operation::quiet, context);
}

SHMEMLAB_RULE void quiet_pes(const AnyCall& call, ContextHandle context, const int* targets,
                             std::size_t count) {
  if (count != 0)
    rules::order(call, Operation::quiet, context, &output(call, targets, "target_pes"), count);
}

SHMEMLAB_RULE int team_my_pe(const AnyCall& call, TeamHandle team) {
  return Side<AnyCall>(call).team(team).rank;
}

SHMEMLAB_RULE int team_n_pes(const AnyCall& call, TeamHandle team) {
  const int size = Side<AnyCall>(call).team(team).members.size;
  return size != 0 ? size : no_pe;
}

SHMEMLAB_RULE int translate_pe(const AnyCall& call, TeamHandle from, int rank, TeamHandle to) {
  const Side<AnyCall> side(call);
  const Triplet source = side.team(from).members;
  const Triplet dest = side.team(to).members;
  return source.size != 0 && dest.size != 0 ? translate(source, rank, dest) : no_pe;
}

}  // namespace shmemlab
