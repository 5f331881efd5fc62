#include "hw/trace/gpu_clock.hpp"
#include <algorithm>

#include "hw/platform/words.hpp"
#include "hw/process/endings.hpp"
#include "hw/trace/shared_trace.hpp"

namespace shmemlab::hw {

using namespace std::chrono_literals;

GpuClock::GpuClock(Gpu& gpu)
    : gpu_(gpu), probe_(gpu.allocate(Gpu::Memory::pinned, sizeof(device::ClockProbe))) {
  add(read_well());
  std::this_thread::sleep_for(20ms);
  add(read_well());
  thread_.start("shmemlab-clock", [this] { keep_reading(); });
}

// The GPU reads its clock between a question and the answer. The launch is the first question.
std::optional<GpuClock::Reading> GpuClock::read() {
  constexpr std::int64_t longest_spin = 500'000;
  device::ClockProbe& probe = *new (probe_.get()) device::ClockProbe;
  std::int64_t asked = monotonic_time();
  if (!gpu_.probe_clock(probe)) return std::nullopt;
  Reading best;
  for (std::uint64_t round = 0;;) {
    const bool ended = platform::load_acquire(&probe.ended) != 0;
    const std::uint64_t ticks =
        round < device::ClockProbe::rounds ? platform::load_acquire(&probe.answers[round]) : 0;
    const std::int64_t now = monotonic_time();
    if (ticks != 0) {
      if (const std::int64_t doubt = (now - asked) / 2; doubt < best.doubt)
        best = {ticks, asked + doubt, doubt};
      asked = now;
      platform::store_relaxed(&probe.asked, ++round);
    } else if (ended) {
      return best;
    } else if (now - asked > longest_spin && !thread_.sleep_for(100us)) {
      return std::nullopt;
    }
  }
}

GpuClock::Reading GpuClock::read_well() {
  constexpr std::int64_t small_doubt = 2'000;
  Reading best;
  for (int tries = 0; tries < 16 && best.doubt > small_doubt; ++tries) {
    const std::optional<Reading> reading = read();
    if (!reading)
      fail("cannot launch a kernel; was the program built for this GPU, with --offload-arch?");
    if (reading->doubt < best.doubt) best = *reading;
  }
  return best;
}

void GpuClock::add(const Reading& reading) {
  constexpr std::size_t readings_for_the_rate = 64;
  const std::lock_guard lock(mutex_);
  readings_.push_back(reading);
  if (readings_.size() > readings_for_the_rate) readings_.pop_front();
  if (const Reading& oldest = readings_.front(); reading.ticks > oldest.ticks) {
    nanoseconds_a_tick_ = static_cast<double>(reading.time - oldest.time) /
                          static_cast<double>(reading.ticks - oldest.ticks);
  }
}

// The rate is good for a part of the time over which it was measured. A reading that was held up
// counts only once the clocks may have drifted as far.
void GpuClock::keep_reading() {
  constexpr std::int64_t longest_pause = 100'000'000;
  constexpr std::int64_t time_to_drift_one = 20'000;
  gpu_.adopt_thread();
  while (thread_.sleep_for(std::chrono::nanoseconds(
      std::min((monotonic_time() - readings_.front().time) / 2, longest_pause)))) {
    const std::optional<Reading> reading = read();
    if (!reading) return;
    const Reading& last = readings_.back();
    if (reading->doubt - last.doubt <= (reading->time - last.time) / time_to_drift_one)
      add(*reading);
  }
}

std::int64_t GpuClock::time_of(std::uint64_t ticks) const {
  const std::lock_guard lock(mutex_);
  const Reading& last = readings_.back();
  const auto since = static_cast<double>(static_cast<std::int64_t>(ticks - last.ticks));
  return last.time + static_cast<std::int64_t>(since * nanoseconds_a_tick_);
}

double GpuClock::nanoseconds_a_tick() const {
  const std::lock_guard lock(mutex_);
  return nanoseconds_a_tick_;
}

}  // namespace shmemlab::hw
