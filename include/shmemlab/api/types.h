/* The table of types. Each list calls X(type, name, A), where `name` is the type's part of a
 * function's name and A is passed through. A DISTINCT list has no two names for one C type, so it
 * can drive _Generic and overloading. Names start with an underscore to stay clear of a program's
 * own macros (`uint`, `size`). */
#ifndef SHMEMLAB_API_TYPES_H
#define SHMEMLAB_API_TYPES_H

#include <stddef.h>
#include <stdint.h>

/* clang-format off */
#define SHMEMLAB_SIGNED_WORDS(X, A) X(int, _int, A) X(long, _long, A) X(long long, _longlong, A)
#define SHMEMLAB_UNSIGNED_WORDS(X, A) \
  X(unsigned int, _uint, A) X(unsigned long, _ulong, A) X(unsigned long long, _ulonglong, A)
#define SHMEMLAB_FIXED_SIGNED_WORDS(X, A) X(int32_t, _int32, A) X(int64_t, _int64, A)
#define SHMEMLAB_FIXED_UNSIGNED_WORDS(X, A) X(uint32_t, _uint32, A) X(uint64_t, _uint64, A)
#define SHMEMLAB_FLOATS(X, A) X(float, _float, A) X(double, _double, A)
#define SHMEMLAB_COMPLEX_TYPES(X, A) \
  X(float _Complex, _complexf, A) X(double _Complex, _complexd, A)
#define SHMEMLAB_SHORTS(X, A) X(short, _short, A) X(unsigned short, _ushort, A)

#define SHMEMLAB_DISTINCT_AMO_TYPES(X, A) SHMEMLAB_SIGNED_WORDS(X, A) SHMEMLAB_UNSIGNED_WORDS(X, A)
#define SHMEMLAB_WORD_ALIASES(X, A) \
  SHMEMLAB_FIXED_SIGNED_WORDS(X, A) SHMEMLAB_FIXED_UNSIGNED_WORDS(X, A) \
  X(size_t, _size, A) X(ptrdiff_t, _ptrdiff, A)
#define SHMEMLAB_AMO_TYPES(X, A) SHMEMLAB_DISTINCT_AMO_TYPES(X, A) SHMEMLAB_WORD_ALIASES(X, A)

#define SHMEMLAB_DISTINCT_EXTENDED_AMO_TYPES(X, A) \
  SHMEMLAB_DISTINCT_AMO_TYPES(X, A) SHMEMLAB_FLOATS(X, A)
#define SHMEMLAB_EXTENDED_AMO_TYPES(X, A) SHMEMLAB_AMO_TYPES(X, A) SHMEMLAB_FLOATS(X, A)

#define SHMEMLAB_DISTINCT_BITWISE_AMO_TYPES(X, A) \
  SHMEMLAB_UNSIGNED_WORDS(X, A) SHMEMLAB_FIXED_SIGNED_WORDS(X, A)
#define SHMEMLAB_BITWISE_AMO_TYPES(X, A) \
  SHMEMLAB_DISTINCT_BITWISE_AMO_TYPES(X, A) SHMEMLAB_FIXED_UNSIGNED_WORDS(X, A)

#define SHMEMLAB_DISTINCT_WAIT_TYPES(X, A) SHMEMLAB_DISTINCT_AMO_TYPES(X, A) SHMEMLAB_SHORTS(X, A)
#define SHMEMLAB_WAIT_TYPES(X, A) SHMEMLAB_AMO_TYPES(X, A) SHMEMLAB_SHORTS(X, A)

/* rocSHMEM has every RMA type but long double. */
#define SHMEMLAB_DISTINCT_GPU_TYPES(X, A) \
  SHMEMLAB_DISTINCT_WAIT_TYPES(X, A) SHMEMLAB_FLOATS(X, A) \
  X(char, _char, A) X(signed char, _schar, A) X(unsigned char, _uchar, A)
#define SHMEMLAB_GPU_TYPES(X, A) \
  SHMEMLAB_DISTINCT_GPU_TYPES(X, A) SHMEMLAB_WORD_ALIASES(X, A) \
  X(int8_t, _int8, A) X(int16_t, _int16, A) X(uint8_t, _uint8, A) X(uint16_t, _uint16, A)

#define SHMEMLAB_SHORT_FLOATS(X, A) X(__half, _half, A) X(__hip_bfloat16, _bfloat16, A)

#define SHMEMLAB_DISTINCT_RMA_TYPES(X, A) \
  SHMEMLAB_DISTINCT_GPU_TYPES(X, A) X(long double, _longdouble, A)
#define SHMEMLAB_RMA_TYPES(X, A) SHMEMLAB_GPU_TYPES(X, A) X(long double, _longdouble, A)

#define SHMEMLAB_DISTINCT_SUM_TYPES(X, A) \
  SHMEMLAB_DISTINCT_RMA_TYPES(X, A) SHMEMLAB_COMPLEX_TYPES(X, A)
#define SHMEMLAB_SUM_TYPES(X, A) SHMEMLAB_RMA_TYPES(X, A) SHMEMLAB_COMPLEX_TYPES(X, A)

#define SHMEMLAB_DISTINCT_BITWISE_REDUCE_TYPES(X, A) \
  SHMEMLAB_DISTINCT_BITWISE_AMO_TYPES(X, A) X(unsigned char, _uchar, A) \
  X(unsigned short, _ushort, A) X(int8_t, _int8, A) X(int16_t, _int16, A)
#define SHMEMLAB_BITWISE_REDUCE_TYPES(X, A) \
  SHMEMLAB_DISTINCT_BITWISE_REDUCE_TYPES(X, A) SHMEMLAB_FIXED_UNSIGNED_WORDS(X, A) \
  X(uint8_t, _uint8, A) X(uint16_t, _uint16, A) X(size_t, _size, A)

/* The types of OpenSHMEM's deprecated calls, and of rocSHMEM's bitwise reductions. */
#define SHMEMLAB_CLASSIC_INTEGERS(X, A) X(short, _short, A) SHMEMLAB_SIGNED_WORDS(X, A)
#define SHMEMLAB_CLASSIC_REAL_TYPES(X, A) \
  SHMEMLAB_CLASSIC_INTEGERS(X, A) SHMEMLAB_FLOATS(X, A) X(long double, _longdouble, A)
/* clang-format on */

#endif
