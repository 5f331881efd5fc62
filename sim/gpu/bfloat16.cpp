// Clang calls these to round to `__bf16`, which kernels use, and libgcc has them only from GCC 13
// on. The result is in the low half of a floating-point register.

#include <bit>
#include <shmemlab/hip/float_format.hpp>

#include "sim/system/interpose.hpp"

SHMEMLAB_EXPORT float __truncdfbf2(double number) {
  return std::bit_cast<float>(shmemlab_hip::encode({8, 7, shmemlab_hip::Specials::ieee}, number));
}

SHMEMLAB_EXPORT float __truncsfbf2(float number) { return __truncdfbf2(number); }
