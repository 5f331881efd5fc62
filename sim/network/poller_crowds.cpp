#include "sim/network/poller_crowds.hpp"

#include <cstring>

#include "sim/abi/abi.hpp"

namespace shmemlab::sim {
namespace {

/// With fewer repeated reads on their way to a PE, each is sent.
constexpr std::size_t smallest_crowd = 8;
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
      pes_(static_cast<std::size_t>(scheduler.options().pes)) {}

bool PollerCrowds::begin_read(const Task& self, const RemoteRead& read) {
  const Process& process = *self.process;
  const PeState& pe = pes_[process.index()];
  // A member that another thread of its PE ended could not wake the next.
  if (shmemlab_loop_turned != abi::LoopTurn::repeats || read.bytes > sizeof(std::uint64_t) ||
      pe.last_word != read.word.address || pe.last_target != read.word.process ||
      time_.own_time(self) > pe.last_reply || &process.tasks.front() != &process.tasks.back() ||
      time_.has_polled_remotely_for_long(self))
    return false;
  ++pes_[read.word.process->index()].repeats_on_their_way;
  return true;
}

void PollerCrowds::end_read(const Task& self, const RemoteRead& read, FineTime replied) {
  PeState& pe = pes_[self.process->index()];
  pe.last_word = read.word.address;
  pe.last_target = read.word.process;
  pe.last_reply = replied;
  if (read.bytes <= sizeof(std::uint64_t)) pe.last_value = value_of(read);
}

void PollerCrowds::await_turn(Task& self, const RemoteRead& read, const timing::Request& request) {
  const Key key{read.word.process, read.word.address,
                compares(read) ? std::optional(read.atomic->expected) : std::nullopt};
  const std::size_t repeats = pes_[read.word.process->index()].repeats_on_their_way--;
  const std::uint64_t seen = pes_[self.process->index()].last_value;
  const std::uint64_t value = value_of(read);
  if (scheduler_.frozen() || would_change(read, value) || (value != seen && !compares(read)) ||
      (repeats < smallest_crowd && !crowds_.contains(key)))
    return;

  Crowd& crowd = crowds_[key];
  const auto place = crowd.members.insert(crowd.members.end(), &self);
  fabric_.add_poller(request);
  if (place != crowd.members.begin()) {
    self.state = Task::State::suspended;
    scheduler_.suspend(self, &read.wait);
  }
  // A signal wakes a member out of its turn.
  const bool is_first = place == crowd.members.begin();
  if (is_first) {
    const FineTime period = fabric_.polling_period(request, time_.now());
    if (await_news(self, crowd, read, seen, period) || crowd.spacing == FineTime{})
      crowd.spacing = period / static_cast<double>(crowd.members.size() + 1);
    time_.wait_until(self, time_.own_time(self) + crowd.spacing);
  }
  fabric_.remove_poller(request);
  crowd.members.erase(place);
  if (crowd.members.empty()) {
    crowds_.erase(key);
  } else if (is_first) {
    scheduler_.wake(*crowd.members.front());
  }
}

bool PollerCrowds::await_news(Task& self, Crowd& crowd, const RemoteRead& read, std::uint64_t seen,
                              FineTime period) {
  const Watch watch{read.word.process->watchers, read.word.address, read.bytes};
  for (bool has_waited = false;; has_waited = true) {
    const std::uint64_t value = value_of(read);
    if (crowd.settled != value) crowd.settled.reset();
    if (would_change(read, value) || (value != seen && (!compares(read) || crowd.settled)))
      return has_waited;
    if (value != seen) {
      const Time deadline = later(time_.now(), whole(attempts_to_settle * period));
      if (!time_.watch_until(self, watch, read.wait, deadline)) crowd.settled = value;
      continue;
    }
    scheduler_.wait_as_poller(self, watch, read.wait);
    // It has been given a turn in a round, in case its loop ends by itself.
    if (value_of(read) == seen) return true;
  }
}

}  // namespace shmemlab::sim
