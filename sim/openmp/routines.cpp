// The omp_* routines that read and set the state of the runtime.

#include <algorithm>
#include <chrono>

#include "sim/openmp/team.hpp"
#include "sim/openmp/waiting.hpp"

using namespace shmemlab::sim;
using namespace shmemlab::sim::openmp;

namespace {

/// The host's number, which follows those of the devices.
constexpr int host = 0;

Controls& controls() { return this_task().controls; }

/// Null if there is no such level.
const Member* ancestor(int level) {
  const Member* member = &this_member();
  if (level < 0 || level > member->team.level) return nullptr;
  while (member->team.level != level) member = member->team.forker;
  return member;
}

}  // namespace

void omp_set_num_threads(int threads) { controls().threads = std::max(threads, 1); }
int omp_get_num_threads() { return this_team().size; }
int omp_get_max_threads() { return controls().threads; }
int omp_get_thread_num() {
  publish(events::TiedToThread{});
  return this_member().number;
}
int omp_get_num_procs() { return processors; }
int omp_get_thread_limit() { return controls().thread_limit; }
int omp_in_parallel() { return this_team().active_level > 0 ? 1 : 0; }
void omp_set_dynamic(int dynamic) { controls().dynamic = dynamic != 0; }
int omp_get_dynamic() { return controls().dynamic ? 1 : 0; }
int omp_get_cancellation() { return environment().cancellation ? 1 : 0; }

void omp_set_schedule(omp_sched_t kind, int chunk) {
  const unsigned plain = kind & ~omp_sched_monotonic;
  if (plain < omp_sched_static || plain > omp_sched_auto) return;
  controls().schedule = {static_cast<omp_sched_t>(plain),
                         static_cast<std::uint64_t>(std::max(chunk, 0)), plain != kind};
}

void omp_get_schedule(omp_sched_t* kind, int* chunk) {
  const Schedule& schedule = controls().schedule;
  *kind = schedule.monotonic ? static_cast<omp_sched_t>(schedule.kind | omp_sched_monotonic)
                             : schedule.kind;
  *chunk = std::max(static_cast<int>(schedule.chunk), schedule.kind == omp_sched_static ? 0 : 1);
}

void omp_set_nested(int nested) {
  int& levels = controls().max_active_levels;
  levels = nested != 0 ? supported_levels : std::min(levels, 1);
}

int omp_get_nested() { return controls().max_active_levels > 1 ? 1 : 0; }

void omp_set_max_active_levels(int levels) {
  if (levels >= 0) controls().max_active_levels = std::min(levels, supported_levels);
}

int omp_get_max_active_levels() { return controls().max_active_levels; }
int omp_get_supported_active_levels() { return supported_levels; }
int omp_get_level() { return this_team().level; }
int omp_get_active_level() { return this_team().active_level; }

int omp_get_ancestor_thread_num(int level) {
  const Member* member = ancestor(level);
  return member == nullptr ? -1 : member->number;
}

int omp_get_team_size(int level) {
  const Member* member = ancestor(level);
  return member == nullptr ? -1 : member->team.size;
}

int omp_get_num_teams() { return this_team().contention->league_size; }
int omp_get_team_num() { return this_team().contention->number; }
void omp_set_num_teams(int teams) { environment().teams = std::max(teams, 0); }
int omp_get_max_teams() { return environment().teams; }
void omp_set_teams_thread_limit(int threads) {
  environment().teams_thread_limit = std::max(threads, 0);
}
int omp_get_teams_thread_limit() { return environment().teams_thread_limit; }

int omp_in_final() { return this_task().is_final ? 1 : 0; }
int omp_in_explicit_task() { return this_task().is_explicit ? 1 : 0; }
int omp_get_max_task_priority() { return environment().max_task_priority; }

void omp_fulfill_event(omp_event_handle_t event) {
  finish_part(*reinterpret_cast<openmp::Task*>(event));
  step();
}

omp_proc_bind_t omp_get_proc_bind() { return omp_proc_bind_false; }
int omp_get_num_places() { return 0; }
int omp_get_place_num() { return -1; }
int omp_get_place_num_procs(int /*place*/) { return 0; }
void omp_get_place_proc_ids(int /*place*/, int* /*ids*/) {}
int omp_get_partition_num_places() { return 0; }
void omp_get_partition_place_nums(int* /*places*/) {}

int omp_get_num_devices() { return 0; }
int omp_get_device_num() { return host; }
int omp_get_initial_device() { return host; }
int omp_is_initial_device() { return 1; }
void omp_set_default_device(int device) { controls().default_device = device; }
int omp_get_default_device() { return controls().default_device; }

// A runtime may keep its resources, and idle threads cost nothing here.
int omp_pause_resource_all(omp_pause_resource_t /*kind*/) { return omp_get_level() == 0 ? 0 : -1; }
int omp_pause_resource(omp_pause_resource_t kind, int device) {
  return device == host ? omp_pause_resource_all(kind) : -1;
}

double omp_get_wtime() {
  const Time now =
      is_emulating() ? read_clock(__func__) : std::chrono::steady_clock::now().time_since_epoch();
  return std::chrono::duration<double>(now).count();
}

double omp_get_wtick() { return std::chrono::duration<double>(Time(1)).count(); }
