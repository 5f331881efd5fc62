// Floating-point results that differ between a CPU and an AMD card.

#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>

#include <cfenv>
#include <cmath>
#include <cstdint>

#include "scenario.h"

namespace {

template <class Result, class Argument, class Body>
__global__ void evaluate(Result* result, Argument argument, Body body) {
  *result = body(argument);
}

template <class Result, class Argument, class Body>
Result on_gpu(Argument argument, Body body) {
  Result* place = nullptr;
  Result result{};
  EXPECT(hipMalloc(&place, sizeof result) == hipSuccess);
  evaluate<<<1, 1>>>(place, argument, body);
  EXPECT(hipMemcpy(&result, place, sizeof result, hipMemcpyDeviceToHost) == hipSuccess);
  return result;
}

template <class Integer, class Number>
Integer cast(Number number) {
  return on_gpu<Integer>(number, [](Number value) { return static_cast<Integer>(value); });
}

void casts() {
  EXPECT(cast<int>(1e20F) == INT32_MAX && cast<unsigned>(-5.0) == 0 && cast<int>(NAN) == 0);
  // Narrow types take the low bits of a 32-bit result.
  EXPECT(cast<std::int8_t>(1e20F) == -1 && cast<std::int8_t>(300.0) == 44);
  EXPECT(cast<std::uint8_t>(-2.0F) == 254 && cast<std::uint16_t>(-2.0F) == 0);
  EXPECT(cast<std::int16_t>(1e20) == -1 && cast<std::int16_t>(70000.0F) == 4464);
  // Each half of a wide one saturates by itself.
  EXPECT(cast<std::int64_t>(-12345678901.9) == -12345678901 && cast<std::int64_t>(NAN) == 0);
  EXPECT(cast<std::int64_t>(1e30) == 0x7fffffff00000000 && cast<std::int64_t>(-1e30) == INT64_MIN);
  EXPECT(cast<std::int64_t>(1e19) == 0x7fffffff89e80000);
  EXPECT(cast<std::int64_t>(INFINITY) == -0x100000000 && cast<std::int64_t>(-1e30F) == 0x100000000);
  EXPECT(cast<std::uint64_t>(1e19) == 10000000000000000000U && cast<std::uint64_t>(-0.5) == 0);
  EXPECT(cast<std::uint64_t>(1e30F) == 0xffffffff00000000);
  EXPECT(cast<std::uint64_t>(-1000.0) == 0xfffffc18 && cast<std::uint64_t>(-1000.0F) == 0xfffffc00);
}

std::uint32_t bits_of(float number) { return __builtin_bit_cast(std::uint32_t, number); }

/// Prints whether each kind of operation kept a denormal.
void denormals() {
  constexpr float tiny = 1e-42F;
  const bool kept[] = {
      bits_of(on_gpu<float>(tiny, [](float x) { return x * 1.5F; })) != 0,
      bits_of(on_gpu<float>(1e-21F, [](float x) { return x * x; })) != 0,
      bits_of(on_gpu<float>(-140.0F, [](float x) { return __ocml_exp2_f32(x); })) != 0,
      bits_of(on_gpu<float>(tiny, [](float x) { return fmaf(x, 1e30F, x); })) != 0,
      bits_of(on_gpu<float>(1e-42, [](double x) { return static_cast<float>(x); })) != 0,
  };
  for (const bool each : kept) printf("%d", each ? 1 : 0);
  // These are never flushed.
  EXPECT(bits_of(on_gpu<float>(tiny, [](float x) { return x; })) == bits_of(tiny));
  EXPECT(on_gpu<std::uint64_t>(
             1e-310, [](double x) { return __builtin_bit_cast(std::uint64_t, x * 2); }) != 0);
  EXPECT(on_gpu<float>(0x1p-20F, [](float x) { return __half2float(__float2half(x)); }) ==
         0x1p-20F);
}

void hosts_rounding() {
  std::fesetround(FE_UPWARD);
  EXPECT(on_gpu<float>(1e-20F, [](float x) { return 1 + x; }) == 1);
  EXPECT(std::fegetround() == FE_UPWARD);
}

}  // namespace

int main(int argc, char** argv) {
  SCENARIO(casts);
  SCENARIO(denormals);
  SCENARIO(hosts_rounding);
  return no_scenario(argc, argv);
}
