#pragma once

#include <cstddef>
#include <vector>

#include "sim/network/memory.hpp"
#include "sim/transport/collective_matcher.hpp"
#include "sim/transport/heap_memory.hpp"

namespace shmemlab::sim {

class Image;
struct EmulatedJob;

/// The PEs between one init and its finalize, and their symmetric memory.
class World {
 public:
  World(EmulatedJob& job, std::vector<Process*> members, std::size_t heap_bytes,
        std::size_t scratch_bytes);

  [[nodiscard]] int size() const { return static_cast<int>(members_.size()); }
  [[nodiscard]] Process& member(WorldPe pe) const {
    return *members_[static_cast<std::size_t>(pe)];
  }
  /// The members that share the PE's node.
  [[nodiscard]] Triplet node(WorldPe pe) const;
  [[nodiscard]] Memory memory(Remote remote) const;

  Heap heap;
  HeapMemory heap_memory;
  CollectiveMatcher collectives;
  std::uint64_t serial = 0;  ///< Counts the run's worlds.

 private:
  const Image& image_;
  std::vector<Process*> members_;
  std::vector<Triplet> nodes_;  ///< The node of each member. Empty if the job has one node.
  std::size_t scratch_bytes_;
  Region scratch_;
};

}  // namespace shmemlab::sim
