// rocSHMEM's API, in the spellings of 2.0 and 3.x. <shmemlab/api/rocshmem.hpp> lists the functions.
#ifndef SHMEMLAB_ROCSHMEM_HPP
#define SHMEMLAB_ROCSHMEM_HPP

#include <rocshmem/rocshmem_common.hpp>

namespace rocshmem {
constexpr char VERSION[] = ROCSHMEM_VERSION;
}

#define SHMEMLAB_ROC(NAME) rocshmem##NAME
#include <shmemlab/api/rocshmem_functions.hpp>
#undef SHMEMLAB_ROC

#endif
