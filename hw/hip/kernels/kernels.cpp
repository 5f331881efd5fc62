// The kernels that the host's side of the hip backend launches.

#include <hip/hip_runtime.h>

#include "hw/device/library.hpp"
#include "hw/hip/image.hpp"

namespace shmemlab::device {

constexpr unsigned threads_that_copy = 512;

__global__ void __launch_bounds__(threads_that_copy)
    stream_work_kernel(StreamCall call, const void* site, StreamWork work) {
  run_on_stream({call.name, site}, Scope::group, work);
}

__global__ void __launch_bounds__(threads_that_copy)
    stream_move_kernel(StreamCall call, const void* site, StreamWork work) {
  move_on_stream({call.name, site}, Scope::group, work, blockIdx.x, gridDim.x);
}

__global__ void __launch_bounds__(threads_that_copy) copy_kernel(BulkCopy copy) {
  copy_slice(copy, Scope::group, blockIdx.x);
}

// The bound is for waves of 64 lanes.
__global__ void __launch_bounds__(service_waves * 64) service_kernel(TaskRing* ring) {
  __shared__ TaskWindow window;
  serve_tasks(*ring, window, Scope::group);
}

// It does not wait long for a host that has been held up.
__global__ void clock_kernel(ClockProbe* probe) {
  constexpr unsigned most_reads = 256;
  for (unsigned round = 0, reads = 0; round < ClockProbe::rounds && reads < most_reads; ++reads) {
    if (platform::load_relaxed(&probe->asked) == round)
      platform::store_relaxed(&probe->answers[round++], platform::clock());
  }
  platform::release();
  platform::store_relaxed(&probe->ended, std::uint64_t{1});
}

namespace {

hipError_t find_state(void** address) { return hipGetSymbolAddress(address, HIP_SYMBOL(state)); }

// hipLaunchKernel gives its own error, and leaves the program's last one alone.
hipError_t launch_work(const StreamCall& call, const void* site, const StreamWork& work,
                       unsigned movers, hipStream_t stream) {
  constexpr unsigned threads_that_signal = 16;
  const bool syncs = work.kind == StreamWork::Kind::sync || work.kind == StreamWork::Kind::barrier;
  const unsigned threads =
      work.operands.count != 0 ? threads_that_copy : (syncs ? threads_that_signal : 1);
  void* arguments[] = {const_cast<StreamCall*>(&call), static_cast<void*>(&site),
                       const_cast<StreamWork*>(&work)};
  return hipLaunchKernel(
      reinterpret_cast<const void*>(movers != 0 ? stream_move_kernel : stream_work_kernel),
      movers != 0 ? movers : 1, threads, arguments, 0, stream);
}

hipError_t launch_copy(const BulkCopy& copy, hipStream_t stream) {
  void* arguments[] = {const_cast<BulkCopy*>(&copy)};
  return hipLaunchKernel(reinterpret_cast<const void*>(copy_kernel), copy.slices(),
                         threads_that_copy, arguments, 0, stream);
}

hipError_t launch_service(TaskRing* ring, unsigned threads, hipStream_t stream) {
  void* arguments[] = {static_cast<void*>(&ring)};
  return hipLaunchKernel(reinterpret_cast<const void*>(service_kernel), 1, threads, arguments, 0,
                         stream);
}

hipError_t launch_probe(ClockProbe* probe, hipStream_t stream) {
  void* arguments[] = {static_cast<void*>(&probe)};
  return hipLaunchKernel(reinterpret_cast<const void*>(clock_kernel), 1, 1, arguments, 0, stream);
}

}  // namespace
}  // namespace shmemlab::device

shmemlab::hw::DeviceImage shmemlab::hw::own_image() {
  return {device::find_state, device::launch_work, device::launch_copy, device::launch_service,
          device::launch_probe};
}
