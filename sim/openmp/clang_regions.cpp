// The calls that clang makes for regions and for synchronisation. Each starts with the construct's
// source location and the caller's number, which we do not need.

#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "sim/openmp/team.hpp"
#include "sim/openmp/waiting.hpp"
#include "sim/system/interpose.hpp"
#include "src/backend/misuse.hpp"

namespace shmemlab::sim::openmp {
namespace {

using Outlined = void (*)();

template <std::size_t>
using Word = void*;

/// The code of a region. It takes two thread numbers, and then a word for each variable it uses.
class RegionCode {
 public:
  RegionCode(const Call& call, Outlined function, int count, va_list list) : function_(function) {
    const auto words = static_cast<std::size_t>(count);
    if (words > most) {
      fatal_misuse(call, Rule::unsupported, "the region uses {} outer variables; the limit is {}",
                   words, most);
    }
    words_.resize(words <= few ? few : most);
    for (std::size_t i = 0; i < words; ++i) words_[i] = va_arg(list, void*);
  }

  void operator()() const {
    if (words_.size() == few) return call_with(std::make_index_sequence<few>());
    call_with(std::make_index_sequence<most>());
  }

 private:
  static constexpr std::size_t few = 16;
  static constexpr std::size_t most = 512;

  // The caller removes the arguments on every ABI of ours, so more than enough do no harm.
  template <std::size_t... index>
  __attribute__((no_sanitize("address", "undefined"))) void call_with(
      std::index_sequence<index...> /*indices*/) const {
    int number = this_member().number;
    void* const* words = words_.data();
    reinterpret_cast<void (*)(int*, int*, Word<index>...)>(function_)(&number, &number,
                                                                      words[index]...);
  }

  Outlined function_;
  std::vector<void*> words_;
};

Cancellable construct_of(int kind) {
  constexpr int parallel = 1;
  constexpr int taskgroup = 4;
  if (kind == parallel) return Cancellable::parallel;
  return kind == taskgroup ? Cancellable::taskgroup : Cancellable::worksharing;
}

/// Asks the thread to combine its values under a lock. The seed thus picks the order.
int begin_reduction() {
  enter_critical("omp reduction", this_team().reduction_lock, "the reduction's lock");
  return 1;
}

}  // namespace

SHMEMLAB_EXPORT int __kmpc_global_thread_num(void*) { return 0; }

SHMEMLAB_EXPORT void __kmpc_fork_call(void*, int count, Outlined function, ...) {
  va_list list;
  va_start(list, function);
  const RegionCode code({"omp parallel", __builtin_return_address(0)}, function, count, list);
  va_end(list);
  run_parallel(code);
}

SHMEMLAB_EXPORT void __kmpc_fork_teams(void*, int count, Outlined function, ...) {
  va_list list;
  va_start(list, function);
  const RegionCode code({"omp teams", __builtin_return_address(0)}, function, count, list);
  va_end(list);
  run_league(code);
}

SHMEMLAB_EXPORT void __kmpc_serialized_parallel(void*, int) { begin_serial_region(); }
SHMEMLAB_EXPORT void __kmpc_end_serialized_parallel(void*, int) { end_region(); }

SHMEMLAB_EXPORT void __kmpc_push_num_threads(void*, int, int threads) {
  thread_state().requested_threads = threads;
}

SHMEMLAB_EXPORT void __kmpc_push_num_teams(void*, int, int teams, int thread_limit) {
  thread_state().requested_teams = teams;
  thread_state().requested_thread_limit = thread_limit;
}

SHMEMLAB_EXPORT void __kmpc_set_thread_limit(void*, int, int limit) {
  if (limit > 0) this_task().controls.thread_limit = limit;
}

/// There are no places to bind threads to.
SHMEMLAB_EXPORT void __kmpc_push_proc_bind(void*, int, int) {}

SHMEMLAB_EXPORT void __kmpc_barrier(void*, int) { barrier(); }
SHMEMLAB_EXPORT int __kmpc_cancel_barrier(void*, int) { return barrier() ? 1 : 0; }

SHMEMLAB_EXPORT int __kmpc_cancel(void*, int, int kind) {
  return cancel(construct_of(kind)) ? 1 : 0;
}

SHMEMLAB_EXPORT int __kmpc_cancellationpoint(void*, int, int kind) {
  return cancellation_point(construct_of(kind)) ? 1 : 0;
}

/// All threads see every store at once. But a flush is how a loop polls a plain variable.
SHMEMLAB_EXPORT void __kmpc_flush(void*) {
  publish(events::MemoryFenced{});
  if (is_emulating()) count_read("omp flush", nullptr, 0);
}

SHMEMLAB_EXPORT int __kmpc_masked(void*, int, int filter) {
  return this_member().number == filter ? 1 : 0;
}
SHMEMLAB_EXPORT void __kmpc_end_masked(void*, int) {}
SHMEMLAB_EXPORT int __kmpc_master(void*, int) { return this_member().number == 0 ? 1 : 0; }
SHMEMLAB_EXPORT void __kmpc_end_master(void*, int) {}
SHMEMLAB_EXPORT int __kmpc_single(void*, int) { return take_single() ? 1 : 0; }
SHMEMLAB_EXPORT void __kmpc_end_single(void*, int) {}

SHMEMLAB_EXPORT void __kmpc_copyprivate(void*, int, std::size_t, void* variables,
                                        void (*copy)(void* to, void* from), int ran_single) {
  Team& team = this_team();
  if (ran_single != 0) team.broadcast = variables;
  if (barrier()) return;
  if (ran_single == 0) threads::call_program(copy, variables, team.broadcast);
  barrier();
}

SHMEMLAB_EXPORT void __kmpc_critical(void*, int, int* name) {
  enter_critical("omp critical", *name, "the critical section");
}

SHMEMLAB_EXPORT void __kmpc_critical_with_hint(void* location, int thread, int* name, unsigned) {
  __kmpc_critical(location, thread, name);
}

SHMEMLAB_EXPORT void __kmpc_end_critical(void*, int, int* name) { leave_critical(*name); }

// clang adds the barrier after a reduction itself, so the two forms are the same.
SHMEMLAB_EXPORT int __kmpc_reduce() { return begin_reduction(); }
SHMEMLAB_EXPORT int __kmpc_reduce_nowait() { return begin_reduction(); }
SHMEMLAB_EXPORT void __kmpc_end_reduce() { leave_critical(this_team().reduction_lock); }
SHMEMLAB_EXPORT void __kmpc_end_reduce_nowait() { leave_critical(this_team().reduction_lock); }

SHMEMLAB_EXPORT void __kmpc_error(void*, int severity, const char* message) {
  constexpr int warning = 1;
  std::fprintf(stderr, "OpenMP %s: %s\n", severity == warning ? "warning" : "error",
               message != nullptr ? message : "an error directive was reached");
  if (severity != warning) std::abort();
}

}  // namespace shmemlab::sim::openmp
