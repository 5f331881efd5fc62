// The matrix instructions: for each block, D = A * B + C, where the 64 lanes of a wave hold the
// elements between them.
#include "sim/instructions/instruction.hpp"

namespace shmemlab_isa::matrices {

// `at` gives an element of an operand's word, in the type in which its products are added.
#define ELEMENT(Name, size, ...) \
  struct Name { \
    static constexpr unsigned bits = size; \
    SHMEMLAB_ON_DEVICE static auto at(u64 word, [[maybe_unused]] unsigned i) { \
      return __VA_ARGS__; \
    } \
  };
ELEMENT(F64, 64, bit_cast<f64>(word))
ELEMENT(F32, 32, bit_cast<f32>(element<32>(word, i)))
ELEMENT(Xf32, 32, bit_cast<f32>(element<32>(word, i) & ~0x1fffU))
ELEMENT(F16, 16, decode(half_format(), element<16>(word, i)))
ELEMENT(Bf16, 16, decode(bfloat_format(), element<16>(word, i)))
ELEMENT(Fp8, 8, decode(fp8_format(), element<8>(word, i)))
ELEMENT(Bf8, 8, decode(bf8_format(), element<8>(word, i)))
ELEMENT(I8, 8, static_cast<u32>(signed_element<8>(word, i)))

/// Which lane has which element. The result of a block is square.
template <unsigned Size, unsigned Blocks, unsigned RowsTogether>
struct Layout {
  /// A's rows and B's columns are each spread over this many lanes.
  static constexpr unsigned slices = 64 / (Size * Blocks);
  static constexpr unsigned blocks_abreast = ((64 * RowsTogether) - 1) / (Size * Size) + 1;
  static constexpr unsigned row_groups = 64 / (Size * blocks_abreast);
  static constexpr unsigned sums_a_block = Size / row_groups;

  SHMEMLAB_ON_DEVICE static unsigned operand_lane(unsigned block, unsigned line, unsigned slice) {
    return line + (Size * (block + (Blocks * slice)));
  }
  // These two are of one of the running lane's sums. Its column is the lane's number modulo Size.
  SHMEMLAB_ON_DEVICE static unsigned block_of(unsigned sum) {
    return (sum / sums_a_block * blocks_abreast) + (__lane_id() / Size % blocks_abreast);
  }
  SHMEMLAB_ON_DEVICE static unsigned row_of(unsigned sum) {
    const unsigned group = __lane_id() / (Size * blocks_abreast);
    return (sum % RowsTogether) +
           (RowsTogether * (group + (row_groups * (sum % sums_a_block / RowsTogether))));
  }
};

/// The lane whose B stands for that of `lane`, by the modifier `blgp`.
SHMEMLAB_ON_DEVICE unsigned lane_for_b(unsigned lane, unsigned pattern) {
  if (pattern >= 4) return (lane % 16) + (16 * (pattern - 4));
  if (pattern == 3) return (lane + 16) % 64;
  return pattern == 0 ? lane : (lane % 32) + (32 * (pattern - 1));
}

/// Adds the products of one element of each lane's A and B.
template <class Lanes, unsigned Size, class Number, class Sum, unsigned Sums>
SHMEMLAB_ON_DEVICE void add_products(Number a, Number b, Sum (&sums)[Sums], unsigned cbsz,
                                     unsigned abid, unsigned blgp) {
  constexpr unsigned blocks = Sums / Lanes::sums_a_block;
  Number column[blocks][Lanes::slices];
  const Exchange<Number> all_b(b);
  for (unsigned i = 0; i < blocks; ++i) {
    for (unsigned slice = 0; slice < Lanes::slices; ++slice) {
      const unsigned block = Lanes::block_of(i * Lanes::sums_a_block);
      const unsigned lane = Lanes::operand_lane(block, __lane_id() % Size, slice);
      column[i][slice] = all_b.value_of(lane_for_b(lane, blgp), b);
    }
  }
  const Exchange<Number> all_a(a);
  for (unsigned i = 0; i < Sums; ++i) {
    // Groups of blocks may share the A of one of them.
    const unsigned block = (Lanes::block_of(i) >> cbsz << cbsz) + (abid & low_bits(cbsz));
    for (unsigned slice = 0; slice < Lanes::slices; ++slice) {
      const Sum x = all_a.value_of(Lanes::operand_lane(block, Lanes::row_of(i), slice), a);
      const Sum y = column[i / Lanes::sums_a_block][slice];
      if constexpr (sizeof(Number) == 8) {
        sums[i] = fma(x, y, sums[i]);
      } else {
        sums[i] += x * y;
      }
    }
  }
}

/// It is a function of its own, since a kernel has many calls of the same one. Sums of floats are
/// kept in double, and rounded once.
template <unsigned Size, unsigned Blocks, class A, class B, class Operand, class Result>
__device__ __attribute__((noinline, nodebug)) void multiply(const Operand& a, const Operand& b,
                                                            Result& result, unsigned cbsz,
                                                            unsigned abid, unsigned blgp) {
  assert(warpSize == 64 && "the matrix instructions need waves of 64 lanes");
  using Number = decltype(A::at(0, 0));
  using Sum = std::conditional_t<std::is_integral_v<Number>, Number, f64>;
  constexpr bool is_double = sizeof(Number) == 8;
  constexpr unsigned count = sizeof(Result) / sizeof(Number);
  u64 words[2][(sizeof(Operand) + 7) / 8] = {};
  Number numbers[count];
  __builtin_memcpy(words[0], &a, sizeof(a));
  __builtin_memcpy(words[1], &b, sizeof(b));
  __builtin_memcpy(numbers, &result, sizeof(result));

  // On doubles, `blgp` says instead which of A, B and C to negate.
  const unsigned negated = is_double ? std::exchange(blgp, 0) : 0;
  const auto with_sign = [&](Number x, unsigned bit) { return (negated & bit) != 0 ? -x : x; };
  Sum sums[count];
  for (unsigned i = 0; i < count; ++i) sums[i] = with_sign(numbers[i], 4);
  constexpr unsigned a_word = 64 / A::bits;
  for (unsigned k = 0; k < 8 * sizeof(Operand) / A::bits; ++k) {
    add_products<Layout<Size, Blocks, is_double ? 1 : 4>, Size>(
        with_sign(A::at(words[0][k / a_word], k % a_word), 1),
        with_sign(B::at(words[1][k / a_word], k % a_word), 2), sums, is_double ? 0 : cbsz, abid,
        blgp);
  }
  for (unsigned i = 0; i < count; ++i) numbers[i] = static_cast<Number>(sums[i]);
  __builtin_memcpy(&result, numbers, sizeof(result));
}

#define MFMA_PARAMETERS(Part, parts, Sum, sums) \
  (Packed<Part, parts> a, Packed<Part, parts> b, Packed<Sum, sums> c, int cbsz, int abid, int blgp)
#define MFMA(name, mnemonic, size, blocks, A, B, Part, parts, Sum, sums) \
  BUILTIN(SHMEMLAB_PACKED(Sum, sums), mfma_##name, MFMA_PARAMETERS(Part, parts, Sum, sums), \
          multiply<size, blocks, A, B>(a, b, c, cbsz, abid, blgp), c) \
  INSTRUCTION(SHMEMLAB_PACKED(Sum, sums), v_mfma_##mnemonic, \
              MFMA_PARAMETERS(Part, parts, Sum, sums), \
              __builtin_amdgcn_mfma_##name(a, b, c, cbsz, abid, blgp))
SHMEMLAB_MFMAS(MFMA)
SHMEMLAB_GFX950_MFMAS(MFMA)

}  // namespace shmemlab_isa::matrices
