// HIP's 16-bit floating-point types as the core's.
#pragma once

#include <hip/hip_bf16.h>
#include <hip/hip_fp16.h>

#include "src/support/scalar.hpp"

template <>
consteval shmemlab::Scalar shmemlab::scalar_of<__half>() {
  return Scalar::float16;
}

template <>
consteval shmemlab::Scalar shmemlab::scalar_of<__hip_bfloat16>() {
  return Scalar::bfloat16;
}
