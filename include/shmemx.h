/* OpenSHMEM requires this header, the home of a library's extensions. shmemlab has none. */
#ifndef SHMEMLAB_SHMEMX_H
#define SHMEMLAB_SHMEMX_H

#include <shmem.h>

#endif
