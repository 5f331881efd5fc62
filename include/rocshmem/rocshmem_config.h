// rocSHMEM has a header of this name. Build scripts read its version and its GPUs from the text.
#ifndef SHMEMLAB_ROCSHMEM_CONFIG_H
#define SHMEMLAB_ROCSHMEM_CONFIG_H

#define ROCSHMEM_VERSION "3.7.0"
#define ROCSHMEM_OFFLOAD_TARGETS "gfx942"

#include <rocshmem/rocshmem_common.hpp>

#endif
