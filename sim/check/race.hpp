// A race, as the detector hands it to its sink.
#pragma once

#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <boost/smart_ptr/intrusive_ref_counter.hpp>
#include <optional>
#include <string>
#include <vector>

#include "sim/check/clock.hpp"
#include "sim/check/rules.hpp"

namespace shmemlab::sim::check {

template <class T>
using Counted = boost::intrusive_ref_counter<T, boost::thread_unsafe_counter>;

/// How a report names an actor, or all lanes of a kernel.
struct ActorLabel : Counted<ActorLabel> {
  explicit ActorLabel(const event::Start& start)
      : name(start.name), is_stream(start.is_stream), is_request(start.is_request) {}
  explicit ActorLabel(const event::Launch& launch)
      : name(launch.name),
        grid(launch.grid),
        block(launch.block),
        wave_size(launch.wave_size),
        launch_site(launch.site) {}

  /// Whether the work-group has ended, and none of its waves ever released a clock.
  [[nodiscard]] bool is_sealed(std::uint32_t group) const {
    return group < sealed_groups.size() && sealed_groups[group];
  }

  std::string name;
  bool is_stream = false;
  bool is_request = false;
  abi::Extent grid;
  abi::Extent block;
  unsigned wave_size = 0;
  const void* launch_site = nullptr;
  mutable std::vector<bool> sealed_groups;
};

/// When an access happens, compared with the call that makes it.
enum class Timing : std::uint8_t {
  at_once,
  fenceable,  ///< Before a quiet, and before what is issued on its route after a fence.
  unfenceable,
};

struct AccessInfo {
  [[no_unique_address]] Site site;  ///< The next members lie in its padding.
  AccessKind kind;
  Timing timing = Timing::at_once;
  Route route;  ///< Only for a one-sided operation.
  boost::intrusive_ptr<const ActorLabel> label;
  std::uint64_t trace_step = 0;  ///< Policy::trace_steps at the time of the access.
};

/// Why the earlier access does not happen before the later one.
enum class RaceCause : std::uint8_t {
  unsynchronized,
  /// The earlier call happens before it, but that operation may not have completed.
  incomplete,
  outlived,    ///< As `incomplete`, and the kernel that made the call has ended.
  unacquired,  ///< A flag was seen, by a read that is too weak.
  unready,     ///< Another member may write a collective's result before the earlier access.
  /// The earlier access happens before only some of the waves that make a work-group's call.
  unshared,
  lock_step,  ///< Only the lock-step of one wave orders the two.
};

struct Race {
  struct Side {
    const AccessInfo& access;
    Identity identity;
  };

  /// A flag that was written after the earlier access, and seen before the later one.
  struct Flag {
    const AccessInfo* write = nullptr;
    const AccessInfo* read = nullptr;
    std::uint64_t value = 0;
  };

  Address address = 0;
  Side earlier;
  Side later;
  Conflict conflict = Conflict::plain;
  RaceCause cause = RaceCause::unsynchronized;
  bool predates_actor = false;  ///< The earlier access was made before the later's actor started.
  std::optional<Flag> flag;
  int early_member = every_pe;  ///< For RaceCause::unready, the PE that may call first.
};

}  // namespace shmemlab::sim::check
