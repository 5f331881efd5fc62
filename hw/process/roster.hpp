// How processes of one node find each other by a unique id, with no launcher and no MPI.
//
// The id names a part of a SharedFile of the process that made it, and each rank signs in
// there. So only that user's processes can join, and nothing outlives them. The maker has no part
// to play but to stay alive, and need not be a rank.
#pragma once

#include <sys/types.h>

#include <vector>

#include "hw/process/shared_file.hpp"
#include "src/backend/backend.hpp"

namespace shmemlab::hw {

class Roster {
 public:
  static UniqueId new_id();
  /// Whether new_id() made it.
  static bool is_named_by(const UniqueId& id) { return id.place != UniqueId{}.place; }

  /// Returns when all ranks have signed in, each with a ticket for the others. If they cannot, it
  /// ends the process, as it does on every rank that has come.
  Roster(const Call& call, const Bootstrap& bootstrap, const Shareable::Ticket& ticket);

  [[nodiscard]] Shareable::Ticket ticket_of(int rank) const { return entry_of(rank).ticket; }
  /// Whether that other rank's process still has its Roster.
  [[nodiscard]] bool is_present(int rank) const;

 private:
  struct Header;
  struct Entry {
    pid_t process = 0;  ///< Zero until the rank has come.
    Shareable::Ticket ticket{};
  };

  void sign_in(const Call& call, Header& header, const Shareable::Ticket& ticket) const;
  /// Notes a rank that has died, and returns those that have not come.
  std::vector<int> call_roll(Header& header) const;
  /// Reads the header, and writes it back, while no other process can.
  Header update(FunctionRef<void(Header&)> change) const;
  [[nodiscard]] off_t offset_of(int rank) const;
  [[nodiscard]] Entry entry_of(int rank) const;

  int rank_;
  int size_;
  off_t start_;
  Descriptor file_;
};

}  // namespace shmemlab::hw
