#include "src/collectives/host_thread.hpp"

#include <algorithm>
#include <cstring>
#include <memory>
#include <vector>

namespace shmemlab::algorithms {
namespace {

/// The process's staging buffers. There are as many as have been in use at once.
class StagingPool {
 public:
  static StagingPool& get() {
    // Never destroyed: the program may call the library while it exits.
    static auto& pool = *new StagingPool;
    return pool;
  }

  std::byte* take(std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    if (spare_.empty()) spare_.push_back(all_.emplace_back(std::make_unique<Buffer>()).get());
    Buffer& buffer = *spare_.back();
    spare_.pop_back();
    if (buffer.bytes < bytes)
      buffer = {std::make_unique_for_overwrite<std::byte[]>(header_bytes + bytes), bytes};
    *reinterpret_cast<Buffer**>(buffer.memory.get()) = &buffer;
    return buffer.memory.get() + header_bytes;
  }

  void give_back(std::byte* data) {
    const std::lock_guard lock(mutex_);
    spare_.push_back(buffer_of(data));
  }

  static std::size_t size_of(std::byte* data) { return buffer_of(data)->bytes; }

 private:
  struct Buffer {
    std::unique_ptr<std::byte[]> memory;  ///< It begins with the Buffer's own address.
    std::size_t bytes = 0;
  };
  static constexpr std::size_t header_bytes = 16;

  static Buffer* buffer_of(std::byte* data) {
    return *reinterpret_cast<Buffer**>(data - header_bytes);
  }

  SpinLock mutex_;
  std::vector<std::unique_ptr<Buffer>> all_;
  std::vector<Buffer*> spare_;
};

}  // namespace

void HostThread::Outbox::deliver() {
  constexpr std::size_t half = sizeof(std::uint64_t);
  const std::size_t count = std::exchange(count_, 0);
  auto* near = reinterpret_cast<FlaggedWord*>(direct_pointer(first_));
  if (near == nullptr) {
    // As blocks, so that no copy splits a half.
    return threads_.transport_.put(first_, pending_.data(), {half, 2 * count, half, half, half},
                                   Completion::blocking);
  }
  for (std::size_t i = 0; i < count; ++i) {
    for (const int side : {0, 1})
      __atomic_store_n(&near[i].halves[side], pending_[i].halves[side], __ATOMIC_RELAXED);
  }
}

void HostThread::clear(Remote bank, unsigned words) const {
  static constexpr std::array<std::uint32_t, bank_words> zeros{};
  put(bank, zeros.data(),
      {.block_bytes = words * sizeof zeros[0], .element_bytes = sizeof zeros[0]});
}

void HostThread::combine(ReduceOp op, Scalar type, std::byte* result,
                         const std::byte* const* inputs, unsigned count, std::size_t bytes) const {
  // Each run stays in the nearest cache while all inputs pass through it.
  constexpr std::size_t run_bytes = 4 * kib;
  const bool overwrites_input = std::find(inputs + 1, inputs + count, result) != inputs + count;
  const std::size_t element = size_of(type);
  for (unsigned input = 0; input < count; ++input) reads(inputs[input], bytes);
  writes(result, bytes);
  for (std::size_t offset = 0; offset < bytes; offset += run_bytes) {
    const std::size_t length = at_most(bytes - offset, run_bytes);
    std::array<std::byte, run_bytes> aside;
    std::byte* folded = overwrites_input ? aside.data() : result + offset;
    if (folded != inputs[0] + offset) std::memcpy(folded, inputs[0] + offset, length);
    for (unsigned input = 1; input < count; ++input)
      shmemlab::combine(op, type, folded, inputs[input] + offset, length / element);
    if (overwrites_input) std::memcpy(result + offset, folded, length);
  }
  backend::note_fold(call_, result, {inputs, count}, bytes);
}

std::byte* HostThread::borrow(std::size_t bytes) { return StagingPool::get().take(bytes); }

void HostThread::give_back(std::byte* buffer) const {
  note(backend::Use::returned, buffer, StagingPool::size_of(buffer));
  StagingPool::get().give_back(buffer);
}

}  // namespace shmemlab::algorithms
