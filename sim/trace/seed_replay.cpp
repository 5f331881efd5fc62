#include "sim/trace/seed_replay.hpp"

namespace shmemlab::sim::tracing {
namespace {

struct EventPair {
  trace::Event own;
  trace::Event recorded;
};

}  // namespace

std::optional<trace::Result> SeedReplay::begin(LiveCall& live, const Call& call,
                                               const trace::Entry& entry) {
  trace::Event own = comparison_.begin(live, call, entry);
  trace::Event* recorded = next_event(reader_);
  if (recorded == nullptr) {
    if (ran_to_its_end(input_)) comparison_.depart(&own, nullptr);
    return std::nullopt;
  }
  if (own.actor != recorded->actor || !comparison_.matches(own, *recorded))
    comparison_.depart(&own, recorded);
  comparison_.check_sent(own, *recorded);
  comparison_.stop_if_asked(*recorded);
  live.replay_state = std::make_shared<EventPair>(EventPair{std::move(own), std::move(*recorded)});
  return std::nullopt;
}

void SeedReplay::end(LiveCall& live, const trace::Result& result) {
  if (!live.replay_state) return;
  auto& [own, recorded] = *static_cast<EventPair*>(live.replay_state.get());
  comparison_.end(own, result);
  // A non-blocking call has not read anything yet.
  if (!own.has(trace::Flags::nbi)) comparison_.check_results(own, recorded);
}

void SeedReplay::review(Scheduler::Outcome outcome) {
  if (outcome != Scheduler::Outcome::interrupted && !comparison_.has_stopped()) {
    if (const trace::Event* missing = next_event(reader_)) comparison_.depart(nullptr, missing);
  }
  comparison_.report_stop();
}

}  // namespace shmemlab::sim::tracing
