// OpenMP's tasks. A task runs to its end on the stack of the thread that starts it. While it waits,
// that thread runs only its descendants, which is the rule for tied tasks and is right for all.
#pragma once

#include <boost/intrusive/list.hpp>
#include <cstdlib>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "sim/engine/happens_before.hpp"
#include "sim/engine/task.hpp"
#include "sim/openmp/controls.hpp"
#include "sim/openmp/dependences.hpp"

namespace shmemlab::sim::openmp {

struct Team;
struct Group;

/// The lists that a task is in while it is ready to run.
struct ReadyLinks {
  ListHook in_team;
  ListHook in_parent;
  ListHook in_group;
};

template <ListHook ReadyLinks::* hook>
using ReadyList =
    boost::intrusive::list<ReadyLinks, boost::intrusive::member_hook<ReadyLinks, ListHook, hook>,
                           boost::intrusive::constant_time_size<false>>;

struct FreeMemory {
  void operator()(std::byte* memory) const { std::free(memory); }
};
/// The variables of a task, which the compiler lays out.
using Storage = std::unique_ptr<std::byte, FreeMemory>;
Storage allocate_storage(std::size_t bytes, std::size_t alignment);

/// A variable that the tasks of a group reduce into, each thread through a copy of its own.
struct Reduction {
  void* shared = nullptr;
  std::size_t bytes = 0;
  std::function<void(void* copy)> initialize;
  std::function<void(void* copy)> combine_and_destroy;
  std::vector<Storage> copies;  ///< By thread number.
};

/// The state of a `taskgroup` construct.
struct Group {
  Task* owner = nullptr;
  Group* outer = nullptr;
  std::size_t unfinished = 0;
  HappensBeforeToken finished;
  bool cancelled = false;
  ReadyList<&ReadyLinks::in_group> ready;
  std::vector<Reduction> reductions;
};

/// An explicit task, or the implicit one of a team's thread.
struct Task : ReadyLinks, std::enable_shared_from_this<Task> {
  Team* team = nullptr;
  Controls controls;
  std::function<void()> body;
  /// Destroys the task's variables, whether or not the body has run.
  std::function<void()> clean_up;
  Storage storage;

  bool is_explicit = false;
  bool is_final = false;
  bool is_deferred = false;
  bool could_run_elsewhere = false;
  bool is_complete = false;
  int open_parts = 1;  ///< Its body, and the event of a detached task.

  std::shared_ptr<Task> self;  ///< Keeps it alive until it is complete.
  std::shared_ptr<Task> parent;
  Task* interrupted = nullptr;  ///< What its thread was running before.
  Group* member_of = nullptr;
  std::vector<std::unique_ptr<Group>> open_groups;

  /// Holds what the task happens after, and once it has ended its own work too.
  HappensBeforeToken order;
  std::vector<Dependence> dependences;  ///< Only in a checked run.
  std::size_t blockers = 0;
  std::vector<std::shared_ptr<Task>> successors;

  std::size_t unfinished_children = 0;
  HappensBeforeToken finished_children;
  MetDependences met_dependences;
  ReadyList<&ReadyLinks::in_parent> ready_children;
  Dependences children_dependences;

  /// The group that its new children join.
  [[nodiscard]] Group* group() const {
    return open_groups.empty() ? member_of : open_groups.back().get();
  }
};

/// A child of the running task. The caller must submit it, begin it or discard it.
Task& new_task(bool is_final);
void discard(Task& task);
/// Runs the task now or later. If it is not `deferrable`, that is before this returns.
void submit(Task& task, std::span<const Dependence> dependences, bool deferrable = true);
/// The caller runs the task's code itself, between these two.
void begin_undeferred(Task& task);
void end_undeferred(Task& task);
/// Ends one of the task's open parts.
void finish_part(Task& task);

/// Runs one of the team's ready tasks, if there is one. Only a thread in a barrier may call it.
bool run_any_task(Team& team);
void wait_for_children();
void wait_for_dependences(std::span<const Dependence> dependences);
void yield_to_children();

Group& begin_group();
void end_group();
/// Whether the task's parallel region, or a group that it is in, has been cancelled.
bool is_cancelled(const Task& task);
/// The running thread's copy of a reduction's variable, or null if no open group reduces it.
void* reduction_copy(const void* variable);

}  // namespace shmemlab::sim::openmp
