// What a launch needs of the GPU.

#include <algorithm>

#include "sim/engine/scheduler.hpp"
#include "sim/gpu/launch.hpp"
#include "sim/hooks/host_process.hpp"
#include "sim/hooks/polling.hpp"

namespace shmemlab::sim::gpu {

const abi::Kernel* find_kernel(const void* handle) {
  const auto* kernel = static_cast<const abi::Kernel*>(handle);
  // Only memory of the program's own is safe to look at.
  const bool readable =
      host_process::is_static_data(handle) && address_of(handle) % alignof(abi::Kernel) == 0;
  return readable && peek(&kernel->magic, sizeof kernel->magic) == abi::Kernel::expected_magic
             ? kernel
             : nullptr;
}

// Registers limit occupancy on a card too, but only AMD's compiler knows how many a kernel uses.
unsigned groups_a_compute_unit(const abi::Kernel& kernel, unsigned threads,
                               std::size_t dynamic_shared_bytes) {
  const Model& model = *scheduler().options().gpu;
  if (threads == 0 || threads > max_group_threads) return 0;
  const std::size_t by_waves = model.threads_a_unit / align_up(threads, model.wave_size);
  const std::size_t shared = saturating_add(kernel.static_shared_bytes, dynamic_shared_bytes);
  return static_cast<unsigned>(shared == 0 ? by_waves
                                           : std::min(by_waves, model.shared_bytes / shared));
}

std::uint64_t resident_groups(const Launch& launch) {
  const Options& options = scheduler().options();
  const std::uint64_t each = groups_a_compute_unit(
      *launch.kernel, static_cast<unsigned>(launch.block.volume()), launch.dynamic_shared_bytes);
  return std::min<std::uint64_t>(each * options.gpu->compute_units, options.max_resident_groups);
}

}  // namespace shmemlab::sim::gpu
