// What a process has one of, in the system or in the C and C++ libraries: its umask, time zone,
// locales, limits and global hooks. A PE that has changed one has it put in place at each switch.
#pragma once

#include "sim/engine/process.hpp"

namespace shmemlab::sim::libc {

/// The environment of `to` must be in place. Needed only if either PE has `swaps_attributes`.
void switch_attributes(const Process* from, const Process& to);
/// The running PE's time zone may differ from the job's from now on.
void note_own_time_zone();
/// Gives a forked child's real process the limits that its PE has set.
void hand_limits_to_child();

/// Set once a thread has a locale of its own.
inline constinit bool has_thread_locales = false;
void enter_thread_locale(const Task& task);

}  // namespace shmemlab::sim::libc
