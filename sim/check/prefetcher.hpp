// Starts to load the history of a word before the detector needs it. In a large job that history is
// a chain of several records, each of which misses the cache. A loop over PEs or over flags takes
// even steps, so its next words are known early, and each step follows their chains one link on.
#pragma once

#include "sim/check/flags.hpp"

namespace shmemlab::sim::check {

class Prefetcher {
 public:
  Prefetcher(History& history, Flags& flags) : history_(history), flags_(flags) {}

  /// `loop` is the actor's for this kind of call, and `is_flag` says that Flags may have the word.
  template <bool is_flag>
  [[gnu::always_inline]] void before_use(Address address, EvenSteps& loop) {
    if (outgrows_cache()) follow<is_flag>(address, loop);
  }
  Flags::Places places_of(Address word) {
    return outgrows_cache() ? flags_.places_of(word) : Flags::Places();
  }

 private:
  [[nodiscard]] bool outgrows_cache() const {
    constexpr std::size_t records_in_cache = 2048;
    return history_.accesses.capacity() > records_in_cache;
  }

  template <bool is_flag, Depth depth>
  [[gnu::always_inline]] void load(Address address) {
    history_.prefetch<depth>(address);
    if constexpr (is_flag) flags_.prefetch<depth>(address);
  }

  template <bool is_flag>
  void follow(Address address, EvenSteps& loop) {
    if (!loop.goes_on_to(address)) return load<is_flag, Depth::third>(address);
    load<is_flag, Depth::first>(loop.ahead(4));
    load<is_flag, Depth::second>(loop.ahead(3));
    load<is_flag, Depth::third>(loop.ahead(2));
    if constexpr (is_flag) load<is_flag, Depth::fourth>(loop.ahead(1));
  }

  History& history_;
  Flags& flags_;
};

}  // namespace shmemlab::sim::check
