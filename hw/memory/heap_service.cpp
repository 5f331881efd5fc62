#include "hw/memory/heap_service.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

#include "src/backend/limits.hpp"

namespace shmemlab::hw {
namespace {

using namespace std::chrono_literals;

constexpr Aperture::CopyQueue service_queue = Aperture::CopyQueue::service;
/// About what a launch costs. With less load than this and fewer operations, the kernel would not
/// pay.
constexpr auto load_for_kernel = 20us;
constexpr std::size_t many_operations = 64;
/// The aperture stops after this long, so that messages and kernels' atomics get their turn.
constexpr auto callers_turn = 200us;
constexpr auto copiers_turn = 2ms;
/// Waking the copier takes about as long as copying this much.
constexpr std::size_t least_for_copier = 256 * kib;

}  // namespace

HeapService::HeapService(const AddressSpace& memory, HostAccess& access, Gpu& gpu,
                         bool guards_atomics)
    : memory_(memory),
      access_(access),
      aperture_(gpu.aperture()),
      guards_atomics_(guards_atomics),
      rooms_(gpu.allocate(Gpu::Memory::pinned, ServiceKernel::most_operations * sizeof(Room))),
      kernel_(gpu),
      copier_(gpu) {}

void HeapService::add(const HeapOperation& operation) {
  while (open_.size() == ServiceKernel::most_operations) {
    progress();
    if (open_.size() != 0) std::this_thread::yield();
  }
  open_.add(operation);
  ++added_;
}

bool HeapService::collect() {
  if (agent_ == Agent::copier && is_copying_) return false;
  if (agent_ == Agent::kernel) {
    const ServiceKernel::Outcome outcome = kernel_.outcome(left_);
    if (outcome == ServiceKernel::Outcome::under_way) return false;
    if (outcome == ServiceKernel::Outcome::landed) left_ = {};
    // A kernel that leaves in the middle of a stream of work is needed again at once.
    load_ = 2 * load_for_kernel;
    last_use_ = Clock::now();
  }
  agent_ = Agent::caller;
  if (left_.empty()) {
    landed_ += running_.size();
    running_.clear();
  }
  return true;
}

void HeapService::hand_out() {
  const std::size_t bytes = std::transform_reduce(
      left_.begin(), left_.end(), std::size_t{0}, std::plus(),
      [](const HeapOperation& operation) { return operation.shape.block_bytes; });
  const bool suits_kernel =
      aperture_.reads_slowly() || bytes < left_.size() * limits::least_for_engine;
  if (suits_kernel && left_.size() >= many_operations) kernel_.request();
  if (suits_kernel && kernel_.is_ready()) {
    agent_ = Agent::kernel;
    kernel_.post(left_);
  } else if (bytes >= least_for_copier) {
    agent_ = Agent::copier;
    is_copying_ = true;
    copier_.begin([this, suits_kernel] {
      use_aperture(copiers_turn, suits_kernel);
      is_copying_ = false;
    });
  } else {
    use_aperture(callers_turn, suits_kernel);
    collect();
  }
}

bool HeapService::progress() {
  if (landed_ == added_) {
    kernel_.note_idleness();
    return false;
  }
  if (!collect()) return false;
  if (left_.empty() && open_.size() != 0) {
    open_.take(running_);
    left_ = running_;
  }
  if (!left_.empty()) hand_out();
  return true;
}

void HeapService::finish() {
  while (landed_ != added_) {
    progress();
    if (agent_ != Agent::caller) std::this_thread::yield();
  }
}

void HeapService::use_aperture(Clock::duration longest_turn, bool wants_kernel) {
  const Clock::time_point start = Clock::now();
  const Clock::duration load = std::max(load_ - ((start - last_use_) / 2), Clock::duration{});
  const auto weigh_load = [&] {
    last_use_ = Clock::now();
    load_ = std::min<Clock::duration>(load + (last_use_ - start), 2 * load_for_kernel);
    if (wants_kernel && load_ >= load_for_kernel) kernel_.request();
  };
  for (std::uint64_t step = left_.front().step; !left_.empty(); left_ = left_.subspan(1)) {
    weigh_load();
    if (last_use_ - start > longest_turn || (wants_kernel && kernel_.is_ready())) break;
    const HeapOperation& operation = left_.front();
    if (std::exchange(step, operation.step) != operation.step) aperture_.order(service_queue);
    if (operation.kind == HeapOperation::Kind::atomic) {
      apply(operation, reinterpret_cast<Room*>(rooms_.get())[left_.size() - 1]);
    } else if (operation.kind == HeapOperation::Kind::write) {
      access_.begin_copy(service_queue, operation.heap, operation.host, unpacking(operation.shape));
    } else {
      access_.begin_copy(service_queue, operation.host, operation.heap, packing(operation.shape));
    }
  }
  if (inside_guard_) announce_proxy(false);
  aperture_.finish(service_queue);
  weigh_load();
}

void HeapService::announce_proxy(bool inside) {
  static constexpr std::array<std::uint64_t, 2> values{0, 1};
  inside_guard_ = inside;
  aperture_.order(service_queue);
  aperture_.begin_write(service_queue, &memory_.coherent_data()->guard.proxy_inside,
                        &values.at(inside ? 1 : 0), {sizeof values[0]});
}

std::uint64_t HeapService::read_for_atomic(const HeapOperation& operation, Room& room) {
  const bool enters = guards_atomics_ && !inside_guard_ && operation.atomic.op != AtomicOp::fetch &&
                      memory_.area(Segment::heap).offset_of(operation.heap);
  if (enters) announce_proxy(true);
  room = {};
  auto& [value, kernels_inside] = room;
  do {
    if (enters) {
      aperture_.begin_read(service_queue, &kernels_inside,
                           &memory_.coherent_data()->guard.kernels_inside, {sizeof kernels_inside});
    }
    aperture_.begin_read(service_queue, &value, operation.heap, operation.shape);
    aperture_.finish(service_queue);
  } while (kernels_inside != 0);
  return value;
}

// A load or a store of a word is atomic by itself, so only what needs both enters the guard.
void HeapService::apply(const HeapOperation& operation, Room& room) {
  const Atomic& atomic = operation.atomic;
  const bool reads = operation.host != nullptr || atomic.op != AtomicOp::set;
  const std::uint64_t old = reads ? read_for_atomic(operation, room) : 0;
  if (operation.host != nullptr) std::memcpy(operation.host, &old, atomic.bytes);
  room[0] = atomic.applied_to(old);
  if (!reads || room[0] != old)
    aperture_.begin_write(service_queue, operation.heap, room.data(), operation.shape);
}

}  // namespace shmemlab::hw
