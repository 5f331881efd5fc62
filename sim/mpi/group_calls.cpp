// The functions on groups.

#include <algorithm>

#include "sim/mpi/group.hpp"
#include "sim/mpi/objects.hpp"

namespace shmemlab::sim::mpi {
namespace {

constexpr Objects<MPI_Group, const Group> groups{"group", "MPI_GROUP_NULL", MPI_ERR_GROUP};

using Range = int[3];  ///< First, last and stride, as the standard passes them.

void check_rank(const Invocation& call, const Group& group, int rank) {
  if (!group.has_rank(rank)) {
    fail(call, bad_rank, "rank {} is not in the group, which has {} ranks", rank, group.size());
  }
}

Group include(const Invocation& call, const Group& group, std::span<const int> ranks) {
  std::vector<int> pes(ranks.begin(), ranks.end());
  std::ranges::sort(pes);
  if (const auto twice = std::ranges::adjacent_find(pes); twice != pes.end()) {
    fail(call, bad_rank, "rank {} is listed twice", *twice);
  }
  std::ranges::transform(ranks, pes.begin(), [&](int rank) {
    check_rank(call, group, rank);
    return group.pe(rank);
  });
  return Group(std::move(pes));
}

Triplet ranks_in(const Invocation& call, const Group& group, const Range& range) {
  const auto [first, last, stride] = range;
  if (stride == 0 || (stride > 0 ? last < first : last > first)) {
    fail(call, bad_argument, "stride {} does not lead from rank {} to {}", stride, first, last);
  }
  check_rank(call, group, first);
  const std::int64_t steps = (std::int64_t{last} - first) / stride;
  check_rank(call, group, static_cast<int>(first + (steps * stride)));
  return {first, stride, static_cast<int>(steps) + 1};
}

Group include(const Invocation& call, const Group& group, std::span<Range> ranges) {
  if (ranges.size() == 1) return group.select(ranks_in(call, group, ranges.front()));
  std::vector<int> ranks;
  for (const Range& range : ranges) {
    const Triplet more = ranks_in(call, group, range);
    for (int i = 0; i < more.size; ++i) ranks.push_back(more.member(i));
    if (std::ssize(ranks) > group.size()) break;  // One is there twice, which is reported below.
  }
  return include(call, group, ranks);
}

enum class Keep : std::uint8_t { common, own };

std::vector<int> filter(const Group& group, Keep keep, const Group& other) {
  std::vector<int> pes;
  for (int rank = 0; rank < group.size(); ++rank) {
    if (other.contains(group.pe(rank)) == (keep == Keep::common)) pes.push_back(group.pe(rank));
  }
  return pes;
}

template <class Ranks>
Group exclude(const Invocation& call, const Group& group, Ranks ranks) {
  return Group(filter(group, Keep::own, include(call, group, ranks)));
}

Group unite(const Group& first, const Group& second) {
  std::vector<int> pes = filter(first, Keep::own, Group());
  std::ranges::copy(filter(second, Keep::own, first), std::back_inserter(pes));
  return Group(std::move(pes));
}

void translate_ranks(const Invocation& call, const Group& from, std::span<const int> ranks,
                     const Group& to, std::span<int> translated) {
  std::ranges::transform(ranks, translated.begin(), [&](int rank) {
    if (rank == MPI_PROC_NULL) return rank;
    check_rank(call, from, rank);
    return to.rank_of(from.pe(rank));
  });
}

// Calls give MPI_GROUP_EMPTY for an empty result, so programs free it like any other.
void free_group(Invocation& call, MPI_Group& handle) {
  group_of(call, handle);
  if (handle != MPI_GROUP_EMPTY) groups.free(call, handle);
  handle = MPI_GROUP_NULL;
}

}  // namespace

Group group_of(const Invocation& call, MPI_Group handle) {
  return handle == MPI_GROUP_EMPTY ? Group() : *groups.find(call, handle);
}

MPI_Group handle_of(const Group& group) {
  return group.size() == 0 ? MPI_GROUP_EMPTY : groups.add(std::make_shared<const Group>(group));
}

#define NEW_GROUP(NAME, PARAMETERS, ...) \
  SHMEMLAB_MPI(NAME, PARAMETERS, output(call, result, "newgroup") = handle_of(__VA_ARGS__))

SHMEMLAB_MPI(_Group_size, (MPI_Group group, int* size),
             output(call, size, "size") = group_of(call, group).size())
SHMEMLAB_MPI(_Group_rank, (MPI_Group group, int* rank),
             output(call, rank, "rank") = group_of(call, group).rank_of(call.process.rank))
SHMEMLAB_MPI(_Group_translate_ranks,
             (MPI_Group from, int count, const int* ranks, MPI_Group to, int* translated),
             translate_ranks(call, group_of(call, from), array_of(call, ranks, count, "ranks1"),
                             group_of(call, to), array_of(call, translated, count, "ranks2")))
SHMEMLAB_MPI(_Group_compare, (MPI_Group first, MPI_Group second, int* result),
             output(call, result, "result") = group_of(call, first).compare(group_of(call, second)))
NEW_GROUP(_Group_incl, (MPI_Group group, int count, const int* ranks, MPI_Group* result),
          include(call, group_of(call, group), array_of(call, ranks, count, "ranks")))
NEW_GROUP(_Group_excl, (MPI_Group group, int count, const int* ranks, MPI_Group* result),
          exclude(call, group_of(call, group), array_of(call, ranks, count, "ranks")))
NEW_GROUP(_Group_range_incl, (MPI_Group group, int count, Range* ranges, MPI_Group* result),
          include(call, group_of(call, group), array_of(call, ranges, count, "ranges")))
NEW_GROUP(_Group_range_excl, (MPI_Group group, int count, Range* ranges, MPI_Group* result),
          exclude(call, group_of(call, group), array_of(call, ranges, count, "ranges")))
NEW_GROUP(_Group_union, (MPI_Group first, MPI_Group second, MPI_Group* result),
          unite(group_of(call, first), group_of(call, second)))
NEW_GROUP(_Group_intersection, (MPI_Group first, MPI_Group second, MPI_Group* result),
          Group(filter(group_of(call, first), Keep::common, group_of(call, second))))
NEW_GROUP(_Group_difference, (MPI_Group first, MPI_Group second, MPI_Group* result),
          Group(filter(group_of(call, first), Keep::own, group_of(call, second))))
SHMEMLAB_MPI(_Group_free, (MPI_Group * group), free_group(call, output(call, group, "group")))

}  // namespace shmemlab::sim::mpi
