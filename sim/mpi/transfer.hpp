// Sends and receives in progress.
#pragma once

#include "sim/mpi/communicator.hpp"
#include "sim/mpi/operation.hpp"

namespace shmemlab::sim::mpi {

/// Up to this size, a standard send or a collective need not wait for the receiver.
inline constexpr std::size_t eager_bytes = std::size_t{64} * 1024;

enum class SendMode : std::uint8_t { standard, buffered, synchronous, ready };

/// The checked arguments that say which PE a message goes to or comes from.
struct Channel {
  Participant participant;
  MPI_Comm handle = MPI_COMM_NULL;
  int peer = 0;
  int tag = 0;

  [[nodiscard]] Mailbox& mailbox_of(int rank) const {
    return participant->communicator->mailboxes[rank];
  }
  /// What a receive or a probe waits for.
  [[nodiscard]] std::string describe_wanted() const;
};

struct Transfer {
  Channel channel;
  Buffer buffer;
};

OwnedOperation start_send(const Invocation& call, const Transfer& transfer, SendMode mode);
OwnedOperation start_receive(const Invocation& call, const Transfer& transfer);

MPI_Status status_of(const Message& message);
inline constexpr MPI_Status no_peer_status{MPI_PROC_NULL, MPI_ANY_TAG, MPI_SUCCESS, 0, 0};

/// The emulator holds buffered messages itself, so it needs only the size of this.
struct AttachedBuffer {
  void* address = nullptr;
  std::size_t bytes = 0;
};

}  // namespace shmemlab::sim::mpi
