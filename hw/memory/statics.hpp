// The program's global and static variables. Before its constructors run, the data of each module
// that links this library moves, at the same addresses, into a file that peers can map.
#pragma once

#include <vector>

#include "hw/process/shared_file.hpp"

namespace shmemlab::hw {

struct StaticData {
  std::byte* base = nullptr;
  std::size_t bytes = 0;
  /// Null for constants, which are the same on every PE.
  std::shared_ptr<SharedFile> file;
  ino_t inode = 0;  ///< Of `file`.
};

/// In the same order in every process of one program.
const std::vector<StaticData>& static_data();

}  // namespace shmemlab::hw
