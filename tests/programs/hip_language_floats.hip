// Half, bfloat16 and fp8.
#include <hip/hip_bf16.h>
#include <hip/hip_bfloat16.h>
#include <hip/hip_fp16.h>
#include <hip/hip_fp8.h>

#include "hip_language.h"

static_assert(sizeof(__half) == 2 && alignof(__half2) == 4 && sizeof(__hip_bfloat162) == 4, "");
static_assert(sizeof(__hip_fp8_e4m3) == 1 && sizeof(__hip_fp8x4_e5m2_fnuz) == 4, "");
static_assert(std::is_trivial<__half2>::value && std::is_trivial<__hip_fp8x2_e5m2>::value, "");

// The headers' own helpers have such names too, and must not make a program's calls ambiguous.
namespace own {
template <class To, class From>
constexpr To bit_cast(const From& /*from*/) {
  return 7;
}
template <class Number>
constexpr int real(const Number& /*number*/) {
  return 8;
}
template <class... Numbers>
constexpr bool finds_own = ((bit_cast<int>(Numbers{}) == 7 && real(Numbers{}) == 8) && ...);
static_assert(finds_own<__half, __half2, __hip_bfloat16, __hip_bfloat162, hip_bfloat16,
                        __hip_fp8_e4m3, __hip_fp8x4_e5m2, float2>);
}  // namespace own

template <class Small>
__device__ double value_of(unsigned bits) {
  Small small;
  memcpy(&small, &bits, sizeof small);
  return static_cast<double>(small);
}
template <class Small>
__device__ unsigned bits_of(Small small) {
  unsigned bits = 0;
  memcpy(&bits, &small, sizeof small);
  return bits;
}

/// Each finite number converts to itself, and the tie between it and the next goes to the even one.
template <class Small>
__device__ void check_nearest(unsigned largest_bits, double largest, double smallest) {
  CHECK(value_of<Small>(largest_bits) == largest && value_of<Small>(1) == smallest);
  for (unsigned bits = 0; bits < largest_bits; ++bits) {
    const double low = value_of<Small>(bits), high = value_of<Small>(bits + 1);
    const double tie = (low + high) / 2;
    CHECK(bits_of(Small(low)) == bits && static_cast<double>(Small(-high)) == -high);
    CHECK(bits_of(Small(tie)) == bits + bits % 2);
    CHECK(bits_of(Small(nextafter(tie, low))) == bits);
    CHECK(bits_of(Small(nextafter(tie, high))) == bits + 1);
  }
  CHECK(isnan(static_cast<float>(Small(nanf("")))) && bits_of(Small(1e-300)) == 0);
}

__global__ void conversions() {
  check_nearest<__half>(0x7bff, 65504, ldexp(1.0, -24));
  check_nearest<__hip_bfloat16>(0x7f7f, __uint_as_float(0x7f7f0000), ldexp(1.0, -133));
  check_nearest<__hip_fp8_e4m3>(0x7e, 448, ldexp(1.0, -9));
  check_nearest<__hip_fp8_e5m2>(0x7b, 57344, ldexp(1.0, -16));
  check_nearest<__hip_fp8_e4m3_fnuz>(0x7f, 240, ldexp(1.0, -10));
  check_nearest<__hip_fp8_e5m2_fnuz>(0x7f, 57344, ldexp(1.0, -17));
  for (unsigned bits = 0; bits <= 0x7c00; ++bits) {
    __half_raw raw;
    raw.x = static_cast<unsigned short>(bits);
    CHECK(__half2float(raw) == static_cast<float>(raw.data));
    CHECK(value_of<__hip_bfloat16>(bits) == __uint_as_float(bits << 16));
  }

  CHECK(bits_of(__float2half(65519)) == 0x7bff && bits_of(__float2half(65520)) == 0x7c00);
  CHECK(bits_of(__float2half_rz(1e9F)) == 0x7bff && bits_of(__float2half_rd(-1e9F)) == 0xfc00);
  CHECK(bits_of(__float2half_ru(1e-30F)) == 1 && bits_of(__float2half_ru(-1e-30F)) == 0x8000);
  CHECK(__half2int_rn(2.5) == 2 && __half2short_rz(60000) == 32767 && __half2uint_rd(-1) == 0);
  CHECK(__half2int_rz(__int2half_ru(2049)) == 2050 && __half2int_rz(__int2half_rn(2049)) == 2048);
  // Just past a tie, by a bit that a double cannot hold.
  CHECK(bits_of(__ll2bfloat16_rn((257LL << 52) + 1)) == bits_of(__ll2bfloat16_rn(258LL << 52)));
}

template <class Small, class Pair>
__device__ void check_arithmetic() {
  Small x = 3, y = 0.5F;
  const Small nan = nanf("");
  CHECK(x + y == Small(3.5) && x * y - y == Small(1) && -x / y == Small(-6) && y < x && x != y);
  x += y;
  CHECK(static_cast<int>(++x) == 4 && static_cast<float>(x--) == 4.5F && x >= Small(3.5));
  CHECK(__hmax(nan, y) == y && __hisnan(__hmin_nan(y, nan)) && __hadd_sat(x, y) == Small(1));
  CHECK(!__hne(nan, y) && __hneu(nan, y) && !__hle(nan, y) && __hleu(nan, y) && nan != nan);
  CHECK(hsqrt(Small(9)) == Small(3) && hexp2(Small(4)) == Small(16) && hfloor(x) == Small(3));
  const Pair p(1, 2), q(4, 0.5);
  CHECK(p * q + p == Pair(5, 3) && __hfma2(p, q, p) == Pair(5, 3) && -p != p);
  CHECK(__hlt2(p, q) == Pair(1, 0) && !__hblt2(p, q) && __hmax2(p, q) == Pair(4, 2));
  CHECK(__lowhigh2highlow(p) == Pair(2, 1) && __high2float(h2rcp(q)) == 2);
}

__global__ void arithmetic() {
  volatile __half_raw raw{};
  raw.x = 0x4000;
  __half assigned;
  CHECK((assigned = raw) == __half(2) && (assigned = __half_raw{0x3c00}) == __half(1));
  CHECK(amd_mixed_dot(__half2(1, 2), __half2(3, 4), 0.5F, false) == 11.5F);
  check_arithmetic<__half, __half2>();
  check_arithmetic<__hip_bfloat16, __hip_bfloat162>();
  CHECK(__half22float2(__lows2half2(make_half2(1, 2), __half2half2(3))) == make_float2(1, 3));
  // 7 * 37 = 259 is a tie, which the smallest addend decides.
  const __hip_bfloat16 seven = 7;
  CHECK(__bfloat162float(__hfma(seven, 37, -1e-30F)) == 258);
  CHECK(__bfloat162float(__hfma(seven, 37, 0)) == 260);

  hip_bfloat16 older(259.0F);
  CHECK(older == 260.0F && hip_bfloat16(259.0F, hip_bfloat16::truncate).data == 0x4381);
  older /= hip_bfloat16(2.0F);
  CHECK(++older == 131.0F && -older < older && !std::isnan(older));
}

__global__ void eight_bits() {
  CHECK(__hip_fp8_e4m3(1e9F).__x == 0x7e && __hip_fp8_e5m2_fnuz(-1e9F).__x == 0xff);
  CHECK(__hip_fp8_e4m3(-0.0F).__x == 0x80 && __hip_fp8_e4m3_fnuz(-0.0F).__x == 0);
  CHECK(__hip_cvt_float_to_fp8(1e9F, __HIP_NOSAT, __HIP_E4M3) == 0x7f);
  CHECK(__hip_cvt_float_to_fp8(-1e9F, __HIP_NOSAT, __HIP_E5M2) == 0xfc);
  CHECK(__hip_cvt_double_to_fp8(1e9, __HIP_NOSAT, __HIP_E4M3_FNUZ) == 0x80);
  CHECK(__hip_cvt_float2_to_fp8x2({1, -2}, __HIP_SATFINITE, __HIP_E4M3) == 0xc038);
  CHECK(__half2(__hip_cvt_fp8x2_to_halfraw2(0xc840, __HIP_E4M3_FNUZ)) == __half2(1, -2));
  const __hip_fp8x4_e4m3 four(make_float4(1, 2, 3, 17));
  CHECK(static_cast<float4>(four) == make_float4(1, 2, 3, 16));
  CHECK(__hip_fp8x4_e4m3(__half2(1, 2), __half2(3, 16)).__x == four.__x);
  CHECK(static_cast<__half2>(__hip_fp8x2_e5m2(__hip_bfloat162(3, 4))) == __half2(3, 4));
  CHECK(static_cast<__half>(__hip_fp8_e5m2(__hip_bfloat16(6))) == __half(6));
}

int main(int argc, char** argv) {
  KERNEL_SCENARIO(conversions, 1, 1)
  KERNEL_SCENARIO(arithmetic, 1, 1)
  KERNEL_SCENARIO(eight_bits, 1, 1)
  return no_scenario(argc, argv);
}
