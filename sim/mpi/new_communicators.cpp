// The collectives that make communicators. Each is a split.

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "sim/mpi/info.hpp"
#include "sim/mpi/pending_collective.hpp"

namespace shmemlab::sim::mpi {
namespace {

/// What a member passes to a split. Sorting these gives the order of the new ranks.
struct SplitEntry {
  int color = 0;
  int key = 0;
  int rank = 0;

  friend auto operator<=>(const SplitEntry&, const SplitEntry&) = default;
};

void place_members(const Call& call, const Group& parent, PendingCollective& pending) {
  std::vector<SplitEntry> entries(pending.contributions.size());
  for (std::size_t rank = 0; rank < entries.size(); ++rank) {
    std::memcpy(&entries[rank], pending.contributions[rank].data.data(), sizeof(SplitEntry));
  }
  pending.placements.resize(entries.size());
  std::erase_if(entries, [](const SplitEntry& entry) { return entry.color == MPI_UNDEFINED; });
  std::ranges::sort(entries);
  for (auto first = entries.begin(); first != entries.end();) {
    const std::span alike(first,
                          std::ranges::upper_bound(entries, first->color, {}, &SplitEntry::color));
    std::vector<int> pes;
    for (const SplitEntry& entry : alike) pes.push_back(parent.pe(entry.rank));
    const auto communicator = std::make_shared<Communicator>(Group(std::move(pes)), call);
    int rank = 0;
    for (const SplitEntry& entry : alike) {
      pending.placements[static_cast<std::size_t>(entry.rank)] = {communicator, rank++};
    }
    first += std::ssize(alike);
  }
}

/// Reports a member of `wanted` that did not get `made`, or the other way round.
void check_same_group(const Call& call, const Member& member, const PendingCollective& pending,
                      const Group& wanted, const Group& made) {
  if (wanted == made) return;
  int rank = 0;
  while (wanted.has_rank(rank) && made.has_rank(rank) && wanted.pe(rank) == made.pe(rank)) ++rank;
  const bool missing = wanted.has_rank(rank);
  int pe = (missing ? wanted : made).pe(rank);
  if (pe == member.communicator->group.pe(member.rank) && made.has_rank(rank)) pe = made.pe(rank);
  const int other = member.communicator->group.rank_of(pe);
  if (other == MPI_UNDEFINED) {
    fatal_misuse(call, Rule::bad_pe, "the group holds PE {}, which is not in {}", pe,
                 member.communicator->describe());
  }
  report_mismatch(call, member, pending, other, "one group", "another");
}

/// With `wanted`, the caller knows which group it must get.
MPI_Comm split(Invocation& call, const Participant& participant, int color, int key,
               const Group* wanted = nullptr) {
  const auto entry = std::bit_cast<std::array<std::byte, sizeof(SplitEntry)>>(
      SplitEntry{color, key, participant->rank});
  Placement placement;
  const auto collect = [&](const PendingCollective& pending) {
    placement = pending.placements[static_cast<std::size_t>(participant->rank)];
    if (wanted != nullptr) {
      check_same_group(call, *participant, pending, *wanted, placement.communicator->group);
    }
  };
  const auto conclude = [&](PendingCollective& pending) {
    place_members(call, participant->communicator->group, pending);
  };
  complete(call, {.participant = participant,
                  .contribution = {.data = Packed(entry.begin(), entry.end())},
                  .conclude = conclude,
                  .collect = collect});
  if (!placement.communicator) return MPI_COMM_NULL;
  return handle_of(Member{placement.communicator, placement.rank, participant->error_handler});
}

MPI_Comm duplicate(Invocation& call, MPI_Comm handle, MPI_Info info) {
  const Participant participant = participant_in(call, handle);
  check_hints(call, info);
  return split(call, participant, 0, 0);
}

MPI_Comm split_by_color(Invocation& call, MPI_Comm handle, int color, int key) {
  const Participant participant = participant_in(call, handle);
  if (color < 0 && color != MPI_UNDEFINED) {
    fail(call, bad_argument, "the color is {}, which is negative and not MPI_UNDEFINED", color);
  }
  return split(call, participant, color, key);
}

// A node has no smaller parts.
MPI_Comm split_by_type(Invocation& call, MPI_Comm handle, int type, int key, MPI_Info info) {
  const Participant participant = participant_in(call, handle);
  check_hints(call, info);
  if (type != MPI_COMM_TYPE_SHARED && type != MPI_COMM_TYPE_HW_GUIDED &&
      type != MPI_COMM_TYPE_HW_UNGUIDED && type != MPI_UNDEFINED) {
    fail(call, bad_argument, "{} is no split type", type);
  }
  return split(call, participant,
               type == MPI_COMM_TYPE_SHARED ? node_of(call.process).start : MPI_UNDEFINED, key);
}

MPI_Comm create(Invocation& call, MPI_Comm handle, MPI_Group group_handle) {
  const Participant participant = participant_in(call, handle);
  const Group group = group_of(call, group_handle);
  const int rank = group.rank_of(call.process.rank);
  if (rank == MPI_UNDEFINED) return split(call, participant, MPI_UNDEFINED, 0);
  return split(call, participant, group.pe(0), rank, &group);
}

/// Only the group's members call this, so they meet on a communicator of their own.
MPI_Comm create_among(Invocation& call, MPI_Comm handle, MPI_Group group_handle, int tag) {
  const Participant parent = participant_in(call, handle);
  const Group group = group_of(call, group_handle);
  check_tag(call, tag);
  const int rank = group.rank_of(call.process.rank);
  if (rank == MPI_UNDEFINED) return MPI_COMM_NULL;

  auto& subgroups = parent->communicator->subgroups;
  const std::pair key(tag, group.pe(0));
  const auto [first, last] = subgroups.equal_range(key);
  auto entry = std::find_if(
      first, last, [&](const auto& known) { return known.second.communicator->group == group; });
  if (entry == last) {
    entry = subgroups.insert({key, {std::make_shared<Communicator>(group, call)}});
  }
  const auto participant =
      std::make_shared<Member>(Member{entry->second.communicator, rank, parent->error_handler});
  if (++entry->second.arrived == group.size()) subgroups.erase(entry);
  return split(call, participant, 0, 0);
}

}  // namespace

#define NEW_COMMUNICATOR(NAME, PARAMETERS, ...) \
  SHMEMLAB_MPI(NAME, PARAMETERS, output(call, result, "newcomm") = __VA_ARGS__)

NEW_COMMUNICATOR(_Comm_dup, (MPI_Comm comm, MPI_Comm* result), duplicate(call, comm, MPI_INFO_NULL))
NEW_COMMUNICATOR(_Comm_dup_with_info, (MPI_Comm comm, MPI_Info info, MPI_Comm* result),
                 duplicate(call, comm, info))
NEW_COMMUNICATOR(_Comm_split, (MPI_Comm comm, int color, int key, MPI_Comm* result),
                 split_by_color(call, comm, color, key))
NEW_COMMUNICATOR(_Comm_split_type,
                 (MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm* result),
                 split_by_type(call, comm, type, key, info))
NEW_COMMUNICATOR(_Comm_create, (MPI_Comm comm, MPI_Group group, MPI_Comm* result),
                 create(call, comm, group))
NEW_COMMUNICATOR(_Comm_create_group, (MPI_Comm comm, MPI_Group group, int tag, MPI_Comm* result),
                 create_among(call, comm, group, tag))

}  // namespace shmemlab::sim::mpi
