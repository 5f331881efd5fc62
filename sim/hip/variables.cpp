#include "sim/hip/variables.hpp"

#include <atomic>
#include <map>
#include <mutex>

#include "sim/hooks/host_process.hpp"
#include "sim/system/interpose.hpp"
#include "src/support/bits.hpp"

namespace shmemlab::sim::hip {
namespace {

/// The emulator would take a mutex for one of the program's, and see an order between its users.
class SpinLock {
 public:
  void lock() {
    while (held_.test_and_set(std::memory_order_acquire)) continue;
  }
  void unlock() { held_.clear(std::memory_order_release); }

 private:
  std::atomic_flag held_;
};

struct Extent {
  std::size_t bytes;
  bool writable;
};

/// One table serves all PEs. A real process may load a library while another thread looks.
struct Variables {
  SpinLock lock;
  std::map<std::uint64_t, Extent> by_start;  ///< By host_process::static_position().
  std::atomic<bool> has_hip_source = false;
};

Variables& variables() {
  static auto& all = *new Variables;
  return all;
}

}  // namespace

std::optional<DeviceVariable> find_device_variable(const void* address) {
  const std::optional<std::uint64_t> position = host_process::static_position(address);
  if (!position) return std::nullopt;
  Variables& all = variables();
  const std::scoped_lock lock(all.lock);
  const auto after = all.by_start.upper_bound(*position);
  if (after == all.by_start.begin()) return std::nullopt;
  const auto [start, extent] = *std::prev(after);
  if (*position - start >= extent.bytes) return std::nullopt;
  return DeviceVariable{
      {byte_at(const_cast<void*>(address), 0) - (*position - start), extent.bytes},
      extent.writable};
}

bool has_hip_source() { return variables().has_hip_source; }

SHMEMLAB_EXPORT void shmemlab_gpu_add_variable(const void* address, std::size_t bytes,
                                               std::uint32_t writable) {
  Variables& all = variables();
  all.has_hip_source = true;
  const std::optional<std::uint64_t> position = host_process::static_position(address);
  if (!position || bytes == 0) return;
  const std::scoped_lock lock(all.lock);
  all.by_start[*position] = {bytes, writable != 0};
}

}  // namespace shmemlab::sim::hip
