// The calls that only kernels make, and that take rocSHMEM's own types. device_rules.hpp defines
// them.
#pragma once

#include "src/api/rocshmem_types.hpp"

namespace shmemlab::roc {

SHMEMLAB_RULE int new_group_context(const AnyCall& call, TeamHandle team, rocshmem_ctx_t* context);
SHMEMLAB_RULE void destroy_group_context(const AnyCall& call, rocshmem_ctx_t context);
SHMEMLAB_RULE void system_fence(const AnyCall& call, ContextHandle context);

SHMEMLAB_RULE int tile_transfer(const AnyCall& call, Scope scope, ContextHandle context,
                                const erased_tile& erased, int target, Direction direction);
SHMEMLAB_RULE int tile_allgather(const AnyCall& call, const Party& party,
                                 const erased_tile& erased);
SHMEMLAB_RULE int tile_broadcast(const AnyCall& call, const Party& party, const erased_tile& erased,
                                 int root);
SHMEMLAB_RULE int tile_reduce(const AnyCall& call, const Party& party, const erased_tile& erased,
                              ReduceOp op, int root);
/// A tile collective is complete when it returns, so this only checks its arguments.
SHMEMLAB_RULE int tile_wait(const AnyCall& call, ContextHandle context, TeamHandle team);

}  // namespace shmemlab::roc
