// The collective calls that synchronise or move data. Each returns 0: a failure is a misuse.
#pragma once

#include <cstddef>

#include "src/backend/collective.hpp"

namespace shmemlab {

struct Pe;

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

int synchronize(const Call& call, const Members& members);
/// A quiet of one context, then a sync.
int barrier(const Call& call, ContextHandle context, const Members& members);
int broadcast(const Call& call, const Members& members, const Operands& operands, int root);
int collect(const Call& call, const Members& members, const Operands& operands);
int fcollect(const Call& call, const Members& members, const Operands& operands);
int alltoall(const Call& call, const Members& members, const Operands& operands,
             std::ptrdiff_t dest_stride = 1, std::ptrdiff_t source_stride = 1);
/// `operands.count` is not used.
int alltoallv(const Call& call, TeamHandle team, const Operands& operands, const Blocks& dest,
              const Blocks& source);
int reduce(const Call& call, const Members& members, const Operands& operands, ReduceOp op);
/// Member i receives block i of the reduction.
int reduce_scatter(const Call& call, const Members& members, const Operands& operands, ReduceOp op);
int inclusive_scan(const Call& call, const Members& members, const Operands& operands);
int exclusive_scan(const Call& call, const Members& members, const Operands& operands);

/// A PE's non-blocking collectives are numbered from 1. src/core/requests.hpp ends them.
enum class RequestHandle : std::uint64_t { none = 0 };
RequestHandle start_broadcast(const Call& call, TeamHandle team, const Operands& operands,
                              int root);
RequestHandle start_reduce(const Call& call, TeamHandle team, const Operands& operands,
                           ReduceOp op);

int checked_root(const Call& call, const Group& group, int root);
/// Carries out a collective whose arguments have been checked.
void run_checked(Pe& pe, const Call& call, const Collective& collective);
/// The same for one whose call has been emitted.
void carry_out(const Pe& pe, const Call& call, const Collective& collective);

}  // namespace shmemlab
