#pragma once

#include "tools/trace/meaning.hpp"
#include "tools/trace/pass.hpp"

namespace shmemlab::trace::look {

/// Writes trace-event JSON.
void export_perfetto(const OpenTrace& trace, Clock clock, const std::string& output);

}  // namespace shmemlab::trace::look
