// The calls that clang makes for tasks.

#include <cstring>
#include <new>

#include "sim/openmp/team.hpp"
#include "sim/openmp/waiting.hpp"
#include "sim/system/interpose.hpp"
#include "src/backend/misuse.hpp"

namespace shmemlab::sim::openmp {

using threads::call_program;

namespace {

struct Record;
using Routine = int (*)(int thread, Record* record);

/// How clang's record of a task begins. Its private variables follow.
struct Record {
  void* shared_variables;
  Routine routine;
  int part;  ///< An untied task's routine runs a part at a time, and submits itself for the next.
  Routine destroy;
};

enum Flags : int { final_flag = 2, has_destructors = 8 };

/// The runtime's own data for a task, which lies just before its Record.
struct alignas(64) Header {
  Task* task;
  int flags;
  std::size_t record_bytes;
  std::size_t shared_bytes;
  bool has_next_part;
};

Header& header_of(Record* record) { return reinterpret_cast<Header*>(record)[-1]; }
Task& task_of(Record* record) { return *header_of(record).task; }

void run_remaining_parts(Record* record) {
  while (std::exchange(header_of(record).has_next_part, false)) {
    call_program(record->routine, 0, record);
  }
}

Record* new_record(int flags, std::size_t record_bytes, std::size_t shared_bytes, Routine routine) {
  Task& task = new_task((flags & final_flag) != 0);
  const std::size_t shared_offset = align_up(record_bytes, alignof(std::max_align_t));
  task.storage = allocate_storage(sizeof(Header) + shared_offset + shared_bytes, alignof(Header));
  auto* header = new (task.storage.get()) Header{&task, flags, record_bytes, shared_bytes, false};
  auto* record = new (header + 1) Record{byte_at(header + 1, shared_offset), routine, 0, nullptr};
  task.body = [record] {
    header_of(record).has_next_part = true;
    run_remaining_parts(record);
  };
  if ((flags & has_destructors) != 0) {
    task.clean_up = [record] { call_program(record->destroy, 0, record); };
  }
  return record;
}

Record* copy_of(Record* pattern) {
  const Header& header = header_of(pattern);
  Record* copy =
      new_record(header.flags, header.record_bytes, header.shared_bytes, pattern->routine);
  void* shared_variables = copy->shared_variables;
  std::memcpy(copy, pattern, header.record_bytes);
  copy->shared_variables =
      std::memcpy(shared_variables, pattern->shared_variables, header.shared_bytes);
  return copy;
}

struct DependClause {
  enum Flags : std::uint8_t { in = 1, inoutset = 8, all_memory = 128 };
  std::uintptr_t address;
  std::size_t bytes;
  std::uint8_t flags;
};

std::vector<Dependence> dependences_of(int count, const DependClause* clauses) {
  using Kind = Dependence::Kind;
  std::vector<Dependence> dependences;
  for (const DependClause& clause : std::span(clauses, static_cast<std::size_t>(count))) {
    Kind kind = Kind::write;
    if (clause.flags == DependClause::in) kind = Kind::read;
    if (clause.flags == DependClause::inoutset) kind = Kind::write_set;
    if ((clause.flags & DependClause::all_memory) != 0) kind = Kind::all_memory;
    dependences.push_back({clause.address, kind});
  }
  return dependences;
}

struct ReductionClause {
  void* shared;
  void* original;
  std::size_t bytes;
  void (*initialize)(void* copy, void* original);
  void (*destroy)(void* copy);
  void (*combine)(void* shared, void* copy);
  std::uint32_t flags;
};

Group* add_reductions(Group& group, int count, const ReductionClause* clauses) {
  for (const ReductionClause& clause : std::span(clauses, static_cast<std::size_t>(count))) {
    const auto initialize = [clause](void* copy) {
      std::memset(copy, 0, clause.bytes);
      void* original = clause.original != nullptr ? clause.original : clause.shared;
      if (clause.initialize != nullptr) call_program(clause.initialize, copy, original);
    };
    const auto finish = [clause](void* copy) {
      call_program(clause.combine, clause.shared, copy);
      if (clause.destroy != nullptr) call_program(clause.destroy, copy);
    };
    group.reductions.push_back({clause.shared, clause.bytes, initialize, finish, {}});
  }
  return &group;
}

}  // namespace

SHMEMLAB_EXPORT void* __kmpc_omp_task_alloc(void*, int, int flags, std::size_t record_bytes,
                                            std::size_t shared_bytes, Routine routine) {
  return new_record(flags, record_bytes, shared_bytes, routine);
}

/// With no device, a target region is a task of the host.
SHMEMLAB_EXPORT void* __kmpc_omp_target_task_alloc(void*, int, int flags, std::size_t record_bytes,
                                                   std::size_t shared_bytes, Routine routine) {
  return new_record(flags, record_bytes, shared_bytes, routine);
}

SHMEMLAB_EXPORT int __kmpc_omp_task(void*, int, void* task) {
  auto* record = static_cast<Record*>(task);
  if (&task_of(record) == &this_task()) {
    header_of(record).has_next_part = true;
  } else {
    submit(task_of(record), {});
  }
  return 0;
}

SHMEMLAB_EXPORT int __kmpc_omp_task_with_deps(void*, int, void* task, int count,
                                              const void* clauses) {
  submit(task_of(static_cast<Record*>(task)),
         dependences_of(count, static_cast<const DependClause*>(clauses)));
  return 0;
}

SHMEMLAB_EXPORT void __kmpc_omp_task_begin_if0(void*, int, void* task) {
  begin_undeferred(task_of(static_cast<Record*>(task)));
}

SHMEMLAB_EXPORT void __kmpc_omp_task_complete_if0(void*, int, void* task) {
  auto* record = static_cast<Record*>(task);
  run_remaining_parts(record);
  end_undeferred(task_of(record));
}

SHMEMLAB_EXPORT void __kmpc_omp_wait_deps(void*, int, int count, const void* clauses) {
  wait_for_dependences(dependences_of(count, static_cast<const DependClause*>(clauses)));
}

SHMEMLAB_EXPORT void __kmpc_omp_taskwait_deps_51(void*, int, int count, const void* clauses, int,
                                                 void*, int nowait) {
  submit(new_task(false), dependences_of(count, static_cast<const DependClause*>(clauses)),
         nowait != 0);
}

SHMEMLAB_EXPORT int __kmpc_omp_taskwait(void*, int) {
  wait_for_children();
  return 0;
}

SHMEMLAB_EXPORT int __kmpc_omp_taskyield(void*, int, int) {
  yield_to_children();
  return 0;
}

/// Affinity is a hint, and all memory is equally near.
SHMEMLAB_EXPORT int __kmpc_omp_reg_task_with_affinity() { return 0; }

SHMEMLAB_EXPORT void* __kmpc_task_allow_completion_event(void*, int, void* record) {
  Task& task = task_of(static_cast<Record*>(record));
  ++task.open_parts;
  return &task;
}

SHMEMLAB_EXPORT void __kmpc_taskgroup(void*, int) { begin_group(); }
SHMEMLAB_EXPORT void __kmpc_end_taskgroup(void*, int) { end_group(); }

/// `lower` and `upper` point into the pattern. `clause` is 1 for grainsize and 2 for num_tasks.
SHMEMLAB_EXPORT void __kmpc_taskloop_5(void*, int, void* task, int deferrable,
                                       const std::int64_t* lower, const std::int64_t* upper,
                                       std::int64_t step, int nogroup, int clause,
                                       std::uint64_t value, int strict,
                                       void (*construct)(void* copy, void* pattern, int is_last)) {
  auto* pattern = static_cast<Record*>(task);
  const Iterations iterations = Iterations::through(*lower, *upper, step);
  const Grain grain{clause == 1 ? value : 0, clause == 2 ? value : 0, strict != 0};
  if (nogroup == 0) begin_group();
  for_each_grain(iterations.count, grain, [&](Chunk chunk) {
    Record* copy = copy_of(pattern);
    const auto set = [&](const std::int64_t* field, std::uint64_t iteration) {
      const auto bound = iterations.at<std::int64_t>(iteration);
      std::memcpy(byte_at(copy, address_of(field) - address_of(pattern)), &bound, sizeof bound);
    };
    set(lower, chunk.begin);
    set(upper, chunk.end - 1);
    if (construct != nullptr) {
      call_program(construct, static_cast<void*>(copy), task,
                   chunk.end == iterations.count ? 1 : 0);
    }
    submit(task_of(copy), {}, deferrable != 0);
  });
  discard(task_of(pattern));
  if (nogroup == 0) end_group();
}

SHMEMLAB_EXPORT void __kmpc_taskloop(void* location, int thread, void* task, int deferrable,
                                     const std::int64_t* lower, const std::int64_t* upper,
                                     std::int64_t step, int nogroup, int clause,
                                     std::uint64_t value, void (*construct)(void*, void*, int)) {
  __kmpc_taskloop_5(location, thread, task, deferrable, lower, upper, step, nogroup, clause, value,
                    0, construct);
}

SHMEMLAB_EXPORT void* __kmpc_taskred_init(int, int count, const void* clauses) {
  return add_reductions(*this_task().group(), count, static_cast<const ReductionClause*>(clauses));
}

// With `reduction(task, ...)`, each thread's tasks reduce into that thread's own copy.
SHMEMLAB_EXPORT void* __kmpc_taskred_modifier_init(void*, int, int, int count,
                                                   const void* clauses) {
  return add_reductions(begin_group(), count, static_cast<const ReductionClause*>(clauses));
}

SHMEMLAB_EXPORT void __kmpc_task_reduction_modifier_fini(void*, int, int) { end_group(); }

SHMEMLAB_EXPORT void* __kmpc_task_reduction_get_th_data(int, void*, void* variable) {
  if (void* copy = reduction_copy(variable)) return copy;
  fatal_misuse({"omp task", __builtin_return_address(0)}, Rule::bad_argument,
               "no enclosing construct reduces the variable that in_reduction names");
}

}  // namespace shmemlab::sim::openmp
