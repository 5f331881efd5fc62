// The events of kernels; see sim/engine/events.hpp.
#pragma once

#include <cstdint>

#include "sim/engine/events.hpp"

namespace shmemlab::sim {

namespace gpu {
struct Grid;
struct Group;
struct Launch;
struct Wave;
class SharedMemory;
}  // namespace gpu

namespace events {

/// The running task has put these bytes of its own among the arguments of a launch.
struct ArgumentCopied {
  gpu::Launch& launch;
  const void* source;
  std::size_t bytes;
  std::size_t offset;
};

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

/// A group gets a variable when it first uses it, and hands it on to a later group of its kernel.
struct SharedMemoryAllocated {
  const gpu::Group& group;
  const gpu::SharedMemory& shared;
};

/// The running task is the wave's, for these five.
struct WaveStarted {};
struct WaveEnded {};
/// The wave waits for others of its group.
struct WaveStopped {};
struct WaveResumed {};
/// The wave's lanes begin or end a call of the library.
struct LanesMet {};

/// The wave has stopped, and will resume without the others.
struct WaveConverged {
  const gpu::Wave& wave;
};
/// All waves of the group have stopped or ended.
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
