#include "sim/trace/blind_spots.hpp"

#include <utility>

#include "sim/observe/checking.hpp"
#include "src/replay/payload.hpp"

namespace shmemlab::sim::tracing {

BlindSpots::BlindSpots(const trace::Notes& notes, const trace::Catalog& catalog)
    : catalog_(catalog),
      emulated_(notes.description.emulated()),
      always_syncs_outside_(notes.uses_mpi),
      pes_(static_cast<std::size_t>(notes.description.pes)) {}

void BlindSpots::enter() { observe::withhold_races(true); }

bool BlindSpots::orders_all(const trace::Event& event) const {
  using trace::Kind;
  const bool completes = (event.kind() == Kind::barrier && event.context == 0) ||
                         event.kind() == Kind::finalize ||
                         (event.kind() >= Kind::allocate && event.kind() <= Kind::deallocate);
  return completes &&
         static_cast<std::size_t>(catalog_.teams[event.team].members.size) == pes_.size();
}

// If a flag's earlier value would have met the condition too, the program must have reset the flag
// by a store. The replay lacks that store, so the detector cannot tell which write the call has
// waited for.
void BlindSpots::note_flags_seen(const trace::Event& event) {
  auto& last_seen = pes_[static_cast<std::size_t>(event.actor.pe)].last_seen;
  replay::for_each_value_seen(event, [&](std::size_t index, std::uint64_t bits) {
    const trace::Place flag{event.dest.object, event.dest.offset + (index * event.request.bytes)};
    if (replay::meets(event, index, std::exchange(last_seen[flag], bits))) enter();
  });
}

void BlindSpots::begin(const trace::Event& event) {
  using trace::Kind;
  if (orders_all(event)) return;
  const PeState& own = pes_[static_cast<std::size_t>(event.actor.pe)];
  if (event.has(trace::Flags::heard) || event.kind() == Kind::tile) enter();
  if (event.is_condition()) note_flags_seen(event);
  if (emulated_) return;
  always_syncs_outside_ =
      always_syncs_outside_ || (event.kind() == Kind::pointer && event.outcome.result != 0);
  if (always_syncs_outside_ || own.may_poll_until > barriers_) enter();
  const bool writes_flag = event.kind() == Kind::atomic || event.has(trace::Flags::signals) ||
                           (event.kind() == Kind::put && event.bytes() <= sizeof(std::uint64_t));
  if (writes_flag)
    pes_[static_cast<std::size_t>(event.request.peer)].may_poll_until = barriers_ + 1;
}

void BlindSpots::end(const trace::Event& event) {
  if (!orders_all(event)) return;
  // The first to leave knows that all have come.
  if (++pes_[static_cast<std::size_t>(event.actor.pe)].barriers <= barriers_) return;
  ++barriers_;
  observe::withhold_races(false);
}

}  // namespace shmemlab::sim::tracing
