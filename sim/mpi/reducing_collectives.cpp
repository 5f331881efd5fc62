// The collectives that apply an operator. They do so in rank order, so that a floating-point result
// does not depend on the seed.

#include "sim/mpi/collective_rows.hpp"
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

/// Turns each share into the reduction of all up to it. The caller adds what to collect.
Attendance fold(const Invocation& call, const Seat& seat, const Operands& given,
                const Buffer& input, Folds keep) {
  const Reduction reduction(call, given.op, given.type);
  return {.seat = seat,
          .terms = {.bytes = input.bytes(), .op = reduction.name(), .type = input.type},
          .share = {.data = input.pack()},
          .conclude = [reduction, keep](Meeting& meeting) {
            for (std::size_t rank = 1; rank < meeting.shares.size(); ++rank) {
              reduction.apply(meeting.shares[rank - 1].data, meeting.shares[rank].data);
              if (keep == Folds::total) meeting.shares[rank - 1].data = Packed();
            }
          }};
}

/// Collects the reduction of the ranks up to `last`, from element `first` on.
Attendance collecting(Attendance attendance, const Buffer& result, int last,
                      std::size_t first = 0) {
  attendance.collect = [=](const Meeting& meeting) {
    result.unpack(std::span(meeting.share_of(last).data).subspan(first * result.type->size));
  };
  return attendance;
}

Attendance reduce_here(const Invocation& call, const Seat& seat, const Operands& given, int count) {
  const Buffer result = given.result(call, count);
  return collecting(fold(call, seat, given, given.input(call, count), Folds::total), result,
                    seat->size() - 1);
}

Attendance reduce(Invocation& call, const Operands& given, int count, int root, MPI_Comm handle) {
  const Seat seat = seat_with_root(call, handle, root);
  const bool is_root = seat->rank == root;
  Attendance attendance =
      is_root ? reduce_here(call, seat, given, count)
              : fold(call, seat, given, buffer_of(call, given.send, count, given.type, "sendbuf"),
                     Folds::total);
  attendance.terms.root = root;
  if (!is_root) attendance.needs = Needs::nobody;
  return attendance;
}

enum class Scan : std::uint8_t { inclusive, exclusive };

Attendance scan(Invocation& call, Scan kind, const Operands& given, int count, MPI_Comm handle) {
  const Seat seat = seat_in(call, handle);
  Attendance attendance = fold(call, seat, given, given.input(call, count), Folds::prefixes);
  const int last = kind == Scan::inclusive ? seat->rank : seat->rank - 1;
  if (last < 0) return attendance;
  return collecting(std::move(attendance), given.result(call, count), last);
}

/// Which of the elements a member receives.
struct Slice {
  MPI_Aint first = 0;
  MPI_Aint count = 0;
  MPI_Aint total = 0;
};

Attendance reduce_slice(const Invocation& call, const Seat& seat, const Operands& given,
                        const Slice& slice) {
  const Buffer result = given.result(call, slice.count);
  return collecting(fold(call, seat, given, given.input(call, slice.total), Folds::total), result,
                    seat->size() - 1, static_cast<std::size_t>(slice.first));
}

Attendance reduce_scatter(Invocation& call, const Operands& given, MPI_Aint count,
                          MPI_Comm handle) {
  const Seat seat = seat_in(call, handle);
  return reduce_slice(call, seat, given, {count * seat->rank, count, count * seat->size()});
}

Attendance reduce_scatter(Invocation& call, const Operands& given, const int* counts,
                          MPI_Comm handle) {
  const Seat seat = seat_in(call, handle);
  Slice slice;
  std::uint64_t hash = 0;
  int rank = 0;
  for (const int count : array_of(call, counts, seat->size(), "recvcounts")) {
    hash = hash_of(hash, checked_count(call, count, "one of the counts"));
    if (rank++ == seat->rank) slice = {slice.total, count, slice.total};
    slice.total += count;
  }
  Attendance attendance = reduce_slice(call, seat, given, slice);
  attendance.terms.counts = hash;
  return attendance;
}

}  // namespace

#define REDUCTION(COUNT) const void *send, void *receive, COUNT, MPI_Datatype type, MPI_Op op
#define GIVEN \
  Operands { send, receive, type, op }

SHMEMLAB_MPI_COLLECTIVE(_Reduce, _Ireduce, (REDUCTION(int count), int root, MPI_Comm comm),
                        reduce(call, GIVEN, count, root, comm))
SHMEMLAB_MPI_COLLECTIVE(_Allreduce, _Iallreduce, (REDUCTION(int count), MPI_Comm comm),
                        reduce_here(call, seat_in(call, comm), GIVEN, count))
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
