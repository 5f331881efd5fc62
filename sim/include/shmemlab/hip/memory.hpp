// Loads and stores with a cache hint, which means nothing here.
#ifndef SHMEMLAB_HIP_MEMORY_HPP
#define SHMEMLAB_HIP_MEMORY_HPP

#include <hip/hip_common.h>

#define SHMEMLAB_HINTED_LOAD(name) \
  template <class Value> \
  SHMEMLAB_ON_DEVICE Value name(const Value* address) { \
    return *address; \
  }
SHMEMLAB_HINTED_LOAD(__ldg)
SHMEMLAB_HINTED_LOAD(__ldca)
SHMEMLAB_HINTED_LOAD(__ldcg)
SHMEMLAB_HINTED_LOAD(__ldcs)

#endif
