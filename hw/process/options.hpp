// The settings of the mpi and hip backends; see docs/backends.md.
#pragma once

#include <cstddef>
#include <cstdint>

#include "src/collectives/tuning.hpp"

namespace shmemlab::hw {

inline constexpr const char* heap_size_settings = "SHMEM_SYMMETRIC_SIZE or ROCSHMEM_HEAP_SIZE";

struct Options {
  enum class Network : std::uint8_t { automatic, rma, messages };

  std::size_t heap_bytes = 0;
  std::size_t scratch_bytes = 0;
  std::size_t queue_size = 0;
  std::size_t trace_buffer_bytes = 0;
  int pes_per_node = 1;
  bool forces_proxy = false;
  Network network = Network::automatic;
  /// Only the user can say so: MPI may move GPU memory by the run-time's copies, which can be held
  /// up behind the very kernel that waits for them.
  bool gpu_aware_mpi = false;
  bool emulates_bar = false;
  double timeout_seconds = 0;       ///< Zero for none.
  double wait_timeout_seconds = 0;  ///< Zero for none.
  algorithms::Tuning tuning;

  /// Throws UsageError.
  static Options from_environment();
};

}  // namespace shmemlab::hw
