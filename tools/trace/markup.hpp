// The parts of the report that need no script.
#pragma once

#include "tools/trace/tables.hpp"

namespace shmemlab::trace::inspect {

std::string facts_markup(const Summary& summary);
/// The run's reports, the trace's own warnings, and the calls that never returned.
std::string findings_markup(const Summary& summary);
std::string table_markup(const Table& table);
std::string team_tree_markup(const Summary& summary);

}  // namespace shmemlab::trace::inspect
