#include "src/core/joint.hpp"

#include "src/backend/misuse.hpp"
#include "src/core/context.hpp"
#include "src/core/team.hpp"
#include "src/core/wait.hpp"

namespace shmemlab {
namespace {

using Action = FunctionRef<void()>;

/// A group's transfer ends in a barrier and has none before it, so the program must have its own
/// after filling the source. An empty one has no barrier at all.
void transfer(const Call& call, Scope scope, ContextHandle context, const void* dest,
              const void* source, Elements elements, const SignalArguments& signal, int target,
              Action action) {
  jointly(call, scope, elements.count == 0 ? Rendezvous::none : Rendezvous::exit,
          {argument("ctx", context), argument("dest", dest), argument("source", source),
           argument("nelems", elements.count), argument("sig_addr", signal.address),
           argument("signal", signal.value), argument("sig_op", signal.op), argument("pe", target)},
          [&] { return action(), 0; });
}

Argument team_argument(const Members& members) {
  if (!members.is_set) return argument("team", members.team);
  const ActiveSet& set = members.set;
  return {"active set", hash_of(set.start, set.log_stride, set.size, address_of(set.sync))};
}

int meet(const Call& call, const Party& party, Rendezvous rendezvous, const Operands& operands,
         Argument other, Action action) {
  jointly(call, party.scope, rendezvous,
          {argument("ctx", party.context), team_argument(party.members),
           argument("dest", operands.dest), argument("source", operands.source),
           argument("nelems", operands.count), other},
          [&] {
            usable_context(initialized_pe(call), call, party.context);
            return action(), 0;
          });
  return 0;
}

/// rocSHMEM returns from an empty collective before it meets any thread or PE.
int exchange(const Call& call, const Party& party, Rendezvous rendezvous, const Operands& operands,
             Argument other, Action action) {
  if (operands.count == 0) return meet(call, party, Rendezvous::none, operands, other, [] {});
  return meet(call, party, rendezvous, operands, other, action);
}

/// Each thread may have its own copy of the arrays, so their contents are what must agree.
std::uint64_t digest(const Blocks& blocks, int members) {
  std::uint64_t hash = 0;
  for (int member = 0; member < members; ++member) {
    hash = hash_of(hash, blocks.counts[member], blocks.offsets[member]);
  }
  return hash;
}

}  // namespace

std::uint64_t jointly(const Call& call, Scope scope, Rendezvous rendezvous,
                      std::initializer_list<Argument> arguments,
                      FunctionRef<std::uint64_t()> operation) {
  if (scope == Scope::thread) return operation();
  return backend::cooperate(call, scope, rendezvous, arguments, operation);
}

void put(const Call& call, Scope scope, ContextHandle context, void* dest, const void* source,
         Elements elements, int target, Completion completion) {
  transfer(call, scope, context, dest, source, elements, {}, target,
           [&] { put(call, context, dest, source, elements, target, completion); });
}

void put_signal(const Call& call, Scope scope, ContextHandle context, void* dest,
                const void* source, Elements elements, const SignalArguments& signal, int target,
                Completion completion) {
  transfer(call, scope, context, dest, source, elements, signal, target,
           [&] { put_signal(call, context, dest, source, elements, signal, target, completion); });
}

void get(const Call& call, Scope scope, ContextHandle context, void* dest, const void* source,
         Elements elements, int target, Completion completion) {
  transfer(call, scope, context, dest, source, elements, {}, target,
           [&] { get(call, context, dest, source, elements, target, completion); });
}

std::uint64_t signal_fetch(const Call& call, Scope scope, const std::uint64_t* signal) {
  return jointly(call, scope, Rendezvous::exit, {argument("sig_addr", signal)},
                 [&] { return signal_fetch(call, signal); });
}

int synchronize(const Call& call, const Party& party) {
  return meet(call, party, Rendezvous::entry, {}, {}, [&] { synchronize(call, party.members); });
}

int barrier(const Call& call, const Party& party) {
  return meet(call, party, Rendezvous::entry, {}, {},
              [&] { barrier(call, party.context, party.members); });
}

int broadcast(const Call& call, const Party& party, const Operands& operands, int root) {
  return exchange(call, party, Rendezvous::exit, operands, argument("pe_root", root),
                  [&] { broadcast(call, party.members, operands, root); });
}

int fcollect(const Call& call, const Party& party, const Operands& operands) {
  return exchange(call, party, Rendezvous::exit, operands, {},
                  [&] { fcollect(call, party.members, operands); });
}

int alltoall(const Call& call, const Party& party, const Operands& operands) {
  return exchange(call, party, Rendezvous::exit, operands, {},
                  [&] { alltoall(call, party.members, operands); });
}

int alltoallv(const Call& call, const Party& party, const Operands& operands, const Blocks& dest,
              const Blocks& source) {
  const TeamHandle team = party.members.team;
  const int size = group_of(initialized_pe(call), call, team).members.size;
  check_blocks(call, dest, source);
  const Argument arrays{"counts and displacements (a hash)",
                        hash_of(digest(dest, size), digest(source, size))};
  return meet(call, party, Rendezvous::exit, operands, arrays,
              [&] { alltoallv(call, team, operands, dest, source); });
}

int reduce(const Call& call, const Party& party, const Operands& operands, ReduceOp op) {
  return exchange(call, party, Rendezvous::entry, operands, {},
                  [&] { reduce(call, party.members, operands, op); });
}

int reduce_scatter(const Call& call, const Party& party, const Operands& operands, ReduceOp op) {
  return exchange(call, party, Rendezvous::entry, operands, {},
                  [&] { reduce_scatter(call, party.members, operands, op); });
}

}  // namespace shmemlab
