#include "sim/network/poller_crowds.hpp"

#include <cmath>
#include <cstring>

#include "sim/abi/abi.hpp"

namespace shmemlab::sim {
namespace {

/// While no more PEs than this spin, each of their attempts is sent.
constexpr std::size_t few_spinning = 8;
/// A lock's word may name its holder. That is no news to those whose compare-and-swap still fails,
/// unless it stays for this many attempts.
constexpr int attempts_to_settle = 16;

std::uint64_t value_of(const RemoteRead& read) {
  std::uint64_t value = 0;
  std::memcpy(&value, read.word.resident(), read.bytes);
  return value;
}

bool would_change(const RemoteRead& read, std::uint64_t value) {
  return read.atomic != nullptr && read.atomic->applied_to(value) != value;
}

bool compares(const RemoteRead& read) {
  return read.atomic != nullptr && read.atomic->op == AtomicOp::compare_swap;
}

}  // namespace

PollerCrowds::PollerCrowds(Scheduler& scheduler, PredictedTime& time, timing::Fabric& fabric)
    : scheduler_(scheduler),
      time_(time),
      fabric_(fabric),
      last_reads_(static_cast<std::size_t>(scheduler.options().pes)) {}

bool PollerCrowds::begin_read(const Task& self, const RemoteRead& read) {
  const Process& process = *self.process;
  LastRead& last = last_reads_[process.index()];
  // A compare-and-swap that fails again for another reason is still the same loop.
  const bool is_idle = shmemlab_loop_turned == abi::LoopTurn::repeats ||
                       (last.repeats && compares(read) && last.expected == read.atomic->expected &&
                        last.value != last.expected);
  // Another thread could set a flag that the loop reads, or end a member that must wake the next.
  last.repeats = is_idle && read.bytes <= sizeof(std::uint64_t) && last.word == read.word.address &&
                 last.target == read.word.process && time_.own_time(self) <= last.replied &&
                 !process.exposed && !time_.has_polled_remotely_for_long(self);
  if (!last.repeats) return false;
  ++spinning_;
  return true;
}

void PollerCrowds::end_read(const Task& self, const RemoteRead& read, FineTime replied) {
  LastRead& last = last_reads_[self.process->index()];
  last.word = read.word.address;
  last.target = read.word.process;
  last.replied = replied;
  last.expected = compares(read) ? read.atomic->expected : 0;
  if (read.bytes <= sizeof(std::uint64_t)) last.value = value_of(read);
}

void PollerCrowds::await_turn(Task& self, const RemoteRead& read, const timing::Request& request) {
  const std::uint64_t value = value_of(read);
  const bool is_news = would_change(read, value) ||
                       (value != last_reads_[self.process->index()].value && !compares(read));
  if (spinning_ > few_spinning && !is_news && !scheduler_.frozen()) {
    const Key key{read.word.process, read.word.address,
                  compares(read) ? std::optional(read.atomic->expected) : std::nullopt};
    const auto crowd = crowds_.try_emplace(key).first;
    fabric_.add_poller(request);
    time_.begin_watching_own_pe(self);
    wait_in_crowd(self, crowd->second, read, request);
    time_.end_watching_own_pe(self);
    fabric_.remove_poller(request);
    if (crowd->second.members.empty()) crowds_.erase(crowd);
  }
  --spinning_;
}

void PollerCrowds::wait_in_crowd(Task& self, Crowd& crowd, const RemoteRead& read,
                                 const timing::Request& request) {
  const FineTime joined = time_.own_time(self);
  crowd.longest_period = std::max(crowd.longest_period, fabric_.polling_period(request, joined));
  const auto place = crowd.members.insert(crowd.members.end(), &self);
  if (place != crowd.members.begin()) {
    self.state = Task::State::suspended;
    scheduler_.suspend(self, &read.wait);
  }
  // A signal or a change in its own PE wakes a member out of its turn.
  if (place != crowd.members.begin()) return static_cast<void>(crowd.members.erase(place));
  const FineTime period = fabric_.polling_period(request, time_.now());
  const std::uint64_t seen = last_reads_[self.process->index()].value;
  const bool has_waited = await_news(self, crowd, read, seen);
  const FineTime spacing = period / static_cast<double>(crowd.members.size() + 1);
  crowd.spacing = has_waited ? spacing : std::min(crowd.spacing, spacing);
  // A lone member's attempts have come at known moments.
  const bool is_lone = has_waited && crowd.members.size() == 1;
  const FineTime now = time_.own_time(self);
  time_.wait_until(
      self, is_lone ? joined + (std::ceil((now - joined) / period) * period) : now + crowd.spacing);
  crowd.members.pop_front();
  if (!crowd.members.empty()) scheduler_.wake(*crowd.members.front());
}

bool PollerCrowds::await_news(Task& self, Crowd& crowd, const RemoteRead& read,
                              std::uint64_t seen) {
  const Watch watch{read.word.process->watchers, read.word.address, read.bytes};
  for (bool has_waited = false;; has_waited = true) {
    if (!time_.still_watches_own_pe(self)) return has_waited;
    const std::uint64_t value = value_of(read);
    if (crowd.settled != value) crowd.settled.reset();
    if (would_change(read, value) || (value != seen && (!compares(read) || crowd.settled)))
      return has_waited;
    if (value != seen) {
      const Time deadline = later(time_.now(), whole(attempts_to_settle * crowd.longest_period));
      if (!time_.watch_until(self, watch, read.wait, deadline)) crowd.settled = value;
      continue;
    }
    scheduler_.wait_as_poller(self, watch, read.wait);
    // It has been given a turn in a round, in case its loop ends by itself.
    if (value_of(read) == seen) return true;
  }
}

}  // namespace shmemlab::sim
