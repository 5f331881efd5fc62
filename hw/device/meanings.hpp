// What the rows of rocSHMEM's tables mean in a kernel. Each function is the core's of the same
// name, for the device library's Call; docs/rocshmem.md says which have a group's barriers.
#pragma once

#include "hw/device/places.hpp"
#include "src/api/rocshmem_types.hpp"
#include "src/core/stream.hpp"

namespace shmemlab::device {

using roc::erased_tile;
using roc::rocshmem_ctx_t;

// one_sided.cpp
SHMEMLAB_KERNEL_CODE void put(const Call& call, Scope scope, ContextHandle context, void* dest,
                              const void* source, Elements elements, int target,
                              Completion completion);
SHMEMLAB_KERNEL_CODE void put_signal(const Call& call, Scope scope, ContextHandle context,
                                     void* dest, const void* source, Elements elements,
                                     const SignalArguments& signal, int target,
                                     Completion completion);
SHMEMLAB_KERNEL_CODE void get(const Call& call, Scope scope, ContextHandle context, void* dest,
                              const void* source, Elements elements, int target,
                              Completion completion);
SHMEMLAB_KERNEL_CODE void put(const Call& call, ContextHandle context, void* dest,
                              const void* source, Elements elements, int target,
                              Completion completion);
SHMEMLAB_KERNEL_CODE void put_signal(const Call& call, ContextHandle context, void* dest,
                                     const void* source, Elements elements,
                                     const SignalArguments& signal, int target,
                                     Completion completion);
SHMEMLAB_KERNEL_CODE void get(const Call& call, ContextHandle context, void* dest,
                              const void* source, Elements elements, int target,
                              Completion completion);
SHMEMLAB_KERNEL_CODE std::uint64_t exchange_word(const Call& call, ContextHandle context,
                                                 const void* word, const Atomic& atomic,
                                                 int target);
SHMEMLAB_KERNEL_CODE void update_word(const Call& call, ContextHandle context, const void* word,
                                      const Atomic& atomic, int target);
SHMEMLAB_KERNEL_CODE void* direct_pointer(const Call& call, TeamHandle team, const void* address,
                                          int target);
SHMEMLAB_KERNEL_CODE int tile_transfer(const Call& call, Scope scope, ContextHandle context,
                                       const erased_tile& erased, int target, Direction direction);

SHMEMLAB_KERNEL_CODE void move_value(const Call& call, ContextHandle context, Direction direction,
                                     const void* remote, void* value, std::size_t bytes,
                                     int target);

template <class T>
SHMEMLAB_KERNEL_CODE void put_one(const Call& call, ContextHandle context, T* dest, T value,
                                  int pe) {
  static_assert(sizeof value <= sizeof(platform::Wide));
  move_value(call, context, Direction::put, dest, &value, sizeof value, pe);
}

template <class T>
SHMEMLAB_KERNEL_CODE T get_one(const Call& call, ContextHandle context, const T* source, int pe) {
  T value{};
  move_value(call, context, Direction::get, source, &value, sizeof value, pe);
  return value;
}

// waits.cpp
SHMEMLAB_KERNEL_CODE void wait_all(const Call& call, const Condition& condition);
SHMEMLAB_KERNEL_CODE bool test_all(const Call& call, const Condition& condition);
SHMEMLAB_KERNEL_CODE std::size_t wait_any(const Call& call, const Condition& condition);
SHMEMLAB_KERNEL_CODE std::size_t wait_some(const Call& call, const Condition& condition,
                                           std::size_t* indices);
SHMEMLAB_KERNEL_CODE std::uint64_t signal_wait(const Call& call, const Condition& condition);
SHMEMLAB_KERNEL_CODE std::uint64_t signal_fetch(const Call& call, Scope scope,
                                                const std::uint64_t* signal);
SHMEMLAB_KERNEL_CODE std::uint64_t signal_fetch(const Call& call, const std::uint64_t* signal);

// contexts.cpp
SHMEMLAB_KERNEL_CODE int new_group_context(const Call& call, TeamHandle team,
                                           rocshmem_ctx_t* context);
SHMEMLAB_KERNEL_CODE void destroy_group_context(const Call& call, rocshmem_ctx_t context);
SHMEMLAB_KERNEL_CODE TeamHandle context_team(const Call& call, ContextHandle context);
SHMEMLAB_KERNEL_CODE void fence(const Call& call, ContextHandle context);
SHMEMLAB_KERNEL_CODE void fence(const Call& call, ContextHandle context, int target);
SHMEMLAB_KERNEL_CODE void quiet(const Call& call, ContextHandle context);
SHMEMLAB_KERNEL_CODE void quiet_pes(const Call& call, ContextHandle context, const int* targets,
                                    std::size_t count);
SHMEMLAB_KERNEL_CODE void system_fence(const Call& call, ContextHandle context);
SHMEMLAB_KERNEL_CODE int my_pe(const Call& call);
SHMEMLAB_KERNEL_CODE int n_pes(const Call& call);
SHMEMLAB_KERNEL_CODE int team_my_pe(const Call& call, TeamHandle team);
SHMEMLAB_KERNEL_CODE int team_n_pes(const Call& call, TeamHandle team);
SHMEMLAB_KERNEL_CODE int translate_pe(const Call& call, TeamHandle from, int rank, TeamHandle to);

// collectives.cpp
SHMEMLAB_KERNEL_CODE Party on(const Call& call, rocshmem_ctx_t context, TeamHandle team);
SHMEMLAB_KERNEL_CODE int synchronize(const Call& call, const Party& party);
SHMEMLAB_KERNEL_CODE int synchronize(const Call& call, TeamHandle team);
SHMEMLAB_KERNEL_CODE int barrier(const Call& call, const Party& party);
SHMEMLAB_KERNEL_CODE int barrier(const Call& call, ContextHandle context, TeamHandle team);
SHMEMLAB_KERNEL_CODE int broadcast(const Call& call, const Party& party, const Operands& operands,
                                   int root);
SHMEMLAB_KERNEL_CODE int fcollect(const Call& call, const Party& party, const Operands& operands);
SHMEMLAB_KERNEL_CODE int alltoall(const Call& call, const Party& party, const Operands& operands);
SHMEMLAB_KERNEL_CODE int alltoallv(const Call& call, const Party& party, const Operands& operands,
                                   const Blocks& dest, const Blocks& source);
SHMEMLAB_KERNEL_CODE int reduce(const Call& call, const Party& party, const Operands& operands,
                                ReduceOp op);
SHMEMLAB_KERNEL_CODE int reduce_scatter(const Call& call, const Party& party,
                                        const Operands& operands, ReduceOp op);
SHMEMLAB_KERNEL_CODE int tile_allgather(const Call& call, const Party& party,
                                        const erased_tile& erased);
SHMEMLAB_KERNEL_CODE int tile_broadcast(const Call& call, const Party& party,
                                        const erased_tile& erased, int root);
SHMEMLAB_KERNEL_CODE int tile_reduce(const Call& call, const Party& party,
                                     const erased_tile& erased, ReduceOp op, int root);
SHMEMLAB_KERNEL_CODE int tile_wait(const Call& call, ContextHandle context, TeamHandle team);

// streams.cpp
/// The work has landed when all threads of the scope have returned.
SHMEMLAB_KERNEL_CODE void run_on_stream(const Call& call, Scope scope, const StreamWork& work);

// bulk_copy.cpp
/// The threads of the scope copy one slice, unless the host has withdrawn it.
SHMEMLAB_KERNEL_CODE void copy_slice(const BulkCopy& copy, Scope scope, unsigned slice);

}  // namespace shmemlab::device
