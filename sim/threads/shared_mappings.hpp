// The files that PEs have mapped as shared memory. Each PE gets an address of its own for one, and
// a mutex or its like in there must still be one object.
#pragma once

#include <cstddef>
#include <optional>

namespace shmemlab::sim::threads {

struct PlaceInFile {
  int file;  ///< Counts the mapped files from 0.
  std::size_t offset;
};

std::optional<PlaceInFile> place_in_mapped_file(const void* address);

}  // namespace shmemlab::sim::threads
