#include "sim/openmp/task.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <new>

#include "sim/openmp/team.hpp"
#include "sim/openmp/waiting.hpp"

namespace shmemlab::sim::openmp {
namespace {

/// With more ready tasks than this for each thread, a new one runs at once. That bounds memory.
constexpr std::size_t ready_tasks_a_thread = 64;

void make_ready(Task& task) {
  Team& team = *task.team;
  team.ready.push_back(task);
  ++team.ready_count;
  task.parent->ready_children.push_back(task);
  wake(&team, 1);
  wake(task.parent.get());
  if (task.member_of == nullptr) return;
  task.member_of->ready.push_back(task);
  wake(task.member_of->owner);
}

void adopt(Task& task, std::span<const Dependence> dependences) {
  ++task.team->unfinished_tasks;
  ++task.parent->unfinished_children;
  if (task.member_of != nullptr) ++task.member_of->unfinished;
  task.order.release();
  if (is_observed<events::NestedWorkStarted>())
    task.dependences.assign(dependences.begin(), dependences.end());
  for (const Dependence dependence : task.dependences)
    task.parent->met_dependences.pass_to(task.order, dependence);
  for (const Dependence dependence : dependences) {
    task.parent->children_dependences.add(task, dependence);
  }
}

void release_successors(Task& task) {
  for (const std::shared_ptr<Task>& successor : std::exchange(task.successors, {})) {
    successor->order.absorb(task.order);
    if (--successor->blockers != 0) continue;
    if (successor->is_deferred) {
      make_ready(*successor);
    } else {
      wake(successor->parent.get());
    }
  }
}

void complete(Task& task) {
  const std::shared_ptr<Task> last_use = std::move(task.self);
  const std::shared_ptr<Task> parent = std::move(task.parent);
  task.is_complete = true;
  parent->finished_children.absorb(task.order);
  for (const Dependence dependence : task.dependences)
    parent->met_dependences.add(task.order, dependence);
  if (task.member_of != nullptr) task.member_of->finished.absorb(task.order);
  task.team->finished_tasks.absorb(task.order);
  release_successors(task);
  if (--parent->unfinished_children == 0) {
    parent->children_dependences.clear();
    wake(parent.get());
  }
  if (task.member_of != nullptr && --task.member_of->unfinished == 0) wake(task.member_of->owner);
  if (--task.team->unfinished_tasks == 0) wake(task.team, 1);
}

void enter(Task& task) {
  task.order.acquire();
  task.interrupted = std::exchange(thread_state().task, &task);
}

void leave(Task& task) {
  if (task.clean_up) task.clean_up();
  thread_state().task = task.interrupted;
  finish_part(task);
}

void run(Task& task) {
  const bool stands_alone = task.could_run_elsewhere;
  if (stands_alone) publish(events::NestedWorkStarted{task.order});
  enter(task);
  if (task.body && !is_cancelled(task)) task.body();
  leave(task);
  if (stands_alone) publish(events::NestedWorkEnded{});
}

/// The seed picks the oldest or the newest.
template <class List>
bool run_one_of(List& ready) {
  if (ready.empty()) return false;
  Task& task = static_cast<Task&>(coin_flip() ? ready.front() : ready.back());
  task.in_team.unlink();
  task.in_parent.unlink();
  task.in_group.unlink();
  --task.team->ready_count;
  run(task);
  step();
  return true;
}

/// Runs the running task's children, and the tasks of `group`, until `unfinished` is zero.
void run_tasks_until_none(const char* call, const std::size_t& unfinished, const char* which,
                          Group* group = nullptr) {
  Task& self = this_task();
  const auto what = [&] {
    return fmt::format("waiting for {} {} {}", unfinished, unfinished == 1 ? "task" : "tasks",
                       which);
  };
  while (unfinished != 0) {
    if (group != nullptr && run_one_of(group->ready)) continue;
    if (!run_one_of(self.ready_children)) threads::wait_at(&self, {call, what});
  }
}

bool holds(const Reduction& reduction, const void* variable) {
  const auto is_it = [&](const Storage& copy) { return copy.get() == variable; };
  return reduction.shared == variable || std::ranges::any_of(reduction.copies, is_it);
}

}  // namespace

Storage allocate_storage(std::size_t bytes, std::size_t alignment) {
  void* memory = nullptr;
  if (posix_memalign(&memory, std::max(alignment, sizeof(void*)), bytes) != 0) {
    throw std::bad_alloc();
  }
  return Storage(static_cast<std::byte*>(memory));
}

Task& new_task(bool is_final) {
  Task& parent = this_task();
  auto task = std::make_shared<Task>();
  task->team = parent.team;
  task->controls = parent.controls;
  task->is_explicit = true;
  task->is_final = is_final || parent.is_final;
  task->parent = parent.shared_from_this();
  task->member_of = parent.group();
  task->self = task;
  return *task;
}

void discard(Task& task) {
  if (task.clean_up) task.clean_up();
  const std::shared_ptr<Task> last_use = std::move(task.self);
}

void submit(Task& task, std::span<const Dependence> dependences, bool deferrable) {
  adopt(task, dependences);
  const Team& team = *task.team;
  const auto helpers = static_cast<std::size_t>(team.size - 1);
  const bool has_room = team.ready_count < ready_tasks_a_thread * helpers;
  task.could_run_elsewhere = deferrable && !task.parent->is_final && helpers != 0;
  task.is_deferred = deferrable && !task.parent->is_final && (has_room || task.blockers != 0);
  if (!task.is_deferred) {
    run_tasks_until_none("omp task", task.blockers, "that it depends on");
    run(task);
  } else if (task.blockers == 0) {
    make_ready(task);
  }
  step();
}

void begin_undeferred(Task& task) {
  adopt(task, {});
  enter(task);
}

void end_undeferred(Task& task) { leave(task); }

void finish_part(Task& task) {
  task.order.release();
  if (--task.open_parts == 0) complete(task);
}

bool run_any_task(Team& team) { return run_one_of(team.ready); }

void wait_for_children() {
  run_tasks_until_none("omp taskwait", this_task().unfinished_children, "that it has created");
  this_task().finished_children.acquire();
  this_task().met_dependences = {};
}

void wait_for_dependences(std::span<const Dependence> dependences) {
  submit(new_task(false), dependences, false);
}

void yield_to_children() {
  if (!run_one_of(this_task().ready_children) && is_emulating()) idle_call("omp taskyield");
}

Group& begin_group() {
  Task& self = this_task();
  auto group = std::make_unique<Group>();
  group->owner = &self;
  group->outer = self.group();
  return *self.open_groups.emplace_back(std::move(group));
}

void end_group() {
  Task& self = this_task();
  Group& group = *self.open_groups.back();
  run_tasks_until_none("omp taskgroup", group.unfinished, "of its group", &group);
  group.finished.acquire();
  for (const Reduction& reduction : group.reductions) {
    for (const Storage& copy : reduction.copies) {
      if (copy) reduction.combine_and_destroy(copy.get());
    }
  }
  self.open_groups.pop_back();
}

bool is_cancelled(const Task& task) {
  if (!environment().cancellation) return false;
  for (const Group* group = task.member_of; group != nullptr; group = group->outer) {
    if (group->cancelled) return true;
  }
  return task.team->cancelled;
}

void* reduction_copy(const void* variable) {
  constexpr std::size_t widest_alignment = 64;
  publish(events::TiedToThread{});
  const Member& member = this_member();
  for (Group* group = this_task().group(); group != nullptr; group = group->outer) {
    for (Reduction& reduction : group->reductions) {
      if (!holds(reduction, variable)) continue;
      reduction.copies.resize(static_cast<std::size_t>(member.team.size));
      Storage& copy = reduction.copies[static_cast<std::size_t>(member.number)];
      if (!copy) {
        copy = allocate_storage(reduction.bytes, widest_alignment);
        reduction.initialize(copy.get());
      }
      return copy.get();
    }
  }
  return nullptr;
}

}  // namespace shmemlab::sim::openmp
