// Teams: making, asking and destroying.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>

#include "src/pe/pe.hpp"
#include "src/rules/calls.hpp"

namespace shmemlab {

std::size_t scratch_bytes(const Pe& pe);
void create_predefined_teams(Pe& pe);

/// A copy of the team; none for the invalid handle.
std::optional<Team> find_team(Pe& pe, const Call& call, TeamHandle handle);
/// The team as the members of a collective. It must be live.
Group group_of(Pe& pe, const Call& call, TeamHandle handle);
/// Such as "the world", or "the team of PEs 0, 2, ..., 14".
std::string describe(const Group& group);

/// Replaces each of the words, at most 16, with its maximum over the members of a host's
/// collective.
void take_maxima(Pe& pe, const Call& call, Collective collective, std::span<std::int64_t> words);

/// What a split gives the caller. `status` is the same on the whole parent.
struct SplitResult {
  int status = 0;
  TeamHandle first = TeamHandle::invalid;   ///< The new team, or the caller's row.
  TeamHandle second = TeamHandle::invalid;  ///< The caller's column in a 2D split.
};

SplitResult split_strided(const Call& call, TeamHandle parent, Triplet members, int num_contexts);
SplitResult split_2d(const Call& call, TeamHandle parent, int xrange, int row_contexts,
                     int column_contexts);
void destroy_team(const Call& call, TeamHandle handle);

}  // namespace shmemlab
