/* Complex numbers as pairs of floats or doubles, for C and C++. */
#ifndef SHMEMLAB_HIP_COMPLEX_H
#define SHMEMLAB_HIP_COMPLEX_H

#include <hip/hip_vector_types.h>

typedef float2 hipFloatComplex;
typedef double2 hipDoubleComplex;
typedef hipFloatComplex hipComplex;

#define SHMEMLAB_COMPLEX_FUNCTION(Result, signature, ...) \
  static SHMEMLAB_ANYWHERE Result signature { return __VA_ARGS__; }
#define SHMEMLAB_COMPLEX(Complex, Real, f) \
  SHMEMLAB_COMPLEX_FUNCTION(Complex, make_##Complex(Real x, Real y), make_##Real##2(x, y)) \
  SHMEMLAB_COMPLEX_FUNCTION(Real, hipCreal##f(Complex a), a.x) \
  SHMEMLAB_COMPLEX_FUNCTION(Real, hipCimag##f(Complex a), a.y) \
  SHMEMLAB_COMPLEX_FUNCTION(Real, hipCsqabs##f(Complex a), (a.x * a.x) + (a.y * a.y)) \
  SHMEMLAB_COMPLEX_FUNCTION(Real, hipCabs##f(Complex a), __builtin_sqrt##f(hipCsqabs##f(a))) \
  SHMEMLAB_COMPLEX_FUNCTION(Complex, hipConj##f(Complex a), make_##Complex(a.x, -a.y)) \
  SHMEMLAB_COMPLEX_FUNCTION(Complex, hipCadd##f(Complex a, Complex b), \
                            make_##Complex(a.x + b.x, a.y + b.y)) \
  SHMEMLAB_COMPLEX_FUNCTION(Complex, hipCsub##f(Complex a, Complex b), \
                            make_##Complex(a.x - b.x, a.y - b.y)) \
  SHMEMLAB_COMPLEX_FUNCTION(Complex, hipCmul##f(Complex a, Complex b), \
                            make_##Complex(a.x* b.x - a.y * b.y, a.y * b.x + a.x * b.y)) \
  SHMEMLAB_COMPLEX_FUNCTION(Complex, hipCfma##f(Complex a, Complex b, Complex c), \
                            hipCadd##f(hipCmul##f(a, b), c)) \
  static SHMEMLAB_ANYWHERE Complex hipCdiv##f(Complex a, Complex b) { \
    const Complex scaled = hipCmul##f(a, hipConj##f(b)); \
    return make_##Complex(scaled.x / hipCsqabs##f(b), scaled.y / hipCsqabs##f(b)); \
  }
SHMEMLAB_COMPLEX(hipFloatComplex, float, f)
SHMEMLAB_COMPLEX(hipDoubleComplex, double, )

SHMEMLAB_COMPLEX_FUNCTION(hipComplex, make_hipComplex(float x, float y), make_float2(x, y))
SHMEMLAB_COMPLEX_FUNCTION(hipFloatComplex, hipComplexDoubleToFloat(hipDoubleComplex a),
                          make_float2((float)a.x, (float)a.y))
SHMEMLAB_COMPLEX_FUNCTION(hipDoubleComplex, hipComplexFloatToDouble(hipFloatComplex a),
                          make_double2(a.x, a.y))

#endif
