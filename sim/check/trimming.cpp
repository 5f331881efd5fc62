// Drops the old values of a flag from which no wait could gain any order.

#include <algorithm>

#include "sim/check/detector.hpp"

namespace shmemlab::sim::check {

// A thread that waits for a collective of the whole job will come after all that the others' only
// threads have done so far.
bool Detector::will_follow(const ActorState& waiter, Identity issuer) {
  const std::vector<const ActorState*>& actors = pes_[issuer.slot.pe].actors;
  return waiter.awaited != nullptr && *waiter.awaited != policy_.pes && actors.size() == 1 &&
         actors.front()->id == issuer;
}

bool Detector::will_see_complete(const ActorState& waiter, const IssuedOperation& operation) {
  return will_follow(waiter, operation.issuer) && waiter.awaited_context == operation.route.context;
}

// A wait gains nothing from a version that it knows to be complete. Only a context's last quiet is
// kept, so each version notes the first that a trimming finds after it.
void Detector::trim(Versions& versions, int pe, std::uint64_t present) {
  if (!versions.is_due_for_trimming()) return;
  // A short list costs less to keep than to join into a clock.
  constexpr std::size_t shortest_looked_ahead = 1024;
  const bool looks_ahead = versions.size() >= shortest_looked_ahead;
  for (Versions::Version& version : versions.unconsumed()) {
    const IssuedOperation& operation = version.operation;
    if (policy_.delivery == Delivery::eager) version.quieted = 0;
    if (version.quieted != never || !operation.issuer.is_main_thread()) continue;
    const Tick quiet = completions_.last_quiet(operation.issuer.slot.pe, operation.route.context);
    if (quiet > operation.tick) version.quieted = quiet;
  }
  const auto is_known = [&](const Versions::Version& version) {
    const IssuedOperation& operation = version.operation;
    const bool is_quieted = version.quieted != never;
    const auto knows_it = [&](const ActorState* waiter) {
      const Clock& known = waiter->view.known;
      if (Clock(known).join(version.folded)) return false;
      if (looks_ahead && (is_quieted ? will_follow(*waiter, operation.issuer)
                                     : will_see_complete(*waiter, operation)))
        return true;
      return (is_quieted &&
              known.includes(operation.issuer, std::max(operation.tick, version.quieted))) ||
             has_state(known.tree, operation.issuer, operation.tick, operation.route,
                       OpState::completed);
    };
    return std::ranges::all_of(pes_[static_cast<std::uint32_t>(pe)].actors, knows_it);
  };
  versions.trim(is_known, present, policy_.delivery);
}

}  // namespace shmemlab::sim::check
