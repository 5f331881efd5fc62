// One call that launches a kernel on each of several devices.

#include <set>
#include <span>

#include "sim/hip/capture.hpp"
#include "sim/hip/devices.hpp"
#include "sim/hip/launches.hpp"

namespace shmemlab::sim::hip {
namespace {

hipLaunchParams part_of(const hipLaunchParams& part) { return part; }

hipLaunchParams part_of(const hipFunctionLaunchParams& part) {
  require(part.function != nullptr, hipErrorInvalidResourceHandle);
  return {part.function,
          {part.gridDimX, part.gridDimY, part.gridDimZ},
          {part.blockDimX, part.blockDimY, part.blockDimZ},
          part.kernelParams,
          part.sharedMemBytes,
          part.hStream};
}

/// Unless the flags say otherwise, the host waits for all the streams before and after, as in ROCm.
template <class Part>
void launch_on_devices(const Call& call, const Part* parts, std::int64_t count, unsigned flags,
                       bool cooperative) {
  require(parts != nullptr && count > 0 && count <= device_count());
  require(flags <=
          (hipCooperativeLaunchMultiDeviceNoPreSync | hipCooperativeLaunchMultiDeviceNoPostSync));
  std::vector<std::pair<std::shared_ptr<Stream>, op::Kernel>> kernels;
  std::set<int> devices;
  for (const Part& each : std::span(parts, static_cast<std::size_t>(count))) {
    const hipLaunchParams part = part_of(each);
    require(part.stream != nullptr, hipErrorInvalidResourceHandle);
    gpu::Launch launch =
        request_for(call, part.gridDim, part.blockDim, part.sharedMem, part.stream, cooperative)
            .launch;
    bind_kernel(launch, part.func, part.args);
    check_launch(launch);
    kernels.emplace_back(uncaptured_stream(call, part.stream),
                         op::Kernel{std::move(launch), part.func});
    require(devices.insert(kernels.back().first->device).second, hipErrorInvalidDevice);
  }
  const auto wait_unless = [&](unsigned flag) {
    if ((flags & flag) != 0) return;
    for (const auto& [stream, kernel] : kernels) synchronize(call, backlog_of(*stream));
  };
  wait_unless(hipCooperativeLaunchMultiDeviceNoPreSync);
  for (auto& [stream, kernel] : kernels) enqueue(call, *stream, std::move(kernel));
  wait_unless(hipCooperativeLaunchMultiDeviceNoPostSync);
}

}  // namespace

SHMEMLAB_HIP(hipExtLaunchMultiKernelMultiDevice,
             (hipLaunchParams * launches, int count, unsigned flags),
             launch_on_devices(call, launches, count, flags, false))
SHMEMLAB_HIP(hipLaunchCooperativeKernelMultiDevice,
             (hipLaunchParams * launches, int count, unsigned flags),
             launch_on_devices(call, launches, count, flags, true))
SHMEMLAB_HIP(hipModuleLaunchCooperativeKernelMultiDevice,
             (hipFunctionLaunchParams * launches, unsigned count, unsigned flags),
             launch_on_devices(call, launches, count, flags, true))

}  // namespace shmemlab::sim::hip
