// The thread that carries out the kernels' commands for far PEs, and serves the network while the
// program's own threads compute or spin.
#pragma once

#include <atomic>
#include <mutex>

#include "hw/network/network.hpp"
#include "hw/process/threads.hpp"
#include "hw/proxy/queue_server.hpp"

namespace shmemlab::hw {

class Proxy {
 public:
  Proxy(Network& network, std::span<device::Slot> queue);

  /// Hands every command that has been posted so far to the network. Returns how many there have
  /// been.
  std::uint64_t drain();
  /// As drain(), and then waits until they are complete.
  void complete(const Call& call);

 private:
  void run();

  Network& network_;
  std::mutex mutex_;
  QueueServer<Network> server_;
  std::atomic<std::uint64_t> completed_ = 0;  ///< How many commands are known to be complete.
  BackgroundThread thread_;
};

}  // namespace shmemlab::hw
