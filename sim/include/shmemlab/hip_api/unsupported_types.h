/* The types that the functions of unsupported.h take. */
#ifndef SHMEMLAB_HIP_API_UNSUPPORTED_TYPES_H
#define SHMEMLAB_HIP_API_UNSUPPORTED_TYPES_H

#include <hip/driver_types.h>
#include <shmemlab/hip_api/types.h>

typedef struct ihipCtx_t* hipCtx_t;
typedef struct ihipModule_t* hipModule_t;
typedef struct ihipModuleSymbol_t* hipFunction_t;
typedef struct ihipTextureObject* hipTextureObject_t;

#define hipArrayDefault 0x0

/* clang-format off */
typedef enum hipResourceType {
  hipResourceTypeArray, hipResourceTypeMipmappedArray, hipResourceTypeLinear, hipResourceTypePitch2D
} hipResourceType;

typedef enum hipTextureAddressMode {
  hipAddressModeWrap, hipAddressModeClamp, hipAddressModeMirror, hipAddressModeBorder
} hipTextureAddressMode;

typedef enum hipTextureFilterMode { hipFilterModePoint, hipFilterModeLinear } hipTextureFilterMode;

typedef enum hipTextureReadMode {
  hipReadModeElementType, hipReadModeNormalizedFloat
} hipTextureReadMode;

typedef struct hipResourceDesc {
  hipResourceType resType;
  union {
    struct { hipArray_t array; } array;
    struct { void* devPtr; hipChannelFormatDesc desc; size_t sizeInBytes; } linear;
    struct { void* devPtr; hipChannelFormatDesc desc; size_t width, height, pitchInBytes; } pitch2D;
  } res;
} hipResourceDesc;
/* clang-format on */

typedef struct hipTextureDesc {
  hipTextureAddressMode addressMode[3];
  hipTextureFilterMode filterMode;
  hipTextureReadMode readMode;
  int sRGB;
  float borderColor[4];
  int normalizedCoords;
} hipTextureDesc;

typedef struct hipResourceViewDesc hipResourceViewDesc;
typedef struct hipBatchMemOpNodeParams hipBatchMemOpNodeParams;
typedef struct hipExternalSemaphoreSignalNodeParams hipExternalSemaphoreSignalNodeParams;
typedef struct hipExternalSemaphoreWaitNodeParams hipExternalSemaphoreWaitNodeParams;
typedef struct HIP_MEMCPY3D HIP_MEMCPY3D;

typedef struct hipLaunchParams_t {
  void* func;
  dim3 gridDim, blockDim;
  void** args;
  size_t sharedMem;
  hipStream_t stream;
} hipLaunchParams;

#endif
