#include "sim/hip/stream_values.hpp"

#include <cstring>

#include "sim/engine/scheduler.hpp"
#include "sim/hip/capture.hpp"
#include "sim/hip/memory.hpp"
#include "sim/hooks/host_process.hpp"
#include "sim/hooks/polling.hpp"

namespace shmemlab::sim::hip {
namespace {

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

void write_word(const Call& call, Word word, std::uint64_t value) {
  publish(events::BufferAccessed{call, {word.address, word.bytes}, true});
  std::memcpy(word.address, &value, word.bytes);
  host_process::note_write(word.address, word.bytes);
}

void wait_value(const Call& call, hipStream_t stream, Word word, Condition condition) {
  check_word(call, word);
  require(condition.test <= hipStreamWaitValueNor);
  submit(call, *uncaptured_stream(call, stream), Delay::none,
         [=] { await_word(call, word, condition); });
}

void write_value(const Call& call, hipStream_t stream, Word word, std::uint64_t value) {
  check_word(call, word);
  submit(call, *uncaptured_stream(call, stream), Delay::always,
         [=] { write_word(call, word, value); });
}

/// One step of a batch.
struct WordStep {
  Word word;
  bool waits;
  Condition condition;  ///< A write uses only its value.
};

/// Like ROCm, it refuses barriers and flushes.
WordStep step_of(const hipStreamBatchMemOpParams& given_step) {
  const hipStreamBatchMemOpType type = given_step.operation;
  const bool waits = type == hipStreamMemOpWaitValue32 || type == hipStreamMemOpWaitValue64;
  require(waits || type == hipStreamMemOpWriteValue32 || type == hipStreamMemOpWriteValue64);
  const auto& step = waits ? given_step.waitValue : given_step.writeValue;
  if (type == hipStreamMemOpWaitValue64 || type == hipStreamMemOpWriteValue64)
    return {{step.address, sizeof step.value64}, waits, {step.flags, step.value64, UINT64_MAX}};
  return {{step.address, sizeof step.value}, waits, {step.flags, step.value, UINT32_MAX}};
}

}  // namespace

op::Batch batch_operation(const Call& call, const hipBatchMemOpNodeParams& batch) {
  constexpr unsigned most_steps = 256;
  require(batch.paramArray != nullptr && batch.count != 0 && batch.count <= most_steps &&
          batch.flags == 0);
  op::Batch checked{{batch.paramArray, batch.paramArray + batch.count}, batch.ctx};
  for (const hipStreamBatchMemOpParams& each : checked.steps) {
    const WordStep step = step_of(each);
    check_word(call, step.word);
    require(!step.waits || step.condition.test <= hipStreamWaitValueNor);
  }
  return checked;
}

void run_batch(const Call& call, const op::Batch& batch) {
  for (const hipStreamBatchMemOpParams& each : batch.steps) {
    const WordStep step = step_of(each);
    if (step.waits) {
      await_word(call, step.word, step.condition);
    } else {
      write_word(call, step.word, step.condition.value);
    }
    scheduler().step();
  }
}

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
                     write_value(call, stream, {address, sizeof value}, value))
SHMEMLAB_HIP_AND_SPT(hipStreamWriteValue64,
                     (hipStream_t stream, void* address, uint64_t value, unsigned /*flags*/),
                     write_value(call, stream, {address, sizeof value}, value))
SHMEMLAB_HIP_AND_SPT(hipStreamBatchMemOp,
                     (hipStream_t stream, unsigned count, hipStreamBatchMemOpParams* operations,
                      unsigned flags),
                     enqueue(call, *stream_of(call, stream),
                             batch_operation(call, {nullptr, count, operations, flags})))

}  // namespace shmemlab::sim::hip
