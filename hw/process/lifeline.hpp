// Tells a node that all PEs of another have died, which their own Node cannot report.
//
// mpirun then ends the job, but srun by default lets it wait for ever. So under srun the first PE
// of each node holds a TCP connection to that of the next node. The system closes it when a process
// dies, and not when it is only slow or stopped in a debugger, which missing heartbeats could not
// tell apart.
#pragma once

#include <thread>
#include <vector>

#include "hw/process/node.hpp"

namespace shmemlab::hw {

class Lifeline {
 public:
  /// All PEs must call it together. A node that cannot be reached goes unwatched, with a warning.
  Lifeline(const Communicator& job, const Node& node);
  /// Tells the watcher that this PE leaves in order.
  ~Lifeline();
  Lifeline(const Lifeline&) = delete;
  Lifeline& operator=(const Lifeline&) = delete;

 private:
  void close_in_children();

  Descriptor to_next_;
  /// The previous node's connection, and those of any strangers who came at the same time.
  std::vector<Descriptor> accepted_;
  std::atomic<bool> leaving_ = false;
  std::thread watcher_;
};

}  // namespace shmemlab::hw
