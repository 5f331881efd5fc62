// The calls that the report's timeline holds, packed as page/calls.js reads them.
#pragma once

#include "tools/common/sink.hpp"
#include "tools/trace/json.hpp"
#include "tools/trace/lanes.hpp"
#include "tools/trace/summary.hpp"

namespace shmemlab::trace::look {

/// Of a longer trace it holds the start, the end, and samples of the middle, a third each.
inline constexpr std::uint64_t most_timeline_calls = 1'500'000;

struct Timeline {
  /// Reads the trace again, and appends its calls to the sink, deflated and in base64.
  Timeline(const Summary& summary, tools::Sink& sink);

  /// What the page needs to make sense of them.
  void describe(Json& json) const;

  Lanes lanes;
  std::vector<std::uint64_t> calls_by_lane;
  /// The first and the last call of the part that is only sampled.
  struct Edge {
    std::uint64_t event = 0;
    Moment begun;
  };
  std::optional<std::array<Edge, 2>> sampled;
};

}  // namespace shmemlab::trace::look
