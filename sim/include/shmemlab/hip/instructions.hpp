// The AMDGPU builtins that are only declared here, so that they cost a source nothing until it uses
// them. The compiler pass takes their code from sim/instructions. The host pass knows the real
// ones.
#ifndef SHMEMLAB_HIP_INSTRUCTIONS_HPP
#define SHMEMLAB_HIP_INSTRUCTIONS_HPP

#include <hip/hip_common.h>
#include <stdint.h>

#include <shmemlab/hip/matrix_table.hpp>

namespace shmemlab_hip {

template <class Element, unsigned Count>
struct Packing {
  using Type __attribute__((vector_size(sizeof(Element) * Count))) = Element;
};
template <class Element>
struct Packing<Element, 1> {
  using Type = Element;
};
template <class Element>
using Pair __attribute__((ext_vector_type(2))) = Element;
using ThreeWords __attribute__((ext_vector_type(3))) = unsigned;

/// As a parameter, it takes a pointer into any address space.
struct AnyPointer {
  template <class Target>
  SHMEMLAB_ON_DEVICE AnyPointer(Target* pointer) : address((void*)pointer) {}
  void* address;
};

}  // namespace shmemlab_hip

#define SHMEMLAB_PACKED(Element, count) typename shmemlab_hip::Packing<Element, count>::Type
#define SHMEMLAB_BUILTIN(name, parameters, ...) \
  extern "C" __device__ __VA_ARGS__ __builtin_amdgcn_##name parameters noexcept;
#define SHMEMLAB_DECLARE_MFMA(name, mnemonic, size, blocks, A, B, Part, parts, Sum, sums) \
  SHMEMLAB_BUILTIN(mfma_##name, \
                   (SHMEMLAB_PACKED(Part, parts), SHMEMLAB_PACKED(Part, parts), \
                    SHMEMLAB_PACKED(Sum, sums), int, int, int), \
                   SHMEMLAB_PACKED(Sum, sums))

// gfx950's, which clang 19 does not know.
#if __clang_major__ == 19 || defined(__HIP_DEVICE_COMPILE__)
SHMEMLAB_GFX950_MFMAS(SHMEMLAB_DECLARE_MFMA)
SHMEMLAB_BUILTIN(fdot2c_f32_bf16,
                 (SHMEMLAB_PACKED(short, 2), SHMEMLAB_PACKED(short, 2), float, bool), float)
SHMEMLAB_BUILTIN(permlane16_swap, (unsigned, unsigned, bool, bool), shmemlab_hip::Pair<unsigned>)
SHMEMLAB_BUILTIN(permlane32_swap, (unsigned, unsigned, bool, bool), shmemlab_hip::Pair<unsigned>)
#endif

#ifdef __HIP_DEVICE_COMPILE__
using __amdgpu_buffer_rsrc_t = SHMEMLAB_PACKED(unsigned, 4);

SHMEMLAB_BUILTIN(make_buffer_rsrc, (shmemlab_hip::AnyPointer, short, int, int),
                 __amdgpu_buffer_rsrc_t)
#define SHMEMLAB_BUFFER_ACCESSES(bits, ...) \
  SHMEMLAB_BUILTIN(raw_buffer_load_b##bits, (__amdgpu_buffer_rsrc_t, int, int, int), __VA_ARGS__) \
  SHMEMLAB_BUILTIN(raw_buffer_store_b##bits, (__VA_ARGS__, __amdgpu_buffer_rsrc_t, int, int, int), \
                   void)
SHMEMLAB_BUFFER_ACCESSES(8, unsigned char)
SHMEMLAB_BUFFER_ACCESSES(16, unsigned short)
SHMEMLAB_BUFFER_ACCESSES(32, unsigned)
SHMEMLAB_BUFFER_ACCESSES(64, SHMEMLAB_PACKED(unsigned, 2))
SHMEMLAB_BUFFER_ACCESSES(96, shmemlab_hip::ThreeWords)
SHMEMLAB_BUFFER_ACCESSES(128, SHMEMLAB_PACKED(unsigned, 4))
SHMEMLAB_BUILTIN(global_load_lds,
                 (shmemlab_hip::AnyPointer, shmemlab_hip::AnyPointer, unsigned, int, unsigned),
                 void)

#define SHMEMLAB_ATOMIC_BUILTIN(name, ...) \
  SHMEMLAB_BUILTIN(name, (shmemlab_hip::AnyPointer, __VA_ARGS__), __VA_ARGS__)
#define SHMEMLAB_ATOMIC_ADDITIONS(space) \
  SHMEMLAB_ATOMIC_BUILTIN(space##_atomic_fadd_f32, float) \
  SHMEMLAB_ATOMIC_BUILTIN(space##_atomic_fadd_f64, double) \
  SHMEMLAB_ATOMIC_BUILTIN(space##_atomic_fadd_v2f16, SHMEMLAB_PACKED(_Float16, 2)) \
  SHMEMLAB_ATOMIC_BUILTIN(space##_atomic_fadd_v2bf16, SHMEMLAB_PACKED(short, 2))
SHMEMLAB_ATOMIC_ADDITIONS(global)
SHMEMLAB_ATOMIC_ADDITIONS(flat)
SHMEMLAB_ATOMIC_ADDITIONS(ds)
SHMEMLAB_ATOMIC_BUILTIN(global_atomic_fmin_f64, double)
SHMEMLAB_ATOMIC_BUILTIN(global_atomic_fmax_f64, double)
SHMEMLAB_ATOMIC_BUILTIN(flat_atomic_fmin_f64, double)
SHMEMLAB_ATOMIC_BUILTIN(flat_atomic_fmax_f64, double)

#define SHMEMLAB_FP8_BUILTINS(kind) \
  SHMEMLAB_BUILTIN(cvt_f32_##kind, (int, int), float) \
  SHMEMLAB_BUILTIN(cvt_pk_f32_##kind, (int, bool), SHMEMLAB_PACKED(float, 2)) \
  SHMEMLAB_BUILTIN(cvt_pk_##kind##_f32, (float, float, int, bool), int) \
  SHMEMLAB_BUILTIN(cvt_sr_##kind##_f32, (float, int, int, int), int) \
  SHMEMLAB_BUILTIN(dot4_f32_##kind##_fp8, (unsigned, unsigned, float), float) \
  SHMEMLAB_BUILTIN(dot4_f32_##kind##_bf8, (unsigned, unsigned, float), float)
SHMEMLAB_FP8_BUILTINS(fp8)
SHMEMLAB_FP8_BUILTINS(bf8)
SHMEMLAB_BUILTIN(cvt_pkrtz, (float, float), shmemlab_hip::Pair<__fp16>)
SHMEMLAB_BUILTIN(cvt_pknorm_i16, (float, float), shmemlab_hip::Pair<short>)
SHMEMLAB_BUILTIN(cvt_pknorm_u16, (float, float), shmemlab_hip::Pair<unsigned short>)
SHMEMLAB_BUILTIN(cvt_pk_i16, (int, int), shmemlab_hip::Pair<short>)
SHMEMLAB_BUILTIN(cvt_pk_u16, (unsigned, unsigned), shmemlab_hip::Pair<unsigned short>)

#define SHMEMLAB_DOT(name, Sum, ...) \
  SHMEMLAB_BUILTIN(name, (__VA_ARGS__, __VA_ARGS__, Sum, bool), Sum)
SHMEMLAB_DOT(fdot2, float, SHMEMLAB_PACKED(_Float16, 2))
SHMEMLAB_DOT(fdot2_f32_bf16, float, SHMEMLAB_PACKED(short, 2))
SHMEMLAB_BUILTIN(fdot2_f16_f16,
                 (SHMEMLAB_PACKED(_Float16, 2), SHMEMLAB_PACKED(_Float16, 2), _Float16), _Float16)
SHMEMLAB_BUILTIN(fdot2_bf16_bf16, (SHMEMLAB_PACKED(short, 2), SHMEMLAB_PACKED(short, 2), short),
                 short)
SHMEMLAB_DOT(sdot2, int, SHMEMLAB_PACKED(short, 2))
SHMEMLAB_DOT(udot2, unsigned, SHMEMLAB_PACKED(unsigned short, 2))
SHMEMLAB_DOT(sdot4, int, int)
SHMEMLAB_DOT(udot4, unsigned, unsigned)
SHMEMLAB_DOT(sdot8, int, int)
SHMEMLAB_DOT(udot8, unsigned, unsigned)
SHMEMLAB_BUILTIN(sudot4, (bool, int, bool, int, int, bool), int)
SHMEMLAB_BUILTIN(sudot8, (bool, int, bool, int, int, bool), int)
SHMEMLAB_MFMAS(SHMEMLAB_DECLARE_MFMA)

SHMEMLAB_BUILTIN(fmed3h, (_Float16, _Float16, _Float16), _Float16)
SHMEMLAB_BUILTIN(rcph, (_Float16), _Float16)
SHMEMLAB_BUILTIN(rsqh, (_Float16), _Float16)
SHMEMLAB_BUILTIN(sqrth, (_Float16), _Float16)
SHMEMLAB_BUILTIN(class, (double, int), bool)
SHMEMLAB_BUILTIN(classf, (float, int), bool)
SHMEMLAB_BUILTIN(frexp_mant, (double), double)
SHMEMLAB_BUILTIN(frexp_mantf, (float), float)
SHMEMLAB_BUILTIN(frexp_exp, (double), int)
SHMEMLAB_BUILTIN(frexp_expf, (float), int)
SHMEMLAB_BUILTIN(sbfe, (unsigned, unsigned, unsigned), unsigned)
SHMEMLAB_BUILTIN(alignbyte, (unsigned, unsigned, unsigned), unsigned)
SHMEMLAB_BUILTIN(sad_u8, (unsigned, unsigned, unsigned), unsigned)
SHMEMLAB_BUILTIN(uicmp, (unsigned, unsigned, int), uint64_t)
SHMEMLAB_BUILTIN(sicmp, (int, int, int), uint64_t)
SHMEMLAB_BUILTIN(uicmpl, (uint64_t, uint64_t, int), uint64_t)
SHMEMLAB_BUILTIN(sicmpl, (int64_t, int64_t, int), uint64_t)
SHMEMLAB_BUILTIN(fcmp, (double, double, int), uint64_t)
SHMEMLAB_BUILTIN(fcmpf, (float, float, int), uint64_t)
SHMEMLAB_BUILTIN(permlane16, (unsigned, unsigned, unsigned, unsigned, bool, bool), unsigned)
SHMEMLAB_BUILTIN(permlanex16, (unsigned, unsigned, unsigned, unsigned, bool, bool), unsigned)
SHMEMLAB_BUILTIN(s_setreg, (int, unsigned), void)
#endif

#endif
