// The calls that the report's timeline holds, packed as page/calls.js reads them.
#pragma once

#include "tools/common/sink.hpp"
#include "tools/trace/json.hpp"
#include "tools/trace/summary.hpp"
#include "tools/trace/tracks.hpp"

namespace shmemlab::trace::inspect {

/// Of a trace with more calls, the timeline holds the start, the end, and samples of the middle, a
/// third each.
inline constexpr std::uint64_t most_timeline_calls = 1'500'000;

struct Timeline {
  /// Reads the trace again, and appends its calls to the sink, deflated and in base64.
  Timeline(const Summary& summary, tools::Sink& sink);

  /// Adds the tracks and the sampled range, which the page needs to draw the calls.
  void describe(Json& json) const;

  Tracks tracks;
  std::vector<std::uint64_t> calls_by_track;
  /// The first and the last call of the part that is only sampled.
  struct Edge {
    std::uint64_t event = 0;
    Moment begun;
  };
  std::optional<std::array<Edge, 2>> sampled;
};

}  // namespace shmemlab::trace::inspect
