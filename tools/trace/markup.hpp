// The parts of the report that need no script.
#pragma once

#include "tools/trace/tables.hpp"

namespace shmemlab::trace::inspect {

std::string facts_markup(const Summary& summary);
/// The run's reports, and the trace's own warnings.
std::string findings_markup(const Summary& summary);

}  // namespace shmemlab::trace::inspect
