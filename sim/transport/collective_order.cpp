#include "sim/transport/collective_order.hpp"

#include <map>
#include <optional>

#include "sim/gpu/grid.hpp"
#include "sim/gpu/names.hpp"
#include "sim/transport/collective_matcher.hpp"
#include "sim/transport/events.hpp"
#include "src/backend/misuse.hpp"
#include "src/core/team.hpp"
#include "src/pe/wording.hpp"

namespace shmemlab::sim {
namespace {

/// A call of the library that the active lanes of a wave make at once.
struct WaveCall {
  std::uint64_t kernel = 0;
  std::uint64_t group = 0;
  unsigned wave = 0;
  std::uint64_t serial = 0;

  bool operator==(const WaveCall&) const = default;
};

struct DeviceCall {
  Call call;
  std::string caller;
  std::optional<WaveCall> within;  ///< None for a stream's own call.
  unsigned lane = 0;
  bool has_ended = false;
  std::uint32_t bookmark = 0;  ///< The race detector's bookmark of the call's end.
};

using LatestCalls = std::map<CollectiveQueueKey, DeviceCall>;

DeviceCall device_call(const Call& call, const gpu::Wave* wave) {
  if (wave == nullptr) return {call, "another stream of the PE"};
  const gpu::Group& group = *wave->group;
  return {call, gpu::name_of(*wave),
          WaveCall{group.grid->serial, group.number, wave->number, wave->call.serial}, wave->lane};
}

void check_order(const DeviceCall& earlier, const DeviceCall& mine, const Group& team) {
  const bool in_lock_step =
      mine.within && mine.within == earlier.within && mine.lane != earlier.lane;
  if (!earlier.has_ended || in_lock_step) {
    fatal_misuse(mine.call, Rule::concurrent_collectives, "{} is still in {}, also on {}",
                 earlier.caller, call_at(earlier.call), describe(team));
  }
  bool follows = true;
  publish(events::OrderAsked{earlier.bookmark, follows});
  if (follows) return;
  misuse(mine.call, Rule::unordered_collectives,
         "{} called {}, also on {}\nnothing orders the two calls, so they can run at once",
         earlier.caller, call_at(earlier.call), describe(team));
}

}  // namespace

void participate_in_order(const Task& self, const Call& call, const Collective& collective,
                          FunctionRef<void()> participate) {
  const Process& process = *self.process;
  if (!call.on_device) {
    LatestCalls* latest = PerProcess<LatestCalls>::if_used(process);
    if (latest != nullptr && collective.kind == CollectiveKind::destroy_team) {
      latest->erase(queue_key_of(process.pe, {.on_device = true}, collective.group));
    }
    return participate();
  }
  DeviceCall mine = device_call(call, self.wave);
  LatestCalls& latest = PerProcess<LatestCalls>::of(process);
  const CollectiveQueueKey key = queue_key_of(process.pe, call, collective.group);
  if (const auto earlier = latest.find(key); earlier != latest.end()) {
    check_order(earlier->second, mine, collective.group);
    mine.bookmark = earlier->second.bookmark;
  }
  latest[key] = std::move(mine);
  participate();
  if (const auto own = latest.find(key); own != latest.end()) {
    publish(events::Bookmarked{own->second.bookmark});
    own->second.has_ended = true;
  }
}

void forget_device_collectives(const Process& process) {
  if (LatestCalls* latest = PerProcess<LatestCalls>::if_used(process)) latest->clear();
}

}  // namespace shmemlab::sim
