#include "hw/memory/service_kernel.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "src/backend/limits.hpp"

namespace shmemlab::hw {
namespace {

using namespace std::chrono_literals;
using device::Task;
using Presence = device::TaskRing::Presence;

/// In case the host is held up. Each look takes a microsecond or two.
constexpr std::uint32_t patience = 512;
constexpr std::size_t slots_a_look = device::TaskRing::slots_a_look;

bool is_answered(const HeapOperation& operation) {
  using Kind = HeapOperation::Kind;
  if (operation.kind == Kind::atomic) return operation.host != nullptr;
  return operation.kind == Kind::read &&
         device::fits_request(address_of(operation.heap), operation.shape, false);
}

Task task_for(const HeapOperation& operation) {
  using Kind = HeapOperation::Kind;
  const Shape& shape = operation.shape;
  Task task{.heap = operation.heap, .block_bytes = shape.block_bytes, .blocks = shape.blocks};
  const bool writes = operation.kind == Kind::write;
  if (operation.kind == Kind::atomic) {
    task.kind = is_answered(operation) ? Task::Kind::fetching_atomic : Task::Kind::atomic;
    task.op = operation.atomic.op;
    task.words[0] = operation.atomic.operand;
    task.words[1] = operation.atomic.expected;
  } else if (device::fits_request(address_of(operation.heap), shape, writes)) {
    task.kind = writes ? Task::Kind::store : Task::Kind::load;
    if (writes) std::memcpy(task.words, operation.host, shape.block_bytes);
  } else {
    task.kind = writes ? Task::Kind::write : Task::Kind::read;
    task.words[0] = address_of(operation.host);
    task.words[1] = operation.stride();
  }
  return task;
}

}  // namespace

ServiceKernel::ServiceKernel(Gpu& gpu)
    : gpu_(gpu),
      pinned_(gpu.allocate(Gpu::Memory::pinned, sizeof(device::TaskRing))),
      ring_(*new(pinned_.get()) device::TaskRing),
      launcher_(gpu) {
  ring_.patience = patience;
}

device::TaskRing::Status ServiceKernel::status() const {
  return std::bit_cast<device::TaskRing::Status>(platform::load_acquire(&ring_.status));
}

void ServiceKernel::clear_next_slots(std::size_t from, std::size_t to) {
  for (cleared_ = std::max(cleared_, next_ + from); cleared_ < next_ + to; ++cleared_)
    slot(cleared_ - next_).request.clear();
}

void ServiceKernel::request() {
  if (state_ != State::absent && status().presence != Presence::left) return;
  next_ = cleared_ = batches_ = 0;
  clear_next_slots(0, slots_a_look);
  ring_.status = 0;
  state_ = State::launched;
  launcher_.begin([this] { gpu_.launch_service(ring_); });
}

bool ServiceKernel::is_ready() {
  if (state_ == State::absent) return false;
  const Presence now = status().presence;
  if (now == Presence::left) state_ = State::absent;
  if (now == Presence::serving && state_ == State::launched) {
    state_ = State::serving;
    arrival_ = last_work_ = Clock::now();
  }
  return state_ == State::serving;
}

// The kernel is looking at the first slot, so that is written last.
void ServiceKernel::post(std::span<const HeapOperation> operations) {
  if (last_work_ - arrival_ > limits::longest_stay) state_ = State::leaving;
  clear_next_slots(operations.size(), operations.size() + slots_a_look);
  ++batches_;
  Task::Step step{.flags = Task::Step::ends_batch};
  if (state_ == State::leaving) step.flags |= Task::Step::ends_kernel;
  for (std::size_t index = operations.size(); index-- > 0;) {
    const HeapOperation& operation = operations[index];
    Task task = task_for(operation);
    ++step.tasks;
    if (task.is_answered()) slot(index).answer.clear();
    if (!task.is_answered()) step.flags |= Task::Step::has_stores;
    // A GPU has read the slots, so they have left this core's cache.
    __builtin_prefetch(&slot(index - 16), 1);
    if (index == 0 || operations[index - 1].step != operation.step) {
      step.sharers_log2 = static_cast<std::uint8_t>(operation.sharers_log2());
      task.step = std::exchange(step, {});
    }
    if (index == 0) platform::release();
    slot(index).request.write(task);
  }
}

ServiceKernel::Outcome ServiceKernel::outcome(std::span<const HeapOperation> operations) {
  const auto [presence, ended_batches] = status();
  const bool has_landed = ended_batches == batches_;
  if (!has_landed && presence != Presence::left) {
    __builtin_prefetch(&slot(0));  // Its answer comes first.
    return Outcome::under_way;
  }
  if (!has_landed) return Outcome::taken_back;
  for (std::size_t index = 0; index < operations.size(); ++index) {
    const HeapOperation& operation = operations[index];
    if (!is_answered(operation)) continue;
    // It has been written, but no fence has hurried it.
    device::Answer answer;
    while (!slot(index).answer.read(answer)) __builtin_ia32_pause();
    std::memcpy(operation.host, &answer.word, operation.shape.block_bytes);
  }
  next_ += operations.size();
  last_work_ = Clock::now();
  return Outcome::landed;
}

void ServiceKernel::note_idleness() {
  if (!is_ready()) return;
  clear_next_slots(slots_a_look, 2 * slots_a_look);  // So that the next batch need not.
  // The longer the work has kept coming, the likelier it is to go on.
  if (Clock::now() - last_work_ <
      std::clamp(last_work_ - arrival_, limits::least_idleness, limits::most_idleness))
    return;
  state_ = State::leaving;
  slot(0).request.write({.step = {.flags = Task::Step::ends_batch | Task::Step::ends_kernel}});
}

}  // namespace shmemlab::hw
