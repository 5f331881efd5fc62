#pragma once

#include "sim/engine/task.hpp"
#include "src/symbols/symbols.hpp"

namespace shmemlab::sim {

/// Runs outside the emulation, since the files that it reads are not the program's.
inline const std::vector<SourceFrame>& frames_at(const void* instruction) {
  const OutsideEmulation outside;
  return shmemlab::frames_at(instruction);
}

}  // namespace shmemlab::sim
