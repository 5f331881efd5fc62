// Choosing a device, and its settings.

#include "sim/hip/devices.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <set>

#include "sim/engine/scheduler.hpp"
#include "sim/hip/capture.hpp"
#include "sim/hip/events.hpp"
#include "sim/hip/memory.hpp"
#include "sim/hip/pools.hpp"
#include "sim/hip/streams.hpp"
#include "sim/hip/views.hpp"
#include "sim/hooks/host_process.hpp"

namespace shmemlab::sim::hip {
namespace {

constexpr int devices_a_node = 8;

/// The program can read these back. They change nothing else.
struct Preferences {
  unsigned flags = hipDeviceScheduleSpin;
  std::array<std::size_t, 3> limits{kib, mib, 8 * mib};  ///< By hipLimit_t.
  hipFuncCache_t cache = hipFuncCachePreferNone;
  hipSharedMemConfig banks = hipSharedMemBankSizeFourByte;
  std::set<int> peers;
};

Preferences& preferences(int device = current_device()) {
  return PerProcess<std::map<int, Preferences>>::current()[device];
}

std::size_t& limit_of(hipLimit_t limit) {
  const auto index = static_cast<std::size_t>(limit);
  require(index < preferences().limits.size(), hipErrorUnsupportedLimit);
  return preferences().limits.at(index);
}

void set_flags(unsigned flags) {
  constexpr unsigned known = hipDeviceScheduleMask | hipDeviceMapHost | hipDeviceLmemResizeToMax;
  require((flags & ~known) == 0 && std::popcount(flags & hipDeviceScheduleMask) <= 1);
  preferences().flags = flags;
}

bool are_peers(int device, int peer) { return checked_device(device) != checked_device(peer); }

void enable_peer(int peer, unsigned flags) {
  require(flags == 0);
  require(are_peers(current_device(), peer), hipErrorInvalidDevice);
  require(preferences().peers.insert(peer).second, hipErrorPeerAccessAlreadyEnabled);
}

void disable_peer(int peer) {
  require(preferences().peers.erase(checked_device(peer)) != 0, hipErrorPeerAccessNotEnabled);
  note_change_of_memory();
}

int link_attribute(hipDeviceP2PAttr attribute, int device, int peer) {
  require(are_peers(device, peer), hipErrorInvalidDevice);
  const bool has =
      attribute == hipDevP2PAttrAccessSupported || attribute == hipDevP2PAttrNativeAtomicSupported;
  return has ? 1 : 0;
}

void give_link(int device, int peer, std::uint32_t& type, std::uint32_t& hops) {
  constexpr std::uint32_t pcie = 2;
  constexpr std::uint32_t xgmi = 4;
  require(are_peers(device, peer));
  // Instinct cards, which have the wide waves, are linked each to each.
  type = model().wave_size == 64 ? xgmi : pcie;
  hops = type == xgmi ? 1 : 2;
}

/// All devices are alike, so the first is the best.
void choose(int* device, const hipDeviceProp_t* wanted) {
  require(wanted != nullptr);
  given(device) = 0;
}

/// Every version has the same functions here.
void give_entry_point(std::string_view name, void*& function, std::uint64_t flags,
                      hipDriverProcAddressQueryResult* result) {
  require(flags == 0);
  function = name.starts_with("hip") ? dlsym(RTLD_DEFAULT, std::string(name).c_str()) : nullptr;
  if (result != nullptr)
    *result =
        function != nullptr ? HIP_GET_PROC_ADDRESS_SUCCESS : HIP_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
  require(function != nullptr);
}

void wait_for_device(const Call& call) {
  check_no_capture(hipErrorStreamCaptureUnsupported);
  synchronize(call, backlog_of_device(current_device()));
  trim_pools();
}

void reset(const Call& call) {
  const int device = current_device();
  synchronize(call, backlog_of_device(device));
  destroy_events(call, device);
  destroy_streams(call, device);
  free_all(call, device);
  preferences() = {};
}

}  // namespace

const gpu::Model& model() { return *scheduler().options().gpu; }

// After "gfx" come the major version, and a digit each for the minor one and the stepping.
int architecture_version() {
  const std::string_view name = model().architecture;
  return std::stoi(std::string(name.substr(3, name.size() - 4)));
}

// Programs pass their rank on the node to hipSetDevice, and one node may hold every PE.
int device_count() { return std::max(devices_a_node, host_process::launched_processes()); }

int checked_device(int device) {
  require(device >= 0 && device < device_count(), hipErrorInvalidDevice);
  return device;
}

bool is_device(hipMemLocation location) {
  return location.type == hipMemLocationTypeDevice && location.id >= 0 &&
         location.id < device_count();
}

bool can_reach(int device, int other) {
  return device == other || preferences(device).peers.contains(other);
}

SHMEMLAB_HIP(hipInit, (unsigned flags), require(flags == 0))
SHMEMLAB_HIP(hipDriverGetVersion, (int* version), given(version) = HIP_VERSION)
SHMEMLAB_HIP(hipRuntimeGetVersion, (int* version), given(version) = HIP_VERSION)
SHMEMLAB_HIP(hipGetProcAddress,
             (const char* name, void** function, int /*version*/, uint64_t flags,
              hipDriverProcAddressQueryResult* result),
             give_entry_point(&given(name), given(function), flags, result))
SHMEMLAB_HIP(hipGetDeviceCount, (int* count), given(count) = device_count())
SHMEMLAB_HIP_IN_PLACE(hipGetDevice, (int* device), given(device) = current_device())
SHMEMLAB_HIP(hipSetDevice, (int device), this_host_thread().device = checked_device(device))
SHMEMLAB_HIP(hipDeviceGet, (hipDevice_t * device, int ordinal),
             given(device) = checked_device(ordinal))
SHMEMLAB_HIP(hipChooseDevice, (int* device, const hipDeviceProp_t* wanted), choose(device, wanted))

SHMEMLAB_HIP(hipGetDeviceFlags, (unsigned* flags), given(flags) = preferences().flags)
SHMEMLAB_HIP(hipSetDeviceFlags, (unsigned flags), set_flags(flags))
SHMEMLAB_HIP(hipDeviceGetLimit, (size_t* value, hipLimit_t limit), given(value) = limit_of(limit))
SHMEMLAB_HIP(hipDeviceSetLimit, (hipLimit_t limit, size_t value), limit_of(limit) = value)
SHMEMLAB_HIP(hipDeviceGetCacheConfig, (hipFuncCache_t * config),
             given(config) = preferences().cache)
SHMEMLAB_HIP(hipDeviceSetCacheConfig, (hipFuncCache_t config), preferences().cache = config)
SHMEMLAB_HIP(hipDeviceGetSharedMemConfig, (hipSharedMemConfig * config),
             given(config) = preferences().banks)
SHMEMLAB_HIP(hipDeviceSetSharedMemConfig, (hipSharedMemConfig config), preferences().banks = config)

SHMEMLAB_HIP(hipDeviceCanAccessPeer, (int* can, int device, int peer),
             given(can) = are_peers(device, peer) ? 1 : 0)
SHMEMLAB_HIP(hipDeviceEnablePeerAccess, (int peer, unsigned flags), enable_peer(peer, flags))
SHMEMLAB_HIP(hipDeviceDisablePeerAccess, (int peer), disable_peer(peer))
SHMEMLAB_HIP(hipDeviceGetP2PAttribute,
             (int* value, hipDeviceP2PAttr attribute, int device, int peer),
             given(value) = link_attribute(attribute, device, peer))
SHMEMLAB_HIP(hipExtGetLinkTypeAndHopCount, (int device, int peer, uint32_t* type, uint32_t* hops),
             give_link(device, peer, given(type), given(hops)))

SHMEMLAB_HIP(hipDeviceSynchronize, (), wait_for_device(call))
SHMEMLAB_HIP(hipDeviceReset, (), reset(call))
// ROCm refuses these too.
SHMEMLAB_HIP(hipProfilerStart, (), fail(hipErrorNotSupported))
SHMEMLAB_HIP(hipProfilerStop, (), fail(hipErrorNotSupported))

}  // namespace shmemlab::sim::hip
