// The driver's descriptions of a 2D or 3D copy, to and from the runtime's.
#pragma once

#include "sim/hip/api.hpp"

namespace shmemlab::sim::hip {

hipMemcpy3DParms runtime_form(const HIP_MEMCPY3D& copy);
hipMemcpy3DParms runtime_form(const hip_Memcpy2D& copy);
HIP_MEMCPY3D driver_form(const hipMemcpy3DParms& copy);

}  // namespace shmemlab::sim::hip
