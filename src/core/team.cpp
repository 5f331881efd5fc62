#include "src/core/team.hpp"

#include <algorithm>
#include <array>

#include "src/backend/misuse.hpp"
#include "src/collectives/host.hpp"
#include "src/collectives/scratch.hpp"
#include "src/core/context.hpp"
#include "src/core/requests.hpp"
#include "src/pe/recording.hpp"
#include "src/pe/wording.hpp"

namespace shmemlab {
namespace {

constexpr std::size_t predefined_teams = 2;

/// Members must agree on a slot that is free on all of them, so there are more slots than teams.
std::size_t slot_count(const Pe& pe) { return predefined_teams + (4 * pe.team_limit.value); }

Group as_group(const Team& team) {
  return {
      team.id, team.in_world, team.rank, {Segment::scratch, algorithms::scratch_offset(team.slot)}};
}

std::string why_stale(Pe& pe, const Call& call, TeamHandle handle) {
  if (const auto* entry = pe.teams.find(handle)) {
    return fmt::format("the team was destroyed by {}", call_at(entry->destroyed));
  }
  if (pe.teams.was_issued(handle)) return "the team has been destroyed";
  fatal_misuse(call, Rule::invalid_handle, "{:#x} is not a team that this PE was given",
               static_cast<std::uint64_t>(handle));
}

Team& live_team(Pe& pe, const Call& call, TeamHandle handle) {
  if (handle == TeamHandle::invalid) {
    fatal_misuse(call, Rule::invalid_handle, "the team is TEAM_INVALID");
  }
  auto* entry = pe.teams.find(handle);
  if (entry == nullptr || !entry->live) {
    backend::report_fatal(call, Rule::stale_team, why_stale(pe, call, handle));
  }
  return entry->value;
}

/// What each PE of the parent says in a round of a split. They get the maximum of each field.
struct Vote {
  std::int64_t full = 0;
  std::int64_t highest_slot = 0;
  std::int64_t lowest_slot_negated = INT64_MIN;
};

Vote count_votes(Pe& pe, const Call& call, const Collective& split, Vote vote) {
  std::array words{vote.full, vote.highest_slot, vote.lowest_slot_negated};
  take_maxima(pe, call, split, words);
  return {words[0], words[1], words[2]};
}

/// The lowest free slot from `lowest` on, reserved unless the vote says that there is no room.
Vote offer_slot(Pe& pe, std::size_t joins, std::size_t lowest) {
  const std::lock_guard lock(pe.tables);
  const std::size_t slot = pe.teams.free_slot(lowest);
  // The limit counts the world.
  const bool full = 1 + pe.teams.created() + joins > pe.team_limit.value || slot >= slot_count(pe);
  if (!full) pe.teams.set_reserved(slot, true);
  return {full, static_cast<std::int64_t>(slot), -static_cast<std::int64_t>(slot)};
}

void give_up_slot(Pe& pe, std::size_t slot) {
  const std::lock_guard lock(pe.tables);
  pe.teams.set_reserved(slot, false);
}

/// The lowest slot from `lowest` on that every joining PE has free, reserved; none if one of them
/// has no room for `joins` more teams. PEs that join nothing vote too: the whole parent must learn
/// of a failure.
std::optional<std::size_t> agree_on_slot(Pe& pe, const Call& call, const Collective& split,
                                         std::size_t joins, std::size_t lowest) {
  for (;;) {
    const Vote own = joins != 0 ? offer_slot(pe, joins, lowest) : Vote{};
    const Vote vote = count_votes(pe, call, split, own);
    lowest = static_cast<std::size_t>(vote.highest_slot);
    const bool nobody_joins = vote.lowest_slot_negated == Vote{}.lowest_slot_negated;
    if (nobody_joins || (vote.full == 0 && vote.highest_slot == -vote.lowest_slot_negated))
      return lowest;
    if (joins != 0 && own.full == 0) give_up_slot(pe, static_cast<std::size_t>(own.highest_slot));
    if (vote.full != 0) {
      warn(call, "the split fails: a PE would have more than {} teams, the world included ({})",
           pe.team_limit.value, pe.team_limit.setting->name);
      return std::nullopt;
    }
  }
}

TeamHandle join_team(Pe& pe, const Team& parent, int axis, Triplet members, std::size_t slot,
                     int num_contexts) {
  const Team team{.id = TeamId{hash_of(parent.id, parent.splits, axis, members.start)},
                  .in_world = parent.in_world.compose(members),
                  .rank = members.rank_of(parent.rank),
                  .slot = static_cast<std::uint32_t>(slot),
                  .num_contexts = num_contexts,
                  .in_shared_domain = parent.in_shared_domain};
  std::unique_lock lock(pe.tables);
  const TeamHandle handle = pe.teams.insert(slot, team);
  lock.unlock();
  backend::open_team(handle, as_group(team));
  return handle;
}

/// Counts the split in the parent, and returns a copy that stays valid while the table grows.
Team begin_split(Pe& pe, const Call& call, TeamHandle parent) {
  emit(pe, call, {.operation = Operation::collective});
  Team& team = live_team(pe, call, parent);
  ++team.splits;
  return team;
}

constexpr SplitResult failed_split{.status = -1};

SplitResult split_by_triplet(Pe& pe, const Call& call, const Team& parent, Triplet members,
                             int num_contexts) {
  const Collective split{.kind = CollectiveKind::split_strided,
                         .group = as_group(parent),
                         .arguments = {members.start, members.stride, members.size}};
  if (!members.fits(parent.in_world.size)) {
    agree_on_slot(pe, call, split, 0, 0);  // Another PE may have passed a good triplet.
    warn(call,
         "the split fails: start {}, stride {} and size {} are not distinct PEs of a parent "
         "of {}",
         members.start, members.stride, members.size, parent.in_world.size);
    return failed_split;
  }
  if (call.rocshmem() && members.stride < 1) {
    warn_unportable(call, "rocSHMEM refuses a stride below 1");
  }
  const bool joins = members.rank_of(parent.rank) != no_pe;
  const std::optional<std::size_t> slot = agree_on_slot(pe, call, split, joins ? 1 : 0, 0);
  if (!slot) return failed_split;
  if (!joins) return {};
  return {.first = join_team(pe, parent, 0, members, *slot, num_contexts)};
}

SplitResult split_into_grid(Pe& pe, const Call& call, const Team& parent, int xrange,
                            int row_contexts, int column_contexts) {
  const Collective split{
      .kind = CollectiveKind::split_2d, .group = as_group(parent), .arguments = {xrange}};
  if (xrange < 1) {
    count_votes(pe, call, split, {});
    warn(call, "the split fails: xrange is {}, but must be positive", xrange);
    return failed_split;
  }
  // Rows are disjoint, so they can all have one slot. So can columns.
  const std::optional<std::size_t> row = agree_on_slot(pe, call, split, 2, 0);
  if (!row) return failed_split;
  const std::optional<std::size_t> column = agree_on_slot(pe, call, split, 2, *row + 1);
  if (!column) {
    give_up_slot(pe, *row);
    return failed_split;
  }
  const GridAxes axes = grid_axes(parent.in_world.size, xrange, parent.rank);
  return {.first = join_team(pe, parent, 0, axes.row, *row, row_contexts),
          .second = join_team(pe, parent, 1, axes.column, *column, column_contexts)};
}

SplitResult recorded(Pe& pe, Recording& recording, const SplitResult& split) {
  if (!recording) return split;
  trace::Result result{{.result = static_cast<std::uint64_t>(split.status)}};
  for (const TeamHandle team : {split.first, split.second}) {
    if (team == TeamHandle::invalid) continue;
    result.list.push_back(trace::team_number(team));
    add_triplet(result.list, pe.teams.find(team)->value.in_world);
  }
  recording.end(result);
  return split;
}

}  // namespace

std::size_t scratch_bytes(const Pe& pe) { return algorithms::scratch_offset(slot_count(pe)); }

void create_predefined_teams(Pe& pe) {
  const Triplet world{0, 1, pe.job.size};
  const int me = static_cast<int>(pe.job.me);
  if (pe.job.production()) pe.teams.make_slots(slot_count(pe));
  pe.teams.predefine(0, {.id = TeamId::world, .in_world = world, .rank = me, .slot = 0});
  pe.teams.predefine(1, {.id = TeamId::shared,
                         .in_world = pe.job.node,
                         .rank = pe.job.node.rank_of(me),
                         .slot = 1,
                         .in_shared_domain = true});
  for (const TeamHandle handle : {TeamHandle::world, TeamHandle::shared}) {
    backend::open_team(handle, as_group(pe.teams.find(handle)->value));
  }
}

std::optional<Team> find_team(Pe& pe, const Call& call, TeamHandle handle) {
  if (handle == TeamHandle::invalid) return std::nullopt;
  const auto* entry = pe.teams.find(handle);
  if (entry == nullptr || !entry->live) {
    backend::report_survivable(call, Rule::stale_team, why_stale(pe, call, handle));
  }
  return entry != nullptr ? std::optional(entry->value) : std::nullopt;
}

Group group_of(Pe& pe, const Call& call, TeamHandle handle) {
  Group group = as_group(live_team(pe, call, handle));
  if (call.on_device) group.sync.segment = Segment::device_scratch;
  return group;
}

std::string describe(const Group& group) {
  if (group.id == TeamId::world) return "the world";
  if (group.id == TeamId::shared) return "the shared team";
  const Triplet members = group.members;
  std::string text =
      fmt::format("the {} of PE{} {}", group.id == TeamId::active_set ? "active set" : "team",
                  members.size == 1 ? "" : "s", members.start);
  constexpr int listed = 4;
  for (int rank = 1; rank < members.size; ++rank) {
    if (members.size > listed && rank == 2) {
      text += ", ...";
      rank = members.size - 1;
    }
    text += fmt::format(", {}", members.member(rank));
  }
  return text;
}

void take_maxima(Pe& pe, const Call& call, Collective collective, std::span<std::int64_t> words) {
  collective.type = Scalar::int64;
  collective.count = words.size();
  collective.op = ReduceOp::max;
  collective.dest = collective.source = {.local = words.data()};
  const Collective as_called = collective;
  backend::complete_ended_kernels(call);
  note(pe, call, stage_of(as_called, Stage::giving));
  if (backend::run_collective(call, collective))
    return note(pe, call, stage_of(as_called, Stage::taken));

  const Symmetric ballot = collective.group.sync + offsetof(algorithms::TeamScratch, ballot);
  auto* symmetric_words = static_cast<std::int64_t*>(HostTransport::local(ballot));
  std::ranges::copy(words, symmetric_words);
  collective.kind = CollectiveKind::reduce;
  collective.dest = collective.source = {symmetric_words, ballot};
  algorithms::run(pe, call, collective);
  std::copy_n(symmetric_words, words.size(), words.begin());
  note(pe, call, stage_of(as_called, Stage::taken));
}

SplitResult split_strided(const Call& call, TeamHandle parent_handle, Triplet members,
                          int num_contexts) {
  Pe& pe = initialized_pe(call);
  if (parent_handle == TeamHandle::invalid) return call.rocshmem() ? SplitResult{} : failed_split;
  const Team parent = begin_split(pe, call, parent_handle);
  Recording recording(pe, call, [&] {
    trace::Entry entry{
        {.kind = trace::Kind::split_strided, .team = trace::team_number(parent_handle)}};
    add_triplet(entry.list, members);
    return entry;
  });
  return recorded(pe, recording, split_by_triplet(pe, call, parent, members, num_contexts));
}

SplitResult split_2d(const Call& call, TeamHandle parent_handle, int xrange, int row_contexts,
                     int column_contexts) {
  Pe& pe = initialized_pe(call);
  if (parent_handle == TeamHandle::invalid) return failed_split;
  const Team parent = begin_split(pe, call, parent_handle);
  Recording recording(pe, call, [&] {
    return trace::Entry{{.kind = trace::Kind::split_2d,
                         .operand = static_cast<std::uint64_t>(xrange),
                         .team = trace::team_number(parent_handle)}};
  });
  return recorded(pe, recording,
                  split_into_grid(pe, call, parent, xrange, row_contexts, column_contexts));
}

void destroy_team(const Call& call, TeamHandle handle) {
  Pe& pe = initialized_pe(call);
  if (handle == TeamHandle::world || handle == TeamHandle::shared) {
    if (!call.rocshmem()) misuse(call, Rule::predefined_handle, "the team is a predefined one");
    return;
  }
  const std::optional<Team> team = find_team(pe, call, handle);
  if (!team || !pe.teams.find(handle)->live) return;
  emit(pe, call, {.operation = Operation::collective});
  const Recording recording(pe, call, [&] {
    return trace::Entry{{.kind = trace::Kind::destroy_team, .team = trace::team_number(handle)}};
  });
  end_requests(pe, call, *team);
  close_team_contexts(pe, call, handle);
  // No member waits: the vote of a later split shows that all have given the slot up.
  const Collective ending{.kind = CollectiveKind::destroy_team, .group = as_group(*team)};
  if (!backend::run_collective(call, ending)) algorithms::clear_scratch(pe, call, ending.group);
  const std::lock_guard lock(pe.tables);
  pe.teams.erase(call, handle);
}

}  // namespace shmemlab
