// The rules of puts, gets, atomics and signals.
//
// rocSHMEM adds the distance between two heaps to an address, so it survives any address on the
// caller's own PE. If that is allowed here, the operation is complete when its call returns, and no
// trace has it, as none has the program's own loads and stores.
#pragma once

#include "src/rules/recording.hpp"

namespace shmemlab::rules {

/// A put or a get, as the program has asked for it.
struct Transfer {
  Scope scope;
  Direction direction;
  Completion completion;
  ContextHandle context;
  int target;
  void* dest;
  const void* source;
  Shape shape;

  [[nodiscard]] SHMEMLAB_HOST_DEVICE bool puts() const { return direction == Direction::put; }
  [[nodiscard]] SHMEMLAB_HOST_DEVICE Access dest_access() const {
    return {"dest"sv, dest, shape.dest_extent(), alignment(), true};
  }
  [[nodiscard]] SHMEMLAB_HOST_DEVICE Access source_access() const {
    return {"source"sv, source, shape.source_extent(), alignment()};
  }
  /// No type needs more than a word's alignment to be moved.
  [[nodiscard]] SHMEMLAB_HOST_DEVICE std::size_t alignment() const {
    return at_most(shape.element_bytes, sizeof(std::uint64_t));
  }
};

SHMEMLAB_HOST_DEVICE inline Shape contiguous(Elements elements) {
  return {.block_bytes = saturating_multiply(elements.bytes_each, elements.count),
          .element_bytes = elements.bytes_each};
}

template <class AnySide>
SHMEMLAB_COMMON_PATH Remote locate_on(const AnySide& side, WorldPe target, const Access& access) {
  return {target, side.locate(access, target == side.me())};
}

template <class AnySide>
SHMEMLAB_COMMON_PATH Signal checked_signal(const AnySide& side, WorldPe target,
                                           const SignalArguments& signal, const Access& dest) {
  const Atomic update = signal_update(side.call, signal.op, signal.value);
  const Symmetric at = locate_on(side, target, {"sig_addr"sv, signal.address, 8, 8, true, true}).at;
  if constexpr (AnySide::checks_in_full) {
    if (overlap(signal.address, 8, dest.address, dest.bytes))
      misuse(side.call, Rule::overlap, "sig_addr lies inside dest");
  }
  return {at, update};
}

template <class AnySide>
SHMEMLAB_ONE_COPY trace::Request describe_transfer(const AnySide& side, const Transfer& t,
                                                   Remote remote, const Signal& signal) {
  const Symmetric own = side.find_symmetric(t.puts() ? t.source : t.dest);
  return trace::transfer_request(t.puts() ? trace::Kind::put : trace::Kind::get, t.context,
                                 remote.pe, t.puts() ? remote.at : own, t.puts() ? own : remote.at,
                                 t.shape, t.completion, signal.update.signals ? &signal : nullptr);
}

// These two test for private memory themselves. That differs between lanes, and would make the
// caller's test for a trace a divergent branch.

template <class AnySide>
SHMEMLAB_RARE_PATH TicketOf<AnySide> begin_transfer_record(AnySide side, Transfer t, Remote remote,
                                                           Signal signal) {
  if (side.is_private(remote.at) || side.is_private(signal.at)) return AnySide::no_ticket;
  return begin_record(side, t.scope, t.puts() ? t.shape.source_at(t.source) : StridedRange{},
                      [&](auto& /*list*/) { return describe_transfer(side, t, remote, signal); });
}

template <class AnySide>
SHMEMLAB_RARE_PATH void end_transfer_record(AnySide side, TicketOf<AnySide> ticket, Scope scope,
                                            StridedRange read) {
  if (ticket != AnySide::no_ticket) end_record(side, ticket, scope, read);
}

/// An empty transfer may have any address, null included. It has no barrier, so its first thread
/// acts alone.
template <class AnySide>
SHMEMLAB_RARE_PATH void transfer_nothing(AnySide side, Transfer t, bool signals,
                                         SignalArguments signal) {
  const auto context = side.context(t.context);
  if (!signals && !names_member(side.call, context.members, t.target)) return;
  const Remote remote{world_pe(side.call, context.members, t.target)};
  const Signal update = signals ? checked_signal(side, remote.pe, signal, {}) : Signal{};
  if (side.threads(t.scope).rank() != 0) return;
  t.scope = Scope::thread;
  side.emit({t.puts() ? Operation::put : Operation::get, t.context, remote});
  TicketOf<AnySide> ticket{};
  if (side.is_traced()) ticket = begin_transfer_record(side, t, remote, update);
  if (signals) {
    const auto transport = side.transport(context, side.threads(t.scope));
    side.warn_unportable("rocSHMEM drops the signal of an empty put");
    transport.post({remote.pe, update.at}, update.update);
    if (side.is_private(update.at)) side.complete_private(transport);
  }
  if (side.is_traced()) end_transfer_record(side, ticket, t.scope, {});
}

/// `signal` may be null. `recorded(t, has_data)` gives the transfer as the trace is to read it.
template <class AnyCall, class Recorded>
SHMEMLAB_COMMON_PATH void transfer(const AnyCall& call, const Transfer& t,
                                   const SignalArguments* signal, const Recorded& recorded) {
  const Side<AnyCall> side(call);
  if (t.shape.bytes() == 0) [[unlikely]]
    return transfer_nothing(side, t, signal != nullptr,
                            signal != nullptr ? *signal : SignalArguments{});
  const auto context = side.context(t.context);
  const WorldPe pe = world_pe(call, context.members, t.target);
  const Remote remote = locate_on(side, pe, t.puts() ? t.dest_access() : t.source_access());
  side.check_local(t.puts() ? t.source_access() : t.dest_access());
  const Signal update =
      signal != nullptr ? checked_signal(side, pe, *signal, t.dest_access()) : Signal{};
  side.emit({t.puts() ? Operation::put : Operation::get, t.context, remote, t.shape.bytes()});
  auto ticket = Side<AnyCall>::no_ticket;
  if (side.is_traced()) ticket = begin_transfer_record(side, recorded(t, t.puts()), remote, update);

  const auto transport = side.transport(context, side.threads(t.scope));
  if (t.puts()) {
    transport.put(remote, t.source, t.shape, t.completion, signal != nullptr ? &update : nullptr);
  } else if (!side.takes_from_replay(ticket, t.dest, t.shape.bytes())) {
    transport.get(t.dest, remote, t.shape, t.completion);
  }

  if (side.is_private(remote.at) || side.is_private(update.at)) side.complete_private(transport);
  // The test for a trace is the cheaper one on a GPU, but a group's call would spill its result.
  if (t.scope == Scope::thread ? side.is_traced() : ticket != Side<AnyCall>::no_ticket) {
    const bool has_read = !t.puts() && t.completion == Completion::blocking;
    end_transfer_record(side, ticket, t.scope,
                        has_read ? t.shape.dest_at(recorded(t, true).dest) : StridedRange{});
  }
}

template <class AnyCall>
SHMEMLAB_COMMON_PATH void transfer(const AnyCall& call, const Transfer& t,
                                   const SignalArguments* signal = nullptr) {
  transfer(call, t, signal, [](const Transfer& same, bool /*has_data*/) { return same; });
}

template <class AnySide, class AnyContext>
SHMEMLAB_COMMON_PATH Remote locate_word(const AnySide& side, const AnyContext& context,
                                        const void* word, const Atomic& atomic, int target) {
  const bool writes = atomic.op != AtomicOp::fetch;
  return locate_on(
      side, world_pe(side.call, context.members, target),
      {writes ? "dest"sv : "source"sv, word, atomic.bytes, atomic.bytes, writes, true});
}

/// Returns the word's old bits if it `fetches`.
template <class Transport>
SHMEMLAB_COMMON_PATH std::uint64_t issue(const Transport& transport, Remote word,
                                         const Atomic& atomic, bool fetches) {
  if (fetches) return transport.exchange(word, atomic);
  transport.post(word, atomic);
  return 0;
}

template <class AnySide, class Transport>
SHMEMLAB_RARE_PATH std::uint64_t issue_recorded(AnySide side, Transport transport,
                                                ContextHandle context, Remote word, Atomic atomic,
                                                bool fetches) {
  const auto ticket = begin_record(side, trace::atomic_request(context, word, atomic, fetches));
  std::uint64_t old = 0;
  if (!fetches || !side.takes_from_replay(ticket, &old, sizeof old))
    old = issue(transport, word, atomic, fetches);
  side.end(ticket, {.digest = old});
  return old;
}

template <class AnyCall>
SHMEMLAB_COMMON_PATH std::uint64_t apply_atomic(const AnyCall& call, ContextHandle handle,
                                                const void* address, const Atomic& atomic,
                                                int target, bool fetches) {
  const Side<AnyCall> side(call);
  const auto context = side.context(handle);
  const Remote word = locate_word(side, context, address, atomic, target);
  side.emit({Operation::atomic, handle, word, atomic.bytes});
  const auto transport = side.transport(context, side.threads(Scope::thread));
  if (side.is_traced() && !side.is_private(word.at))
    return issue_recorded(side, transport, handle, word, atomic, fetches);
  const std::uint64_t old = issue(transport, word, atomic, fetches);
  if (side.is_private(word.at)) side.complete_private(transport);
  return old;
}

template <class AnySide>
SHMEMLAB_RARE_PATH void record_pointer(AnySide side, Remote place, bool found) {
  side.end(begin_record(side, trace::pointer_request(place)), {found ? 1U : 0U});
}

}  // namespace shmemlab::rules

namespace shmemlab {

SHMEMLAB_RULE void put(const AnyCall& call, ContextHandle context, void* dest, const void* source,
                       Elements elements, int target, Completion completion) {
  rules::transfer(call, {Scope::thread, Direction::put, completion, context, target, dest, source,
                         rules::contiguous(elements)});
}

SHMEMLAB_RULE void put_signal(const AnyCall& call, ContextHandle context, void* dest,
                              const void* source, Elements elements, const SignalArguments& signal,
                              int target, Completion completion) {
  rules::transfer(call,
                  {Scope::thread, Direction::put, completion, context, target, dest, source,
                   rules::contiguous(elements)},
                  &signal);
}

SHMEMLAB_RULE void get(const AnyCall& call, ContextHandle context, void* dest, const void* source,
                       Elements elements, int target, Completion completion) {
  rules::transfer(call, {Scope::thread, Direction::get, completion, context, target, dest, source,
                         rules::contiguous(elements)});
}

// A trace reads a copy of the value, which can otherwise stay in a register.
SHMEMLAB_RULE void move_value(const AnyCall& call, ContextHandle context, Direction direction,
                              const void* remote, void* value, std::size_t bytes, int target) {
  const bool puts = direction == Direction::put;
  alignas(16) std::byte copy[16];
  rules::transfer(call,
                  {Scope::thread,
                   direction,
                   Completion::blocking,
                   context,
                   target,
                   puts ? const_cast<void*>(remote) : value,
                   puts ? value : remote,
                   {.block_bytes = bytes, .element_bytes = bytes}},
                  nullptr, [&](rules::Transfer recorded, bool has_data) {
                    if (has_data) __builtin_memcpy(copy, value, bytes);
                    if (puts) recorded.source = copy;
                    if (!puts) recorded.dest = copy;
                    return recorded;
                  });
}

SHMEMLAB_RULE std::uint64_t exchange_word(const AnyCall& call, ContextHandle context,
                                          const void* word, const Atomic& atomic, int target) {
  return rules::apply_atomic(call, context, word, atomic, target, true);
}

SHMEMLAB_RULE void update_word(const AnyCall& call, ContextHandle context, const void* word,
                               const Atomic& atomic, int target) {
  rules::apply_atomic(call, context, word, atomic, target, false);
}

SHMEMLAB_RULE void* direct_pointer(const AnyCall& call, TeamHandle team, const void* address,
                                   int target) {
  using namespace std::string_view_literals;
  const Side<AnyCall> side(call);
  const Triplet members = side.team(team).members;
  if (members.size == 0 || !names_member(call, members, target)) return nullptr;
  const Remote place{WorldPe{members.member(target)}, side.locate({"dest"sv, address, 0}, true)};
  if (side.is_private(place.at))
    return place.pe == side.me() ? const_cast<void*>(address) : nullptr;
  void* pointer = side.direct_pointer(place);
  if (side.is_traced()) rules::record_pointer(side, place, pointer != nullptr);
  return pointer;
}

}  // namespace shmemlab
