/* Describes the elements of an array or a texture. */
#ifndef SHMEMLAB_HIP_CHANNEL_DESCRIPTOR_H
#define SHMEMLAB_HIP_CHANNEL_DESCRIPTOR_H

#include <hip/driver_types.h>

static inline hipChannelFormatDesc hipCreateChannelDesc(int x, int y, int z, int w,
                                                        hipChannelFormatKind kind) {
  const hipChannelFormatDesc made = {x, y, z, w, kind};
  return made;
}

#ifdef __cplusplus
extern "C++" {
#include <type_traits>

namespace shmemlab_hip {
/// A vector's elements have the type of its `x`.
template <class T>
auto channel_of(int) -> typename std::decay<decltype(T().x)>::type;
template <class T>
T channel_of(long);
}  // namespace shmemlab_hip

template <class T>
hipChannelFormatDesc hipCreateChannelDesc() {
  using Channel = decltype(shmemlab_hip::channel_of<T>(0));
  const int bits = 8 * sizeof(Channel);
  const size_t count = sizeof(T) / sizeof(Channel);
  if (!std::is_arithmetic<Channel>::value) return {0, 0, 0, 0, hipChannelFormatKindNone};
  return {bits, count > 1 ? bits : 0, count > 2 ? bits : 0, count > 3 ? bits : 0,
          std::is_floating_point<Channel>::value ? hipChannelFormatKindFloat
          : std::is_signed<Channel>::value       ? hipChannelFormatKindSigned
                                                 : hipChannelFormatKindUnsigned};
}
}
#endif

#endif
