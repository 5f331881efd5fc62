// `shmemlab check`: the race detector, as the rest of the emulator starts and ends it.
#pragma once

#include <cstdint>

namespace shmemlab::sim::observe {

/// Before the first PE runs. Throws UsageError.
void start();

// These do nothing in a run that is not checked.
/// While it is set, races are only counted.
void withhold_races(bool wanted);
std::uint64_t withheld_races();

}  // namespace shmemlab::sim::observe
