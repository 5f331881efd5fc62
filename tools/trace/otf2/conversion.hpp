#pragma once

#include "tools/trace/classify.hpp"
#include "tools/trace/pass.hpp"

namespace shmemlab::trace::inspect {

/// `output` is the anchor file if it ends in ".otf2", and otherwise a folder for the archive.
void export_otf2(const OpenTrace& trace, Clock clock, const std::string& output);

}  // namespace shmemlab::trace::inspect
