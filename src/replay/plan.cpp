#include "src/replay/plan.hpp"
#include <algorithm>

#include "src/replay/payload.hpp"

namespace shmemlab::replay {
namespace {

using trace::Event;
using trace::Flags;
using trace::Kind;

void make_atomic(Event& event, trace::Place word, AtomicOp op, bool fetches) {
  event.dest = word;
  event.source = {};
  const trace::Request& old = event.request;
  event.request = {.kind = Kind::atomic,
                   .type = Scalar::uint64,
                   .op = static_cast<std::uint8_t>(op),
                   .flags = old.flags & Flags::rocshmem,
                   .peer = old.peer,
                   .operand = 1,
                   .bytes = sizeof(std::uint64_t)};
  event.request.set(Flags::fetches, fetches);
}

}  // namespace

Plan::Plan(const trace::Input& input, std::optional<int> only_pe)
    : survey(input),
      reader_(input),
      only_pe_(only_pe),
      pes_(only_pe ? 1 : static_cast<std::size_t>(input.description().pes)) {}

std::uint32_t Plan::counters() const {
  return static_cast<std::uint32_t>(survey.catalog().objects.size());
}

std::uint64_t& Plan::writes_to(int pe, std::size_t counter) {
  return writes_[(static_cast<std::size_t>(pe) * survey.awaited.size()) + counter];
}

trace::Place Plan::count_write(int pe, std::size_t counter) {
  ++writes_to(pe, counter);
  return {counters(), counter * sizeof(std::uint64_t)};
}

void Plan::add(Step&& step) {
  const int pe = step.event.actor.pe;
  if (only_pe_ && pe != *only_pe_) return;
  pes_[only_pe_ ? 0 : static_cast<std::size_t>(pe)].steps.push_back(std::move(step));
  ++steps_left_;
}

std::optional<Step> Plan::take(int pe) {
  std::deque<Step>& steps = pes_[only_pe_ ? 0 : static_cast<std::size_t>(pe)].steps;
  if (steps.empty()) return std::nullopt;
  std::optional<Step> step(std::move(steps.front()));
  steps.pop_front();
  --steps_left_;
  return step;
}

void Plan::add_collective(Step&& step) {
  Event& event = step.event;
  const Triplet team = survey.catalog().teams[event.team].members;
  const int rank = team.rank_of(event.actor.pe);
  if (rank == no_pe) return;
  // The replay has one job, however many the trace has.
  if (event.kind() == Kind::finalize) event.request.kind = Kind::barrier;
  auto& queue = collectives_[{event.team, event.on_device(), event.has(Flags::nbi)}];
  std::vector<Step>& arrived = queue.join(static_cast<std::size_t>(rank)).collective;
  arrived.push_back(std::move(step));
  if (std::ssize(arrived) < team.size) return;
  for (Step& member : arrived) add(std::move(member));
  queue.close_oldest();
}

void Plan::add_write(Step&& step) {
  Event& event = step.event;
  trace::Request& request = event.request;
  const auto peer = static_cast<int>(request.peer);
  const auto& awaited = survey.awaited;
  if (const auto signal = awaited.find(event.signal);
      signal != awaited.end() && event.kind() == Kind::put) {
    event.signal = count_write(peer, signal->second);
    request.op = static_cast<std::uint8_t>(AtomicOp::add);
    request.operand = 1;
  }
  const Shape shape = request.shape();
  const std::size_t extent = shape.dest_extent();
  const trace::Place end{event.dest.object, saturating_add(event.dest.offset, extent)};
  auto word = extent != 0 ? awaited.lower_bound(word_at(event.dest)) : awaited.end();
  if (word == awaited.end() || word->first >= end) return add(std::move(step));
  // Longer data is sent as it was, and the counters follow it.
  const bool is_data =
      event.kind() == Kind::put && (extent > trace::word_bytes || event.has(Flags::signals));
  const bool fetches = event.has(Flags::fetches) && !event.has(Flags::nbi);
  Step count = step;
  count.event.list.clear();
  if (is_data) {
    count.pause = 0;
    add(std::move(step));
  }
  for (; word != awaited.end() && word->first < end; ++word) {
    make_atomic(count.event, count_write(peer, word->second), AtomicOp::add, fetches);
    add(Step(count));
    count.pause = 0;
  }
}

void Plan::add_lock(Step&& step) {
  Event& event = step.event;
  const int taken = locks_taken_by(event);
  if (survey.locks_are_safe && taken != 0) {
    locks_held_ += taken;
    if (taken > 0) event.request.kind = Kind::set_lock;
  } else {
    event.request.peer = 0;
    make_atomic(event, event.dest, AtomicOp::fetch, true);
  }
  add(std::move(step));
}

// A test that failed is left out: the loop that it was in ends with one that is a wait here.
void Plan::add_read(Step&& step) {
  const Event& read = step.event;
  if (!read.is_condition()) return add_lock(std::move(step));
  Step wait{.pause = step.pause};
  for_each_value_seen(read, [&](std::size_t index, std::uint64_t /*bits*/) {
    const auto word = survey.awaited.find(
        word_at({read.dest.object, read.dest.offset + (index * read.request.bytes)}));
    if (word == survey.awaited.end()) return;
    Event& event = wait.event;
    event.number = read.number;
    event.actor = read.actor;
    event.site = read.site;
    event.dest = {counters(), word->second * sizeof(std::uint64_t)};
    event.request = {.kind = Kind::wait,
                     .type = Scalar::uint64,
                     .op = static_cast<std::uint8_t>(Comparison::ge),
                     .flags = read.request.flags & Flags::rocshmem,
                     .operand = writes_to(read.actor.pe, word->second),
                     .bytes = sizeof(std::uint64_t)};
    add(Step(wait));
    wait.pause = 0;
  });
}

bool Plan::read_event() {
  Event* event = reader_.next();
  while (!reads_.empty() && (event == nullptr || reads_.begin()->first < event->begun.order))
    add_read(std::move(reads_.extract(reads_.begin()).mapped()));
  if (event == nullptr) return false;

  Step step{std::move(*event)};
  const Event& own = step.event;
  const Kind kind = own.kind();
  if (!only_pe_ && kind != Kind::kernel) {
    PeState& pe = pes_[static_cast<std::size_t>(own.actor.pe)];
    if (kind != Kind::initialize) step.pause = std::max(own.begun.time - pe.busy_until, 0L);
    pe.busy_until = std::max(pe.busy_until, own.ended.value_or(own.begun).time);
  }
  if (own.team == 0 && own.meets_team()) return true;
  ++calls;
  if (own.is_one_sided() || own.is_collective()) bytes += own.bytes();
  const bool only_reads =
      kind == Kind::get || (kind == Kind::atomic && own.request.atomic().op == AtomicOp::fetch);
  if (own.meets_team()) {
    add_collective(std::move(step));
  } else if (own.is_one_sided() && !only_reads) {
    add_write(std::move(step));
  } else if (kind == Kind::clear_lock) {
    add_lock(std::move(step));
  } else if (own.is_condition() || kind == Kind::set_lock || kind == Kind::test_lock) {
    if (own.ended) reads_.emplace(own.delivered.value_or(*own.ended).order, std::move(step));
  } else if (kind == Kind::test_collective) {
    step.event.request.kind = Kind::wait_collective;
    if (own.outcome.result != 0) add(std::move(step));
  } else if (kind > Kind::kernel) {
    add(std::move(step));
  }
  return true;
}

void Plan::extend() {
  for (std::size_t events = 0; !complete_ && (events < events_a_batch || locks_held_ != 0);
       ++events)
    complete_ = !read_event();
}

}  // namespace shmemlab::replay
