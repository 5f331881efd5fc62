#include "sim/system/address_space.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "src/settings/settings.hpp"
#include "src/support/parse.hpp"

namespace shmemlab::sim {
namespace {

// Above AddressSanitizer's shadow, and below its allocator and the loader's mappings.
constexpr std::uintptr_t first_address = 0x1100'0000'0000;
constexpr std::uintptr_t last_address = 0x5000'0000'0000;
// Coarse steps keep later addresses the same when an earlier region's size varies a little.
constexpr std::size_t step = 64 * mib;

constexpr std::size_t worth_a_system_call = 16 * kib;

std::byte* map(std::uintptr_t hint, std::size_t bytes) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  void* memory = mmap(reinterpret_cast<void*>(hint), bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return memory == MAP_FAILED ? nullptr : static_cast<std::byte*>(memory);
}

/// The whole pages inside a range, as an offset and a length.
std::pair<std::size_t, std::size_t> inner_pages(const std::byte* at, std::size_t bytes) {
  if (bytes < std::max(worth_a_system_call, 2 * page_size())) return {0, 0};
  const std::size_t lead = align_up(address_of(at), page_size()) - address_of(at);
  return {lead, align_down(bytes - lead, page_size())};
}

}  // namespace

Region Region::try_reserve(std::size_t bytes, std::size_t alignment) {
  static constinit std::uintptr_t next = first_address;
  if (bytes > last_address * 2 || alignment > last_address) return {};
  bytes = align_up(std::max<std::size_t>(bytes, 1), page_size());
  const std::uintptr_t hint = align_up(next, alignment);
  const bool fits = hint + bytes <= last_address;
  std::byte* base = map(fits ? hint : 0, bytes);
  if (base != nullptr && address_of(base) % alignment != 0) {
    munmap(base, bytes);
    std::byte* loose = map(0, bytes + alignment);
    if (loose == nullptr) return {};
    const std::size_t lead = align_up(address_of(loose), alignment) - address_of(loose);
    base = loose + lead;
    munmap(loose, lead);
    munmap(base + bytes, alignment - lead);
  }
  if (base == nullptr) return {};
  if (fits) next = align_up(hint + bytes + 1, step);
  // A huge page for each PE's first byte would multiply the memory of a large job.
  madvise(base, bytes, MADV_NOHUGEPAGE);
  madvise(base, bytes, MADV_DONTDUMP);
  Region region;
  region.base_ = base;
  region.bytes_ = bytes;
  return region;
}

Region Region::reserve(std::size_t bytes, std::string_view purpose, std::size_t alignment) {
  Region region = try_reserve(bytes, alignment);
  if (region) return region;
  throw UsageError(fmt::format(
      "the system refuses {} of address space for {}; use fewer PEs, or check `ulimit -v` and "
      "vm.overcommit_memory",
      format_size(align_up(std::min(bytes, SIZE_MAX - mib), mib)), purpose));
}

Region::~Region() {
  if (base_ != nullptr) munmap(base_, bytes_);
}

void discard_pages(std::byte* at, std::size_t bytes) {
  const auto [lead, length] = inner_pages(at, bytes);
  if (length != 0) madvise(at + lead, length, MADV_DONTNEED);
}

void zero_sparsely(std::byte* at, std::size_t bytes) {
  const auto [lead, length] = inner_pages(at, bytes);
  // Shared pages survive that advice, and must be removed from their file.
  if (length != 0) at[lead] = std::byte{1};
  discard_pages(at, bytes);
  if (length != 0 && at[lead] != std::byte{0} && madvise(at + lead, length, MADV_REMOVE) != 0)
    std::memset(at + lead, 0, length);
  std::memset(at, 0, lead);
  std::memset(at + lead + length, 0, bytes - lead - length);
}

void copy_sparsely(std::byte* to, const std::byte* from, std::size_t bytes) {
  for (std::size_t done = 0; done < bytes; done += page_size()) {
    const std::size_t part = std::min(page_size(), bytes - done);
    if (std::memcmp(to + done, from + done, part) != 0) std::memcpy(to + done, from + done, part);
  }
}

}  // namespace shmemlab::sim
