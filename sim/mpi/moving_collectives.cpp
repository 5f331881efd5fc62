// The collectives that move data without changing it.

#include <algorithm>

#include "sim/mpi/collective_macros.hpp"

namespace shmemlab::sim::mpi {
namespace {

/// A buffer as the program gives it. It is checked only on the members that use it.
struct GivenBuffer {
  const void* address = nullptr;
  int count = 0;
  MPI_Datatype type = MPI_DATATYPE_NULL;

  [[nodiscard]] bool in_place() const { return address == MPI_IN_PLACE; }
  [[nodiscard]] Buffer checked(const Invocation& call, std::string_view name) const {
    return buffer_of(call, address, count, type, name);
  }
};

/// A GivenBuffer with a piece for each member, whose counts and displacements may be listed.
struct GivenPieces : GivenBuffer {
  bool listed = false;
  const int* counts = nullptr;
  const int* displacements = nullptr;
};

GivenPieces alike(const void* address, int count, MPI_Datatype type) {
  return {{address, count, type}};
}

GivenPieces listed(const void* address, const int* counts, const int* displacements,
                   MPI_Datatype type) {
  return {{address, 0, type}, true, counts, displacements};
}

/// A buffer with a piece for each member.
class Pieces {
 public:
  Pieces(const Invocation& call, const GivenPieces& given, int members, std::string_view name)
      : first_(given.checked(call, name)), members_(members) {
    if (!given.listed) return;
    counts_ = array_of(call, given.counts, members, "the array of counts");
    displacements_ = array_of(call, given.displacements, members, "the array of displacements");
    const auto [least, most] = std::ranges::minmax(counts_);
    buffer_of(call, given.address, least < 0 ? least : most, given.type, name);
  }

  [[nodiscard]] bool are_alike() const { return counts_.empty(); }
  /// The size of each piece, or zero if they differ.
  [[nodiscard]] std::size_t common_bytes() const { return first_.bytes(); }
  /// All pieces as one buffer. Only if they have one size.
  [[nodiscard]] Buffer whole() const {
    return first_.slice(0, first_.count * static_cast<std::size_t>(members_));
  }

  [[nodiscard]] Buffer of(int rank) const {
    if (are_alike()) return first_.slice(static_cast<MPI_Aint>(first_.count) * rank, first_.count);
    const auto i = static_cast<std::size_t>(rank);
    return first_.slice(displacements_[i], static_cast<std::size_t>(counts_[i]));
  }

  [[nodiscard]] Contribution pack() const {
    if (are_alike()) return {.data = whole().pack()};
    Contribution contribution;
    for (int rank = 0; rank < members_; ++rank) {
      of(rank).pack_onto(contribution.data);
      contribution.ends.push_back(contribution.data.size());
    }
    return contribution;
  }

 private:
  Buffer first_;
  int members_;
  // The standard has the program keep these until the collective is complete.
  std::span<const int> counts_;
  std::span<const int> displacements_;
};

enum class Portion : std::uint8_t { all, own_piece };

std::span<const std::byte> piece_for(const Member& member, const Contribution& contribution) {
  const auto rank = static_cast<std::size_t>(member.rank);
  const std::span data(contribution.data);
  if (contribution.ends.empty()) {
    const std::size_t each = data.size() / static_cast<std::size_t>(member.size());
    return data.subspan(rank * each, each);
  }
  return data.first(contribution.ends[rank]).subspan(rank == 0 ? 0 : contribution.ends[rank - 1]);
}

/// Takes the members' data for one of them.
struct Receiver {
  Call call;
  Participant participant;
  Portion portion = Portion::all;

  void take(const PendingCollective& pending, int sender, const Buffer& buffer) const {
    const Contribution& contribution = pending.contribution_of(sender);
    const auto data = portion == Portion::all ? std::span(contribution.data)
                                              : piece_for(*participant, contribution);
    if (data.size() != buffer.bytes()) {
      report_mismatch(call, *participant, pending, sender,
                      fmt::format("room for {} bytes", buffer.bytes()),
                      fmt::format("{} bytes for it", data.size()));
    }
    buffer.unpack(data);
  }

  void take_all(const PendingCollective& pending, const Pieces& pieces) const {
    for (int sender = 0; sender < participant->size(); ++sender)
      take(pending, sender, pieces.of(sender));
  }
};

void check_own_piece(const Call& call, std::size_t sent, std::size_t received) {
  if (sent == received) return;
  fatal_misuse(call, Rule::collective_mismatch,
               "it sends {} bytes to a member and receives {} from one; the counts are for each "
               "member, not for all",
               sent, received);
}

CollectiveCall broadcast(Invocation& call, const GivenBuffer& data, int root, MPI_Comm handle) {
  const Participant participant = participant_with_root(call, handle, root);
  const Buffer buffer = data.checked(call, "the buffer");
  const Signature signature{root, buffer.bytes()};
  if (participant->rank == root)
    return {participant, signature, {.data = buffer.pack()}, Needs::nobody};
  return {.participant = participant,
          .signature = signature,
          .needs = Needs::root,
          .collect = [=](const PendingCollective& pending) {
            buffer.unpack(pending.contribution_of(root).data);
          }};
}

/// A member that receives all pieces.
CollectiveCall gather_here(const Invocation& call, const Participant& participant,
                           const GivenBuffer& send, const Pieces& pieces) {
  const Buffer own = send.in_place() ? pieces.of(participant->rank) : send.checked(call, "sendbuf");
  if (pieces.are_alike()) check_own_piece(call, own.bytes(), pieces.common_bytes());
  return {.participant = participant,
          .signature = {.bytes = pieces.common_bytes()},
          .contribution = {.data = own.pack()},
          .collect = [receiver = Receiver{call, participant}, pieces](
                         const PendingCollective& pending) { receiver.take_all(pending, pieces); }};
}

CollectiveCall gather(Invocation& call, const GivenBuffer& send, const GivenPieces& receive,
                      int root, MPI_Comm handle) {
  const Participant participant = participant_with_root(call, handle, root);
  if (participant->rank != root) {
    const Buffer own = send.checked(call, "sendbuf");
    return {
        participant, {root, receive.listed ? 0 : own.bytes()}, {.data = own.pack()}, Needs::nobody};
  }
  CollectiveCall collective =
      gather_here(call, participant, send, {call, receive, participant->size(), "recvbuf"});
  collective.signature.root = root;
  return collective;
}

CollectiveCall gather_to_all(Invocation& call, const GivenBuffer& send, const GivenPieces& receive,
                             MPI_Comm handle) {
  const Participant participant = participant_in(call, handle);
  const Pieces pieces(call, receive, participant->size(), "recvbuf");
  CollectiveCall collective = gather_here(call, participant, send, pieces);
  if (pieces.are_alike()) {
    // One copy for each member, and not one for each pair.
    collective.conclude = [](PendingCollective& pending) {
      for (Contribution& contribution : pending.contributions) {
        const Packed data = std::move(contribution.data);
        pending.common.insert(pending.common.end(), data.begin(), data.end());
      }
    };
    collective.collect = [whole = pieces.whole()](const PendingCollective& pending) {
      whole.unpack(pending.common);
    };
  }
  return collective;
}

CollectiveCall scatter(Invocation& call, const GivenPieces& send, const GivenBuffer& receive,
                       int root, MPI_Comm handle) {
  const Participant participant = participant_with_root(call, handle, root);
  CollectiveCall collective{.participant = participant, .signature = {root}, .needs = Needs::root};
  if (participant->rank == root) {
    const Pieces pieces(call, send, participant->size(), "sendbuf");
    collective.signature.bytes = pieces.common_bytes();
    collective.contribution = pieces.pack();
    if (receive.in_place()) return collective;
  }
  const Buffer own = receive.checked(call, "recvbuf");
  if (!send.listed) {
    if (participant->rank == root) check_own_piece(call, collective.signature.bytes, own.bytes());
    collective.signature.bytes = own.bytes();
  }
  collective.collect = [receiver = Receiver{call, participant, Portion::own_piece}, root, own](
                           const PendingCollective& pending) { receiver.take(pending, root, own); };
  return collective;
}

CollectiveCall all_to_all(Invocation& call, const GivenPieces& send, const GivenPieces& receive,
                          MPI_Comm handle) {
  const Participant participant = participant_in(call, handle);
  const Pieces in(call, receive, participant->size(), "recvbuf");
  const Pieces out = send.in_place() ? in : Pieces(call, send, participant->size(), "sendbuf");
  check_own_piece(call, out.common_bytes(), in.common_bytes());
  return {.participant = participant,
          .signature = {.bytes = in.common_bytes()},
          .contribution = out.pack(),
          .collect = [receiver = Receiver{call, participant, Portion::own_piece},
                      in](const PendingCollective& pending) { receiver.take_all(pending, in); }};
}

}  // namespace

#define ONE_SEND const void *send, int send_count, MPI_Datatype send_type
#define ONE_RECEIVE void *receive, int receive_count, MPI_Datatype receive_type
#define MANY_SENDS \
  const void *send, const int *send_counts, const int *sends_at, MPI_Datatype send_type
#define MANY_RECEIVES \
  void *receive, const int *receive_counts, const int *receives_at, MPI_Datatype receive_type
#define SEND_ALIKE alike(send, send_count, send_type)
#define RECEIVE_ALIKE alike(receive, receive_count, receive_type)
#define SEND_LISTED listed(send, send_counts, sends_at, send_type)
#define RECEIVE_LISTED listed(receive, receive_counts, receives_at, receive_type)

SHMEMLAB_MPI_COLLECTIVE(_Barrier, _Ibarrier, (MPI_Comm comm),
                        CollectiveCall{participant_in(call, comm)})
SHMEMLAB_MPI_COLLECTIVE(_Bcast, _Ibcast,
                        (void* data, int count, MPI_Datatype type, int root, MPI_Comm comm),
                        broadcast(call, {data, count, type}, root, comm))
SHMEMLAB_MPI_COLLECTIVE(_Gather, _Igather, (ONE_SEND, ONE_RECEIVE, int root, MPI_Comm comm),
                        gather(call, SEND_ALIKE, RECEIVE_ALIKE, root, comm))
SHMEMLAB_MPI_COLLECTIVE(_Gatherv, _Igatherv, (ONE_SEND, MANY_RECEIVES, int root, MPI_Comm comm),
                        gather(call, SEND_ALIKE, RECEIVE_LISTED, root, comm))
SHMEMLAB_MPI_COLLECTIVE(_Allgather, _Iallgather, (ONE_SEND, ONE_RECEIVE, MPI_Comm comm),
                        gather_to_all(call, SEND_ALIKE, RECEIVE_ALIKE, comm))
SHMEMLAB_MPI_COLLECTIVE(_Allgatherv, _Iallgatherv, (ONE_SEND, MANY_RECEIVES, MPI_Comm comm),
                        gather_to_all(call, SEND_ALIKE, RECEIVE_LISTED, comm))
SHMEMLAB_MPI_COLLECTIVE(_Scatter, _Iscatter, (ONE_SEND, ONE_RECEIVE, int root, MPI_Comm comm),
                        scatter(call, SEND_ALIKE, RECEIVE_ALIKE, root, comm))
SHMEMLAB_MPI_COLLECTIVE(_Scatterv, _Iscatterv, (MANY_SENDS, ONE_RECEIVE, int root, MPI_Comm comm),
                        scatter(call, SEND_LISTED, RECEIVE_ALIKE, root, comm))
SHMEMLAB_MPI_COLLECTIVE(_Alltoall, _Ialltoall, (ONE_SEND, ONE_RECEIVE, MPI_Comm comm),
                        all_to_all(call, SEND_ALIKE, RECEIVE_ALIKE, comm))
SHMEMLAB_MPI_COLLECTIVE(_Alltoallv, _Ialltoallv, (MANY_SENDS, MANY_RECEIVES, MPI_Comm comm),
                        all_to_all(call, SEND_LISTED, RECEIVE_LISTED, comm))

}  // namespace shmemlab::sim::mpi
