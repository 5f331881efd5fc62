#pragma once

#include "tools/trace/classify.hpp"
#include "tools/trace/pass.hpp"

namespace shmemlab::trace::inspect {

/// Writes trace-event JSON.
void export_perfetto(const OpenTrace& trace, Clock clock, const std::string& output);

}  // namespace shmemlab::trace::inspect
