// HIP's functions on streams.

#include <algorithm>

#include "sim/hip/capture.hpp"
#include "sim/hip/devices.hpp"
#include "sim/hip/pools.hpp"
#include "sim/hip/streams.hpp"
#include "sim/hooks/host_process.hpp"
#include "src/core/stream.hpp"

namespace shmemlab::sim::hip {
namespace {

constexpr int least_priority = 1;
constexpr int greatest_priority = -1;

void create(hipStream_t* stream, unsigned flags, int priority) {
  require(stream != nullptr && flags <= hipStreamNonBlocking);
  *stream = create_stream(flags, std::clamp(priority, greatest_priority, least_priority));
}

/// Unlike CUDA, ROCm refuses the null stream here.
unsigned flags_of(const Call& call, hipStream_t handle) {
  require(handle != nullptr || this_host_thread().null_is_per_thread);
  return stream_of(call, handle)->flags;
}

void give_priorities(int* least, int* greatest) {
  if (least != nullptr) *least = least_priority;
  if (greatest != nullptr) *greatest = greatest_priority;
}

/// The work that the host waits for, or asks about.
Backlog awaited_backlog(const Call& call, hipStream_t handle) {
  const std::shared_ptr<Stream> stream = uncaptured_stream(call, handle);
  if (stream->role != Stream::Role::null) check_capture_modes();
  return backlog_of(*stream);
}

void add_callback(const Call& call, hipStream_t stream, hipStreamCallback_t callback, void* data,
                  unsigned flags) {
  require(callback != nullptr && flags == 0);
  submit(call, *uncaptured_stream(call, stream), Delay::mostly,
         [=] { host_process::call_back(call, [&] { callback(stream, hipSuccess, data); }); });
}

void call_host(const Call& call, hipStream_t stream, hipHostNodeParams function) {
  require(function.fn != nullptr);
  enqueue(call, *stream_of(call, stream), op::Host{function});
}

void wait_for_stream(const Call& call, hipStream_t handle) {
  synchronize(call, awaited_backlog(call, handle));
  trim_pools();
}

/// A mask that names none of the card's compute units stands for all of them.
void create_with_mask(const Call& call, hipStream_t* handle, const std::uint32_t* mask,
                      std::size_t words) {
  require(handle != nullptr, hipErrorInvalidHandle);
  require(mask != nullptr && words != 0);
  *handle = create_stream(hipStreamDefault, 0);
  std::vector<unsigned>& units = stream_of(call, *handle)->compute_units;
  for (unsigned unit = 0; unit < model().compute_units && unit / 32 < words; ++unit) {
    if ((mask[unit / 32] >> unit % 32 & 1U) != 0) units.push_back(unit);
  }
}

void give_mask(const Stream& stream, std::uint32_t* mask, std::size_t room) {
  const std::size_t words = align_up(model().compute_units, 32U) / 32;
  require(mask != nullptr && room >= words);
  std::fill_n(mask, words, 0);
  for (unsigned unit = 0; unit < model().compute_units; ++unit) {
    if (stream.compute_units.empty() || std::ranges::binary_search(stream.compute_units, unit))
      mask[unit / 32] |= 1U << unit % 32;
  }
}

}  // namespace

SHMEMLAB_HIP(hipStreamCreate, (hipStream_t * stream), create(stream, hipStreamDefault, 0))
SHMEMLAB_HIP(hipStreamCreateWithFlags, (hipStream_t * stream, unsigned flags),
             create(stream, flags, 0))
SHMEMLAB_HIP(hipStreamCreateWithPriority, (hipStream_t * stream, unsigned flags, int priority),
             create(stream, flags, priority))
SHMEMLAB_HIP(hipExtStreamCreateWithCUMask,
             (hipStream_t * stream, uint32_t words, const uint32_t* mask),
             create_with_mask(call, stream, mask, words))
SHMEMLAB_HIP(hipExtStreamGetCUMask, (hipStream_t stream, uint32_t words, uint32_t* mask),
             give_mask(*stream_of(call, stream), mask, words))
SHMEMLAB_HIP(hipDeviceGetStreamPriorityRange, (int* least, int* greatest),
             give_priorities(least, greatest))
SHMEMLAB_HIP(hipStreamDestroy, (hipStream_t stream), destroy_stream(call, stream))
SHMEMLAB_HIP_AND_SPT(hipStreamGetFlags, (hipStream_t stream, unsigned* flags),
                     given(flags) = flags_of(call, stream))
SHMEMLAB_HIP_AND_SPT(hipStreamGetPriority, (hipStream_t stream, int* priority),
                     given(priority) = stream_of(call, stream)->priority)
SHMEMLAB_HIP(hipStreamGetDevice, (hipStream_t stream, hipDevice_t* device),
             given(device) = stream_of(call, stream)->device)
SHMEMLAB_EXPORT int hipGetStreamDeviceId(hipStream_t stream) {
  const Call call = SHMEMLAB_THIS_CALL();
  int device = hipInvalidDeviceId;
  invoke([&] { return status_of([&] { device = stream_of(call, stream)->device; }); });
  return device;
}
SHMEMLAB_HIP_AND_SPT(hipStreamQuery, (hipStream_t stream),
                     query(call, awaited_backlog(call, stream)))
SHMEMLAB_HIP_AND_SPT(hipStreamSynchronize, (hipStream_t stream), wait_for_stream(call, stream))

SHMEMLAB_HIP_AND_SPT(hipStreamAddCallback,
                     (hipStream_t stream, hipStreamCallback_t callback, void* data, unsigned flags),
                     add_callback(call, stream, callback, data, flags))
SHMEMLAB_HIP_AND_SPT(hipLaunchHostFunc, (hipStream_t stream, hipHostFn_t function, void* data),
                     call_host(call, stream, {function, data}))

}  // namespace shmemlab::sim::hip

void shmemlab::backend::enqueue(const Call& call, void* stream, std::function<void()> work) {
  using namespace sim::hip;
  // If the stream's capture is invalid, hipStreamEndCapture says so.
  invoke([&] {
    sim::hip::enqueue(call, *stream_of(call, static_cast<hipStream_t>(stream)),
                      op::LibraryCall{std::move(work)});
    return hipSuccess;
  });
}
