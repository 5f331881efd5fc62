// How much memory each host goes through before it comes back to the same data. That decides which
// of its caches can still hold the data, however short each transfer is.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

#include "src/support/bits.hpp"

namespace shmemlab::sim::timing {

class WorkingSets {
 public:
  explicit WorkingSets(int pes) : hosts_(static_cast<std::size_t>(pes)) {}

  /// Returns the bytes that the PE has gone through since it last began at `start`, or zero if it
  /// never has.
  std::size_t touch(int pe, const void* start, std::size_t bytes) {
    constexpr std::size_t most_places = std::size_t{1} << 20U;
    if (last_touches_.size() > most_places) last_touches_.clear();
    Host& host = hosts_[static_cast<std::size_t>(pe)];
    std::size_t& last =
        last_touches_.try_emplace({pe, address_of(start)}, host.gone_through).first->second;
    host.latest = host.gone_through - last;
    last = host.gone_through;
    host.gone_through += bytes;
    return host.latest;
  }

  /// What touch() has last returned for the PE.
  [[nodiscard]] std::size_t latest(int pe) const {
    return hosts_[static_cast<std::size_t>(pe)].latest;
  }

 private:
  struct Host {
    std::size_t gone_through = 0;
    std::size_t latest = 0;
  };

  std::vector<Host> hosts_;
  std::map<std::pair<int, std::uintptr_t>, std::size_t> last_touches_;
};

}  // namespace shmemlab::sim::timing
