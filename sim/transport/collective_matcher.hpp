// Matches the members' collective calls, and carries them out.
//
// A member waits only for what the specification makes it wait for: a broadcast's root and a scan's
// first rank for nobody. So members can be several calls apart.
#pragma once

#include <cstddef>
#include <cstdint>

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "sim/engine/process.hpp"
#include "src/support/collective_queue.hpp"

namespace shmemlab::sim {

class Network;
class World;

/// One member's part in one collective.
struct Participant {
  Process* process = nullptr;  ///< Null until the member calls.
  Task* waiting = nullptr;
  void* dest = nullptr;
  void* source = nullptr;
  std::size_t bytes = 0;
  const Call* call = nullptr;  ///< Valid while the member waits, as is the next.
  const Collective* collective = nullptr;
  bool released = false;
  bool pushed_to = false;  ///< The `pusher`'s data reached the member before it called.
};

struct PendingCollective {
  Collective first;  ///< The first member's call, with which the later ones must agree.
  Call first_call;
  const Process* first_process = nullptr;
  std::vector<Participant> participants;
  std::uint64_t serial = 0;
  std::size_t arrived = 0;
  std::size_t scanned = 0;
  std::size_t pusher = 0;
  std::size_t largest_request = 0;  ///< The most bytes that a member asks for, in an allocation.
  bool blocks_differ = false;       ///< The members of a free pass different blocks.
  std::vector<std::byte> data;      ///< A broadcast's copy of the source, or a running fold.
  mutable std::string missing_members;  ///< Worked out once for a report.

  [[nodiscard]] bool complete() const { return arrived == participants.size(); }
  /// Lets the member return.
  void release(std::size_t rank);
  /// Such as "PEs 2 and 3".
  [[nodiscard]] const std::string& describe_missing(const World& world) const;
};

/// Equal for the calls that a PE must make one at a time, in the same order as the other members.
using CollectiveQueueKey = std::tuple<bool, TeamId, int, int, int, Segment, std::size_t>;
CollectiveQueueKey queue_key_of(const Pe& pe, const Call& call, const Group& group);

class CollectiveMatcher {
 public:
  /// What the last member to call does before any returns.
  using Conclusion = FunctionRef<void(const PendingCollective&)>;

  CollectiveMatcher(Scheduler& scheduler, Network& network)
      : scheduler_(scheduler), network_(network) {}

  // `self` is the running task.

  /// Checks the call against the other members', and carries it out.
  void participate(Task& self, const Call& call, const Collective& collective, Conclusion conclude);
  /// As participate(), but it only checks the call, and leaves the rest to `run`.
  void record(Task& self, const Call& call, const Collective& collective, FunctionRef<void()> run);
  /// Reports a collective that some members made and the others never will.
  void check_all_finished(const Task& self, const Call& finalize,
                          const PendingCollective& own) const;

  /// On a network that keeps order, members leave a collective together, and an operation takes
  /// longer to arrive than they take to reach their next calls. Lets those that lag get there.
  void let_members_leave();

  /// The result of the world's latest heap call. It stays until all have called again.
  const Heap::Block* allocated = nullptr;

 private:
  struct Member {
    const Call* inside = nullptr;
    bool has_unread_result = false;
  };

  struct TeamQueue : CollectiveQueue<PendingCollective> {
    std::size_t held_bytes = 0;
    std::size_t members_inside = 0;
    std::vector<Member> members;

    [[nodiscard]] bool is_idle() const { return members_inside == 0 && open().empty(); }
  };
  using Queues = std::map<CollectiveQueueKey, TeamQueue>;

  Queues::iterator queue_of(const Pe& pe, const Call& call, const Group& group);
  PendingCollective& arrive(Task& self, TeamQueue& queue, const Call& call,
                            const Collective& collective);
  void push_early(Task& self, const TeamQueue& queue, PendingCollective& pending, const Call& call,
                  const Collective& mine);
  void close(Task& self, TeamQueue& queue, PendingCollective& oldest);
  void retire_if_idle(Queues::iterator queue);

  Scheduler& scheduler_;
  Network& network_;
  Queues queues_;
  // A team's next collective mostly follows soon, so these save building its records again.
  Queues::iterator latest_ = queues_.end();  ///< The queue that was looked up last.
  Queues::iterator spared_ = queues_.end();  ///< The one queue that may be idle.
  std::vector<Participant> spare_participants_;
  std::vector<Task*> leaving_;  ///< The latest collective's members, with `--delivery ordered`.
};

}  // namespace shmemlab::sim
