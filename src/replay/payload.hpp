// The data of a recorded call, as far as a trace can give it back.
#pragma once

#include "src/backend/collective.hpp"
#include "src/trace/catalog.hpp"
#include "src/trace/digest.hpp"

namespace shmemlab::replay {

/// Makes `data` what the event sent. If the trace has only its hash, one word is changed so that
/// the hash is right: a call that later reads the same bytes can then be verified all the same.
void restore_payload(const trace::Event& event, const StridedRange& data);

struct BlockArrays {
  Blocks dest;
  Blocks source;
};

/// An alltoallv's counts and offsets, which point into the event. None for another call, or if the
/// trace lacks them.
std::optional<BlockArrays> blocks_of(const trace::Catalog& catalog, const trace::Event& event);

/// Whether an element of a wait or a test would meet its condition with these bits.
bool meets(const trace::Event& condition, std::size_t index, std::uint64_t bits);

/// Calls `action(index, bits)` for each element that a wait or a test has found as it wants it.
template <class Action>
void for_each_value_seen(const trace::Event& condition, const Action& action) {
  const std::vector<std::uint64_t>& pairs = condition.results;
  for (std::size_t at = 0; at < pairs.size(); at += 2) action(pairs[at], pairs[at + 1]);
  if (condition.has_read() && meets(condition, 0, condition.outcome.digest))
    action(0, condition.outcome.digest);
}

}  // namespace shmemlab::replay
