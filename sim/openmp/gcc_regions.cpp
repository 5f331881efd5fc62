// The calls that GCC makes for regions, loops and synchronisation. Bounds here end before their
// limit.

#include <algorithm>

#include "sim/openmp/team.hpp"
#include "sim/openmp/waiting.hpp"
#include "sim/system/interpose.hpp"

namespace shmemlab::sim::openmp {

using threads::call_program;

namespace {

using Body = void (*)(void* variables);
using Unsigned = unsigned long long;

struct UnnamedLocks {
  int critical = 0;
  int atomic = 0;
};

UnnamedLocks& unnamed_locks() {
  static constinit UnnamedLocks outside;
  return is_emulating() ? PerProcess<UnnamedLocks>::current() : outside;
}

void parallel(unsigned threads, FunctionRef<void()> body) {
  thread_state().requested_threads = static_cast<int>(threads);
  run_parallel(body);
}

template <class T>
Schedule chunked(omp_sched_t kind, T chunk) {
  return {kind, static_cast<std::uint64_t>(std::max<T>(chunk, 0))};
}

Schedule runtime_schedule() { return this_task().controls.schedule; }

/// The value just after the chunk's last, which unlike the next iteration's cannot overflow.
template <class T>
T end_of(const Iterations& iterations, Chunk chunk) {
  if (chunk.end != iterations.count) return iterations.at<T>(chunk.end);
  const T last = iterations.at<T>(chunk.end - 1);
  return static_cast<std::int64_t>(iterations.step) > 0 ? last + 1 : last - 1;
}

template <class T>
bool next(T* begin, T* end) {
  const Chunk chunk = next_chunk();
  if (chunk.empty()) return false;
  const Iterations& iterations = this_member().loop.loop->iterations;
  *begin = iterations.at<T>(chunk.begin);
  *end = end_of<T>(iterations, chunk);
  return true;
}

template <class T>
bool start(const Iterations& iterations, const Schedule& schedule, bool ordered, T* begin, T* end) {
  begin_loop(iterations, schedule, ordered);
  return next(begin, end);
}

void parallel_loop(Body body, void* variables, unsigned threads, const Iterations& iterations,
                   const Schedule& schedule) {
  parallel(threads, [&] {
    begin_loop(iterations, schedule, false);
    call_program(body, variables);
  });
}

constexpr Schedule one_at_a_time{omp_sched_dynamic, 1};

Cancellable gcc_construct_of(int kind) {
  constexpr int parallel_kind = 1;
  constexpr int taskgroup_kind = 8;
  if (kind == parallel_kind) return Cancellable::parallel;
  return kind == taskgroup_kind ? Cancellable::taskgroup : Cancellable::worksharing;
}

}  // namespace

#define DEFINE_NEXT(name) \
  SHMEMLAB_EXPORT bool GOMP_loop_##name##_next(long* begin, long* end) { \
    return next(begin, end); \
  } \
  SHMEMLAB_EXPORT bool GOMP_loop_ull_##name##_next(Unsigned* begin, Unsigned* end) { \
    return next(begin, end); \
  }

#define DEFINE_LOOP(name, kind, ordered) \
  DEFINE_NEXT(name) \
  SHMEMLAB_EXPORT bool GOMP_loop_##name##_start(long first, long limit, long step, long chunk, \
                                                long* begin, long* end) { \
    return start(Iterations::until(first, limit, step), chunked(kind, chunk), ordered, begin, \
                 end); \
  } \
  SHMEMLAB_EXPORT bool GOMP_loop_ull_##name##_start(bool, Unsigned first, Unsigned limit, \
                                                    Unsigned step, Unsigned chunk, \
                                                    Unsigned* begin, Unsigned* end) { \
    return start(Iterations::until(first, limit, step), chunked(kind, chunk), ordered, begin, \
                 end); \
  }

#define DEFINE_RUNTIME_LOOP(name, ordered) \
  DEFINE_NEXT(name) \
  SHMEMLAB_EXPORT bool GOMP_loop_##name##_start(long first, long limit, long step, long* begin, \
                                                long* end) { \
    return start(Iterations::until(first, limit, step), runtime_schedule(), ordered, begin, end); \
  } \
  SHMEMLAB_EXPORT bool GOMP_loop_ull_##name##_start( \
      bool, Unsigned first, Unsigned limit, Unsigned step, Unsigned* begin, Unsigned* end) { \
    return start(Iterations::until(first, limit, step), runtime_schedule(), ordered, begin, end); \
  }

#define DEFINE_UNORDERED_LOOP(name, kind) \
  DEFINE_LOOP(name, kind, false) \
  SHMEMLAB_EXPORT void GOMP_parallel_loop_##name(Body body, void* variables, unsigned threads, \
                                                 long first, long limit, long step, long chunk) { \
    parallel_loop(body, variables, threads, Iterations::until(first, limit, step), \
                  chunked(kind, chunk)); \
  }

#define DEFINE_UNORDERED_RUNTIME_LOOP(name) \
  DEFINE_RUNTIME_LOOP(name, false) \
  SHMEMLAB_EXPORT void GOMP_parallel_loop_##name(Body body, void* variables, unsigned threads, \
                                                 long first, long limit, long step) { \
    parallel_loop(body, variables, threads, Iterations::until(first, limit, step), \
                  runtime_schedule()); \
  }

DEFINE_UNORDERED_LOOP(static, omp_sched_static)
DEFINE_UNORDERED_LOOP(dynamic, omp_sched_dynamic)
DEFINE_UNORDERED_LOOP(nonmonotonic_dynamic, omp_sched_dynamic)
DEFINE_UNORDERED_LOOP(guided, omp_sched_guided)
DEFINE_UNORDERED_LOOP(nonmonotonic_guided, omp_sched_guided)
DEFINE_UNORDERED_RUNTIME_LOOP(runtime)
DEFINE_UNORDERED_RUNTIME_LOOP(nonmonotonic_runtime)
DEFINE_UNORDERED_RUNTIME_LOOP(maybe_nonmonotonic_runtime)
DEFINE_LOOP(ordered_static, omp_sched_static, true)
DEFINE_LOOP(ordered_dynamic, omp_sched_dynamic, true)
DEFINE_LOOP(ordered_guided, omp_sched_guided, true)
DEFINE_RUNTIME_LOOP(ordered_runtime, true)

SHMEMLAB_EXPORT void GOMP_loop_end() { barrier(); }
SHMEMLAB_EXPORT bool GOMP_loop_end_cancel() { return barrier(); }
SHMEMLAB_EXPORT void GOMP_loop_end_nowait() {}
SHMEMLAB_EXPORT void GOMP_ordered_start() { begin_ordered(); }
SHMEMLAB_EXPORT void GOMP_ordered_end() { end_ordered(); }

/// Sections are numbered from one.
SHMEMLAB_EXPORT unsigned GOMP_sections_next() {
  const Chunk chunk = next_chunk();
  return chunk.empty() ? 0 : static_cast<unsigned>(chunk.end);
}

SHMEMLAB_EXPORT unsigned GOMP_sections_start(unsigned count) {
  begin_loop({.count = count}, one_at_a_time, false);
  return GOMP_sections_next();
}

SHMEMLAB_EXPORT void GOMP_parallel_sections(Body body, void* variables, unsigned threads,
                                            unsigned count) {
  parallel_loop(body, variables, threads, {.count = count}, one_at_a_time);
}

SHMEMLAB_EXPORT void GOMP_sections_end() { barrier(); }
SHMEMLAB_EXPORT bool GOMP_sections_end_cancel() { return barrier(); }
SHMEMLAB_EXPORT void GOMP_sections_end_nowait() {}

SHMEMLAB_EXPORT void GOMP_parallel(Body body, void* variables, unsigned threads) {
  parallel(threads, [&] { call_program(body, variables); });
}

SHMEMLAB_EXPORT void GOMP_teams_reg(Body body, void* variables, int teams, int thread_limit) {
  thread_state().requested_teams = teams;
  thread_state().requested_thread_limit = thread_limit;
  run_league([&] { call_program(body, variables); });
}

SHMEMLAB_EXPORT void GOMP_barrier() { barrier(); }
SHMEMLAB_EXPORT bool GOMP_barrier_cancel() { return barrier(); }

SHMEMLAB_EXPORT bool GOMP_cancellation_point(int kind) {
  return cancellation_point(gcc_construct_of(kind));
}

SHMEMLAB_EXPORT bool GOMP_cancel(int kind, bool condition) {
  return condition ? cancel(gcc_construct_of(kind)) : GOMP_cancellation_point(kind);
}

SHMEMLAB_EXPORT bool GOMP_single_start() { return take_single(); }

/// Null for the thread that runs the `single`.
SHMEMLAB_EXPORT void* GOMP_single_copy_start() {
  if (take_single()) return nullptr;
  barrier();
  return this_team().broadcast;
}

SHMEMLAB_EXPORT void GOMP_single_copy_end(void* variables) {
  this_team().broadcast = variables;
  barrier();
}

SHMEMLAB_EXPORT void GOMP_critical_name_start(int* name) {
  enter_critical("omp critical", *name, "the critical section");
}
SHMEMLAB_EXPORT void GOMP_critical_name_end(int* name) { leave_critical(*name); }
SHMEMLAB_EXPORT void GOMP_critical_start() { GOMP_critical_name_start(&unnamed_locks().critical); }
SHMEMLAB_EXPORT void GOMP_critical_end() { leave_critical(unnamed_locks().critical); }

SHMEMLAB_EXPORT void GOMP_atomic_start() {
  enter_critical("omp atomic", unnamed_locks().atomic, "the lock of atomic updates");
}
SHMEMLAB_EXPORT void GOMP_atomic_end() { leave_critical(unnamed_locks().atomic); }

}  // namespace shmemlab::sim::openmp
