// `shmemlab check`: the race detector, as the rest of the emulator starts and ends it.
#pragma once

#include "src/backend/event.hpp"

namespace shmemlab::sim::observe {

/// Before the first PE runs. Throws UsageError.
void start();
/// A stage of one of the core's calls.
void stage(const Call& call, const Event& event);

// These do nothing in a run that is not checked.
bool found_race();
/// While it is set, races are only counted.
void withhold_races(bool wanted);
std::uint64_t withheld_races();
/// Writes the summary and the JSON file, once.
/// Returns false if the file of races was lost.
[[nodiscard]] bool conclude();

}  // namespace shmemlab::sim::observe
