// The two ways to look for a failing schedule. Each prints how it has ended.
#pragma once

#include "tools/explore/ranks.hpp"
#include "tools/explore/session.hpp"

namespace shmemlab::tools {

// Without `runs`, each has a default number of runs and a time limit.

/// For rank 0, once its session has probed.
std::optional<Failure> sample_schedules(Session& session, Ranks& ranks,
                                        std::optional<std::uint64_t> runs);
/// The other ranks' part, which prints nothing. It lasts until rank 0 leaves.
void help_to_sample(Session& session, const Ranks& ranks, std::optional<std::uint64_t> runs);
std::optional<Failure> try_all_schedules(Session& session, std::optional<std::uint64_t> runs);

}  // namespace shmemlab::tools
