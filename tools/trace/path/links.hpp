// Tells whether an operation was held up, and behind which other.
#pragma once

#include <array>

#include "sim/timing/fabric.hpp"
#include "src/trace/event.hpp"
#include "tools/trace/path/chain.hpp"

namespace shmemlab::trace::path {

class Links {
 public:
  Links(const sim::timing::Cluster& cluster, int pes);

  /// When the call would have been delivered and completed with no other traffic, plus a margin.
  struct Deadlines {
    std::int64_t delivery = 0;
    std::int64_t completion = 0;
  };
  Deadlines deadlines_of(const Event& call);

  /// The latest delivery of an earlier call that left or entered the same PE by the same route.
  [[nodiscard]] Chain ahead_of(const Event& call);
  /// `was_late` says that it missed its deadline.
  void note_delivery(const Event& call, const Chain& chain, bool was_late);

 private:
  struct Passed {
    std::uint64_t call = 0;
    Chain chain;
  };
  struct Route {
    Passed out;
    Passed in;
  };

  /// Where its data leaves, and where it enters.
  std::array<Passed*, 2> ports_of(const Event& call);

  const sim::timing::Cluster& cluster_;
  sim::timing::Noise no_noise_;
  /// A fabric with no contention: it is given one operation at a time.
  sim::timing::Fabric idle_;
  sim::FineTime idle_from_{};
  std::vector<std::array<Route, 2>> routes_;  ///< For each PE, the near and the far one.
};

}  // namespace shmemlab::trace::path
