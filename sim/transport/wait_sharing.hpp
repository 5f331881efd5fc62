// A whole GPU's threads may wait for one flag. Were each woken to look whenever it changes, a
// counter would cost the square of their number.
#pragma once

#include "sim/engine/scheduler.hpp"
#include "src/backend/transport.hpp"

namespace shmemlab::sim {

/// Of the PE's threads that wait for this condition on one word, the first watches it until it
/// holds, and the others return when that one does.
void await_together(Process& process, const Condition& condition, const Wait& wait);

}  // namespace shmemlab::sim
