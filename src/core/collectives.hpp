// The collectives as only the host calls them: with no group of threads, and with a sync even if
// they are empty. src/rules/calls.hpp has the others. Each returns 0, since a failure is a misuse.
#pragma once

#include <cstddef>

#include "src/rules/calls.hpp"

namespace shmemlab {

struct Pe;

/// Any collective that moves data. `dest` and `source` bring only a stride or an alltoallv's
/// blocks.
int call_collective(const Call& call, CollectiveKind kind, const Members& members,
                    const Operands& operands, ReduceOp op = ReduceOp::sum, int root = 0,
                    Buffer dest = {}, Buffer source = {});
int broadcast(const Call& call, const Members& members, const Operands& operands, int root);
int alltoall(const Call& call, const Members& members, const Operands& operands,
             std::ptrdiff_t dest_stride = 1, std::ptrdiff_t source_stride = 1);
int reduce(const Call& call, const Members& members, const Operands& operands, ReduceOp op);

/// A PE's non-blocking collectives are numbered from 1. requests.hpp ends them.
enum class RequestHandle : std::uint64_t { none = 0 };
RequestHandle start_collective(const Call& call, CollectiveKind kind, TeamHandle team,
                               const Operands& operands, ReduceOp op, int root);

/// Carries out a collective whose arguments have been checked.
void run_checked(Pe& pe, const Call& call, const Collective& collective);
/// The same for one whose call has been emitted.
void carry_out(const Pe& pe, const Call& call, const Collective& collective);

}  // namespace shmemlab
