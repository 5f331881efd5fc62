// A kernel's checked calls, as they are carried out with a trace and without.
#pragma once

#include "hw/device/places.hpp"
#include "hw/device/transport.hpp"
#include "src/core/scan.hpp"
#include "src/core/tile.hpp"

namespace shmemlab::device {

struct Transfer {
  Scope scope;
  Direction direction;
  Completion completion;
  ContextHandle context;
  WorldPe target;
  void* dest;
  const void* source;
  Shape shape;

  /// The place that it writes or reads on the target.
  [[nodiscard]] SHMEMLAB_KERNEL_CODE Symmetric place(const Call& call) const {
    return direction == Direction::put
               ? locate(call, "dest", dest, shape.dest_extent(), true, is_me(target))
               : locate(call, "source", source, shape.source_extent(), false, is_me(target));
  }

  /// The calling thread's share.
  SHMEMLAB_KERNEL_CODE void move(const Call& call, const Crew& crew) const {
    const Remote remote{target, place(call)};
    if (direction == Direction::put) {
      Transport::put(remote, source, shape, completion, crew);
    } else {
      Transport::get(dest, remote, shape, completion, crew);
    }
  }

  /// An empty transfer may have any address, and has no barrier. `signal` may be none.
  [[gnu::always_inline]] SHMEMLAB_KERNEL_CODE void carry_out(const Call& call,
                                                             const Signal& signal) const {
    const Crew crew(scope);
    if (shape.block_bytes != 0) {
      move(call, crew);
      crew.converge();
    }
    // The proxy keeps an atomic behind the earlier puts to its target, and a near one releases.
    if (signal.update.signals && crew.rank() == 0)
      Transport::post({target, signal.at}, signal.update);
  }
};

enum class Search : std::uint8_t { wait_all, wait_any, wait_some, wait_for_value, fetch, test_all };

template <class AnyTransport>
[[gnu::always_inline]] SHMEMLAB_KERNEL_CODE inline std::uint64_t carry_out(
    Search search, const AnyTransport& transport, const Condition& condition,
    std::size_t* indices) {
  const Scan scan(transport, condition);
  switch (search) {
    case Search::wait_all: scan.wait_all(); return 1;
    case Search::wait_any: return scan.wait_any(scramble(platform::noise()) >> 1U);
    case Search::wait_some: return scan.wait_some(indices);
    case Search::wait_for_value: return scan.wait_for_value();
    case Search::test_all: return scan.test_all() ? 1 : 0;
    case Search::fetch: break;
  }
  platform::let_others_run();
  return transport.load(condition.variables, sizeof(std::uint64_t));
}

}  // namespace shmemlab::device
