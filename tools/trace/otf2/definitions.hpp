// The global definitions of an OTF2 archive.
#pragma once

#include <otf2/otf2.h>

#include "src/trace/catalog.hpp"
#include "tools/trace/tracks.hpp"

namespace shmemlab::trace::inspect {

/// What the events refer to.
struct ArchiveContents {
  struct Location {
    Track track;
    std::uint64_t records = 0;
  };

  int pes = 0;
  std::uint64_t length = 0;
  std::vector<Location> locations;         ///< The PEs' main threads come first.
  std::vector<std::optional<Kind>> kinds;  ///< The kind of each site that is used.
  std::vector<std::uint32_t> teams{0};     ///< The team of each window.
};

void write_definitions(OTF2_Archive* archive, const Catalog& catalog,
                       const ArchiveContents& contents);

}  // namespace shmemlab::trace::inspect
