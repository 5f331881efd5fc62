#include "sim/transport/collective_order.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "sim/gpu/grid.hpp"
#include "sim/gpu/names.hpp"
#include "sim/hip/order.hpp"
#include "sim/transport/collective_matcher.hpp"
#include "sim/transport/events.hpp"
#include "src/backend/misuse.hpp"
#include "src/core/team.hpp"
#include "src/pe/wording.hpp"

namespace shmemlab::sim {
namespace {

/// Where a kernel thread is, and how many barriers it has passed at each level.
struct Place {
  std::uint64_t kernel = 0;  ///< Zero for a stream's own call.
  std::uint64_t grid_barriers = 0;
  std::uint64_t group = 0;
  std::uint64_t group_barriers = 0;
  unsigned wave = 0;
  std::uint64_t library_call = 0;  ///< Lanes that are in the same one make it at once.
  unsigned lane = 0;
};

struct DeviceCall {
  Call call;
  std::string caller;
  hip::Stamp stamp;
  Place place;  ///< When the call ended.
  /// When the call ended, on the clock of abi::FlagReads. Zero until then.
  std::uint64_t ended = 0;
  std::uint32_t bookmark = 0;  ///< The race detector's bookmark of the call's end.
};

using LatestCalls = std::map<CollectiveQueueKey, DeviceCall>;

Place place_of(const gpu::Wave* wave) {
  if (wave == nullptr) return {};
  const gpu::Group& group = *wave->group;
  return {group.grid->serial, group.grid->grid_barriers_passed,
          group.number,       group.barriers_passed,
          wave->number,       wave->call.serial,
          wave->lane};
}

bool ordered_in_kernel(const Place& earlier, const Place& now) {
  if (earlier.grid_barriers != now.grid_barriers) return true;
  return earlier.group == now.group &&
         (earlier.group_barriers != now.group_barriers || earlier.wave == now.wave);
}

bool in_lock_step(const Place& earlier, const Place& now) {
  return now.kernel != 0 && earlier.lane != now.lane &&
         std::tie(earlier.kernel, earlier.group, earlier.wave, earlier.library_call) ==
             std::tie(now.kernel, now.group, now.wave, now.library_call);
}

/// The last read of a possible flag that may have ordered the thread after something outside its
/// kernel.
std::uint64_t last_flag_read_before(const Task& self) {
  const gpu::Wave* wave = self.wave;
  if (wave == nullptr) return self.process->last_flag_read;
  const gpu::Grid& grid = *wave->group->grid;
  std::uint64_t last = std::max(grid.flag_read_before_start, wave->group->last_flag_read);
  if (grid.grid_barriers_passed == 0) return last;
  for (const gpu::Group& group : grid.groups) last = std::max(last, group.last_flag_read);
  return last;
}

bool is_ordered(const DeviceCall& earlier, const DeviceCall& mine, const Task& self) {
  if (is_observed<events::OrderAsked>()) {
    bool follows = false;
    publish(events::OrderAsked{earlier.bookmark, follows});
    return follows;
  }
  if (self.wave != nullptr && earlier.place.kernel == mine.place.kernel) {
    return ordered_in_kernel(earlier.place, mine.place) ||
           self.wave->group->last_flag_read >= earlier.ended;
  }
  return ordered_before(earlier.stamp, mine.stamp) || last_flag_read_before(self) >= earlier.ended;
}

void check_order(const Task& self, const DeviceCall& earlier, const DeviceCall& mine,
                 const Group& team) {
  const bool at_once = earlier.ended == 0 || in_lock_step(earlier.place, mine.place);
  if (!at_once && is_ordered(earlier, mine, self)) return;
  const std::string other = call_at(earlier.call);
  if (at_once) {
    fatal_misuse(mine.call, Rule::concurrent_collectives, "{} is still in {}, also on {}",
                 earlier.caller, other, describe(team));
  }
  misuse(mine.call, Rule::unordered_collectives,
         "{} called {}, also on {}\nnothing orders the two calls, so they can run at once",
         earlier.caller, other, describe(team));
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
    participate();
    return note_flag_read();
  }
  const gpu::Wave* wave = self.wave;
  DeviceCall mine{call, wave != nullptr ? gpu::name_of(*wave) : "another stream of the PE",
                  hip::current_stamp(), place_of(wave)};
  LatestCalls& latest = PerProcess<LatestCalls>::of(process);
  const CollectiveQueueKey key = queue_key_of(process.pe, call, collective.group);
  if (const auto earlier = latest.find(key); earlier != latest.end()) {
    check_order(self, earlier->second, mine, collective.group);
    mine.bookmark = earlier->second.bookmark;
  }
  latest[key] = std::move(mine);
  participate();
  // Through the other members, the caller may now be ordered after calls on other teams.
  note_flag_read();
  if (const auto own = latest.find(key); own != latest.end()) {
    own->second.place = place_of(wave);
    publish(events::Bookmarked{own->second.bookmark});
    own->second.ended = ++shmemlab_flag_reads.now;
  }
}

void forget_device_collectives(const Process& process) {
  if (LatestCalls* latest = PerProcess<LatestCalls>::if_used(process)) latest->clear();
}

}  // namespace shmemlab::sim
