#include "hw/process/inbox.hpp"

#include <algorithm>

namespace shmemlab::hw {

bool Inbox::try_add(const Envelope& envelope, const std::byte* message) {
  if (writing_.exchange(true, std::memory_order_acquire)) return false;
  const std::uint64_t start = written_.load(std::memory_order_relaxed);
  const std::uint64_t end = start + sizeof envelope + envelope.bytes;
  const bool fits = end - read_.load(std::memory_order_acquire) <= capacity;
  if (fits) {
    write(start, &envelope, sizeof envelope);
    write(start + sizeof envelope, message, envelope.bytes);
    written_.store(end, std::memory_order_release);
  }
  writing_.store(false, std::memory_order_release);
  return fits;
}

std::optional<Inbox::Envelope> Inbox::first() const {
  const std::uint64_t start = read_.load(std::memory_order_relaxed);
  if (start == written_.load(std::memory_order_acquire)) return std::nullopt;
  Envelope envelope;
  read(start, &envelope, sizeof envelope);
  return envelope;
}

void Inbox::take_first(std::span<std::byte> message) {
  const std::uint64_t start = read_.load(std::memory_order_relaxed) + sizeof(Envelope);
  read(start, message.data(), message.size());
  read_.store(start + message.size(), std::memory_order_release);
}

void Inbox::write(std::uint64_t position, const void* source, std::size_t bytes) {
  const std::size_t offset = position % capacity;
  const std::size_t before_wrap = std::min(bytes, capacity - offset);
  std::copy_n(byte_at(source, 0), before_wrap, ring_.data() + offset);
  std::copy_n(byte_at(source, before_wrap), bytes - before_wrap, ring_.data());
}

void Inbox::read(std::uint64_t position, void* dest, std::size_t bytes) const {
  const std::size_t offset = position % capacity;
  const std::size_t before_wrap = std::min(bytes, capacity - offset);
  std::copy_n(ring_.data() + offset, before_wrap, byte_at(dest, 0));
  std::copy_n(ring_.data(), bytes - before_wrap, byte_at(dest, before_wrap));
}

}  // namespace shmemlab::hw
