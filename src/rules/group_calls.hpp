// The rules of the calls that a wave or a work-group makes as one.
//
// Each goes through Side::jointly(). On a GPU that has every thread take part in the operation,
// whose own barriers are then rocSHMEM's. The emulator checks that the threads agree on the
// arguments, has one of them act, and holds the others as the Rendezvous says.
#pragma once

#include <type_traits>

#include "src/rules/collectives.hpp"
#include "src/rules/one_sided.hpp"
#include "src/rules/waits.hpp"

namespace shmemlab::rules {

template <std::size_t size, class Value>
SHMEMLAB_HOST_DEVICE Argument argument(const char (&name)[size], Value value) {
  if constexpr (std::is_pointer_v<Value>) {
    return {{name, size - 1}, address_of(value)};
  } else {
    return {{name, size - 1}, static_cast<std::uint64_t>(value)};
  }
}

/// A group's transfer ends in a barrier and has none before it, so the program must have its own
/// after filling the source. An empty one has no barrier at all.
template <class AnyCall>
SHMEMLAB_COMMON_PATH void transfer_jointly(const AnyCall& call, Transfer t, Elements elements,
                                           const SignalArguments* signal = nullptr) {
  const SignalArguments shown = signal != nullptr ? *signal : SignalArguments{};
  t.shape = contiguous(elements);
  Side<AnyCall>::jointly(
      call, t.scope, elements.count == 0 ? Rendezvous::none : Rendezvous::exit,
      {argument("ctx", t.context), argument("dest", t.dest), argument("source", t.source),
       argument("nelems", elements.count), argument("sig_addr", shown.address),
       argument("signal", shown.value), argument("sig_op", shown.op), argument("pe", t.target)},
      [&](Scope scope) {
        t.scope = scope;
        return transfer(call, t, signal), 0;
      });
}

/// `action` is given the side, and the scope of the threads that run it.
template <class AnyCall, class Action>
SHMEMLAB_COMMON_PATH int meet_jointly(const AnyCall& call, const Party& party,
                                      Rendezvous rendezvous, const Operands& operands,
                                      Argument other, const Action& action) {
  const ActiveSet& set = party.members.set;
  const Argument members = party.members.is_set
                               ? argument("active set", hash_of(set.start, set.log_stride, set.size,
                                                                address_of(set.sync)))
                               : argument("team", party.members.team);
  Side<AnyCall>::jointly(
      call, party.scope, rendezvous,
      {argument("ctx", party.context), members, argument("dest", operands.dest),
       argument("source", operands.source), argument("nelems", operands.count), other},
      [&](Scope scope) {
        const Side<AnyCall> side(call);
        static_cast<void>(side.context(party.context));
        return action(side, scope), 0;
      });
  return 0;
}

/// rocSHMEM returns from an empty collective before it meets any thread or PE.
template <CollectiveKind kind, class AnyCall>
SHMEMLAB_COMMON_PATH int exchange_jointly(const AnyCall& call, const Party& party,
                                          const Operands& operands, ReduceOp op = ReduceOp::sum,
                                          int root = 0) {
  constexpr bool folds = kind == CollectiveKind::reduce || kind == CollectiveKind::reduce_scatter;
  constexpr Rendezvous rendezvous = folds ? Rendezvous::entry : Rendezvous::exit;
  return meet_jointly(call, party, operands.count == 0 ? Rendezvous::none : rendezvous, operands,
                      kind == CollectiveKind::broadcast ? argument("pe_root", root) : Argument{},
                      [&](const Side<AnyCall>& side, Scope scope) {
                        if (operands.count == 0) return;
                        side.template exchange<kind>(
                            exchange_of(side, kind, scope, party.members, operands, op, root),
                            party.members.team);
                      });
}

/// Each thread may have its own copy of the arrays, so their contents are what must agree.
SHMEMLAB_HOST_DEVICE inline std::uint64_t hash_of_blocks(const Blocks& blocks, int members) {
  std::uint64_t hash = 0;
  for (int member = 0; member < members; ++member)
    hash = hash_of(hash, blocks.counts[member], blocks.offsets[member]);
  return hash;
}

}  // namespace shmemlab::rules

namespace shmemlab {

SHMEMLAB_RULE void put(const AnyCall& call, Scope scope, ContextHandle context, void* dest,
                       const void* source, Elements elements, int target, Completion completion) {
  rules::transfer_jointly(call, {scope, Direction::put, completion, context, target, dest, source},
                          elements);
}

SHMEMLAB_RULE void put_signal(const AnyCall& call, Scope scope, ContextHandle context, void* dest,
                              const void* source, Elements elements, const SignalArguments& signal,
                              int target, Completion completion) {
  rules::transfer_jointly(call, {scope, Direction::put, completion, context, target, dest, source},
                          elements, &signal);
}

SHMEMLAB_RULE void get(const AnyCall& call, Scope scope, ContextHandle context, void* dest,
                       const void* source, Elements elements, int target, Completion completion) {
  rules::transfer_jointly(call, {scope, Direction::get, completion, context, target, dest, source},
                          elements);
}

SHMEMLAB_RULE std::uint64_t signal_fetch(const AnyCall& call, Scope scope,
                                         const std::uint64_t* signal) {
  return Side<AnyCall>::jointly(
      call, scope, Rendezvous::exit, {rules::argument("sig_addr", signal)}, [&](Scope acting) {
        const auto threads = Side<AnyCall>::threads(acting);
        return threads.share(threads.rank() == 0 ? signal_fetch(call, signal) : 0);
      });
}

SHMEMLAB_RULE int synchronize(const AnyCall& call, const Party& party) {
  return rules::meet_jointly(call, party, Rendezvous::entry, {}, {},
                             [&](const Side<AnyCall>& side, Scope scope) {
                               rules::meet(side, scope, party.members, false, party.context);
                             });
}

SHMEMLAB_RULE int barrier(const AnyCall& call, const Party& party) {
  return rules::meet_jointly(call, party, Rendezvous::entry, {}, {},
                             [&](const Side<AnyCall>& side, Scope scope) {
                               rules::meet(side, scope, party.members, true, party.context);
                             });
}

SHMEMLAB_RULE int broadcast(const AnyCall& call, const Party& party, const Operands& operands,
                            int root) {
  return rules::exchange_jointly<CollectiveKind::broadcast>(call, party, operands, ReduceOp::sum,
                                                            root);
}

SHMEMLAB_RULE int fcollect(const AnyCall& call, const Party& party, const Operands& operands) {
  return rules::exchange_jointly<CollectiveKind::fcollect>(call, party, operands);
}

SHMEMLAB_RULE int alltoall(const AnyCall& call, const Party& party, const Operands& operands) {
  return rules::exchange_jointly<CollectiveKind::alltoall>(call, party, operands);
}

SHMEMLAB_RULE int alltoallv(const AnyCall& call, const Party& party, const Operands& operands,
                            const Blocks& dest, const Blocks& source) {
  using namespace rules;
  constexpr CollectiveKind kind = CollectiveKind::alltoallv;
  const int size = group_of(Side<AnyCall>(call), party.members).members.size;
  check_blocks(call, dest, source);
  const Argument arrays =
      argument("counts and displacements (a hash)",
               hash_of(hash_of_blocks(dest, size), hash_of_blocks(source, size)));
  return meet_jointly(
      call, party, Rendezvous::exit, operands, arrays, [&](const Side<AnyCall>& side, Scope scope) {
        const Collective c = checked(side, exchange_of(side, kind, scope, party.members, operands),
                                     kind, {.blocks = &dest}, {.blocks = &source});
        run_recorded(side, scope, c, party.members.team, [&] { side.alltoallv(scope, c); });
      });
}

SHMEMLAB_RULE int reduce(const AnyCall& call, const Party& party, const Operands& operands,
                         ReduceOp op) {
  return rules::exchange_jointly<CollectiveKind::reduce>(call, party, operands, op);
}

SHMEMLAB_RULE int reduce_scatter(const AnyCall& call, const Party& party, const Operands& operands,
                                 ReduceOp op) {
  return rules::exchange_jointly<CollectiveKind::reduce_scatter>(call, party, operands, op);
}

}  // namespace shmemlab
