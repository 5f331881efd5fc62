// Parallel regions: their teams, their threads and their barriers.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "sim/openmp/loop.hpp"
#include "sim/openmp/task.hpp"
#include "src/support/function_ref.hpp"

namespace shmemlab::sim::openmp {

struct Member;
struct Worker;

/// An initial thread and all that it forks: one team of a `teams` construct, or of none.
struct ContentionGroup {
  int number = 0;
  int league_size = 1;
  int threads = 1;
};

struct Team {
  struct Barrier {
    int arrived = 0;
    std::uint64_t openings = 0;
    HappensBeforeToken arrivals;
    HappensBeforeToken opened;
  };

  struct Construct {
    std::shared_ptr<void> state;
    int entered = 0;
  };

  int size = 1;
  int level = 0;
  int active_level = 0;
  const Member* forker = nullptr;
  std::shared_ptr<ContentionGroup> contention;

  HappensBeforeToken forked;
  HappensBeforeToken finished_tasks;
  Barrier barrier;
  /// The region's end. It is apart from the barrier, so that a barrier which some threads skip is a
  /// deadlock.
  Barrier end;
  bool cancelled = false;
  bool worksharing_cancelled = false;

  std::uint64_t singles_taken = 0;
  void* broadcast = nullptr;
  int reduction_lock = 0;
  std::map<std::uint64_t, Construct> constructs;  ///< Some threads have yet to enter these.

  std::size_t unfinished_tasks = 0;
  std::size_t ready_count = 0;
  ReadyList<&ReadyLinks::in_team> ready;
};

/// A thread's part in a team.
struct Member {
  Member(std::shared_ptr<Team> its_team, int its_number, const Controls& controls);

  std::shared_ptr<Team> shared_team;
  Team& team;
  int number;
  std::shared_ptr<Task> implicit_task;
  Task* interrupted = nullptr;

  std::uint64_t singles_seen = 0;
  std::uint64_t constructs_seen = 0;
  LoopPosition loop;
  std::shared_ptr<Doacross> doacross;
};

struct ThreadState {
  ThreadState();
  /// Ends the thread's workers.
  ~ThreadState();
  ThreadState(const ThreadState&) = delete;
  ThreadState& operator=(const ThreadState&) = delete;

  std::vector<std::unique_ptr<Member>> memberships;  ///< The innermost is last.
  Task* task = nullptr;

  // Clauses of the construct that comes next, or zero.
  int requested_threads = 0;
  int requested_teams = 0;
  int requested_thread_limit = 0;

  /// The same worker gets the same number in each region, so threadprivate data lasts.
  std::vector<std::shared_ptr<Worker>> workers;
  std::size_t busy_workers = 0;
};

ThreadState& thread_state();
inline Member& this_member() { return *thread_state().memberships.back(); }
inline Team& this_team() { return this_member().team; }
inline Task& this_task() { return *thread_state().task; }

void run_parallel(FunctionRef<void()> body);
/// A region of one thread, whose code the caller runs itself.
void begin_serial_region();
void end_region();
/// The teams of a league may not wait for each other, so they run in turn.
void run_league(FunctionRef<void()> body);

/// Returns whether the region has been cancelled.
bool barrier();
/// Whether the caller is the one thread that runs its next `single`.
bool take_single();
/// The state of the caller's next worksharing construct, which the first thread to get there makes.
std::shared_ptr<void> enter_construct(FunctionRef<std::shared_ptr<void>()> make);

enum class Cancellable : std::uint8_t { parallel, worksharing, taskgroup };
// Both return whether the caller must leave the construct.
bool cancel(Cancellable construct);
bool cancellation_point(Cancellable construct);

}  // namespace shmemlab::sim::openmp
