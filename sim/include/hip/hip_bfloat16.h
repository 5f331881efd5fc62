/* hip_bfloat16, the older bfloat16 type of ROCm's libraries. C gets only its storage. */
#ifndef SHMEMLAB_HIP_BFLOAT16_H
#define SHMEMLAB_HIP_BFLOAT16_H

#include <stdint.h>

#ifndef __cplusplus
typedef struct {
  uint16_t data;
} hip_bfloat16;
#else
#include <hip/hip_runtime.h>

#include <ostream>
#include <shmemlab/hip/float_format.hpp>

struct hip_bfloat16 {
  enum truncate_t { truncate };

  hip_bfloat16() = default;
  SHMEMLAB_ANYWHERE explicit hip_bfloat16(float x) : data(bits_of(x, shmemlab_hip::Rounding::rn)) {}
  SHMEMLAB_ANYWHERE explicit hip_bfloat16(float x, truncate_t)
      : data(bits_of(x, shmemlab_hip::Rounding::rz)) {}
  SHMEMLAB_ANYWHERE hip_bfloat16& operator=(const float& x) { return *this = hip_bfloat16(x); }
  SHMEMLAB_ANYWHERE operator float() const { return shmemlab_hip::decode(format(), data); }

  template <class... Truncate>
  SHMEMLAB_ANYWHERE static hip_bfloat16 round_to_bfloat16(float x, Truncate... how) {
    return hip_bfloat16(x, how...);
  }

  uint16_t data;

 private:
  SHMEMLAB_ANYWHERE static shmemlab_hip::Format format() {
    return {8, 7, shmemlab_hip::Specials::ieee};
  }
  SHMEMLAB_ANYWHERE static uint16_t bits_of(float x, shmemlab_hip::Rounding rounding) {
    return static_cast<uint16_t>(shmemlab_hip::encode(format(), x, rounding));
  }
};

// Comparisons come from the conversion to float.
#define SHMEMLAB_BFLOAT16_OPERATOR(op) \
  SHMEMLAB_ANYWHERE hip_bfloat16 operator op(hip_bfloat16 x, hip_bfloat16 y) { \
    return hip_bfloat16(static_cast<float>(x) op static_cast<float>(y)); \
  } \
  SHMEMLAB_ANYWHERE hip_bfloat16& operator op##=(hip_bfloat16 & x, hip_bfloat16 y) { \
    return x = x op y; \
  }
SHMEMLAB_BFLOAT16_OPERATOR(+)
SHMEMLAB_BFLOAT16_OPERATOR(-)
SHMEMLAB_BFLOAT16_OPERATOR(*)
SHMEMLAB_BFLOAT16_OPERATOR(/)

#define SHMEMLAB_BFLOAT16_STEP(op, step) \
  SHMEMLAB_ANYWHERE hip_bfloat16& operator op(hip_bfloat16 & x) { \
    return x += hip_bfloat16(step); \
  } \
  SHMEMLAB_ANYWHERE hip_bfloat16 operator op(hip_bfloat16& x, int) { \
    const hip_bfloat16 before = x; \
    op x; \
    return before; \
  }
SHMEMLAB_BFLOAT16_STEP(++, 1.0F)
SHMEMLAB_BFLOAT16_STEP(--, -1.0F)

SHMEMLAB_ANYWHERE hip_bfloat16 operator+(hip_bfloat16 x) { return x; }
SHMEMLAB_ANYWHERE hip_bfloat16 operator-(hip_bfloat16 x) {
  x.data ^= 0x8000;
  return x;
}
inline std::ostream& operator<<(std::ostream& out, const hip_bfloat16& x) {
  return out << static_cast<float>(x);
}

namespace std {
SHMEMLAB_ANYWHERE bool isinf(hip_bfloat16 x) { return isinf(static_cast<float>(x)); }
SHMEMLAB_ANYWHERE bool isnan(hip_bfloat16 x) { return isnan(static_cast<float>(x)); }
SHMEMLAB_ANYWHERE bool(iszero)(hip_bfloat16 x) { return static_cast<float>(x) == 0; }
}  // namespace std
#endif

#endif
