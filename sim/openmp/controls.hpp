// What OpenMP calls internal control variables, and the environment variables that set them.
#pragma once

#include <climits>
#include <cstdint>
#include <vector>

#include "sim/include/omp.h"

namespace shmemlab::sim::openmp {

/// The number of processors that programs see. It is not the machine's own, so that a run repeats
/// anywhere.
inline constexpr int processors = 4;
inline constexpr int supported_levels = 255;

struct Schedule {
  omp_sched_t kind = omp_sched_static;  ///< Without the monotonic flag: every schedule here is.
  std::uint64_t chunk = 0;              ///< Zero if none was given.
  bool monotonic = false;
};

/// The control variables that each task has its own copy of.
struct Controls {
  int threads = processors;
  int thread_limit = INT_MAX;
  int max_active_levels = 1;
  int default_device = 0;
  bool dynamic = false;
  Schedule schedule;
  omp_allocator_handle_t allocator = omp_default_mem_alloc;
};

/// The control variables of a whole PE.
struct Environment {
  /// Ends the job for a bad value.
  Environment();

  Controls initial;
  std::vector<int> threads_by_level;
  bool cancellation = false;
  int max_task_priority = 0;
  int teams = 0;  ///< Zero if unset, as is the next.
  int teams_thread_limit = 0;
};

Environment& environment();

}  // namespace shmemlab::sim::openmp
