// The file of `shmemlab check --json`.
#pragma once

#include <deque>

#include "src/findings/finding.hpp"

namespace shmemlab {

/// Lists the findings that have a race's details. Bytes that are not UTF-8 are replaced.
std::string races_json(const std::deque<RaceDetails>& found, std::uint64_t suppressed,
                       const std::string& command);

}  // namespace shmemlab
