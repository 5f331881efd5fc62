// What the lanes of a wave, and the waves of a work-group, do together.
#pragma once

#include "sim/gpu/grid.hpp"

namespace shmemlab::sim::gpu {

/// `same_place` says that the whole group must come to this very barrier. Returns true in one of
/// the waves. The sum of their `votes` is then in the group's `last_votes`.
bool barrier(Wave& self, const Call& call, std::uint32_t votes, bool same_place);
inline constexpr auto describe_barrier_wait = [] {
  return std::string("waiting for the rest of its block");
};
/// Releases the group's barrier if all live waves are at it. A wave's end may bring that about too.
void complete_barrier_if_full(Group& group);

/// For a barrier or a joint call, which needs all lanes that have not left early. It reports the
/// active lanes that missed an earlier one, and notes the inactive lanes.
void take_attendance(Wave& self, const Call& call, Rule rule);
/// At a wave's end, reports the lanes that missed such a call and did not leave early.
void judge_absent_lanes(Wave& self);

/// Reports the calls of its group that a wave has not made before its thread `event`, such as
/// "ended".
void check_no_call_missed(const Wave& self, unsigned thread, std::string_view event);
/// Reports that `absent` did not make the joint call or come to the barrier, but `event`.
void report_absence(const Group& group, const Absence& missed, unsigned absent,
                    std::string_view event);

}  // namespace shmemlab::sim::gpu
