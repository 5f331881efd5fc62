// What operations within a node take on top for data that is not in their callers' caches.
#pragma once

#include <array>
#include <unordered_map>

#include "sim/timing/caches.hpp"
#include "sim/timing/cluster.hpp"
#include "sim/timing/request.hpp"
#include "sim/timing/working_set.hpp"

namespace shmemlab::sim::timing {

class CacheCosts {
 public:
  explicit CacheCosts(const Cluster& cluster) : cluster_(cluster) {}

  FineTime cost_of(const Request& request);
  /// For a host that folds those bytes of its node, or writes a fold's result there.
  FineTime fold_cost(int pe, const void* start, std::size_t bytes, bool writes);
  /// A transfer between nodes, which both hosts copy, pushes other data out of their caches.
  void note_messages(const Request& request);
  /// The bytes that the PE's kernels copy before they repeat their latest transfer.
  [[nodiscard]] std::size_t working_set_of(int pe) const;

 private:
  /// What a host pays for one side of a copy or a fold. It pays only the larger.
  struct Side {
    FineTime sharing{};  ///< Another PE has touched the data last.
    FineTime missing{};  ///< The data has left the host's nearest caches.
    double misses = 0;   ///< From 0 if it is in a cache of its own, to 1 if it is in none at all.
  };

  std::size_t touch(int pe, std::uintptr_t start, std::size_t bytes);
  FineTime sharing_cost(int pe, std::uintptr_t start, std::size_t bytes, bool writes);
  Side side_of(int pe, std::uintptr_t start, std::size_t bytes, bool writes,
               std::size_t measured_bytes);

  const Cluster& cluster_;
  Caches caches_;
  std::unordered_map<int, WorkingSet> working_sets_;
  std::unordered_map<int, std::array<std::uintptr_t, 2>> ends_;  ///< Of the last read and write.
  std::size_t buffers_ = 0;                                      ///< In all of those.
  std::unordered_map<int, std::size_t> latest_working_sets_;
};

}  // namespace shmemlab::sim::timing
