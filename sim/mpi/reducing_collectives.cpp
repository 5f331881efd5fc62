// The collectives that apply an operator. They do so in rank order, so that a floating-point result
// does not depend on the seed.

#include "sim/mpi/collective_macros.hpp"
#include "sim/mpi/reduction.hpp"
#include "src/support/bits.hpp"

namespace shmemlab::sim::mpi {
namespace {

struct Operands {
  const void* send = nullptr;
  void* receive = nullptr;
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Op op = MPI_OP_NULL;

  [[nodiscard]] Buffer input(const Invocation& call, MPI_Aint count) const {
    if (send == receive && send != nullptr && count != 0) {
      warn(call, "sendbuf and recvbuf are the same, which MPI forbids; pass MPI_IN_PLACE");
    }
    return send == MPI_IN_PLACE ? result(call, count)
                                : buffer_of(call, send, count, type, "sendbuf");
  }

  [[nodiscard]] Buffer result(const Invocation& call, MPI_Aint count) const {
    return buffer_of(call, receive, count, type, "recvbuf");
  }
};

enum class Folds : std::uint8_t { total, prefixes };

/// Turns each contribution into the reduction of all up to it. The caller adds what to collect.
CollectiveCall fold(const Invocation& call, const Participant& participant, const Operands& given,
                    const Buffer& input, Folds keep) {
  const Reduction reduction(call, given.op, given.type);
  return {.participant = participant,
          .signature = {.bytes = input.bytes(), .op = reduction.name(), .type = input.type},
          .contribution = {.data = input.pack()},
          .conclude = [reduction, keep](PendingCollective& pending) {
            for (std::size_t rank = 1; rank < pending.contributions.size(); ++rank) {
              reduction.apply(pending.contributions[rank - 1].data,
                              pending.contributions[rank].data);
              if (keep == Folds::total) pending.contributions[rank - 1].data = Packed();
            }
          }};
}

/// Collects the reduction of the ranks up to `last`, from element `first` on.
CollectiveCall collecting(CollectiveCall collective, const Buffer& result, int last,
                          std::size_t first = 0) {
  collective.collect = [=](const PendingCollective& pending) {
    result.unpack(std::span(pending.contribution_of(last).data).subspan(first * result.type->size));
  };
  return collective;
}

CollectiveCall reduce_here(const Invocation& call, const Participant& participant,
                           const Operands& given, int count) {
  const Buffer result = given.result(call, count);
  return collecting(fold(call, participant, given, given.input(call, count), Folds::total), result,
                    participant->size() - 1);
}

CollectiveCall reduce(Invocation& call, const Operands& given, int count, int root,
                      MPI_Comm handle) {
  const Participant participant = participant_with_root(call, handle, root);
  const bool is_root = participant->rank == root;
  CollectiveCall collective =
      is_root ? reduce_here(call, participant, given, count)
              : fold(call, participant, given,
                     buffer_of(call, given.send, count, given.type, "sendbuf"), Folds::total);
  collective.signature.root = root;
  if (!is_root) collective.needs = Needs::nobody;
  return collective;
}

enum class Scan : std::uint8_t { inclusive, exclusive };

CollectiveCall scan(Invocation& call, Scan kind, const Operands& given, int count,
                    MPI_Comm handle) {
  const Participant participant = participant_in(call, handle);
  CollectiveCall collective =
      fold(call, participant, given, given.input(call, count), Folds::prefixes);
  const int last = kind == Scan::inclusive ? participant->rank : participant->rank - 1;
  if (last < 0) return collective;
  return collecting(std::move(collective), given.result(call, count), last);
}

/// Which of the elements a member receives.
struct Slice {
  MPI_Aint first = 0;
  MPI_Aint count = 0;
  MPI_Aint total = 0;
};

CollectiveCall reduce_slice(const Invocation& call, const Participant& participant,
                            const Operands& given, const Slice& slice) {
  const Buffer result = given.result(call, slice.count);
  return collecting(fold(call, participant, given, given.input(call, slice.total), Folds::total),
                    result, participant->size() - 1, static_cast<std::size_t>(slice.first));
}

CollectiveCall reduce_scatter(Invocation& call, const Operands& given, MPI_Aint count,
                              MPI_Comm handle) {
  const Participant participant = participant_in(call, handle);
  return reduce_slice(call, participant, given,
                      {count * participant->rank, count, count * participant->size()});
}

CollectiveCall reduce_scatter(Invocation& call, const Operands& given, const int* counts,
                              MPI_Comm handle) {
  const Participant participant = participant_in(call, handle);
  Slice slice;
  std::uint64_t hash = 0;
  int rank = 0;
  for (const int count : array_of(call, counts, participant->size(), "recvcounts")) {
    hash = hash_of(hash, checked_count(call, count, "one of the counts"));
    if (rank++ == participant->rank) slice = {slice.total, count, slice.total};
    slice.total += count;
  }
  CollectiveCall collective = reduce_slice(call, participant, given, slice);
  collective.signature.counts = hash;
  return collective;
}

}  // namespace

#define REDUCTION(COUNT) const void *send, void *receive, COUNT, MPI_Datatype type, MPI_Op op
#define GIVEN \
  Operands { send, receive, type, op }

SHMEMLAB_MPI_COLLECTIVE(_Reduce, _Ireduce, (REDUCTION(int count), int root, MPI_Comm comm),
                        reduce(call, GIVEN, count, root, comm))
SHMEMLAB_MPI_COLLECTIVE(_Allreduce, _Iallreduce, (REDUCTION(int count), MPI_Comm comm),
                        reduce_here(call, participant_in(call, comm), GIVEN, count))
SHMEMLAB_MPI_COLLECTIVE(_Scan, _Iscan, (REDUCTION(int count), MPI_Comm comm),
                        scan(call, Scan::inclusive, GIVEN, count, comm))
SHMEMLAB_MPI_COLLECTIVE(_Exscan, _Iexscan, (REDUCTION(int count), MPI_Comm comm),
                        scan(call, Scan::exclusive, GIVEN, count, comm))
SHMEMLAB_MPI_COLLECTIVE(_Reduce_scatter_block, _Ireduce_scatter_block,
                        (REDUCTION(int count), MPI_Comm comm),
                        reduce_scatter(call, GIVEN, count, comm))
SHMEMLAB_MPI_COLLECTIVE(_Reduce_scatter, _Ireduce_scatter,
                        (REDUCTION(const int* counts), MPI_Comm comm),
                        reduce_scatter(call, GIVEN, counts, comm))

}  // namespace shmemlab::sim::mpi
