#include "hw/memory/host_access.hpp"

#include <array>
#include <cstring>
#include <functional>

#include "hw/platform/words.hpp"

namespace shmemlab::hw {
namespace {

constexpr std::size_t read_buffer_bytes = 2 * mib;

}  // namespace

void copy_on_host(std::byte* dest, const std::byte* source, std::size_t bytes) {
  if (platform::is_word(dest, bytes) && platform::is_word(source, bytes)) {
    std::uint64_t word = 0;
    platform::get_word(&word, source, bytes);
    platform::put_word(dest, &word, bytes);
  } else {
    std::memmove(dest, source, bytes);
  }
}

void stage_on_host(const Shape& shape, StagedStep read, StagedStep write) {
  const auto buffer =
      std::make_unique_for_overwrite<std::byte[]>(at_most(shape.bytes(), chunk_bytes));
  for_each_chunk(shape, [&](const Chunk& chunk) {
    read(buffer.get(), chunk.source_offset, packing(chunk.shape));
    write(buffer.get(), chunk.dest_offset, unpacking(chunk.shape));
  });
}

HostAccess::HostAccess(const AddressSpace& memory, Gpu* gpu) : memory_(memory), gpu_(gpu) {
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

}  // namespace shmemlab::hw
