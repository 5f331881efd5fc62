// Carries out the network's operations on a GPU's heap, in batches, and without waiting for them.
//
// The aperture always works, but each of its reads is a trip over the bus, and on NVIDIA each write
// too. So when it is kept busy, the service kernel is launched, and takes over once it has found
// room on the GPU.
#pragma once

#include <array>
#include <atomic>

#include "hw/memory/host_access.hpp"
#include "hw/memory/service_kernel.hpp"

namespace shmemlab::hw {

/// One thread may use it at a time. HeapBatch says in which order the operations land.
class HeapService {
 public:
  HeapService(const AddressSpace& memory, HostAccess& access, Gpu& gpu, bool guards_atomics);

  /// A transfer's host side is pinned. Any host side is in use until the operation has landed.
  void add(const HeapOperation& operation);
  void fence() { open_.fence(); }

  // These count operations. The first `landed()` that were added have all landed.
  [[nodiscard]] std::uint64_t added() const { return added_; }
  [[nodiscard]] std::uint64_t landed() const { return landed_; }

  /// Returns whether anything has happened. A caller that only waits should give way, since the
  /// copier may need its core.
  bool progress();
  /// Waits until all have landed.
  void finish();

 private:
  using Clock = std::chrono::steady_clock;
  /// Pinned words for one atomic through the aperture: the old value or the new, and a count.
  using Room = std::array<std::uint64_t, 2>;

  /// Who has the operations that are left.
  enum class Agent : std::uint8_t { caller, kernel, copier };

  /// Returns whether the agent is done with them.
  bool collect();
  void hand_out();
  void use_aperture(Clock::duration longest_turn, bool wants_kernel);
  void apply(const HeapOperation& operation, Room& room);
  [[nodiscard]] std::uint64_t read_for_atomic(const HeapOperation& operation, Room& room);
  void announce_proxy(bool inside);

  const AddressSpace& memory_;
  HostAccess& access_;
  Aperture& aperture_;
  bool guards_atomics_;
  bool inside_guard_ = false;
  std::shared_ptr<std::byte> rooms_;  ///< One for each operation of a batch.

  HeapBatch open_;
  std::vector<HeapOperation> running_;
  std::span<const HeapOperation> left_;  ///< The part of `running_` that has not landed.
  Agent agent_ = Agent::caller;
  std::atomic<bool> is_copying_ = false;
  std::uint64_t added_ = 0;
  std::uint64_t landed_ = 0;

  /// The time that the aperture has taken lately, less half the time between its uses.
  Clock::duration load_{};
  Clock::time_point last_use_;
  ServiceKernel kernel_;
  GpuThread copier_;  ///< It makes long copies through the aperture, while the caller serves MPI.
};

}  // namespace shmemlab::hw
