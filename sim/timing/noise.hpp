// What makes PEs slower than their machine says: SHMEMLAB_NOISE and SHMEMLAB_SLOW_PE.
#pragma once

#include <cstdint>
#include <map>

#include "sim/timing/time.hpp"

namespace shmemlab::sim::timing {

class Noise {
 public:
  /// A run without any noise.
  Noise() = default;
  /// Reads the settings. Throws UsageError.
  Noise(std::uint64_t seed, int pes);
  /// The name of one of those settings that is set, or null.
  static const char* setting_in_use();

  /// A random factor for one duration. It is at least 1.
  double jitter() { return share_ == 0 || period_ != FineTime{} ? 1 : draw_jitter(); }
  [[nodiscard]] double slowness(int pe) const { return slow_pes_.empty() ? 1 : find_slowness(pe); }
  /// When a PE that starts at `start` has had that much time between its pauses.
  [[nodiscard]] FineTime after_pauses(int pe, FineTime start, FineTime work) const {
    return share_ == 0 || period_ == FineTime{} ? start + work : follow_pauses(pe, start, work);
  }
  /// When the PE has done the work, with its jitter, its slowness and its pauses.
  FineTime finish(int pe, FineTime start, FineTime work) {
    return after_pauses(pe, start, work * jitter() * slowness(pe));
  }

 private:
  double draw_jitter();
  [[nodiscard]] double find_slowness(int pe) const;
  [[nodiscard]] FineTime follow_pauses(int pe, FineTime start, FineTime work) const;

  std::uint64_t seed_ = 0;
  std::uint64_t draws_ = 0;
  double share_ = 0;
  FineTime period_{};  ///< Zero unless the noise comes as pauses.
  std::map<int, double> slow_pes_;
};

}  // namespace shmemlab::sim::timing
