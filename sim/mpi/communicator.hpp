#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "sim/mpi/group.hpp"
#include "sim/mpi/mailbox.hpp"
#include "src/support/collective_queue.hpp"

namespace shmemlab::sim::mpi {

struct PendingCollective;

/// A communicator, which all its members share.
struct Communicator {
  Communicator(Group pes, const Call& maker);

  /// Such as "MPI_COMM_WORLD", or "the communicator from MPI_Comm_split at grid.c:12".
  [[nodiscard]] std::string describe() const;
  /// Such as "PE 5", or "PE 5 (rank 1)".
  [[nodiscard]] std::string describe(int rank) const;

  std::uint64_t id;
  Group group;
  Call origin;  ///< The call that made it. A predefined communicator has only a name here.
  std::map<int, Mailbox> mailboxes;  ///< By rank.
  CollectiveQueue<std::shared_ptr<PendingCollective>> collectives;
  /// Where the members of each MPI_Comm_create_group in progress meet, by tag and first PE.
  struct Subgroup {
    std::shared_ptr<Communicator> communicator;
    int arrived = 0;
  };
  std::multimap<std::pair<int, int>, Subgroup> subgroups;
};

/// What an MPI_Comm stands for: one PE's part in a communicator.
struct Member {
  std::shared_ptr<Communicator> communicator;
  int rank = 0;
  MPI_Errhandler error_handler = MPI_ERRORS_ARE_FATAL;
  std::string name{};

  Call waiting_in{};  ///< The blocking collective that one of its threads is in.

  [[nodiscard]] int size() const { return communicator->group.size(); }
};

using Participant = std::shared_ptr<Member>;

/// From here on, the call's errors go to this communicator's handler.
Participant participant_in(Invocation& call, MPI_Comm handle);
MPI_Comm handle_of(Member member);
/// `role` is the argument's name.
void check_rank(const Invocation& call, const Member& member, int rank, std::string_view role,
                Fault fault = bad_rank);

/// The handler of MPI_COMM_WORLD, which also takes the errors that belong to no communicator.
MPI_Errhandler world_error_handler(const Process& process);

}  // namespace shmemlab::sim::mpi
