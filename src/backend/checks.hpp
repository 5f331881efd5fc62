// The checks of arguments that hosts and kernels share. A backend's device code has its own type of
// call, and with it its own misuse() and fatal_misuse().
#pragma once

#include <cstddef>
#include <cstdint>

#include "src/backend/collective.hpp"
#include "src/backend/rule.hpp"

namespace shmemlab {

/// An address this low is a null pointer, perhaps with an index added.
inline constexpr std::uintptr_t null_page_end = 64 * kib;

/// An argument through which the call returns something.
template <class AnyCall, class T>
SHMEMLAB_HOST_DEVICE T& output(const AnyCall& call, T* pointer, const char* name) {
  if (pointer == nullptr) fatal_misuse(call, Rule::null_pointer, "{} is null", name);
  return *pointer;
}

/// The world's number for a PE of the team with these members.
template <class AnyCall>
[[gnu::always_inline]] SHMEMLAB_HOST_DEVICE inline WorldPe world_pe(const AnyCall& call,
                                                                    Triplet members, int rank) {
  if (!members.has_rank(rank)) {
    fatal_misuse(call, Rule::bad_pe, "PE {} is outside the team, whose {} PEs are 0 to {}", +rank,
                 +members.size, members.size - 1);
  }
  return WorldPe{members.member(rank)};
}

/// For a call that moves nothing, and that rocSHMEM therefore survives with any PE.
template <class AnyCall>
SHMEMLAB_HOST_DEVICE bool names_member(const AnyCall& call, Triplet members, int rank) {
  if (members.has_rank(rank)) return true;
  misuse(call, Rule::bad_pe, "PE {} is outside the team, whose {} PEs are 0 to {}", +rank,
         +members.size, members.size - 1);
  return false;
}

/// The comparison that `constant` stands for in the call's API.
template <class AnyCall>
SHMEMLAB_OUTLINED Comparison comparison_from(const AnyCall& call, int constant) {
  const int equal = call.rocshmem() ? 0 : 1;
  const int last = equal + static_cast<int>(Comparison::le);
  if (constant < equal || constant > last) {
    fatal_misuse(call, Rule::bad_operator,
                 "cmp is {}, which is no comparison: CMP_EQ to CMP_LE are {} to {}", constant,
                 equal, last);
  }
  return static_cast<Comparison>(constant - equal);
}

/// `op` is 0 to set and 1 to add, in both APIs. rocSHMEM leaves the signal alone for any other.
template <class AnyCall>
SHMEMLAB_HOST_DEVICE Atomic signal_update(const AnyCall& call, int op, std::uint64_t value) {
  if (op != 0 && op != 1) {
    misuse(call, Rule::bad_operator,
           "sig_op is {}, which is neither SIGNAL_SET (0) nor SIGNAL_ADD (1)", op);
    value = 0;
  }
  return {op == 0 ? AtomicOp::set : AtomicOp::add, 8, value, 0, Scalar::uint64, true};
}

template <class AnyCall>
SHMEMLAB_OUTLINED std::size_t counted(const AnyCall& call, int count) {
  if (count < 0) fatal_misuse(call, Rule::bad_argument, "the count of elements is {}", count);
  return static_cast<std::size_t>(count);
}

template <class AnyCall>
SHMEMLAB_HOST_DEVICE void check_blocks(const AnyCall& call, const Blocks& dest,
                                       const Blocks& source) {
  output(call, dest.counts, "dest_nelems");
  output(call, dest.offsets, "dest_displs");
  output(call, source.counts, "source_nelems");
  output(call, source.offsets, "source_displs");
}

template <class AnyCall>
SHMEMLAB_HOST_DEVICE Triplet active_set_members(const AnyCall& call, int start, int log_stride,
                                                int size, int pes) {
  constexpr int max_log_stride = 30;
  const bool strided = log_stride >= 0 && log_stride <= max_log_stride;
  const Triplet members{start, strided && size > 1 ? 1 << log_stride : 1, size};
  if (!strided || !members.fits(pes)) {
    fatal_misuse(call, Rule::bad_pe,
                 "PE_start {}, logPE_stride {} and PE_size {} are no active set of {} PEs", start,
                 log_stride, size, pes);
  }
  return members;
}

}  // namespace shmemlab
