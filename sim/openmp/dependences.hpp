// The order that `depend` clauses put sibling tasks in.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "sim/engine/happens_before.hpp"

namespace shmemlab::sim::openmp {

struct Task;

struct Dependence {
  /// `mutexinoutset` counts as `write`: the order of creation is one of those that it allows.
  enum class Kind : std::uint8_t { read, write, write_set, all_memory };
  std::uintptr_t address = 0;
  Kind kind = Kind::write;
};

class Dependences {
 public:
  /// Makes `task` a successor of the earlier tasks that it must follow.
  void add(Task& task, Dependence dependence);
  void clear() { *this = {}; }

 private:
  using Tasks = std::vector<std::shared_ptr<Task>>;

  /// The tasks in `latest` may run side by side, and all follow those in `before`.
  struct History {
    Dependence::Kind kind = Dependence::Kind::write;
    Tasks latest;
    Tasks before;
  };

  std::map<std::uintptr_t, History> by_address_;
  Tasks all_memory_;  ///< At most one, which every later task with a dependence follows.
};

/// For the race detector: what a task's complete children have released, for the later ones that
/// depend on them.
class MetDependences {
 public:
  void add(const HappensBeforeToken& done, Dependence dependence);
  void pass_to(HappensBeforeToken& order, Dependence dependence);

 private:
  struct Users {
    HappensBeforeToken writers;
    HappensBeforeToken all;
  };

  std::map<std::uintptr_t, Users> by_address_;
  Users everywhere_;  ///< Its writers are the tasks that depend on all memory.
};

}  // namespace shmemlab::sim::openmp
