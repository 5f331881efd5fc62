#include "sim/openmp/team.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "sim/openmp/waiting.hpp"
#include "sim/threads/thread.hpp"

namespace shmemlab::sim::openmp {

struct Worker {
  struct Assignment {
    std::shared_ptr<Team> team;
    int number;
    Controls controls;
    FunctionRef<void()> body;
  };

  std::optional<Assignment> next;
  bool dismissed = false;
};

namespace {

void join_team(ThreadState& state, std::shared_ptr<Team> team, int number,
               const Controls& controls) {
  Member& member =
      *state.memberships.emplace_back(std::make_unique<Member>(std::move(team), number, controls));
  member.interrupted = std::exchange(state.task, member.implicit_task.get());
}

std::shared_ptr<Team> initial_team(const ContentionGroup& contention) {
  auto team = std::make_shared<Team>();
  team->contention = std::make_shared<ContentionGroup>(contention);
  return team;
}

std::shared_ptr<Team> nested_team(int size) {
  const Member& forker = this_member();
  auto team = std::make_shared<Team>();
  team->size = size;
  team->level = forker.team.level + 1;
  team->active_level = forker.team.active_level + (size > 1 ? 1 : 0);
  team->forker = &forker;
  team->contention = forker.team.contention;
  return team;
}

Controls controls_inside(const Team& team) {
  Controls controls = this_task().controls;
  const std::vector<int>& counts = environment().threads_by_level;
  const auto level = static_cast<std::size_t>(team.level);
  if (level < counts.size()) controls.threads = counts[level];
  return controls;
}

int choose_team_size() {
  const int requested = std::exchange(thread_state().requested_threads, 0);
  const Controls& controls = this_task().controls;
  const Team& outer = this_team();
  if (!is_emulating() || outer.active_level >= controls.max_active_levels) return 1;
  const int available = std::max(controls.thread_limit - outer.contention->threads, 0) + 1;
  return std::min(requested > 0 ? requested : controls.threads, available);
}

std::string describe_gate(const Team& team, const Team::Barrier& barrier_state) {
  const char* place = &barrier_state == &team.end ? "the end of the parallel region" : "a barrier";
  if (barrier_state.arrived == team.size)
    return fmt::format("waiting at {} for the team's tasks", place);
  return fmt::format("waiting at {}, which {} of {} threads have reached", place,
                     barrier_state.arrived, team.size);
}

/// Waits for the team's other threads and for all its tasks, and runs tasks meanwhile.
void pass(const char* call, Team& team, Team::Barrier& barrier_state) {
  const std::uint64_t opening = barrier_state.openings;
  const auto what = [&] { return describe_gate(team, barrier_state); };
  const auto abandoned = [&] { return team.cancelled && &barrier_state == &team.barrier; };
  ++barrier_state.arrived;
  barrier_state.arrivals.release();
  while (barrier_state.openings == opening && !abandoned()) {
    if (barrier_state.arrived == team.size && team.unfinished_tasks == 0) {
      barrier_state.arrivals.absorb(team.finished_tasks);
      barrier_state = {.openings = opening + 1, .opened = std::move(barrier_state.arrivals)};
      team.worksharing_cancelled = false;
      if (team.size == 1) break;
      wake(&team);
      step();
    } else if (!run_any_task(team)) {
      threads::wait_at(&team, {call, what});
    }
  }
  barrier_state.opened.acquire();
}

void* serve(Worker& worker) {
  const auto what = [] { return std::string("idle between parallel regions"); };
  for (;;) {
    while (!worker.next && !worker.dismissed) threads::wait_at(&worker, {"omp parallel", what});
    if (!worker.next) return nullptr;
    const Worker::Assignment assignment = *std::exchange(worker.next, std::nullopt);
    join_team(thread_state(), assignment.team, assignment.number, assignment.controls);
    assignment.team->forked.acquire();
    assignment.body();
    end_region();
  }
}

void start_workers(ThreadState& state, std::size_t count) {
  try {
    while (state.workers.size() < count) {
      const auto worker = state.workers.emplace_back(std::make_shared<Worker>());
      threads::start_thread([worker] { return serve(*worker); }).detached = true;
    }
  } catch (const UsageError& error) {
    backend::reject_usage(fmt::format("OpenMP cannot start a thread: {}", error.what()));
  }
}

/// Null for a taskgroup if the running task is in none.
bool* cancellation_flag(Cancellable construct) {
  if (construct == Cancellable::parallel) return &this_team().cancelled;
  if (construct == Cancellable::worksharing) return &this_team().worksharing_cancelled;
  Group* group = this_task().member_of;
  return group == nullptr ? nullptr : &group->cancelled;
}

}  // namespace

Member::Member(std::shared_ptr<Team> its_team, int its_number, const Controls& controls)
    : shared_team(std::move(its_team)),
      team(*shared_team),
      number(its_number),
      implicit_task(std::make_shared<Task>()) {
  implicit_task->team = &team;
  implicit_task->controls = controls;
}

ThreadState::ThreadState() { join_team(*this, initial_team({}), 0, environment().initial); }

ThreadState::~ThreadState() {
  for (const std::shared_ptr<Worker>& worker : workers) {
    worker->dismissed = true;
    wake(worker.get());
  }
}

ThreadState& thread_state() {
  if (!is_emulating()) {
    static constinit thread_local ThreadState* outside = nullptr;
    return *(outside != nullptr ? outside : outside = new ThreadState);
  }
  std::shared_ptr<void>& state = threads::this_thread().openmp;
  if (!state) state = std::make_shared<ThreadState>();
  return *static_cast<ThreadState*>(state.get());
}

void run_parallel(FunctionRef<void()> body) {
  ThreadState& state = thread_state();
  const std::shared_ptr<Team> team = nested_team(choose_team_size());
  const Controls controls = controls_inside(*team);
  const std::size_t first_worker = state.busy_workers;
  start_workers(state, first_worker + static_cast<std::size_t>(team->size) - 1);
  team->forked.release();
  for (int number = 1; number < team->size; ++number) {
    Worker& worker = *state.workers[state.busy_workers++];
    worker.next = {team, number, controls, body};
    wake(&worker);
  }
  team->contention->threads += team->size - 1;
  join_team(state, team, 0, controls);
  step();
  body();
  end_region();
  team->contention->threads -= team->size - 1;
  state.busy_workers = first_worker;
}

void begin_serial_region() {
  thread_state().requested_threads = 0;
  const std::shared_ptr<Team> team = nested_team(1);
  join_team(thread_state(), team, 0, controls_inside(*team));
}

void end_region() {
  Member& member = this_member();
  pass("omp parallel", member.team, member.team.end);
  thread_state().task = member.interrupted;
  thread_state().memberships.pop_back();
}

void run_league(FunctionRef<void()> body) {
  ThreadState& state = thread_state();
  const int teams = std::exchange(state.requested_teams, 0);
  const int limit = std::exchange(state.requested_thread_limit, 0);
  const int league_size = teams > 0 ? teams : std::max(environment().teams, 1);
  Controls controls = this_task().controls;
  if (environment().teams_thread_limit > 0)
    controls.thread_limit = environment().teams_thread_limit;
  if (limit > 0) controls.thread_limit = limit;
  for (int number = 0; number < league_size; ++number) {
    join_team(state, initial_team({number, league_size}), 0, controls);
    body();
    end_region();
  }
}

bool barrier() {
  Team& team = this_team();
  if (!team.cancelled) pass("omp barrier", team, team.barrier);
  return team.cancelled;
}

bool take_single() {
  Member& member = this_member();
  if (member.team.size > 1) step();
  if (member.singles_seen++ != member.team.singles_taken) return false;
  ++member.team.singles_taken;
  return true;
}

std::shared_ptr<void> enter_construct(FunctionRef<std::shared_ptr<void>()> make) {
  Member& member = this_member();
  const auto entry = member.team.constructs.try_emplace(member.constructs_seen++).first;
  if (!entry->second.state) entry->second.state = make();
  std::shared_ptr<void> state = entry->second.state;
  if (++entry->second.entered == member.team.size) member.team.constructs.erase(entry);
  return state;
}

bool cancel(Cancellable construct) {
  bool* flag = cancellation_flag(construct);
  if (!environment().cancellation || flag == nullptr) return false;
  *flag = true;
  wake(&this_team());
  step();
  return true;
}

bool cancellation_point(Cancellable construct) {
  if (is_emulating()) count_read("omp cancellation point", nullptr, 0);
  return construct == Cancellable::taskgroup ? is_cancelled(this_task())
                                             : *cancellation_flag(construct);
}

}  // namespace shmemlab::sim::openmp
