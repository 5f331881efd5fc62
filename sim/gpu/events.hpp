// The events of kernels; see sim/engine/events.hpp.
#pragma once

#include <cstdint>

#include "sim/engine/events.hpp"

namespace shmemlab::sim {

namespace gpu {
struct Grid;
struct Group;
struct Thread;
}  // namespace gpu

namespace events {

/// The running task is the stream's, for these two.
struct KernelStarted {
  const gpu::Grid& grid;
};
struct KernelEnded {};

struct GroupStarted {
  gpu::Group& group;
};
struct GroupEnded {
  const gpu::Group& group;
};

/// Kernel threads run in rows, in steps or by relay only while nobody observes these four.
struct LaneStarted {};
struct LaneEnded {};
/// The lane waits for others of its wave or group.
struct LaneStopped {};
struct LaneResumed {};

/// All other lanes of the wave have stopped or ended.
struct WaveConverged {
  const gpu::Thread& lane;
};
/// All lanes of the group have stopped or ended.
struct GroupConverged {
  const gpu::Group& group;
};

/// A stage of a call whose work one lane does for its whole group.
struct GroupCallProgressed {
  enum class Stage : std::uint8_t { begun, done, all_called };
  Stage stage;
};

}  // namespace events
}  // namespace shmemlab::sim
