// What one thread computes: intrinsics, mathematics, vectors and the standard library.
#include <hip/hip_complex.h>
#include <hip/hip_math_constants.h>

#include "hip_language.h"

__device__ bool near(double x, double wanted) { return fabs(x - wanted) <= 1e-13 * fabs(wanted); }

__global__ void integers() {
  CHECK(amd_mixed_dot(char4(1, -2, 3, 4), char4(5, 6, 7, -8), 100, false) == 82);
  CHECK(amd_mixed_dot(ushort2(2, 3), ushort2(4, 5), ~0U, true) == ~0U);
  CHECK(__popc(0xf0f0) == 8 && __popcll(~0ULL) == 64 && __clz(0) == 32 && __clzll(1) == 63);
  CHECK(__ffs(0) == 0 && __ffs(8) == 4 && __ffsll(uint64_t{1} << 40) == 41);
  CHECK(__brev(1) == 0x80000000 && __brevll(2) == 1ULL << 62);
  CHECK(__fns64(0b101100, 3, 2) == 5 && __fns64(0b101100, 4, -2) == 2);
  CHECK(__fns64(0b101100, 3, 3) == -1 && __fns32(0b101100, 4, 0) == -1);
  CHECK(__bitextract_u32(0xabcd, 4, 8) == 0xbc && __bitinsert_u64(0xabcd, 0x112, 4, 8) == 0xa12d);
  CHECK(__funnelshift_l(0x80000000, 1, 33) == 3 && __funnelshift_rc(5, 7, 40) == 7);
  CHECK(__byte_perm(0x33221100, 0x77665544, 0x0714) == 0x00771144);
  CHECK(__builtin_amdgcn_perm(0x77665544, 0x33229100, 0x0d0c0804) == 0xff00ff44);
  CHECK(__mul24(0x1ffffff, 5) == -5 && __umul24(0x1000002, 5) == 10);
  CHECK(__mulhi(-1, 2) == -1 && __umulhi(~0U, 4) == 3 && __umul64hi(1ULL << 63, 6) == 3);
  CHECK(__hadd(INT_MAX, INT_MAX - 1) == INT_MAX - 1 && __urhadd(~0U, 0) == 1U << 31);
  CHECK(__sad(-3, 4, 1) == 8 && __usad(3, 10, 1) == 8);
  CHECK(__float_as_uint(1) == 0x3f800000 && __hiloint2double(0x40000000, 0) == 2);
  CHECK(__double2hiint(-2) == static_cast<int>(0xc0000000));
}

__global__ void roundings() {
  const float step = 1.0F / (1 << 23), tiny = 1e-20F;
  CHECK(__fadd_ru(1, tiny) == 1 + step && __fadd_rd(1, tiny) == 1 && __fadd_rn(1, tiny) == 1);
  CHECK(__fsub_rz(1, tiny) == 1 - step / 2 && __fmaf_ru(tiny, tiny, 1) == 1 + step);
  CHECK(__fmul_rd(-1 - step, 1 + step) == -1 - 3 * step);
  CHECK(__ddiv_ru(1, 3) == nextafter(__drcp_rd(3), 1.0));
  CHECK(__dsqrt_ru(2) == nextafter(__dsqrt_rz(2), 2.0));
  CHECK(__int2float_ru(16777217) == 16777218 && __int2float_rd(16777219) == 16777218);
  CHECK(__ull2float_rz(~0ULL) < __ull2float_rn(~0ULL) && __double2float_rz(1e300) < HIP_INF_F);
  CHECK(__float2int_rn(2.5F) == 2 && __float2int_ru(-1.5F) == -1 && __double2ll_rd(-1.5) == -2);
  CHECK(__float2int_rz(1e20F) == INT_MAX && __float2uint_rn(-4) == 0);
  CHECK(__double2int_rn(HIP_NAN) == 0);
  volatile float one = 1;
  CHECK(one + tiny == 1 && one - tiny == 1);
}

__global__ void mathematics() {
  const _Float16 third = 1.0F / 3;
  CHECK(std::floorf(2.5F) == 2 && pow(third * 6, 3) == 8);
  CHECK(fma(third, third, _Float16{3}) == 3.111328125 &&
        fma(third, third, 3) == 3.111056864261627197265625);
  static_assert(std::is_same<decltype(sqrt(2.0F)), float>::value, "");
  static_assert(std::is_same<decltype(min(size_t{1}, size_t{2})), size_t>::value, "");
  CHECK(near(std::sin(HIP_PI / 6), 0.5) && powf(2, 5) == 32 && std::pow(2.0F, 3) == 8);
  CHECK(__expf(0) == 1 && __log2f(8) == 3 && rsqrtf(4) == 0.5F && rsqrt(16) == 0.25);
  CHECK(isnan(sqrtf(-1)) && std::isinf(HIP_INF) && abs(-2.5) == 2.5 && std::abs(-3L) == 3);
  CHECK(min(-1, 1U) == -1 && max(-1, size_t{1}) == 1 && min(2, 1.5F) == 1.5F);
  CHECK(max(HIP_NAN_F, 1.0F) == 1 && min(threadIdx.x, blockDim.x) == 0);
  CHECK(sinpi(1e9) == 0 && cospi(0.5) == 0 && cospif(3) == -1 && near(sinpi(-7.0 / 6), 0.5));
  for (double y : {1e-300, 1e-9, 0.3, 0.5, 0.9, 1.7}) CHECK(fabs(erfc(erfcinv(y)) / y - 1) < 1e-12);
  for (double y : {-0.999, -0.5, 1e-30, 0.6}) CHECK(near(erf(erfinv(y)), y));
  CHECK(isinf(erfinv(1.0)) && isnan(erfinv(1.5)) && isnan(erfcinv(-1.0)));
  CHECK(near(normcdfinv(0.975), 1.959963984540054) && normcdf(0.0) == 0.5);
  CHECK(near(erfcx(1.0), 0.427583576155807) && near(erfcx(25.0 + 1e-13), erfcx(25.0)));
  CHECK(near(cyl_bessel_i0(1), 1.2660658777520084) && near(cyl_bessel_i1(-1), -0.565159103992485));
  const float parts[] = {2, 3, 6};
  CHECK(norm3df(2, 3, 6) == 7 && normf(3, parts) == 7 && rnorm4d(1, 1, 1, 1) == 0.5);
  CHECK(__saturatef(2) == 1 && __fdividef(1, 4) == 0.25F && __builtin_amdgcn_rcpf(8) == 0.125F);
  CHECK(__builtin_amdgcn_rsq(4) == 0.5 && __builtin_amdgcn_sinf(0.25F) == 1);
  CHECK(__builtin_amdgcn_fractf(-0.25F) == 0.75F && __builtin_amdgcn_fmed3f(3, 1, 2) == 2);
}

static_assert(sizeof(float3) == 12 && alignof(float3) == 4 && alignof(float2) == 8, "");
static_assert(sizeof(char4) == 4 && alignof(uint4) == 16 && alignof(double4) == 32, "");
static_assert(std::is_trivial<int4>::value && make_int2(3, 4).y == 4, "");

// Programs from CUDA define operators of their own.
__device__ short2 operator+(short2, short2) { return {7, 7}; }
__device__ void operator-=(short2& x, short2) { x = {8, 8}; }

__global__ void vectors() {
  float4 v = {1, 2, 3, 4};
  CHECK(v * 2 - make_float4(1, 1, 1, 1) == make_float4(1, 3, 5, 7));
  v /= 2;
  v += v;
  CHECK(12 / v == float4(12, 6, 4, 3) && -v != v && v[2] == 3 && v.data[3] == 4);
  int3 w(5);
  CHECK(w++ == 5 && (w << 1 | 1) % int3(2, 5, 7) == int3(1, 3, 6) && ~w == -7);
  CHECK(int2(make_double2(1.5, -2.5)) == int2(1, -2) && __ldg(&v).w == 4 && uint1{} + 2 == 2);
  short2 s{};
  CHECK((s + s).x == 7);
  s -= s;
  CHECK(s.y == 8);
  const hipFloatComplex z = hipCdivf(make_hipComplex(-5, 10), make_hipComplex(1, 2));
  CHECK(hipCrealf(z) == 3 && hipCimagf(z) == 4 && hipCabs(hipComplexFloatToDouble(z)) == 5);
}

struct Shape {
  __device__ virtual ~Shape() = default;
  __device__ virtual int sides() const = 0;
};
struct Square : Shape {
  __device__ int sides() const override { return 4; }
};

__global__ void library() {
  CHECK(std::cos(std::complex<float>(static_cast<float>(threadIdx.x), 0)).real() == 1);
  using namespace std;
  const array<int, 3> numbers = {{4, 9, 2}};
  CHECK(std::max(numbers[0], numbers[1]) == 9 && min(numbers.size(), size_t{2}) == 2);
  CHECK(numeric_limits<short>::max() == 32767 && get<1>(make_tuple(1, 2)) == 2);
  const complex<double> i(0, 1);
  CHECK(i * i == -1.0 && abs(3.0 + 4.0 * i) == 5 && near(exp(i * HIP_PI).real(), -1));

  const Shape* shape = new Square;
  CHECK(shape->sides() == 4);
  delete shape;
  int* copy = static_cast<int*>(malloc(sizeof numbers));
  std::memcpy(copy, &numbers, sizeof numbers);
  memset(copy, 0, sizeof(int));
  new (copy + 2) int(5);
  CHECK(copy[0] == 0 && copy[1] == 9 && copy[2] == 5);
  free(copy);
}

int main(int argc, char** argv) {
  KERNEL_SCENARIO(integers, 1, 1)
  KERNEL_SCENARIO(roundings, 1, 1)
  KERNEL_SCENARIO(mathematics, 1, 1)
  KERNEL_SCENARIO(vectors, 1, 1)
  KERNEL_SCENARIO(library, 1, 1)
  return no_scenario(argc, argv);
}
