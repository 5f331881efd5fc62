#include "sim/clocks/clocks.hpp"

#include <sys/resource.h>
#include <sys/times.h>
#include <unistd.h>

#include <algorithm>

#include "sim/engine/task.hpp"
#include "sim/hooks/polling.hpp"
#include "sim/system/interpose.hpp"

namespace shmemlab::sim::libc {
namespace {

using namespace std::chrono_literals;
using std::chrono::seconds;

/// 2025-01-01 00:00:00 UTC.
constexpr seconds job_start_date = 1'735'689'600s;
/// Not zero, which programs take for a time that was never set.
constexpr seconds job_start_uptime = 100s;

/// What the clock shows when the job starts.
seconds origin_of(clockid_t clock) {
  switch (clock) {
    case CLOCK_REALTIME:
    case CLOCK_REALTIME_COARSE:
    case CLOCK_REALTIME_ALARM:
    case CLOCK_TAI: return job_start_date;
    case CLOCK_MONOTONIC:
    case CLOCK_MONOTONIC_RAW:
    case CLOCK_MONOTONIC_COARSE:
    case CLOCK_BOOTTIME:
    case CLOCK_BOOTTIME_ALARM: return job_start_uptime;
    default: return 0s;  // Processor time.
  }
}

Time reading(const char* call, clockid_t clock) { return origin_of(clock) + read_clock(call); }

/// Negative ids are those of clock_getcpuclockid.
bool is_virtual(clockid_t clock) { return running_task != nullptr && clock <= CLOCK_TAI; }

}  // namespace

Time virtual_deadline(clockid_t clock, const timespec& moment) {
  const seconds::rep origin = origin_of(clock).count();
  if (moment.tv_sec < origin) return Time::zero();
  return to_duration(timespec{moment.tv_sec - origin, moment.tv_nsec});
}

Time to_duration(const timespec& duration) {
  constexpr seconds longest = std::chrono::floor<seconds>(later(Time::zero(), never));
  return std::min(seconds(duration.tv_sec), longest) + Time(duration.tv_nsec);
}

Time to_duration(const timeval& duration) {
  return later(to_duration(timespec{duration.tv_sec, 0}),
               std::chrono::microseconds(duration.tv_usec));
}

timespec to_timespec(Time duration) { return {duration / 1s, (duration % 1s).count()}; }
timeval to_timeval(Time duration) { return {duration / 1s, duration % 1s / 1us}; }

bool is_valid(const timespec& duration) {
  return duration.tv_sec >= 0 && duration.tv_nsec >= 0 && Time(duration.tv_nsec) < 1s;
}

}  // namespace shmemlab::sim::libc

using namespace shmemlab::sim;
using namespace shmemlab::sim::libc;

// The program's calls come here, through sim/startup. A sanitizer's own go to the system:
// its allocator reads the clock while it holds a lock, and no other thread may run then.
SHMEMLAB_EXPORT int shmemlab_clock_gettime(clockid_t clock, timespec* now) noexcept {
  if (!is_virtual(clock)) return SHMEMLAB_SYSTEM(clock_gettime)(clock, now);
  *now = to_timespec(reading("clock_gettime", clock));
  return 0;
}

SHMEMLAB_EXPORT int clock_getres(clockid_t clock, timespec* resolution) noexcept {
  if (!is_virtual(clock)) return SHMEMLAB_SYSTEM(clock_getres)(clock, resolution);
  if (resolution != nullptr) *resolution = to_timespec(Time(1));
  return 0;
}

SHMEMLAB_EXPORT int gettimeofday(timeval* now, void* zone) noexcept {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(gettimeofday)(now, zone);
  *now = to_timeval(reading(__func__, CLOCK_REALTIME));
  if (zone != nullptr) *static_cast<struct timezone*>(zone) = {};
  return 0;
}

SHMEMLAB_EXPORT std::time_t time(std::time_t* copy) noexcept {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(time)(copy);
  const std::time_t now = reading(__func__, CLOCK_REALTIME) / 1s;
  if (copy != nullptr) *copy = now;
  return now;
}

SHMEMLAB_EXPORT int timespec_get(timespec* now, int base) noexcept {
  if (running_task == nullptr || base != TIME_UTC) return SHMEMLAB_SYSTEM(timespec_get)(now, base);
  *now = to_timespec(reading(__func__, CLOCK_REALTIME));
  return base;
}

SHMEMLAB_EXPORT std::clock_t clock() noexcept {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(clock)();
  return read_clock(__func__) / (Time(1s) / CLOCKS_PER_SEC);
}

SHMEMLAB_EXPORT std::clock_t times(tms* used) noexcept {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(times)(used);
  const Time tick = Time(1s) / sysconf(_SC_CLK_TCK);
  const Time now = read_clock(__func__);
  if (used != nullptr) *used = {.tms_utime = now / tick};
  return (origin_of(CLOCK_MONOTONIC) + now) / tick;
}

SHMEMLAB_EXPORT int getrusage(int who, rusage* usage) noexcept {
  const int result = SHMEMLAB_SYSTEM(getrusage)(who, usage);
  if (running_task == nullptr || result != 0) return result;
  *usage = {};
  if (who != RUSAGE_CHILDREN) usage->ru_utime = to_timeval(read_clock(__func__));
  return 0;
}
