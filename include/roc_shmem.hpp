// The first location of <roc_shmem/roc_shmem.hpp>. Its early releases had no namespace.
#ifndef SHMEMLAB_FIRST_ROC_SHMEM_HPP
#define SHMEMLAB_FIRST_ROC_SHMEM_HPP

#include <roc_shmem/roc_shmem.hpp>

using namespace rocshmem;

#endif
