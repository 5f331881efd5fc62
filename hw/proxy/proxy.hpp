// The thread that carries out the kernels' commands for far PEs, and serves the network while the
// program's own threads compute or spin.
#pragma once

#include <atomic>
#include <mutex>
#include <thread>

#include "hw/network/network.hpp"
#include "hw/proxy/kernel_side.hpp"

namespace shmemlab::hw {

class Proxy {
 public:
  explicit Proxy(const Job& job);
  ~Proxy();
  Proxy(const Proxy&) = delete;
  Proxy& operator=(const Proxy&) = delete;

  /// Hands every command that has been posted so far to the network. Returns how many there have
  /// been.
  std::uint64_t drain();
  /// As drain(), and then waits until they are complete.
  void complete(const Call& call);

 private:
  /// A command whose thread awaits the network.
  struct Pending {
    std::uint64_t ticket = 0;
    Network::Ticket ends_with;
  };

  void run();
  /// Null unless the ticket's command is there.
  [[nodiscard]] device::Slot* posted(std::uint64_t ticket) const;
  bool take_commands();
  Network::Ticket carry_out(device::Slot& slot);
  bool answer();
  void pass_turn(std::uint64_t ticket, device::Slot::Phase phase) const;

  Network& network_;
  std::span<device::Slot> queue_;
  std::mutex mutex_;
  std::uint64_t next_ticket_ = 0;
  std::atomic<std::uint64_t> completed_ = 0;  ///< The commands before this ticket.
  std::vector<Pending> pending_;
  std::vector<std::uint64_t> quiets_;  ///< Their tickets, until the end of the lap.
  std::atomic<bool> stopping_ = false;
  std::thread thread_;
};

}  // namespace shmemlab::hw
