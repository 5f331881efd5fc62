// One process's sending and receiving, in a job that has met without MPI.
#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "hw/process/inbox.hpp"
#include "hw/process/roster.hpp"

namespace shmemlab::hw {

/// Any thread may use it, and no method waits for another process. PEs have the job's numbers.
class Mailroom {
 public:
  /// Collective; see Roster.
  Mailroom(const Call& call, const Bootstrap& bootstrap);
  ~Mailroom();
  Mailroom(const Mailroom&) = delete;
  Mailroom& operator=(const Mailroom&) = delete;

  /// Null while the process has none.
  static inline constinit std::atomic<Mailroom*> current = nullptr;

  /// A message that the PE cannot take yet is copied, and goes out during a later receive().
  void send(int pe, std::uint64_t channel, std::span<const std::byte> message);
  [[nodiscard]] bool has_sent_all_to(int pe);
  /// Copies the channel's oldest message to where `room` says, given its sender and its length.
  /// Returns whether there was one. If the job has been aborted, it ends the process.
  bool receive(std::uint64_t channel, FunctionRef<std::byte*(int, std::size_t)> room);

  [[nodiscard]] bool is_present(int pe) const { return pe == me_ || roster_.is_present(pe); }
  /// Has every PE end. Returns the status that they end with, which is the first that was given.
  int abort_job(int status);

 private:
  struct Shared {
    std::atomic<int> ending;  ///< Only PE 0's is used: zero, or the exit status plus one.
    Inbox inbox;
  };
  struct Letter {
    Inbox::Envelope envelope;
    std::vector<std::byte> message;
  };

  [[nodiscard]] Shared& shared_of(int pe) const;
  void send_backlog();

  int me_;
  SharedFile own_file_;
  Roster roster_;
  std::vector<Shareable::Mapping> mappings_;  ///< By PE.

  std::mutex mutex_;
  std::map<int, std::deque<Letter>> backlog_;  ///< By PE. None is empty.
  /// By channel, and then oldest first: what was in the inbox ahead of a message that was wanted.
  std::multimap<std::uint64_t, Letter> set_aside_;
};

}  // namespace shmemlab::hw
