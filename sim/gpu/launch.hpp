// Running a kernel on the calling PE's GPU. The HIP runtime decides when.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "sim/abi/abi.hpp"
#include "src/backend/call.hpp"

namespace shmemlab::sim::gpu {

/// Far above what a card takes.
inline constexpr std::size_t max_argument_bytes = std::size_t{1} << 20U;

struct Launch {
  const abi::Kernel* kernel = nullptr;
  abi::Extent grid;
  abi::Extent block;
  std::size_t dynamic_shared_bytes = 0;
  bool cooperative = false;
  std::vector<std::byte> arguments;  ///< Laid out as the kernel's parameters say.
  Call call;                         ///< The host's call that launched it.
  unsigned compute_units = 0;        ///< Of its stream's mask. Zero if it may use all.
  /// In a checked run, as many bytes as `arguments` or none; see sim/abi/unwritten.hpp.
  std::vector<std::byte> argument_shadows{};
};

/// Counts of all the job's work-groups so far.
struct Tally {
  std::uint64_t launched = 0;
  std::uint64_t finished = 0;
};
inline constinit Tally tally;

/// The kernel that the program's pointer to a `__global__` function stands for, or null.
const abi::Kernel* find_kernel(const void* handle);

/// abi::Kernel::registers, if that holds for the machine. Otherwise zero.
unsigned registers_of(const abi::Kernel& kernel);
/// Zero if not even one group fits.
unsigned groups_a_compute_unit(const abi::Kernel& kernel, unsigned threads,
                               std::size_t dynamic_shared_bytes);
/// How many groups of the launch can be resident at once on an idle GPU.
std::uint64_t resident_groups(const Launch& launch);
/// The same, if neither registers nor a mask were a limit.
std::uint64_t most_resident_groups(const Launch& launch);

/// Blocks the running task, which stands for a stream, until every thread has ended. The launch has
/// been checked.
void run_kernel(const Launch& launch);

}  // namespace shmemlab::sim::gpu
