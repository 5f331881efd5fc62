#include "hw/memory/host_access.hpp"

#include <array>
#include <cstring>
#include <functional>

#include "hw/platform/words.hpp"

namespace shmemlab::hw {
namespace {

constexpr std::size_t read_buffer_bytes = 2 * mib;

void copy_on_host(std::byte* dest, const std::byte* source, std::size_t bytes) {
  if (platform::is_word(dest, bytes) && platform::is_word(source, bytes)) {
    std::uint64_t word = 0;
    platform::get_word(&word, source, bytes);
    platform::put_word(dest, &word, bytes);
  } else {
    std::memmove(dest, source, bytes);
  }
}

}  // namespace

void stage_on_host(const Shape& shape, StagedStep read, StagedStep write) {
  const auto buffer =
      std::make_unique_for_overwrite<std::byte[]>(at_most(shape.bytes(), chunk_bytes));
  for_each_chunk(shape, [&](const Chunk& chunk) {
    read(buffer.get(), chunk.source_offset, packing(chunk.shape));
    write(buffer.get(), chunk.dest_offset, unpacking(chunk.shape));
  });
}

HostAccess::HostAccess(const AddressSpace& memory, Gpu* gpu, bool guards_atomics)
    : memory_(memory), gpu_(gpu), guards_atomics_(guards_atomics) {
  if (gpu == nullptr) return;
  if (gpu->aperture().reads_slowly())
    read_buffer_ = gpu->allocate(Gpu::Memory::pinned, read_buffer_bytes);
  kernel_.emplace(*gpu);
}

HostAccess::Memory HostAccess::memory_of(CopyQueue queue, const void* address,
                                         std::size_t bytes) const {
  if (in_gpu_heap(address)) return Memory::aperture;
  if (queue == CopyQueue::service || !in_private_gpu_memory(address)) return Memory::host;
  return gpu_->aperture().reaches(address, bytes) ? Memory::aperture : Memory::run_time;
}

void HostAccess::begin_copy(CopyQueue queue, void* dest, const void* source, const Shape& shape) {
  const Memory to = memory_of(queue, dest, shape.dest_extent());
  const Memory from = memory_of(queue, source, shape.source_extent());
  if (from == Memory::host && to == Memory::aperture)
    return gpu_->aperture().begin_write(queue, dest, source, shape);
  if (from == Memory::aperture && to == Memory::host) return begin_read(queue, dest, source, shape);
  finish(queue);
  if (from == Memory::host && to == Memory::host)
    return copy_each_block(dest, source, shape, copy_on_host);
  if (from != Memory::host && to != Memory::host) return copy_within_gpu(dest, source, shape);
  copy_each_block(dest, source, shape, std::bind_front(&Gpu::copy, gpu_));
}

void HostAccess::finish(CopyQueue queue) {
  if (gpu_ != nullptr) gpu_->aperture().finish(queue);
}

void HostAccess::begin_read(CopyQueue queue, void* dest, const void* source, const Shape& shape) {
  Aperture& aperture = gpu_->aperture();
  std::unique_lock lock(reading_, std::defer_lock);
  if (!read_buffer_ || shape.blocks != 1 || shape.block_bytes < CopyKernel::least_bytes ||
      !lock.try_lock()) {
    return aperture.begin_read(queue, dest, source, shape);
  }
  aperture.finish(queue);
  for (std::size_t start = 0; start < shape.block_bytes; start += read_buffer_bytes) {
    const std::size_t bytes = at_most(shape.block_bytes - start, read_buffer_bytes);
    const std::byte* from = byte_at(source, start);
    for (const auto [offset, length] : kernel_->offer(read_buffer_.get(), from, bytes))
      aperture.begin_read(queue, read_buffer_.get() + offset, from + offset, {length});
    aperture.finish(queue);
    std::memcpy(byte_at(dest, start), read_buffer_.get(), bytes);
  }
}

void HostAccess::offer_copy(void* dest, const void* source, const Shape& shape,
                            FunctionRef<void(const Chunk&)> otherwise) {
  if (shape.blocks != 1) return otherwise({0, 0, shape});
  for (const auto [offset, bytes] : kernel_->offer(dest, source, shape.block_bytes))
    otherwise({offset, offset, {bytes}});
}

void HostAccess::copy_within_gpu(void* dest, const void* source, const Shape& shape) {
  offer_copy(dest, source, shape, [&](const Chunk& left) {
    stage_on_host(
        left.shape,
        [&](std::byte* buffer, std::size_t offset, const Shape& part) {
          copy(CopyQueue::program, buffer, byte_at(source, left.source_offset + offset), part);
        },
        [&](const std::byte* buffer, std::size_t offset, const Shape& part) {
          copy(CopyQueue::program, byte_at(dest, left.dest_offset + offset), buffer, part);
        });
  });
}

void HostAccess::zero(void* address, std::size_t bytes) {
  if (!in_gpu_heap(address)) return static_cast<void>(std::memset(address, 0, bytes));
  static constinit std::array<std::byte, chunk_bytes> zeros{};
  for (const CopyKernel::Range left : kernel_->offer(address, nullptr, bytes)) {
    for_each_chunk({left.bytes}, [&](const Chunk& chunk) {
      gpu_->aperture().begin_write(CopyQueue::program,
                                   byte_at(address, left.offset + chunk.dest_offset), zeros.data(),
                                   chunk.shape);
    });
  }
  finish(CopyQueue::program);
}

void HostAccess::announce_proxy(bool inside) {
  static constexpr std::array<std::uint64_t, 2> values{0, 1};
  if (std::exchange(inside_guard_, inside) == inside) return;
  gpu_->aperture().begin_write(CopyQueue::service, &memory_.coherent_data()->guard.proxy_inside,
                               &values.at(inside ? 1 : 0), {sizeof values[0]});
}

std::uint64_t HostAccess::read_for_atomic(Symmetric word, std::size_t bytes, bool excludes_kernels,
                                          std::byte* room) {
  Aperture& aperture = gpu_->aperture();
  const bool enters = excludes_kernels && !inside_guard_;
  if (enters) announce_proxy(true);
  auto* seen = new (room) std::array<std::uint64_t, 2>{};
  auto& [value, kernels_inside] = *seen;
  do {
    if (enters) {
      aperture.begin_read(CopyQueue::service, &kernels_inside,
                          &memory_.coherent_data()->guard.kernels_inside, {sizeof kernels_inside});
    }
    aperture.begin_read(CopyQueue::service, &value, memory_.local(word), {bytes});
    aperture.finish(CopyQueue::service);
  } while (kernels_inside != 0);
  return value;
}

// A load or a store of a word is atomic by itself, so only what needs both enters the guard.
std::uint64_t HostAccess::apply_as_owner(Symmetric word, const Atomic& atomic, bool fetches,
                                         std::byte* room) {
  std::byte* address = memory_.local(word);
  if (!in_gpu_heap(address)) {
    finish(CopyQueue::service);
    return platform::apply(address, atomic);
  }
  const bool reads = fetches || atomic.op != AtomicOp::set;
  const bool excludes_kernels =
      guards_atomics_ && word.segment == Segment::heap && atomic.op != AtomicOp::fetch;
  const std::uint64_t old = reads ? read_for_atomic(word, atomic.bytes, excludes_kernels, room) : 0;
  const std::uint64_t now = atomic.applied_to(old);
  if (reads && now == old) return old;
  std::memcpy(room, &now, atomic.bytes);
  gpu_->aperture().begin_write(CopyQueue::service, address, room, {atomic.bytes});
  if (fetches) finish(CopyQueue::service);
  return old;
}

void HostAccess::finish_service() {
  if (inside_guard_) announce_proxy(false);
  finish(CopyQueue::service);
}

}  // namespace shmemlab::hw
