// The card's instructions, as assembly, as builtins and by their LLVM names.
#include <hip/hip_fp16.h>

#include "hip_language.h"

template <class Element, int Count>
using Vector __attribute__((ext_vector_type(Count))) = Element;
using Words = Vector<unsigned, 4>;
using Halves = Vector<_Float16, 2>;

template <class To, class From>
__device__ To bits(From from) {
  return __builtin_bit_cast(To, from);
}
__device__ unsigned halves(float low, float high) {
  return bits<unsigned>(Halves{static_cast<_Float16>(low), static_cast<_Float16>(high)});
}

// The result of one instruction with one, two or three sources.
#define RESULT(Type, text, ...) \
  ({ \
    Type result; \
    asm(text : "=v"(result) : __VA_ARGS__); \
    result; \
  })
#define OF_1(Type, text, a) RESULT(Type, text, "v"(a))
#define OF_2(Type, text, a, b) RESULT(Type, text, "v"(a), "v"(b))
#define OF_3(Type, text, a, b, c) RESULT(Type, text, "v"(a), "v"(b), "v"(c))

__device__ float llvm_median(float, float, float) __asm("llvm.amdgcn.fmed3.f32");
__device__ Halves llvm_pack(float, float) __asm("llvm.amdgcn.cvt.pkrtz");
__device__ int llvm_first_lane(int) __asm("llvm.amdgcn.readfirstlane.i32");
__device__ Words llvm_load(Words, int, int, int) __asm("llvm.amdgcn.raw.buffer.load.v4i32");
__device__ void llvm_store(Vector<float, 2>, Words, int, int,
                           int) __asm("llvm.amdgcn.raw.buffer.store.v2f32");
__device__ int llvm_load_record(Words, int, int, int,
                                int) __asm("llvm.amdgcn.struct.buffer.load.i32");
__device__ int llvm_swap_if(int, int, Words, int, int,
                            int) __asm("llvm.amdgcn.raw.buffer.atomic.cmpswap.i32");
__device__ Halves llvm_add(Halves, Words, int, int,
                           int) __asm("llvm.amdgcn.raw.buffer.atomic.fadd.v2f16");

__global__ void arithmetic() {
  const int lane = threadIdx.x;
  const float x = lane;
  CHECK(OF_1(float, "v_mov_b32_e32 %0, %1", x) == x);
  CHECK(OF_2(int, "v_sub_u32 %0, %1, %2", 5, lane) == 5 - lane);
  CHECK(OF_2(unsigned, "v_sub_u32_e64 %0, %1, %2 clamp", 5, lane) == max(5 - lane, 0));
  CHECK(OF_1(int, "v_lshl_add_u32 %0, %1, 1 + 2, -4", lane) == 8 * lane - 4);
  CHECK(OF_1(int, "v_bfe_i32 %0, %1, 4, 4", 0x1e0) == -2);
  CHECK(OF_3(unsigned, "v_perm_b32 %0, %1, %2, %3", 0x44332211, 0x88776655, 0x0c070003) ==
        0x445588);
  CHECK(OF_2(float, "v_fma_f32 %0, -%1, |%2|, 0.5", x, -2.0F) == 0.5F - 2 * x);
  CHECK(OF_1(float, "v_add_f32_e64 %0, %1, -1.0 clamp div:2", x) == __saturatef((x - 1) / 2));
  CHECK(OF_1(double, "v_mul_f64 %0, %1, 4.0", lane + 0x1p-40) == 4 * lane + 0x1p-38);
  CHECK(OF_2(float, "v_max_f32 %0, %1, %2", NAN, x) == x);
  CHECK(OF_1(int, "v_cvt_i32_f32 %0, %1", -1e20F) == INT_MIN);
  CHECK(OF_1(float, "v_cvt_f32_f16_sdwa %0, %1 dst_sel:DWORD src0_sel:WORD_1", halves(1, x)) == x);
  CHECK(llvm_median(x, 9, 3) == min(max(lane, 3), 9));
  CHECK(bits<unsigned>(llvm_pack(x, 2051)) == halves(x, 2050));
  CHECK(static_cast<float>(static_cast<__bf16>(256 + x)) == 256 + 2 * rintf(x / 2));
  CHECK(__builtin_amdgcn_fcmpf(lane == 5 ? NAN : x, 2, 8 | 4) == 0b100011);
  CHECK(__builtin_amdgcn_sicmpl((int64_t{lane} - 3) * 0x100000000, 0, 40) == 0b111);
  CHECK(__builtin_canonicalizef(x) == x);
  CHECK(__builtin_amdgcn_classf(-x, 0x20) == (lane == 0));

  // Several instructions, with a mask in scalar registers, and registers that the text names.
  unsigned low = 0xffffffe0 + lane / 2, high = 7;
  uint64_t carries;
  asm("v_add_co_u32 %0, vcc, %3, %0 ; The carry goes to vcc.\n\t"
      "s_mov_b64 %2, vcc\n\t"
      "v_mov_b32 v9, 0\n\t"
      "v_addc_co_u32 %1, vcc, %1, v9, vcc"
      : "+v"(low), "+v"(high), "=&s"(carries)
      : "n"(16)
      : "vcc", "v9");
  CHECK(low == lane / 2 - 16U && high == 7U + lane / 32 && carries == 0xffffffff00000000);
  int larger;
  asm("s_cmp_gt_i32 %1, %2\n s_cselect_b32 %0, %1, %2" : "=s"(larger) : "s"(-3), "s"(2) : "scc");
  CHECK(larger == 2);

  uint64_t before, after;
  asm volatile("s_memrealtime %0\n s_waitcnt lgkmcnt(0)" : "=s"(before));
  const uint64_t between = wall_clock64();
  asm volatile("s_sleep 9\n s_memrealtime %0\n s_waitcnt lgkmcnt(0)" : "=s"(after));
  CHECK(before <= between && between < after && after <= __builtin_amdgcn_s_sendmsg_rtnl(0x83));
  CHECK(after <= __builtin_readsteadycounter());
}

__global__ void packed_math() {
  const float x = threadIdx.x;
  const unsigned a = halves(x, 2), b = halves(3, -x);
  CHECK(OF_2(unsigned, "v_pk_add_f16 %0, %1, %2", a, b) == halves(x + 3, 2 - x));
  CHECK(OF_3(unsigned, "v_pk_fma_f16 %0, %1, %2 %3", a, b, a) == halves(4 * x, 2 - 2 * x));
  CHECK(OF_2(unsigned, "v_pk_mul_f16 %0, %1, %2 op_sel:[1,0] op_sel_hi:[0,0] neg_lo:[0,1]", a, b) ==
        halves(-6, 3 * x));
  CHECK(OF_2(unsigned, "v_pk_add_i16 %0, %1, %2", 0x0001ffff, 0x7fff0002) == 0x80000001);
  CHECK(OF_2(unsigned, "v_pk_add_i16 %0, %1, %2 clamp", 0x0001ffff, 0x7fff0002) == 0x7fff0001);
  CHECK(OF_2(float2, "v_pk_add_f32 %0, %1, %2", make_float2(x, 1), make_float2(1, 5)) ==
        make_float2(x + 1, 6));

  CHECK(OF_3(float, "v_dot2_f32_f16 %0, %1, %2, %3", a, b, 0.25F) == x + 0.25F);
  CHECK(__builtin_amdgcn_fdot2(bits<Halves>(a), bits<Halves>(b), 0.25F, false) == x + 0.25F);
  CHECK(__builtin_amdgcn_fdot2_f16_f16(bits<Halves>(a), bits<Halves>(b), 1) == x + 1);
  const Vector<short, 2> two_one{0x4000, 0x3f80}, three_one{0x4040, 0x3f80};
  CHECK(__builtin_amdgcn_fdot2_bf16_bf16(two_one, three_one, 0x3f80) == 0x4100);
  CHECK(__builtin_amdgcn_sdot4(0x01ff0203, 0x04050607, 1, false) == 33);
  CHECK(__builtin_amdgcn_udot4(0x01ff0203, 0x04050607, 1, false) == 1313);
  CHECK(__builtin_amdgcn_sdot8(0x77777777, 0x77777777, INT_MAX - 9, true) == INT_MAX);
}

__global__ void eight_bits() {
#ifdef __gfx950__
  constexpr unsigned one = 0x38, largest = 0x7e, nan = 0x7f, wide_one = 0x3c;
#else
  constexpr unsigned one = 0x40, largest = 0x7f, nan = 0x80, wide_one = 0x40;
#endif
  const float step = threadIdx.x % 8;
  const unsigned word = __builtin_amdgcn_cvt_pk_fp8_f32(1 + step / 8, -1.0625F, 0x1234, true);
  CHECK(word == (0x80001234 | one << 24 | (one + threadIdx.x % 8) << 16));
  CHECK(__builtin_amdgcn_cvt_f32_fp8(word, 3) == -1);
  CHECK(__builtin_amdgcn_cvt_pk_f32_fp8(word, true)[0] == 1 + step / 8);
  CHECK(__builtin_amdgcn_cvt_pk_bf8_f32(1.25F, 0, 0, false) == wide_one + 1);
  CHECK(__builtin_amdgcn_cvt_sr_fp8_f32(1.03125F, 0xbfffffff, 0, 1) == one << 8);
  CHECK(__builtin_amdgcn_cvt_sr_fp8_f32(1.03125F, 0xc0000000, 0, 0) == one + 1);
  unsigned same = 0x1234;
  asm("v_cvt_pk_fp8_f32 %0, %1, %2 op_sel:[0,0,1]" : "+v"(same) : "v"(1 + step / 8), "v"(-1.0625F));
  CHECK(same == word);

  // Only the waves that set FP16_OVFL saturate.
  const bool saturates = (blockIdx.x + threadIdx.x / 64) % 2 == 0;
  if (saturates) asm volatile("s_setreg_imm32_b32 hwreg(HW_REG_MODE, 23, 1), 1");
  if (saturates && blockIdx.x == 1)
    asm volatile("s_setreg_imm32_b32 0xdc1, 0;\n s_setreg_b32 0xdc1, %0" ::"s"(1));
  __syncthreads();
  const float large = 6e4F + step, limit = saturates ? 65504 : INFINITY;
  CHECK(__builtin_amdgcn_cvt_pk_fp8_f32(large, 0, 0, false) == (saturates ? largest : nan));
  CHECK(OF_1(unsigned, "v_pk_add_f16 %0, %1, %1", halves(large, -INFINITY)) ==
        halves(limit, -INFINITY));
  CHECK(__half2float(__hadd(__half(large), __half(large))) == limit);
  CHECK(static_cast<_Float16>(2 * large) == limit);
}

__global__ void lanes() {
  const int lane = threadIdx.x;
  float sum = lane;
  asm("s_nop 0\n\tv_add_f32 %0, %2, %3 row_shr:8 bound_ctrl:0"
      : "=v"(sum)
      : "0"(sum), "v"(sum), "v"(sum));
  CHECK(sum == (lane % 16 >= 8 ? 2 * lane - 8 : lane));
  int moved = -1;
  asm("v_mov_b32_dpp %0, %1 row_shl:1 row_mask:0x5" : "+v"(moved) : "v"(lane));
  CHECK(moved == (lane % 32 < 15 ? lane + 1 : -1));
  CHECK(OF_1(int, "v_mov_b32_dpp %0, %1 quad_perm:[1,0,3,2]", lane) == (lane ^ 1));
  CHECK(OF_2(int, "ds_bpermute_b32 %0, %1, %2 offset:8", 4 * lane, lane) == (lane + 2) % 64);
  if (lane >= 5) {
    CHECK(llvm_first_lane(lane) == 5);
    CHECK(__builtin_amdgcn_uicmp(lane, 8, 36) == 0xe0);
    uint64_t active;
    asm volatile("s_mov_b64 %0, exec" : "=s"(active));
    CHECK(active == ~uint64_t{31});
  }
}

__device__ unsigned data[64 * 4];
__device__ uint64_t total;

__global__ void memory() {
  const unsigned lane = threadIdx.x;
  Words words{lane, 1, 0xfffe, 3};
  asm volatile("global_store_dwordx4 %0, %1, off sc0 sc1" ::"v"(&data[4 * lane]), "v"(words)
               : "memory");
  CHECK(data[4 * (lane ^ 1)] == (lane ^ 1));
  uint4 loaded;
  asm volatile("global_load_dwordx4 %0, %1, %2 offset:%3 nt"
               : "=v"(loaded)
               : "v"(16 * lane), "s"(data + 4), "n"(-16));
  CHECK(loaded == make_uint4(lane, 1, 0xfffe, 3));
  CHECK(OF_1(int, "flat_load_sshort %0, %1 offset:8", data) == -2);
  CHECK(OF_1(int, "global_load_ubyte %0, %1, off offset:8 sc1", data) == 0xfe);

  CHECK(OF_2(unsigned, "global_atomic_add %0, %1, %2, off offset:4 sc0", data, 2) == 1 + 2 * lane);
  CHECK(OF_2(unsigned, "global_atomic_inc %0, %1, %2, off offset:12 sc0", data, 4) ==
        (3 + lane) % 5);
  CHECK(OF_2(unsigned, "flat_atomic_cmpswap %0, %1, %2 sc0 sc1", data, make_uint2(9, lane)) ==
        (lane == 0 ? 0 : 9));
  asm volatile("flat_atomic_add_x2 %0, %1" ::"v"(&total), "v"(uint64_t{1} << 32) : "memory");
  CHECK(total == uint64_t{64} << 32);

  __shared__ unsigned shared[128];
  const auto address = static_cast<unsigned>(reinterpret_cast<uintptr_t>(shared));
  asm volatile("ds_write2_b32 %0, %1, %2 offset1:64" ::"v"(address + 4 * lane), "v"(lane),
               "v"(100 + lane)
               : "memory");
  CHECK(shared[127 - lane] == 163 - lane);
  CHECK(OF_1(uint2, "ds_read_b64 %0, %1 offset:8", address) == make_uint2(2, 3));
  CHECK(OF_2(unsigned, "ds_max_rtn_u32 %0, %1, %2", address, lane + 1) == lane);
  __builtin_amdgcn_global_load_lds(&data[4 * lane + 2], &shared[0], 4, 0, 0);
  CHECK(shared[63 - lane] == 0xfffe);
  CHECK(__builtin_amdgcn_atomic_inc32(shared, 9, __ATOMIC_ACQ_REL, "workgroup") ==
        (lane == 0 ? 0xfffe : (lane - 1) % 10));
}

__global__ void buffers() {
  const unsigned lane = threadIdx.x;
  for (unsigned i = lane; i < 256; i += 64) data[i] = i + 1;
  const auto resource = __builtin_amdgcn_make_buffer_rsrc(data, 0, 40, 0x20000);
  Words words;
  __builtin_memcpy(&words, &resource, sizeof(words));

  // Each word has its own check, and the scalar offset takes no part in it.
  const Words loaded = llvm_load(words, 16 * lane, 4, 0);
  for (unsigned i = 0; i < 4; ++i) CHECK(loaded[i] == (4 * lane + i < 10 ? 4 * lane + i + 2 : 0));
  CHECK(__builtin_amdgcn_raw_buffer_load_b8(resource, lane, 0, 17) ==
        (lane < 40 && lane % 4 == 0 ? lane / 4 + 1 : 0));
  CHECK(__builtin_amdgcn_raw_buffer_load_b32(resource, -4, 0, 0) == 0);
  CHECK(RESULT(unsigned, "buffer_load_dword %0, %1, %2, 0 offen offset:4", "v"(4 * lane),
               "s"(words)) == (lane < 9 ? lane + 2 : 0));
  Words records = words;
  records[1] |= 12 << 16;
  CHECK(llvm_load_record(records, lane, 4, 0, 0) == (lane < 40 ? 3 * lane + 2 : 0));

  llvm_store(Vector<float, 2>{1.0F, 2.0F}, words, 36 + 8 * lane, 0, 0);
  CHECK(data[9] == bits<unsigned>(1.0F) && data[10] == 11 && data[11] == 12);
  CHECK(llvm_swap_if(0, lane + 1, words, 4 * lane, 0, 0) == (lane < 9    ? lane + 1
                                                             : lane == 9 ? data[9]
                                                                         : 0));
  llvm_add(Halves{1, -2}, words, 0, 0, 0);
  CHECK(data[0] == halves(64, -128) && data[1] == 0 && data[63] == 64);
}

__device__ int a_at(int block, int row, int k) { return (block + 3 * row + 5 * k) % 7 - 3; }
__device__ int b_at(int block, int k, int column) { return (2 * block + k + 3 * column) % 11 - 4; }
__device__ int product_at(int a_block, int b_block, int row, int column, int depth) {
  int sum = 0;
  for (int k = 0; k < depth; ++k) sum += a_at(a_block, row, k) * b_at(b_block, k, column);
  return sum;
}

__global__ void matrices() {
  const int lane = threadIdx.x;
  Vector<_Float16, 4> a, b;
  for (int k = 0; k < 4; ++k)
    a[k] = a_at(0, lane % 32, lane / 32 * 4 + k), b[k] = b_at(0, lane / 32 * 4 + k, lane % 32);
  const Vector<float, 16> wide =
      __builtin_amdgcn_mfma_f32_32x32x8f16(a, b, Vector<float, 16>(0.5F), 0, 0, 0);
  for (int i = 0; i < 16; ++i)
    CHECK(wide[i] == product_at(0, 0, i / 4 * 8 + lane / 32 * 4 + i % 4, lane % 32, 8) + 0.5F);

  // Sixteen blocks, of which each four use the A of their second, and the B of blocks 4 to 7.
  for (int k = 0; k < 4; ++k)
    a[k] = a_at(lane / 4, lane % 4, k), b[k] = b_at(lane / 4, k, lane % 4);
  Vector<float, 4> small;
  asm("v_mfma_f32_4x4x4_16b_f16 %0, %1, %2, 0 cbsz:2 abid:1 blgp:5" : "=a"(small) : "v"(a), "v"(b));
  for (int i = 0; i < 4; ++i)
    CHECK(small[i] == product_at(lane / 16 * 4 + 1, 4 + lane / 4 % 4, i, lane % 4, 4));

  Vector<int8_t, 8> a_bytes, b_bytes;
  for (int k = 0; k < 8; ++k)
    a_bytes[k] = a_at(0, lane % 16, lane / 16 * 8 + k),
    b_bytes[k] = b_at(0, lane / 16 * 8 + k, lane % 16);
  const Vector<int, 4> whole = __builtin_amdgcn_mfma_i32_16x16x32_i8(
      bits<int64_t>(a_bytes), bits<int64_t>(b_bytes), Vector<int, 4>(0), 0, 0, 0);
  const Vector<double, 4> precise = __builtin_amdgcn_mfma_f64_16x16x4f64(
      a_at(0, lane % 16, lane / 16), b_at(0, lane / 16, lane % 16), Vector<double, 4>(0), 0, 0, 0);
  for (int i = 0; i < 4; ++i) {
    CHECK(whole[i] == product_at(0, 0, lane / 16 * 4 + i, lane % 16, 32));
    CHECK(precise[i] == product_at(0, 0, 4 * i + lane / 16, lane % 16, 4));
  }
}

extern "C" __device__ __attribute__((const)) float __ocml_exp_f32(float);

__global__ void ocml() {
  const float x = threadIdx.x / 8.0F;
  CHECK(__ocml_exp_f32(x) == expf(x));
  CHECK(__ocml_ncdf_f64(x) == normcdf(static_cast<double>(x)));
  CHECK(__ocml_sqrt_f16(6.25) == 2.5);
  CHECK(bits<unsigned>(__ocml_fma_2f16(Halves{2, 3}, Halves{4, 5}, Halves{1, -1})) ==
        halves(9, 14));
  CHECK(__ocml_add_rtp_f32(1, 0x1p-60F) == 1 + 0x1p-23F);
  int power = 0;
  CHECK(__ocml_frexp_f32(24, (__attribute__((address_space(5))) int*)&power) == 0.75F &&
        power == 5);
}

__device__ unsigned flags[2];

/// Block 0 hands a word to block 1, and both set another. Without `has_device_scope`, the cache
/// bits are too narrow for that.
__global__ void handoff(bool has_device_scope) {
  if (has_device_scope) {
    asm volatile("flat_store_dword %0, %1 sc1" ::"v"(flags + 1), "v"(blockIdx.x) : "memory");
  } else {
    asm("flat_store_dword %0, %1 sc0" ::"v"(flags + 1), "v"(blockIdx.x) : "memory");  // @stores
  }
  if (blockIdx.x == 0) {
    data[0] = 7;  // @handoff.1
    if (has_device_scope) {
      asm volatile("buffer_wbl2 sc1\n s_waitcnt vmcnt(0)" ::: "memory");
    } else {
      asm volatile("buffer_wbl2 sc0\n s_waitcnt vmcnt(0)" ::: "memory");
    }
    asm volatile("global_store_dword %0, %1, off sc1" ::"v"(flags), "v"(1) : "memory");
    return;
  }
  const auto resource = __builtin_amdgcn_make_buffer_rsrc(flags, 0, 4, 0x20000);
  while (__builtin_amdgcn_raw_buffer_load_b32(resource, 0, 0, 16) == 0) {
  }
  asm volatile("buffer_inv sc1" ::: "memory");
  CHECK(OF_1(unsigned, "global_load_dword %0, %1, off", data) == 7);  // @handoff.2
}

/// Block 0 polls through a pointer into the global address space.
__global__ void address_spaces() {
  auto* flag = (__attribute__((address_space(1))) unsigned*)flags;
  if (blockIdx.x == 1) __atomic_store_n(flag, 5, __ATOMIC_RELEASE);
  while (__atomic_load_n(flag, __ATOMIC_ACQUIRE) == 0) {
  }
  __shared__ unsigned word;
  *(__attribute__((address_space(3))) unsigned*)&word = *flag;
  CHECK(word == 5);
}

__device__ __uint128_t pair;

/// One block counts in both halves of a pair, and the other must never see them differ.
__global__ void whole_pairs() {
  constexpr uint64_t last = 3000;
  for (uint64_t count = 1; blockIdx.x == 0 && count <= last; ++count) {
    const __uint128_t both = __uint128_t{count} << 64 | count;
    asm volatile("flat_store_dwordx4 %0, %1 sc1" : : "v"(&pair), "v"(both) : "memory");
    __builtin_amdgcn_s_sleep(1);
  }
  // NOLINTNEXTLINE(bugprone-infinite-loop): the assembly writes `seen`.
  for (__uint128_t seen = 0; static_cast<uint64_t>(seen) != last;) {
    asm volatile("flat_load_dwordx4 %0, %1 sc1" : "=v"(seen) : "v"(&pair) : "memory");
    CHECK(static_cast<uint64_t>(seen) == seen >> 64);
  }
}

int main(int argc, char** argv) {
  KERNEL_SCENARIO(arithmetic, 1, 64);
  KERNEL_SCENARIO(packed_math, 1, 64);
  KERNEL_SCENARIO(eight_bits, 2, 128);
  KERNEL_SCENARIO(lanes, 1, 64);
  KERNEL_SCENARIO(memory, 1, 64);
  KERNEL_SCENARIO(buffers, 1, 64);
  KERNEL_SCENARIO(matrices, 1, 64);
  KERNEL_SCENARIO(whole_pairs, 2, 1);
  KERNEL_SCENARIO(ocml, 1, 64);
  KERNEL_SCENARIO(address_spaces, 2, 64);
  if (argc > 1 && strcmp(argv[1], "handoff") == 0) {
    handoff<<<2, 1>>>(argc > 2);
    return finish();
  }
  return no_scenario(argc, argv);
}
