// The two ways to look for a failing schedule. Each prints how it has ended.
#pragma once

#include "tools/explore/session.hpp"

namespace shmemlab::tools {

/// Without `runs`, each has a default number of runs and a time limit.
std::optional<Failure> sample_schedules(Session& session, std::optional<std::uint64_t> runs);
std::optional<Failure> try_all_schedules(Session& session, std::optional<std::uint64_t> runs);

}  // namespace shmemlab::tools
