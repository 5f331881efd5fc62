/* int2, float4 and the rest, with HIP's sizes and alignments. C gets plain structures. */
#ifndef SHMEMLAB_HIP_VECTOR_TYPES_H
#define SHMEMLAB_HIP_VECTOR_TYPES_H

#include <hip/hip_common.h>

#ifdef __cplusplus
#include <shmemlab/hip/vector.hpp>

/* The function is a template, so that only the vector types in use are instantiated. */
#define SHMEMLAB_VECTOR(name, Element, count, parameters, ...) \
  using name##count = HIP_vector_type<Element, count>; \
  template <class Vector = name##count> \
  SHMEMLAB_ANYWHERE constexpr Vector make_##name##count parameters { \
    return Vector(__VA_ARGS__); \
  }
#else
#define SHMEMLAB_VECTOR(name, Element, count, parameters, ...) \
  typedef struct __align__(sizeof(Element) * (count == 3 ? 1 : count)) { \
    Element __VA_ARGS__; \
  } name##count; \
  static inline name##count make_##name##count parameters { \
    name##count vector = {__VA_ARGS__}; \
    return vector; \
  }
#endif

#define SHMEMLAB_VECTORS(name, Element) \
  SHMEMLAB_VECTOR(name, Element, 1, (Element x), x) \
  SHMEMLAB_VECTOR(name, Element, 2, (Element x, Element y), x, y) \
  SHMEMLAB_VECTOR(name, Element, 3, (Element x, Element y, Element z), x, y, z) \
  SHMEMLAB_VECTOR(name, Element, 4, (Element x, Element y, Element z, Element w), x, y, z, w)

SHMEMLAB_VECTORS(char, char)
SHMEMLAB_VECTORS(uchar, unsigned char)
SHMEMLAB_VECTORS(short, short)
SHMEMLAB_VECTORS(ushort, unsigned short)
SHMEMLAB_VECTORS(int, int)
SHMEMLAB_VECTORS(uint, unsigned)
SHMEMLAB_VECTORS(long, long)
SHMEMLAB_VECTORS(ulong, unsigned long)
SHMEMLAB_VECTORS(longlong, long long)
SHMEMLAB_VECTORS(ulonglong, unsigned long long)
SHMEMLAB_VECTORS(float, float)
SHMEMLAB_VECTORS(double, double)

#endif
