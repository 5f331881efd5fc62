// HIP's functions on streams.

#include <algorithm>
#include <cstring>

#include "sim/engine/scheduler.hpp"
#include "sim/hip/capture.hpp"
#include "sim/hip/memory.hpp"
#include "sim/hip/streams.hpp"
#include "sim/hooks/host_process.hpp"
#include "sim/hooks/polling.hpp"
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

/// A word of 32 or 64 bits that a stream waits for or writes.
struct Word {
  void* address;
  std::size_t bytes;
};

void check_word(const Call& call, Word word) {
  require(word.address != nullptr && address_of(word.address) % word.bytes == 0);
  require(checked_range(call, "the address", word.address, word.bytes).known());
}

struct Condition {
  unsigned test;
  std::uint64_t value;
  std::uint64_t mask;

  [[nodiscard]] bool holds(std::uint64_t word) const {
    word &= mask;
    switch (test) {
      case hipStreamWaitValueGte: return word >= value;
      case hipStreamWaitValueEq: return word == value;
      case hipStreamWaitValueAnd: return (word & value) != 0;
      default: return (~(word | value) & mask) != 0;
    }
  }
};

void await_word(const Call& call, Word word, Condition condition) {
  const auto what = [&] {
    constexpr std::array tests{"to be at least", "to equal", "to have a bit of",
                               "to lack a bit outside"};
    return fmt::format("called at {}, waiting for {} {} {}; it is {}", backend::describe_site(call),
                       describe_address(this_process(), word.address), tests.at(condition.test),
                       condition.value, peek(word.address, word.bytes));
  };
  while (!condition.holds(peek(word.address, word.bytes))) {
    scheduler().watch({this_process().watchers, word.address, word.bytes}, {call.name, what}, true);
  }
  publish(events::WaitSatisfied{call, word.address, word.bytes});
}

void wait_value(const Call& call, hipStream_t stream, Word word, Condition condition) {
  check_word(call, word);
  require(condition.test <= hipStreamWaitValueNor);
  submit(call, *uncaptured_stream(call, stream), Delay::none,
         [=] { await_word(call, word, condition); });
}

template <class T>
void write_value(const Call& call, hipStream_t stream, void* address, T value) {
  check_word(call, {address, sizeof value});
  submit(call, *uncaptured_stream(call, stream), Delay::always, [=] {
    publish(events::BufferAccessed{call, {address, sizeof value}, true});
    std::memcpy(address, &value, sizeof value);
    host_process::note_write(address, sizeof value);
  });
}

}  // namespace

SHMEMLAB_HIP(hipStreamCreate, (hipStream_t * stream), create(stream, hipStreamDefault, 0))
SHMEMLAB_HIP(hipStreamCreateWithFlags, (hipStream_t * stream, unsigned flags),
             create(stream, flags, 0))
SHMEMLAB_HIP(hipStreamCreateWithPriority, (hipStream_t * stream, unsigned flags, int priority),
             create(stream, flags, priority))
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
SHMEMLAB_HIP_AND_SPT(hipStreamSynchronize, (hipStream_t stream),
                     synchronize(call, awaited_backlog(call, stream)))

SHMEMLAB_HIP_AND_SPT(hipStreamAddCallback,
                     (hipStream_t stream, hipStreamCallback_t callback, void* data, unsigned flags),
                     add_callback(call, stream, callback, data, flags))
SHMEMLAB_HIP_AND_SPT(hipLaunchHostFunc, (hipStream_t stream, hipHostFn_t function, void* data),
                     call_host(call, stream, {function, data}))

SHMEMLAB_HIP_AND_SPT(hipStreamWaitValue32,
                     (hipStream_t stream, void* address, uint32_t value, unsigned flags,
                      uint32_t mask),
                     wait_value(call, stream, {address, sizeof value}, {flags, value, mask}))
SHMEMLAB_HIP_AND_SPT(hipStreamWaitValue64,
                     (hipStream_t stream, void* address, uint64_t value, unsigned flags,
                      uint64_t mask),
                     wait_value(call, stream, {address, sizeof value}, {flags, value, mask}))
SHMEMLAB_HIP_AND_SPT(hipStreamWriteValue32,
                     (hipStream_t stream, void* address, uint32_t value, unsigned /*flags*/),
                     write_value(call, stream, address, value))
SHMEMLAB_HIP_AND_SPT(hipStreamWriteValue64,
                     (hipStream_t stream, void* address, uint64_t value, unsigned /*flags*/),
                     write_value(call, stream, address, value))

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
