#include "hw/device/copy.hpp"

namespace shmemlab::device {
namespace {

using Word8 [[gnu::may_alias]] = std::uint64_t;
using Word4 [[gnu::may_alias]] = std::uint32_t;
using Word2 [[gnu::may_alias]] = std::uint16_t;

/// Several loads are in flight before the first store, which hides the memory's latency.
template <unsigned in_flight, class Unit>
SHMEMLAB_KERNEL_CODE void copy_units(Share share, Unit* dest, const Unit* source,
                                     std::size_t count) {
  // Pointers that advance take fewer registers than an index.
  const Unit* const end = source + count;
  const unsigned step = share.size;
  dest += share.rank;
  source += share.rank;
  SHMEMLAB_ROLLED
  while (in_flight > 1 && end - source > (in_flight - 1) * step) {
    Unit units[in_flight];
    for (unsigned k = 0; k < in_flight; ++k, source += step) units[k] = *source;
    for (unsigned k = 0; k < in_flight; ++k, dest += step) *dest = units[k];
  }
  if (in_flight > 2 && end - source > step) {
    const Unit units[] = {source[0], source[step]};
    dest[0] = units[0];
    dest[step] = units[1];
    source += 2 * step;
    dest += 2 * step;
  }
  SHMEMLAB_ROLLED
  for (; source < end; source += step, dest += step) *dest = *source;
}

SHMEMLAB_KERNEL_CODE void copy_narrow(Share share, std::byte* dest, const std::byte* source,
                                      std::size_t unit, std::size_t bytes) {
  if (unit == 8) {
    copy_units<4>(share, reinterpret_cast<Word8*>(dest), reinterpret_cast<const Word8*>(source),
                  bytes / 8);
  } else if (unit == 4) {
    copy_units<4>(share, reinterpret_cast<Word4*>(dest), reinterpret_cast<const Word4*>(source),
                  bytes / 4);
  } else if (unit == 2) {
    copy_units<1>(share, reinterpret_cast<Word2*>(dest), reinterpret_cast<const Word2*>(source),
                  bytes / 2);
  } else {
    copy_units<1>(share, dest, source, bytes);
  }
}

/// The largest power of two, up to `most`, that divides `bits`.
SHMEMLAB_KERNEL_CODE unsigned widest_unit(std::uintptr_t bits, unsigned most) {
  const unsigned low = static_cast<unsigned>(bits) | most;
  return low & (~low + 1);
}

template <class Unit>
SHMEMLAB_KERNEL_CODE void copy_unit(std::byte* dest, const std::byte* source) {
  *reinterpret_cast<Unit*>(dest) = *reinterpret_cast<const Unit*>(source);
}

}  // namespace

[[gnu::noinline]] SHMEMLAB_KERNEL_CODE void copy_few(std::byte* dest, const std::byte* source,
                                                     unsigned bytes) {
  SHMEMLAB_ROLLED
  for (unsigned unit = 0; bytes != 0; bytes -= unit, dest += unit, source += unit) {
    unit = widest_unit(address_of(dest) | address_of(source), sizeof(platform::Wide));
    SHMEMLAB_ROLLED
    while (unit > bytes) unit /= 2;
    switch (unit) {
      case 1: copy_unit<std::byte>(dest, source); break;
      case 2: copy_unit<Word2>(dest, source); break;
      case 4: copy_unit<Word4>(dest, source); break;
      case 8: copy_unit<Word8>(dest, source); break;
      default: copy_unit<platform::Wide>(dest, source);
    }
  }
}

[[gnu::noinline]] SHMEMLAB_KERNEL_CODE void copy_bytes(Share share, std::byte* dest,
                                                       const std::byte* source, std::size_t bytes) {
  using platform::Wide;
  const std::size_t unit = widest_unit(address_of(dest) ^ address_of(source), sizeof(Wide));
  const std::size_t head = at_most(align_up(address_of(dest), unit) - address_of(dest), bytes);
  const std::size_t body = align_down(bytes - head, unit);
  if (share.rank == share.size - 1 && body != bytes) {
    copy_few(dest, source, head);
    copy_few(dest + head + body, source + head + body, bytes - head - body);
  }
  if (unit == sizeof(Wide)) {
    copy_units<4>(share, reinterpret_cast<Wide*>(dest + head),
                  reinterpret_cast<const Wide*>(source + head), body / sizeof(Wide));
  } else {
    copy_narrow(share, dest + head, source + head, unit, body);
  }
}

SHMEMLAB_KERNEL_CODE void copy_over_bus(Share share, std::byte* dest, const std::byte* source,
                                        std::size_t bytes) {
  using platform::Wide;
  constexpr unsigned in_flight = 8;
  const bool is_aligned = (address_of(dest) | address_of(source)) % sizeof(Wide) == 0;
  const std::size_t count = is_aligned ? bytes / sizeof(Wide) : 0;
  SHMEMLAB_ROLLED
  for (std::size_t first = share.rank; first < count; first += in_flight * share.size) {
    Wide units[in_flight]{};
    for (unsigned k = 0; k < in_flight; ++k) {
      if (const std::size_t at = first + (k * share.size); at < count)
        units[k] = reinterpret_cast<const Wide*>(source)[at];
    }
    for (unsigned k = 0; k < in_flight; ++k) {
      if (const std::size_t at = first + (k * share.size); at < count)
        reinterpret_cast<Wide*>(dest)[at] = units[k];
    }
  }
  const std::size_t done = count * sizeof(Wide);
  if (done != bytes) copy_bytes(share, dest + done, source + done, bytes - done);
}

[[gnu::noinline]] SHMEMLAB_KERNEL_CODE void copy_blocks(Share share, std::byte* dest,
                                                        const std::byte* source, Shape shape) {
  // Short blocks go one to a thread.
  const bool apart = shape.block_bytes < share.size * sizeof(platform::Wide) / 2;
  const Share blocks = apart ? share : Share{};
  for (std::size_t block = blocks.rank; block < shape.blocks; block += blocks.size) {
    copy_bytes(apart ? Share{} : share, dest + (block * shape.dest_stride),
               source + (block * shape.source_stride), shape.block_bytes);
  }
}

[[gnu::noinline]] SHMEMLAB_KERNEL_CODE void store_misaligned(std::byte* dest, std::uint64_t word,
                                                             std::size_t bytes) {
  copy_few(dest, byte_at(&word, 0), bytes);
}

[[gnu::noinline]] SHMEMLAB_KERNEL_CODE std::uint64_t load_misaligned(const std::byte* source,
                                                                     std::size_t bytes) {
  std::uint64_t word = 0;
  platform::acquire();  // Past the cache, so that a loop of gets sees a change.
  copy_few(byte_at(&word, 0), source, bytes);
  return word;
}

}  // namespace shmemlab::device
