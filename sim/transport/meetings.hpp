// Matches the members' collective calls, and carries them out.
//
// A member waits only for what the specification makes it wait for: a broadcast's root and a scan's
// first rank for nobody. So members can be several calls apart.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "sim/runtime/process.hpp"

namespace shmemlab::sim {

class World;

/// One member's part in one collective.
struct Seat {
  Process* process = nullptr;  ///< Null until the member calls.
  Task* waiting = nullptr;
  void* dest = nullptr;
  void* source = nullptr;
  std::size_t bytes = 0;
  const Call* call = nullptr;  ///< Valid while the member waits, as is the next.
  const Collective* collective = nullptr;
  bool released = false;
  bool pushed_to = false;  ///< The `pusher`'s data landed before the member called.
};

struct Meeting {
  Collective first;  ///< Later members must agree with it.
  Call first_call;
  const Process* first_process = nullptr;
  std::vector<Seat> seats;
  std::uint64_t serial = 0;
  std::size_t arrived = 0;
  std::size_t scanned = 0;
  std::size_t pusher = 0;
  std::size_t largest_request = 0;  ///< Of an allocation.
  bool blocks_differ = false;       ///< The members free different ones.
  std::vector<std::byte> data;      ///< A broadcast's copy of the source, or a running fold.
  mutable std::string absentees;    ///< Worked out once for a report.

  [[nodiscard]] bool complete() const { return arrived == seats.size(); }
  /// Lets the member return.
  void release(std::size_t rank);
  /// Such as "PEs 2 and 3".
  [[nodiscard]] const std::string& describe_absentees(const World& world) const;
};

/// Equal for the calls that a PE must make one at a time, in the same order as the other members.
using VenueKey = std::tuple<bool, TeamId, int, int, int, Segment, std::size_t>;
VenueKey venue_key(const Call& call, const Group& group);

class Meetings {
 public:
  /// What the last member to call does before any returns.
  using Conclusion = FunctionRef<void(const Meeting&)>;

  /// Checks the call against the other members', and carries it out.
  void attend(const Call& call, const Collective& collective, Conclusion conclude);
  /// Only checks it, and leaves the rest to `run`.
  void record(const Call& call, const Collective& collective, FunctionRef<void()> run);
  /// Reports a collective that some members made and the others never will.
  void check_all_finished(const Call& finalize, const Meeting& own) const;

  /// On a network that keeps order, members leave a collective together, and an operation takes
  /// longer to arrive than they take to reach their next calls. Lets those that lag get there.
  void let_members_leave();

  /// The result of the world's latest heap call. It stays until all have called again.
  const Heap::Block* allocated = nullptr;

 private:
  struct Member {
    std::uint64_t calls = 0;
    const Call* inside = nullptr;
    bool has_unread_result = false;
  };

  /// A team's collectives that some members have called and others have not.
  struct Venue {
    std::deque<Meeting> open;
    std::uint64_t closed = 0;
    std::size_t held_bytes = 0;
    std::size_t members_inside = 0;
    std::vector<Member> members;
  };
  using Venues = std::map<VenueKey, Venue>;

  Venues::iterator venue_of(const Call& call, const Group& group);
  static Meeting& arrive(Venue& venue, const Call& call, const Collective& collective);
  static void push_early(const Venue& venue, Meeting& meeting, const Call& call,
                         const Collective& mine);
  void close_oldest(Venue& venue);
  void erase_if_idle(Venues::iterator venue);

  Venues venues_;
  std::vector<Task*> leaving_;  ///< The latest collective's members, with `--delivery ordered`.
};

}  // namespace shmemlab::sim
