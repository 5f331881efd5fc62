// A team that spans nodes owns an MPI communicator, from its first sync or vote to its end. Those
// use MPI's own collectives, which need no help from the proxies.
#pragma once

#include <vector>

#include "hw/process/communicator.hpp"
#include "src/backend/backend.hpp"

namespace shmemlab::hw {

struct Job;

class Teams {
 public:
  explicit Teams(const Job& job);

  void open(const Group& group);
  void close(const Group& group);
  /// Null for an active set, for a team whose members are all near, and in a job without MPI.
  /// Otherwise it is collective.
  const Communicator* communicator_of(const Call& call, const Group& group);

 private:
  struct Entry {
    bool spans_nodes = false;
    Communicator communicator;
  };

  const Job& job_;
  std::vector<Entry> entries_;  ///< By slot.
};

std::size_t slot_of(const Group& team);

/// A barrier that serves the network, and that the watchdog sees.
void meet(const Call& call, const Communicator& members, const char* what);

}  // namespace shmemlab::hw
