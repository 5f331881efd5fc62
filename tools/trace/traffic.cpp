#include "tools/trace/traffic.hpp"

#include <algorithm>
#include <utility>

#include "src/support/bits.hpp"

namespace shmemlab::trace::inspect {

void Traffic::insert(const Pair& pair) {
  for (std::size_t index = scramble((std::uint64_t{pair.from} << 32U) | pair.to);; ++index) {
    Pair& slot = slots_[index & (slots_.size() - 1)];
    if (slot.calls != 0 && (slot.from != pair.from || slot.to != pair.to)) continue;
    used_ += slot.calls == 0 ? 1 : 0;
    slot = {pair.from, pair.to, slot.calls + pair.calls, saturating_add(slot.bytes, pair.bytes)};
    return;
  }
}

void Traffic::rebuild(std::size_t slots, unsigned further_shift) {
  used_ = 0;
  shift_ += further_shift;
  for (const Pair& old : std::exchange(slots_, std::vector<Pair>(slots))) {
    if (old.calls != 0)
      insert({old.from >> further_shift, old.to >> further_shift, old.calls, old.bytes});
  }
}

void Traffic::add(int from, int to, std::uint64_t bytes) {
  insert({static_cast<std::uint32_t>(from) >> shift_, static_cast<std::uint32_t>(to) >> shift_, 1,
          bytes});
  while (used_ > most_pairs) rebuild(slots_.size(), 1);
  if (2 * used_ > slots_.size()) rebuild(2 * slots_.size(), 0);
}

std::vector<Traffic::Pair> Traffic::pairs() const {
  std::vector<Pair> pairs = slots_;
  std::erase_if(pairs, [](const Pair& pair) { return pair.calls == 0; });
  std::ranges::sort(pairs, {}, [](const Pair& pair) { return std::pair(pair.from, pair.to); });
  return pairs;
}

}  // namespace shmemlab::trace::inspect
