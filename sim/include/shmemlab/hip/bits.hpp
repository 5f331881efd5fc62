// Seeing a value as another type of its size.
#ifndef SHMEMLAB_HIP_BITS_HPP
#define SHMEMLAB_HIP_BITS_HPP

#include <hip/hip_common.h>

namespace shmemlab_hip {

template <class To, class From>
SHMEMLAB_ANYWHERE constexpr To bit_cast(const From& from) {
  return __builtin_bit_cast(To, from);
}

}  // namespace shmemlab_hip

#endif
