// The clocks that writes have released, which a later read of a flag may acquire.
//
// Any write may turn out to be a flag, and few do. So each PE keeps only its newest release clocks
// exactly. Older ones are joined into one, which can hide a race but never invents one.
#pragma once

#include <array>
#include <boost/intrusive/list.hpp>

#include "sim/check/race.hpp"

namespace shmemlab::sim::check {

/// One clock for each memory scope. A narrower scope's clock includes a wider one's.
class ScopedClocks {
 public:
  static constexpr std::array all{Scope::group, Scope::device, Scope::system};

  Clock& operator[](Scope scope) { return clocks_[index_of(scope)]; }
  const Clock& operator[](Scope scope) const { return clocks_[index_of(scope)]; }

  void set_up_to(Scope widest, const Clock& clock) {
    for (const Scope scope : all) {
      if (scope <= widest) (*this)[scope] = clock;
    }
  }

  void join(const ScopedClocks& other) {
    for (const Scope scope : all) (*this)[scope].join(other[scope]);
  }

 private:
  static std::size_t index_of(Scope scope) {
    return static_cast<std::size_t>(scope) - static_cast<std::size_t>(Scope::group);
  }

  std::array<Clock, all.size()> clocks_;
};

class ReleaseClockCache {
 public:
  class Entry : public Counted<Entry>, public boost::intrusive::list_base_hook<> {
   public:
    Entry(ReleaseClockCache& cache, ScopedClocks clocks)
        : cache_(cache), clocks_(std::move(clocks)) {}
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;
    ~Entry() {
      if (is_linked()) cache_.newest_.erase(cache_.newest_.iterator_to(*this));
    }

    [[nodiscard]] const Clock& clock(Scope scope = Scope::system) const {
      return (is_linked() ? clocks_ : cache_.older_)[scope];
    }

   private:
    friend ReleaseClockCache;
    ReleaseClockCache& cache_;
    ScopedClocks clocks_;
  };

  boost::intrusive_ptr<const Entry> add(ScopedClocks clocks, std::size_t limit) {
    if (newest_.size() >= limit) {
      older_.join(std::exchange(newest_.front().clocks_, {}));
      newest_.pop_front();
    }
    auto* entry = new Entry(*this, std::move(clocks));
    newest_.push_back(*entry);
    return entry;
  }

 private:
  boost::intrusive::list<Entry> newest_;
  ScopedClocks older_;
};

using ReleaseClock = boost::intrusive_ptr<const ReleaseClockCache::Entry>;

}  // namespace shmemlab::sim::check
