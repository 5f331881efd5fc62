#pragma once

#include <thread>

#include "hw/process/shareable.hpp"
#include "src/support/posix.hpp"

namespace shmemlab::hw::vendor {

/// Hands a file descriptor to the same user's other processes on this machine. A descriptor of the
/// GPU's driver cannot be opened again through /proc, so it goes over a local socket.
class DescriptorServer {
 public:
  /// It takes over the descriptor.
  explicit DescriptorServer(int descriptor);
  ~DescriptorServer();
  DescriptorServer(const DescriptorServer&) = delete;
  DescriptorServer& operator=(const DescriptorServer&) = delete;

  [[nodiscard]] const Shareable::Ticket& ticket() const { return ticket_; }
  /// A copy of another server's descriptor. Throws Unreachable.
  [[nodiscard]] static Descriptor fetch(const Shareable::Ticket& ticket);

 private:
  void serve() const;

  Descriptor descriptor_;
  Descriptor listener_;
  Shareable::Ticket ticket_{};  ///< The socket's name.
  std::thread thread_;
};

}  // namespace shmemlab::hw::vendor
