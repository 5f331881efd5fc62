// Integer and bit intrinsics, and the casts that keep a value's bits.
#ifndef SHMEMLAB_HIP_INTEGERS_HPP
#define SHMEMLAB_HIP_INTEGERS_HPP

#include <hip/hip_common.h>
#include <stdint.h>

#include <shmemlab/hip/bits.hpp>

namespace shmemlab_hip {

SHMEMLAB_ON_DEVICE uint64_t joined(uint32_t high, uint32_t low) {
  return uint64_t{high} << 32 | low;
}
/// `count` is below 64.
SHMEMLAB_ON_DEVICE uint64_t low_bits(unsigned count) { return (uint64_t{1} << count) - 1; }

template <class Word>
SHMEMLAB_ON_DEVICE Word extract_field(Word word, unsigned offset, unsigned width) {
  constexpr unsigned last = sizeof(Word) * 8 - 1;
  return word >> (offset & last) & static_cast<Word>(low_bits(width & last));
}
template <class Word>
SHMEMLAB_ON_DEVICE Word insert_field(Word word, Word field, unsigned offset, unsigned width) {
  constexpr unsigned last = sizeof(Word) * 8 - 1;
  const Word place = static_cast<Word>(low_bits(width & last) << (offset & last));
  return (word & ~place) | (field << (offset & last) & place);
}

/// The position of the set bit that has `rank` others below it, or -1.
SHMEMLAB_ON_DEVICE int nth_bit(uint64_t mask, unsigned rank) {
  for (; rank != 0 && mask != 0; --rank) mask &= mask - 1;
  return __builtin_ctzg(mask, -1);
}

SHMEMLAB_ON_DEVICE long long signed_24(int x) { return ((x & 0xffffff) ^ 0x800000) - 0x800000; }

}  // namespace shmemlab_hip

SHMEMLAB_ON_DEVICE unsigned __popc(unsigned x) { return __builtin_popcount(x); }
SHMEMLAB_ON_DEVICE unsigned __popcll(unsigned long long x) { return __builtin_popcountll(x); }
SHMEMLAB_ON_DEVICE int __clz(int x) { return __builtin_clzg(static_cast<unsigned>(x), 32); }
SHMEMLAB_ON_DEVICE int __clzll(long long x) { return __builtin_clzg(static_cast<uint64_t>(x), 64); }
SHMEMLAB_ON_DEVICE unsigned __ffs(unsigned x) { return __builtin_ctzg(x, -1) + 1; }
SHMEMLAB_ON_DEVICE unsigned __ffsll(unsigned long long x) { return __builtin_ctzg(x, -1) + 1; }
SHMEMLAB_ON_DEVICE unsigned __lastbit_u32_u64(uint64_t x) { return __ffsll(x) - 1; }
SHMEMLAB_ON_DEVICE unsigned __brev(unsigned x) { return __builtin_bitreverse32(x); }
SHMEMLAB_ON_DEVICE unsigned long long __brevll(unsigned long long x) {
  return __builtin_bitreverse64(x);
}

/// The `offset`th set bit from `base` on, counting downwards if it is negative; or -1.
SHMEMLAB_ON_DEVICE int __fns64(uint64_t mask, unsigned base, int offset) {
  base &= 63;
  if (offset == 0) return (mask >> base & 1) != 0 ? static_cast<int>(base) : -1;
  if (offset > 0) return shmemlab_hip::nth_bit(mask >> base << base, offset - 1);
  const int from_top = shmemlab_hip::nth_bit(__brevll(mask) >> (63 - base), -(offset + 1));
  return from_top < 0 ? -1 : static_cast<int>(base) - from_top;
}
SHMEMLAB_ON_DEVICE int __fns32(uint64_t mask, unsigned base, int offset) {
  return __fns64(mask, base, offset);
}
SHMEMLAB_FALLBACK SHMEMLAB_ON_DEVICE int __fns(unsigned mask, unsigned base, int offset) {
  return __fns64(mask, base, offset);
}

#define SHMEMLAB_BIT_FIELDS(suffix, Word) \
  SHMEMLAB_ON_DEVICE Word __bitextract_##suffix(Word word, unsigned offset, unsigned width) { \
    return shmemlab_hip::extract_field(word, offset, width); \
  } \
  SHMEMLAB_ON_DEVICE Word __bitinsert_##suffix(Word word, Word field, unsigned offset, \
                                               unsigned width) { \
    return shmemlab_hip::insert_field(word, field, offset, width); \
  }
SHMEMLAB_BIT_FIELDS(u32, uint32_t)
SHMEMLAB_BIT_FIELDS(u64, uint64_t)

SHMEMLAB_ON_DEVICE unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
  return static_cast<unsigned>(shmemlab_hip::joined(high, low) << (shift < 32 ? shift : 32) >> 32);
}
SHMEMLAB_ON_DEVICE unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
  return static_cast<unsigned>(shmemlab_hip::joined(high, low) >> (shift < 32 ? shift : 32));
}
SHMEMLAB_ON_DEVICE unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return __funnelshift_lc(low, high, shift & 31);
}
SHMEMLAB_ON_DEVICE unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return __funnelshift_rc(low, high, shift & 31);
}

SHMEMLAB_ON_DEVICE unsigned __byte_perm(unsigned low, unsigned high, unsigned selectors) {
  unsigned result = 0;
  for (unsigned byte = 0; byte < 4; ++byte) {
    const unsigned from = selectors >> 4 * byte & 7;
    result |= (shmemlab_hip::joined(high, low) >> 8 * from & 0xff) << 8 * byte;
  }
  return result;
}

SHMEMLAB_ON_DEVICE int __mul24(int x, int y) {
  return static_cast<int>(shmemlab_hip::signed_24(x) * shmemlab_hip::signed_24(y));
}
SHMEMLAB_ON_DEVICE unsigned __umul24(unsigned x, unsigned y) {
  return (x & 0xffffff) * (y & 0xffffff);
}

// Each works in a type that is twice as wide as its operands.
#define SHMEMLAB_WIDENED(name, Word, Wide, result) \
  SHMEMLAB_ON_DEVICE Word name(Word first, Word second) { \
    const Wide x = first, y = second; \
    return static_cast<Word>(result); \
  }
SHMEMLAB_WIDENED(__mulhi, int, int64_t, (x * y) >> 32)
SHMEMLAB_WIDENED(__umulhi, unsigned, uint64_t, (x * y) >> 32)
SHMEMLAB_WIDENED(__mul64hi, long long, __int128_t, (x * y) >> 64)
SHMEMLAB_WIDENED(__umul64hi, unsigned long long, __uint128_t, (x * y) >> 64)
SHMEMLAB_WIDENED(__hadd, int, int64_t, (x + y) >> 1)
SHMEMLAB_WIDENED(__uhadd, unsigned, uint64_t, (x + y) >> 1)
SHMEMLAB_WIDENED(__rhadd, int, int64_t, (x + y + 1) >> 1)
SHMEMLAB_WIDENED(__urhadd, unsigned, uint64_t, (x + y + 1) >> 1)

SHMEMLAB_ON_DEVICE unsigned __sad(int x, int y, unsigned sum) {
  return sum + static_cast<unsigned>(__builtin_llabs(int64_t{x} - y));
}
SHMEMLAB_ON_DEVICE unsigned __usad(unsigned x, unsigned y, unsigned sum) {
  return sum + (x > y ? x - y : y - x);
}

#define SHMEMLAB_SAME_BITS(name, From, To) \
  SHMEMLAB_ON_DEVICE To name(From x) { return shmemlab_hip::bit_cast<To>(x); }
SHMEMLAB_SAME_BITS(__float_as_int, float, int)
SHMEMLAB_SAME_BITS(__float_as_uint, float, unsigned)
SHMEMLAB_SAME_BITS(__int_as_float, int, float)
SHMEMLAB_SAME_BITS(__uint_as_float, unsigned, float)
SHMEMLAB_SAME_BITS(__double_as_longlong, double, long long)
SHMEMLAB_SAME_BITS(__longlong_as_double, long long, double)

SHMEMLAB_ON_DEVICE int __double2hiint(double x) {
  return static_cast<int>(__double_as_longlong(x) >> 32);
}
SHMEMLAB_ON_DEVICE int __double2loint(double x) {
  return static_cast<int>(__double_as_longlong(x));
}
SHMEMLAB_ON_DEVICE double __hiloint2double(int high, int low) {
  return shmemlab_hip::bit_cast<double>(shmemlab_hip::joined(high, low));
}

#endif
