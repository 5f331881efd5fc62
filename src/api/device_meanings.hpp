// The meanings that only the rows of rocSHMEM's device API name.
#pragma once

#include "src/api/rocshmem_meanings.hpp"
#include "src/core/joint.hpp"
#include "src/core/tile.hpp"

// What a name's suffix means.
#define SHMEMLAB_SCOPE Scope::thread
#define SHMEMLAB_SCOPE_wave Scope::wave
#define SHMEMLAB_SCOPE_wg Scope::group
#define SHMEMLAB_CALL_wave call, Scope::wave
#define SHMEMLAB_CALL_wg call, Scope::group

namespace shmemlab::roc {

using rocshmem::erased_tile;

inline ContextHandle handle(ContextHandle context) { return context; }
inline Members handle(const Members& members) { return members; }

template <class AnyContext, class AnyMembers>
Party party(Scope scope, AnyContext context, AnyMembers members) {
  return {scope, handle(context), handle(members)};
}

int new_group_context(const Call& call, TeamHandle team, rocshmem_ctx_t* context);
void destroy_group_context(const Call& call, rocshmem_ctx_t context);

using TileTransfer = void(const Call&, ContextHandle, const Tile&, int);
int tile_transfer(const Call& call, Scope scope, ContextHandle context, const erased_tile& erased,
                  int target, TileTransfer& transfer);
int tile_allgather(const Call& call, const Party& party, const erased_tile& erased);
int tile_broadcast(const Call& call, const Party& party, const erased_tile& erased, int root);
int tile_reduce(const Call& call, const Party& party, const erased_tile& erased, ReduceOp op,
                int root);
/// A tile collective is complete when it returns, so this only checks its arguments.
int tile_wait(const Call& call, ContextHandle context, TeamHandle team);

}  // namespace shmemlab::roc
