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
  Proxy(Network& network, HostAccess& access, const device::Queue& queue);

  /// Hands every command that kernels have begun so far to the network. Returns a number that rises
  /// with them.
  std::uint64_t drain(const Call& call);
  /// As drain(), and then waits until they are complete.
  void complete(const Call& call);

 private:
  /// Returns whether there was anything to do.
  bool serve_queue();
  void run();

  Network& network_;
  HostAccess& access_;
  const std::uint64_t* tickets_;
  std::mutex mutex_;
  QueueServer<Network> server_;
  std::atomic<std::uint64_t> completed_ = 0;  ///< Those up to this one are known to be complete.
  BackgroundThread thread_;
};

}  // namespace shmemlab::hw
