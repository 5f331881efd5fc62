/* What rocSHMEM's host API needs of HIP. */
#ifndef SHMEMLAB_HIP_RUNTIME_H
#define SHMEMLAB_HIP_RUNTIME_H

#define __host__
#define __device__

typedef struct ihipModule_t* hipModule_t;
typedef struct ihipStream_t* hipStream_t;

#endif
