// What a launch needs of the GPU.

#include <algorithm>

#include "sim/engine/scheduler.hpp"
#include "sim/gpu/launch.hpp"
#include "sim/hooks/host_process.hpp"
#include "sim/hooks/polling.hpp"

namespace shmemlab::sim::gpu {

namespace {

unsigned groups_by_threads_and_memory(const abi::Kernel& kernel, unsigned threads,
                                      std::size_t dynamic_shared_bytes) {
  const Model& model = *scheduler().options().gpu;
  if (threads == 0 || threads > max_group_threads) return 0;
  const std::size_t by_waves = model.threads_a_unit / align_up(threads, model.wave_size);
  const std::size_t shared = saturating_add(kernel.static_shared_bytes, dynamic_shared_bytes);
  return static_cast<unsigned>(shared == 0 ? by_waves
                                           : std::min(by_waves, model.shared_bytes / shared));
}

std::uint64_t on_units(std::uint64_t groups, unsigned units = 0) {
  const Options& options = scheduler().options();
  if (units == 0) units = options.gpu->compute_units;
  return std::min<std::uint64_t>(groups * units, options.max_resident_groups);
}

}  // namespace

const abi::Kernel* find_kernel(const void* handle) {
  const auto* kernel = static_cast<const abi::Kernel*>(handle);
  // Only memory of the program's own is safe to look at.
  const bool readable =
      host_process::is_static_data(handle) && address_of(handle) % alignof(abi::Kernel) == 0;
  return readable && peek(&kernel->magic, sizeof kernel->magic) == abi::Kernel::expected_magic
             ? kernel
             : nullptr;
}

unsigned registers_of(const abi::Kernel& kernel) {
  // They are counted for the Instinct cards, which have the wide waves.
  return scheduler().options().gpu->wave_size == abi::most_lanes ? kernel.registers : 0;
}

unsigned groups_a_compute_unit(const abi::Kernel& kernel, unsigned threads,
                               std::size_t dynamic_shared_bytes) {
  constexpr unsigned simds = 4;
  constexpr unsigned registers_a_simd = 512;
  constexpr unsigned register_granule = 8;
  const unsigned groups = groups_by_threads_and_memory(kernel, threads, dynamic_shared_bytes);
  const unsigned registers = align_up(registers_of(kernel), register_granule);
  if (groups == 0 || registers == 0) return groups;
  const unsigned waves = align_up(threads, abi::most_lanes) / abi::most_lanes;
  return std::clamp(simds * (registers_a_simd / registers) / waves, 1U, groups);
}

std::uint64_t resident_groups(const Launch& launch) {
  return on_units(
      groups_a_compute_unit(*launch.kernel, static_cast<unsigned>(launch.block.volume()),
                            launch.dynamic_shared_bytes),
      launch.compute_units);
}

std::uint64_t most_resident_groups(const Launch& launch) {
  return on_units(groups_by_threads_and_memory(
      *launch.kernel, static_cast<unsigned>(launch.block.volume()), launch.dynamic_shared_bytes));
}

}  // namespace shmemlab::sim::gpu
