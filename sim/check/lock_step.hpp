// The order between the lanes of one wave. A lane's access is before another's if the two lanes
// were active together in between. So it is not if they are of one instruction, or of two arms of a
// branch, which a compiler may put in either order.
#pragma once

#include <algorithm>
#include <boost/container/small_vector.hpp>

#include "sim/abi/abi.hpp"
#include "sim/check/events.hpp"

namespace shmemlab::sim::check {

class LockStep {
 public:
  enum class Order : std::uint8_t { none, implied, asked };

  /// `now` is later than all accesses so far, and no later than any to come.
  void converge(abi::Lanes lanes, bool asked, Tick now) {
    if (asked) {
      last_asked_ = now;
      return implied_.clear();
    }
    const auto is_covered = [&](const Convergence& old) { return (old.lanes & ~lanes) == 0; };
    implied_.erase(std::ranges::remove_if(implied_, is_covered).begin(), implied_.end());
    implied_.push_back({lanes, now});
  }

  [[nodiscard]] Tick last_asked() const { return last_asked_; }
  [[nodiscard]] bool has_asked_since(Tick tick) const { return tick < last_asked_; }
  /// Whether the two lanes have been active together since that tick.
  [[nodiscard]] bool have_met(unsigned one, Tick tick, unsigned other) const {
    const abi::Lanes both = (abi::Lanes{1} << one) | (abi::Lanes{1} << other);
    return std::ranges::any_of(implied_, [&](const Convergence& each) {
      return tick < each.tick && (each.lanes & both) == both;
    });
  }

 private:
  struct Convergence {
    abi::Lanes lanes;
    Tick tick;
  };

  Tick last_asked_ = 0;
  /// Those since then, but for any whose lanes have all been in a later one.
  boost::container::small_vector<Convergence, 2> implied_;
};

}  // namespace shmemlab::sim::check
