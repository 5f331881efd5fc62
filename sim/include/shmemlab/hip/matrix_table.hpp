// The matrix instructions (MFMA). A row has the builtin's name and gfx942's mnemonic; the size of
// the square result and the number of blocks; the elements of A and of B; and the type and length
// of a lane's operands, and of its sums.
#ifndef SHMEMLAB_HIP_MATRIX_TABLE_HPP
#define SHMEMLAB_HIP_MATRIX_TABLE_HPP

// clang-format off
#define SHMEMLAB_MFMAS(X) \
  X(f32_32x32x1f32, f32_32x32x1_2b_f32, 32, 2, F32, F32, float, 1, float, 32) \
  X(f32_16x16x1f32, f32_16x16x1_4b_f32, 16, 4, F32, F32, float, 1, float, 16) \
  X(f32_4x4x1f32, f32_4x4x1_16b_f32, 4, 16, F32, F32, float, 1, float, 4) \
  X(f32_32x32x2f32, f32_32x32x2_f32, 32, 1, F32, F32, float, 1, float, 16) \
  X(f32_16x16x4f32, f32_16x16x4_f32, 16, 1, F32, F32, float, 1, float, 4) \
  X(f32_32x32x4f16, f32_32x32x4_2b_f16, 32, 2, F16, F16, _Float16, 4, float, 32) \
  X(f32_16x16x4f16, f32_16x16x4_4b_f16, 16, 4, F16, F16, _Float16, 4, float, 16) \
  X(f32_4x4x4f16, f32_4x4x4_16b_f16, 4, 16, F16, F16, _Float16, 4, float, 4) \
  X(f32_32x32x8f16, f32_32x32x8_f16, 32, 1, F16, F16, _Float16, 4, float, 16) \
  X(f32_16x16x16f16, f32_16x16x16_f16, 16, 1, F16, F16, _Float16, 4, float, 4) \
  X(f32_32x32x4bf16_1k, f32_32x32x4_2b_bf16, 32, 2, Bf16, Bf16, short, 4, float, 32) \
  X(f32_16x16x4bf16_1k, f32_16x16x4_4b_bf16, 16, 4, Bf16, Bf16, short, 4, float, 16) \
  X(f32_4x4x4bf16_1k, f32_4x4x4_16b_bf16, 4, 16, Bf16, Bf16, short, 4, float, 4) \
  X(f32_32x32x8bf16_1k, f32_32x32x8_bf16, 32, 1, Bf16, Bf16, short, 4, float, 16) \
  X(f32_16x16x16bf16_1k, f32_16x16x16_bf16, 16, 1, Bf16, Bf16, short, 4, float, 4) \
  X(f32_32x32x2bf16, f32_32x32x2_2b_bf16, 32, 2, Bf16, Bf16, short, 2, float, 32) \
  X(f32_16x16x2bf16, f32_16x16x2_4b_bf16, 16, 4, Bf16, Bf16, short, 2, float, 16) \
  X(f32_4x4x2bf16, f32_4x4x2_16b_bf16, 4, 16, Bf16, Bf16, short, 2, float, 4) \
  X(f32_32x32x4bf16, f32_32x32x4_bf16, 32, 1, Bf16, Bf16, short, 2, float, 16) \
  X(f32_16x16x8bf16, f32_16x16x8_bf16, 16, 1, Bf16, Bf16, short, 2, float, 4) \
  X(i32_32x32x4i8, i32_32x32x4_2b_i8, 32, 2, I8, I8, int, 1, int, 32) \
  X(i32_16x16x4i8, i32_16x16x4_4b_i8, 16, 4, I8, I8, int, 1, int, 16) \
  X(i32_4x4x4i8, i32_4x4x4_16b_i8, 4, 16, I8, I8, int, 1, int, 4) \
  X(i32_32x32x8i8, i32_32x32x8_i8, 32, 1, I8, I8, int, 1, int, 16) \
  X(i32_16x16x16i8, i32_16x16x16_i8, 16, 1, I8, I8, int, 1, int, 4) \
  X(i32_32x32x16_i8, i32_32x32x16_i8, 32, 1, I8, I8, int64_t, 1, int, 16) \
  X(i32_16x16x32_i8, i32_16x16x32_i8, 16, 1, I8, I8, int64_t, 1, int, 4) \
  X(f32_32x32x4_xf32, f32_32x32x4_xf32, 32, 1, Xf32, Xf32, float, 2, float, 16) \
  X(f32_16x16x8_xf32, f32_16x16x8_xf32, 16, 1, Xf32, Xf32, float, 2, float, 4) \
  X(f64_16x16x4f64, f64_16x16x4_f64, 16, 1, F64, F64, double, 1, double, 4) \
  X(f64_4x4x4f64, f64_4x4x4_4b_f64, 4, 4, F64, F64, double, 1, double, 1) \
  X(f32_32x32x16_fp8_fp8, f32_32x32x16_fp8_fp8, 32, 1, Fp8, Fp8, int64_t, 1, float, 16) \
  X(f32_16x16x32_fp8_fp8, f32_16x16x32_fp8_fp8, 16, 1, Fp8, Fp8, int64_t, 1, float, 4) \
  X(f32_32x32x16_fp8_bf8, f32_32x32x16_fp8_bf8, 32, 1, Fp8, Bf8, int64_t, 1, float, 16) \
  X(f32_16x16x32_fp8_bf8, f32_16x16x32_fp8_bf8, 16, 1, Fp8, Bf8, int64_t, 1, float, 4) \
  X(f32_32x32x16_bf8_fp8, f32_32x32x16_bf8_fp8, 32, 1, Bf8, Fp8, int64_t, 1, float, 16) \
  X(f32_16x16x32_bf8_fp8, f32_16x16x32_bf8_fp8, 16, 1, Bf8, Fp8, int64_t, 1, float, 4) \
  X(f32_32x32x16_bf8_bf8, f32_32x32x16_bf8_bf8, 32, 1, Bf8, Bf8, int64_t, 1, float, 16) \
  X(f32_16x16x32_bf8_bf8, f32_16x16x32_bf8_bf8, 16, 1, Bf8, Bf8, int64_t, 1, float, 4)

#define SHMEMLAB_GFX950_MFMAS(X) \
  X(f32_32x32x16_f16, f32_32x32x16_f16, 32, 1, F16, F16, _Float16, 8, float, 16) \
  X(f32_16x16x32_f16, f32_16x16x32_f16, 16, 1, F16, F16, _Float16, 8, float, 4) \
  X(f32_32x32x16_bf16, f32_32x32x16_bf16, 32, 1, Bf16, Bf16, short, 8, float, 16) \
  X(f32_16x16x32_bf16, f32_16x16x32_bf16, 16, 1, Bf16, Bf16, short, 8, float, 4) \
  X(i32_32x32x32_i8, i32_32x32x32_i8, 32, 1, I8, I8, int, 4, int, 16) \
  X(i32_16x16x64_i8, i32_16x16x64_i8, 16, 1, I8, I8, int, 4, int, 4)
// clang-format on

#endif
