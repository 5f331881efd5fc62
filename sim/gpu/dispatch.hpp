// Starts a kernel's groups as the GPU has room for them, and their waves as they are needed.
#pragma once

#include <cstdint>

#include "sim/gpu/grid.hpp"

namespace shmemlab::sim::gpu {

/// In the unit of Gpu::used and Grid::share.
inline constexpr std::uint64_t whole_gpu = std::uint64_t{1} << 56U;

/// Whether the grid has another group, and the GPU has room for it.
inline bool has_room(const Grid& grid) {
  return grid.admitted < grid.group_count && grid.admitted - grid.finished < grid.most_resident &&
         grid.gpu.used + grid.share <= whole_gpu;
}

/// As has_room(), and the grid's window has room too.
inline bool can_admit(const Grid& grid) {
  return grid.admitted - grid.finished < grid.window && has_room(grid);
}

/// While waves can start, one task stands ready to run them in case the running wave waits.
/// Returns whether it had to make one.
bool keep_starter(Grid& grid);

}  // namespace shmemlab::sim::gpu
