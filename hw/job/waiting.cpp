#include "hw/process/waiting.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "hw/job/job.hpp"
#include "hw/process/reports.hpp"
#include "src/backend/limits.hpp"

namespace shmemlab::hw {
namespace {

using namespace std::chrono_literals;

constexpr auto spinning_time = 30us;
constexpr auto slow_yield = 1ms;

/// A wait that the watchdog can see.
class ListedWait {
 public:
  ListedWait(const Call& call, FunctionRef<std::string()> what) : call_(call), what_(what) {
    const std::lock_guard lock(mutex);
    all().push_back(this);
  }
  ~ListedWait() {
    const std::lock_guard lock(mutex);
    std::erase(all(), this);
  }
  ListedWait(const ListedWait&) = delete;
  ListedWait& operator=(const ListedWait&) = delete;

  [[nodiscard]] Clock::duration age() const { return Clock::now() - since_; }
  [[nodiscard]] std::string describe() const {
    return fmt::format("in {}, {}", describe_call(call_), what_());
  }

  static inline std::mutex mutex;
  /// Oldest first.
  static std::vector<const ListedWait*>& all() {
    static auto& waits = *new std::vector<const ListedWait*>;
    return waits;
  }

 private:
  const Call& call_;
  FunctionRef<std::string()> what_;
  Clock::time_point since_ = Clock::now();
};

bool serve_network() {
  return the_job != nullptr && the_job->network && the_job->network->try_progress();
}

}  // namespace

// A yield hands a process that computes the core for its whole time slice, while a sleeper gets it
// back as soon as it wakes. So after a slow yield, the thread sleeps instead for a while.
void Backoff::pause() {
  thread_local Clock::time_point yields_from;
  const Clock::time_point now = Clock::now();
  if (turns_++ == 0) idle_since_ = now;
  const Clock::duration idle = now - idle_since_;
  if (idle >= limits::busy_time || now < yields_from) {
    return std::this_thread::sleep_for(std::clamp<Clock::duration>(idle / 16, 1us, longest_sleep_));
  }
  // A yield is a system call, which would add to the latency of whatever comes meanwhile.
  if (idle < spinning_time && the_job != nullptr && !the_job->crowded)
    return __builtin_ia32_pause();
  std::this_thread::yield();
  if (const Clock::duration taken = Clock::now() - now; taken > slow_yield)
    yields_from = now + (8 * taken);
}

void wait_until(const Call& call, FunctionRef<bool()> done, FunctionRef<std::string()> what) {
  // A spinning PE would keep the core from the one that it waits for.
  for (unsigned spins = the_job == nullptr || the_job->crowded ? 1 : 256; spins-- > 0;
       __builtin_ia32_pause()) {
    if (done()) return;
    serve_network();
  }
  const ListedWait listed(call, what);
  for (Backoff backoff(1ms); !done();) serve_network() ? backoff.reset() : backoff.pause();
}

void note_polling() {
  if (!serve_network() && the_job->crowded) std::this_thread::yield();
}

Clock::duration longest_wait() {
  const std::lock_guard lock(ListedWait::mutex);
  return ListedWait::all().empty() ? Clock::duration{} : ListedWait::all().front()->age();
}

std::vector<std::string> describe_waits() {
  const std::lock_guard lock(ListedWait::mutex);
  std::vector<std::string> lines;
  for (const ListedWait* wait : ListedWait::all()) lines.push_back(wait->describe());
  return lines;
}

}  // namespace shmemlab::hw
