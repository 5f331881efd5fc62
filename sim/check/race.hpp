// What the detector finds.
#pragma once

#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <boost/smart_ptr/intrusive_ref_counter.hpp>
#include <string>

#include "sim/check/knowledge.hpp"
#include "sim/check/rules.hpp"

namespace shmemlab::sim::check {

template <class T>
using Counted = boost::intrusive_ref_counter<T, boost::thread_unsafe_counter>;

/// How a report names an actor, or all lanes of a kernel.
struct Persona : Counted<Persona> {
  explicit Persona(const event::Start& start)
      : name(start.name), is_stream(start.is_stream), is_request(start.is_request) {}
  explicit Persona(const event::Launch& launch)
      : name(launch.name), grid(launch.grid), block(launch.block), wave_size(launch.wave_size) {}

  std::string name;
  bool is_stream = false;
  bool is_request = false;
  abi::Extent grid;
  abi::Extent block;
  unsigned wave_size = 0;
};

/// When an access happens, compared with the call that makes it.
enum class Timing : std::uint8_t {
  at_once,
  fenceable,  ///< Before a quiet, and before what is issued on its route after a fence.
  unfenceable,
};

struct Deed {
  Site site;
  Manner manner;
  Timing timing = Timing::at_once;
  Route route;  ///< Of a one-sided operation.
  boost::intrusive_ptr<const Persona> persona;
};

/// What keeps the earlier access from being before the later one.
enum class Gap : std::uint8_t {
  unsynchronized,
  incomplete,  ///< The call is before it, and the operation may not be over.
  outlived,    ///< The same, and the kernel that made the call has ended.
  unacquired,  ///< A flag was seen, by a read that is too weak.
  unready,     ///< Another member may start a collective's write before it.
  unshared,    ///< Only some of the waves that make a group's call are after it.
};

struct Race {
  struct Party {
    const Deed& deed;
    Identity who;
  };

  Address address = 0;
  Party earlier;
  Party later;
  Conflict conflict = Conflict::plain;
  Gap gap = Gap::unsynchronized;
  bool predates_actor = false;  ///< The earlier access was made before the later's actor started.
};

}  // namespace shmemlab::sim::check
