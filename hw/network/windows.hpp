// Puts and gets by MPI RMA, which a network card can carry out without the target's processor.
#pragma once

#include <vector>

#include "hw/memory/host_access.hpp"

namespace shmemlab::hw {

/// One thread may use it at a time. MPI orders none of its operations.
class Windows {
 public:
  /// Collective. A segment has no window if MPI cannot make one that the owner may read directly.
  Windows(const Communicator& job, const AddressSpace& memory, const HostAccess& access,
          const Options& options);
  /// All PEs must call it together.
  ~Windows();
  Windows(const Windows&) = delete;
  Windows& operator=(const Windows&) = delete;

  [[nodiscard]] bool can_move(Symmetric remote, const void* local, const Shape& shape) const;
  void put(Remote dest, const void* source, std::size_t bytes, Completion completion);
  void get(void* dest, Remote source, std::size_t bytes, Completion completion);
  /// Completes the operations on the target.
  void flush(WorldPe target);

 private:
  struct Window {
    MPI_Win handle = MPI_WIN_NULL;
    std::vector<bool> unflushed;  ///< By target.
  };

  Window& begin(Remote remote);

  const HostAccess& access_;
  bool takes_gpu_memory_;
  std::vector<Window> windows_;  ///< By segment.
};

}  // namespace shmemlab::hw
