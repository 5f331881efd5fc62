// The calls that both the host and kernels can make, and their arguments.
//
// Each is a template over the type of its call, which is `Call` on the host and `device::Call` in
// the device library. The other headers of this folder define them, and instances.hpp compiles them
// for one type of call. `target` is always a PE of the context's team. A collective returns 0,
// since a failure is a misuse.
#pragma once

#include <cstddef>
#include <cstdint>

#include "src/backend/collective.hpp"
#include "src/backend/kernel.hpp"

#define SHMEMLAB_RULE \
  template <class AnyCall> \
  SHMEMLAB_HOST_DEVICE

namespace shmemlab {

enum class Direction : std::uint8_t { put, get };

struct Elements {
  std::size_t bytes_each = 1;
  std::size_t count = 0;
};

struct SignalArguments {
  std::uint64_t* address = nullptr;
  std::uint64_t value = 0;
  int op = 0;
};

struct ActiveSet {
  int start = 0;
  int log_stride = 0;
  int size = 0;
  long* sync = nullptr;
};

/// A team or an active set.
struct Members {
  SHMEMLAB_HOST_DEVICE constexpr Members(TeamHandle handle = TeamHandle::invalid) : team(handle) {}
  SHMEMLAB_HOST_DEVICE constexpr Members(const ActiveSet& active) : set(active), is_set(true) {}

  TeamHandle team = TeamHandle::invalid;
  ActiveSet set;
  bool is_set = false;
};

struct Operands {
  void* dest = nullptr;
  const void* source = nullptr;
  Scalar type = Scalar::uint8;
  std::size_t count = 0;
};

/// The threads and PEs of a kernel's collective. The context must be valid, but only a barrier uses
/// it.
struct Party {
  Scope scope = Scope::thread;
  ContextHandle context = ContextHandle::predefined;
  Members members;
};

// Transfers and atomics: one_sided.hpp.

SHMEMLAB_RULE void put(const AnyCall& call, ContextHandle context, void* dest, const void* source,
                       Elements elements, int target, Completion completion);
SHMEMLAB_RULE void put_signal(const AnyCall& call, ContextHandle context, void* dest,
                              const void* source, Elements elements, const SignalArguments& signal,
                              int target, Completion completion);
SHMEMLAB_RULE void get(const AnyCall& call, ContextHandle context, void* dest, const void* source,
                       Elements elements, int target, Completion completion);
/// A `p` or a `g`, of up to 16 bytes.
SHMEMLAB_RULE void move_value(const AnyCall& call, ContextHandle context, Direction direction,
                              const void* remote, void* value, std::size_t bytes, int target);
/// Returns the word's old bits.
SHMEMLAB_RULE std::uint64_t exchange_word(const AnyCall& call, ContextHandle context,
                                          const void* word, const Atomic& atomic, int target);
SHMEMLAB_RULE void update_word(const AnyCall& call, ContextHandle context, const void* word,
                               const Atomic& atomic, int target);
/// An address through which the caller can load and store the target's copy, or null.
SHMEMLAB_RULE void* direct_pointer(const AnyCall& call, TeamHandle team, const void* address,
                                   int target);

// Waits and tests on the caller's own symmetric memory: waits.hpp.

SHMEMLAB_RULE void wait_all(const AnyCall& call, const Condition& condition);
SHMEMLAB_RULE bool test_all(const AnyCall& call, const Condition& condition);
/// The index of a satisfied element, or SIZE_MAX.
SHMEMLAB_RULE std::size_t wait_any(const AnyCall& call, const Condition& condition);
SHMEMLAB_RULE std::size_t test_any(const AnyCall& call, const Condition& condition);
/// How many satisfied elements there are; `indices` receives them.
SHMEMLAB_RULE std::size_t wait_some(const AnyCall& call, const Condition& condition,
                                    std::size_t* indices);
SHMEMLAB_RULE std::size_t test_some(const AnyCall& call, const Condition& condition,
                                    std::size_t* indices);
/// The value that satisfied the condition.
SHMEMLAB_RULE std::uint64_t signal_wait(const AnyCall& call, const Condition& condition);
SHMEMLAB_RULE std::uint64_t signal_fetch(const AnyCall& call, const std::uint64_t* signal);

// Contexts, ordering and teams' numbers: contexts.hpp.

/// The invalid handle if the team is invalid or the PE is at its limit.
SHMEMLAB_RULE ContextHandle create_context(const AnyCall& call, TeamHandle team, bool is_private);
SHMEMLAB_RULE void destroy_context(const AnyCall& call, ContextHandle context);
/// Reports a context on which the caller may not communicate.
SHMEMLAB_RULE void require_context(const AnyCall& call, ContextHandle context);
/// The invalid team for the invalid context.
SHMEMLAB_RULE TeamHandle context_team(const AnyCall& call, ContextHandle context);
SHMEMLAB_RULE void fence(const AnyCall& call, ContextHandle context);
SHMEMLAB_RULE void fence(const AnyCall& call, ContextHandle context, int target);
SHMEMLAB_RULE void quiet(const AnyCall& call, ContextHandle context);
SHMEMLAB_RULE void quiet_pes(const AnyCall& call, ContextHandle context, const int* targets,
                             std::size_t count);
SHMEMLAB_RULE int team_my_pe(const AnyCall& call, TeamHandle team);
SHMEMLAB_RULE int team_n_pes(const AnyCall& call, TeamHandle team);
SHMEMLAB_RULE int translate_pe(const AnyCall& call, TeamHandle from, int rank, TeamHandle to);

// Collectives of one thread: collectives.hpp.

SHMEMLAB_RULE int synchronize(const AnyCall& call, const Members& members);
/// A quiet of one context, then a sync.
SHMEMLAB_RULE int barrier(const AnyCall& call, ContextHandle context, const Members& members);

// The calls that a wave or a work-group makes as one: group_calls.hpp.

SHMEMLAB_RULE void put(const AnyCall& call, Scope scope, ContextHandle context, void* dest,
                       const void* source, Elements elements, int target, Completion completion);
SHMEMLAB_RULE void put_signal(const AnyCall& call, Scope scope, ContextHandle context, void* dest,
                              const void* source, Elements elements, const SignalArguments& signal,
                              int target, Completion completion);
SHMEMLAB_RULE void get(const AnyCall& call, Scope scope, ContextHandle context, void* dest,
                       const void* source, Elements elements, int target, Completion completion);
SHMEMLAB_RULE std::uint64_t signal_fetch(const AnyCall& call, Scope scope,
                                         const std::uint64_t* signal);
SHMEMLAB_RULE int synchronize(const AnyCall& call, const Party& party);
SHMEMLAB_RULE int barrier(const AnyCall& call, const Party& party);
SHMEMLAB_RULE int broadcast(const AnyCall& call, const Party& party, const Operands& operands,
                            int root);
SHMEMLAB_RULE int fcollect(const AnyCall& call, const Party& party, const Operands& operands);
SHMEMLAB_RULE int alltoall(const AnyCall& call, const Party& party, const Operands& operands);
/// `operands.count` is zero.
SHMEMLAB_RULE int alltoallv(const AnyCall& call, const Party& party, const Operands& operands,
                            const Blocks& dest, const Blocks& source);
SHMEMLAB_RULE int reduce(const AnyCall& call, const Party& party, const Operands& operands,
                         ReduceOp op);
/// Member i receives block i of the reduction.
SHMEMLAB_RULE int reduce_scatter(const AnyCall& call, const Party& party, const Operands& operands,
                                 ReduceOp op);

}  // namespace shmemlab
