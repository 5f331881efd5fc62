// The calls that GCC makes for tasks.

#include <array>
#include <cstring>

#include "sim/openmp/team.hpp"
#include "sim/openmp/waiting.hpp"
#include "sim/system/interpose.hpp"
#include "src/backend/misuse.hpp"

namespace shmemlab::sim::openmp {

using threads::call_program;

namespace {

using Body = void (*)(void* variables);

enum TaskFlags : unsigned {
  gcc_final_flag = 1U << 1U,
  has_dependences = 1U << 3U,
  by_grainsize = 1U << 9U,
  deferrable_loop = 1U << 10U,
  nogroup = 1U << 11U,
  has_reduction = 1U << 12U,
  detached = 1U << 13U,
  strict = 1U << 14U,
};

struct TaskCode {
  Body body;
  void* variables;
  void (*copy)(void* to, void* from);
  long bytes;
  long alignment;
};

Task& new_task_for(const Call& call, const TaskCode& code, unsigned flags) {
  if ((flags & (has_reduction | detached)) != 0) {
    fatal_misuse(call, Rule::unsupported, "task reductions and detached tasks need clang's OpenMP");
  }
  Task& task = new_task((flags & gcc_final_flag) != 0);
  const auto bytes = static_cast<std::size_t>(code.bytes);
  task.storage = allocate_storage(bytes, static_cast<std::size_t>(code.alignment));
  void* variables = task.storage.get();
  if (code.copy != nullptr) {
    call_program(code.copy, variables, code.variables);
  } else if (bytes != 0) {
    std::memcpy(variables, code.variables, bytes);
  }
  task.body = [body = code.body, variables] { call_program(body, variables); };
  return task;
}

/// Counts come first, then the addresses that are written, then those that are read. The longer
/// form starts with a zero.
std::vector<Dependence> dependences_of(const Call& call, const std::uintptr_t* list) {
  const bool longer = list[0] == 0;
  const std::size_t count = longer ? list[1] : list[0];
  if (count == 0) return {};
  const std::size_t writes = longer ? list[2] + list[3] : list[1];
  if (longer && writes + list[4] != count) {
    fatal_misuse(call, Rule::unsupported, "depobj and inoutset need clang's OpenMP");
  }
  std::vector<Dependence> dependences;
  for (const std::uintptr_t address : std::span(list + (longer ? 5 : 2), count)) {
    const bool is_write = dependences.size() < writes;
    dependences.push_back({address, is_write ? Dependence::Kind::write : Dependence::Kind::read});
  }
  return dependences;
}

/// A task's variables start with its bounds.
template <class T>
void task_loop(const Call& call, const TaskCode& code, unsigned flags, std::uint64_t clause,
               const Iterations& iterations) {
  const bool by_size = (flags & by_grainsize) != 0;
  const Grain grain{by_size ? clause : 0, by_size ? 0 : clause, (flags & strict) != 0};
  if ((flags & nogroup) == 0) begin_group();
  for_each_grain(iterations.count, grain, [&](Chunk chunk) {
    Task& task = new_task_for(call, code, flags);
    const std::array bounds{iterations.at<T>(chunk.begin), iterations.at<T>(chunk.end)};
    std::memcpy(task.storage.get(), bounds.data(), sizeof bounds);
    submit(task, {}, (flags & deferrable_loop) != 0);
  });
  if ((flags & nogroup) == 0) end_group();
}

}  // namespace

SHMEMLAB_EXPORT void GOMP_task(Body body, void* variables, void (*copy)(void*, void*), long bytes,
                               long alignment, bool deferrable, unsigned flags,
                               const std::uintptr_t* list) {
  const Call call = SHMEMLAB_THIS_CALL();
  std::vector<Dependence> dependences;
  if ((flags & has_dependences) != 0) dependences = dependences_of(call, list);
  submit(new_task_for(call, {body, variables, copy, bytes, alignment}, flags), dependences,
         deferrable);
}

#define DEFINE_TASK_LOOP(name, T) \
  SHMEMLAB_EXPORT void name(Body body, void* variables, void (*copy)(void*, void*), long bytes, \
                            long alignment, unsigned flags, unsigned long clause, int, T first, \
                            T limit, T step) { \
    task_loop<T>(SHMEMLAB_THIS_CALL(), {body, variables, copy, bytes, alignment}, flags, clause, \
                 Iterations::until(first, limit, step)); \
  }

DEFINE_TASK_LOOP(GOMP_taskloop, long)
DEFINE_TASK_LOOP(GOMP_taskloop_ull, unsigned long long)

SHMEMLAB_EXPORT void GOMP_taskwait() { wait_for_children(); }
SHMEMLAB_EXPORT void GOMP_taskwait_depend(const std::uintptr_t* list) {
  wait_for_dependences(dependences_of(SHMEMLAB_THIS_CALL(), list));
}
SHMEMLAB_EXPORT void GOMP_taskyield() { yield_to_children(); }
SHMEMLAB_EXPORT void GOMP_taskgroup_start() { begin_group(); }
SHMEMLAB_EXPORT void GOMP_taskgroup_end() { end_group(); }

}  // namespace shmemlab::sim::openmp
