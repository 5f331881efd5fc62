#include "tools/trace/traffic.hpp"

#include <algorithm>
#include <utility>

#include "src/support/bits.hpp"

namespace shmemlab::trace::inspect {

void Traffic::insert(const Pair& pair) {
  Pair& sum = pairs_[(std::uint64_t{pair.from} << 32U) | pair.to];
  sum = {pair.from, pair.to, sum.calls + pair.calls, saturating_add(sum.bytes, pair.bytes)};
}

void Traffic::add(int from, int to, std::uint64_t bytes) {
  insert({static_cast<std::uint32_t>(from) >> shift_, static_cast<std::uint32_t>(to) >> shift_, 1,
          bytes});
  for (; pairs_.size() > most_pairs; ++shift_) {
    for (const auto& [key, old] : std::exchange(pairs_, {}))
      insert({old.from / 2, old.to / 2, old.calls, old.bytes});
  }
}

std::vector<Traffic::Pair> Traffic::pairs() const {
  std::vector<Pair> pairs;
  for (const auto& [key, pair] : pairs_) pairs.push_back(pair);
  std::ranges::sort(pairs, {}, [](const Pair& pair) { return std::pair(pair.from, pair.to); });
  return pairs;
}

}  // namespace shmemlab::trace::inspect
