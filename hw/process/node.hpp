// The PEs on one machine, who notice each other's deaths and agree on who reports a failure.
#pragma once

#include <atomic>
#include <thread>

#include "hw/process/communicator.hpp"
#include "hw/process/shared_file.hpp"

namespace shmemlab::hw {

class Node {
 public:
  /// All PEs must call it together.
  explicit Node(const Communicator& job);
  /// Returns when the next PE of the node has come here too.
  ~Node();
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;

  /// Null while the PE has none. A failure may come before the rest of the job is made.
  static inline constinit std::atomic<const Node*> current = nullptr;

  [[nodiscard]] const Communicator& members() const { return members_; }
  /// True for the first PE that asks. It is safe in a signal handler.
  [[nodiscard]] bool claim_ending() const { return page_[0].exchange(1) == 0; }

 private:
  void watch(int member, int pe) const;

  Communicator members_;
  SharedFile own_file_;
  Shareable::Mapping mapping_;
  /// The first PE's file: whether the job is ending, then whether each member has left in order.
  std::atomic<std::uint8_t>* page_;
  mutable Descriptor descriptor_;
  std::thread watcher_;
};

}  // namespace shmemlab::hw
