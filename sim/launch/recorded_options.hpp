// How a trace holds the options of its run, and how a replay takes them up.
#pragma once

#include "sim/launch/options.hpp"
#include "src/trace/notes.hpp"

namespace shmemlab::sim::tracing {

/// What of the recorded run a replay follows.
enum class Lead : std::uint8_t {
  seed,     ///< The program runs as it did, since the emulator is deterministic.
  order,    ///< Each call is made to wait for its turn, and to return what it did.
  calls,    ///< As `order`, but there is no program: the trace itself gives the calls.
  traffic,  ///< There is no program, and the calls go at their own pace.
};

/// As the launcher has passed it. Any other run follows its seed too.
Lead chosen_lead();

void add_options(trace::Description& description, const Options& options);

/// The seed serves only the emulator that it was drawn for.
Lead best_lead(const trace::Description& description);

/// Whether the trace's times are real, or those of a described machine.
bool was_timed(const trace::Description& description);

/// Puts in the environment what the recorded run had there.
void adopt_settings(const trace::Description& description, Lead lead);

}  // namespace shmemlab::sim::tracing
