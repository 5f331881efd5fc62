// How a trace holds the options of its run, and how a replay takes them up.
#pragma once

#include "sim/launch/options.hpp"
#include "src/trace/notes.hpp"

namespace shmemlab::sim::tracing {

/// What of the recorded run a replay follows.
enum class ReplayMode : std::uint8_t {
  seed,     ///< The program runs as it did, since the emulator is deterministic.
  order,    ///< Each call is made to wait for its turn, and to return what it did.
  calls,    ///< As `order`, but there is no program: the trace itself gives the calls.
  traffic,  ///< There is no program, and the calls go at their own pace.
};

/// What the launcher has told the run to follow. A run that replays nothing follows its seed.
ReplayMode chosen_replay_mode();

void add_options(trace::Description& description, const Options& options);

/// The closest way to follow the trace. A seed serves only the release of the emulator that
/// recorded it.
ReplayMode best_replay_mode(const trace::Description& description);

/// Puts in the environment what the recorded run had there.
void adopt_settings(const trace::Description& description, ReplayMode mode);

}  // namespace shmemlab::sim::tracing
