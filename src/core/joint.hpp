// The calls that a wave or a work-group makes as one. Each is the call of the same name, made once,
// with a check that the threads agree and with the group barriers that rocSHMEM's own has.
#pragma once

#include <cstdint>
#include <initializer_list>

#include "src/backend/kernel.hpp"
#include "src/core/collectives.hpp"
#include "src/core/one_sided.hpp"

namespace shmemlab {

template <class Value>
Argument argument(std::string_view name, Value value) {
  if constexpr (std::is_pointer_v<Value>) {
    return {name, address_of(value)};
  } else {
    return {name, static_cast<std::uint64_t>(value)};
  }
}

/// As backend::cooperate(), but a lone thread simply runs the operation.
std::uint64_t jointly(const Call& call, Scope scope, Rendezvous rendezvous,
                      std::initializer_list<Argument> arguments,
                      FunctionRef<std::uint64_t()> operation);

void put(const Call& call, Scope scope, ContextHandle context, void* dest, const void* source,
         Elements elements, int target, Completion completion);
void put_signal(const Call& call, Scope scope, ContextHandle context, void* dest,
                const void* source, Elements elements, const SignalArguments& signal, int target,
                Completion completion);
void get(const Call& call, Scope scope, ContextHandle context, void* dest, const void* source,
         Elements elements, int target, Completion completion);
std::uint64_t signal_fetch(const Call& call, Scope scope, const std::uint64_t* signal);

/// Who makes a collective. The context must be valid, but only a barrier uses it.
struct Party {
  Scope scope = Scope::thread;
  ContextHandle context = ContextHandle::predefined;
  Members members;
};

int synchronize(const Call& call, const Party& party);
int barrier(const Call& call, const Party& party);
int broadcast(const Call& call, const Party& party, const Operands& operands, int root);
int fcollect(const Call& call, const Party& party, const Operands& operands);
int alltoall(const Call& call, const Party& party, const Operands& operands);
int alltoallv(const Call& call, const Party& party, const Operands& operands, const Blocks& dest,
              const Blocks& source);
int reduce(const Call& call, const Party& party, const Operands& operands, ReduceOp op);
int reduce_scatter(const Call& call, const Party& party, const Operands& operands, ReduceOp op);

}  // namespace shmemlab
