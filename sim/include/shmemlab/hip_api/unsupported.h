/* The functions that link, and fail by name when called. The includer defines SHMEMLAB_HIP_ROW. */

/* The nodes of graphs for graphics APIs. */
SHMEMLAB_HIP_ROW(hipGraphAddExternalSemaphoresSignalNode,
                 (hipGraphNode_t*, hipGraph_t, const hipGraphNode_t*, size_t,
                  const hipExternalSemaphoreSignalNodeParams*))
SHMEMLAB_HIP_ROW(hipGraphAddExternalSemaphoresWaitNode,
                 (hipGraphNode_t*, hipGraph_t, const hipGraphNode_t*, size_t,
                  const hipExternalSemaphoreWaitNodeParams*))
SHMEMLAB_HIP_ROW(hipGraphExternalSemaphoresSignalNodeSetParams,
                 (hipGraphNode_t, const hipExternalSemaphoreSignalNodeParams*))
SHMEMLAB_HIP_ROW(hipGraphExternalSemaphoresWaitNodeSetParams,
                 (hipGraphNode_t, const hipExternalSemaphoreWaitNodeParams*))
SHMEMLAB_HIP_ROW(hipGraphExternalSemaphoresSignalNodeGetParams,
                 (hipGraphNode_t, hipExternalSemaphoreSignalNodeParams*))
SHMEMLAB_HIP_ROW(hipGraphExternalSemaphoresWaitNodeGetParams,
                 (hipGraphNode_t, hipExternalSemaphoreWaitNodeParams*))
SHMEMLAB_HIP_ROW(hipGraphExecExternalSemaphoresSignalNodeSetParams,
                 (hipGraphExec_t, hipGraphNode_t, const hipExternalSemaphoreSignalNodeParams*))
SHMEMLAB_HIP_ROW(hipGraphExecExternalSemaphoresWaitNodeSetParams,
                 (hipGraphExec_t, hipGraphNode_t, const hipExternalSemaphoreWaitNodeParams*))

/* Arrays and textures. */
SHMEMLAB_HIP_ROW(hipMallocArray, (hipArray_t*, const hipChannelFormatDesc*, size_t,
                                  size_t SHMEMLAB_HIP_OR(0), unsigned SHMEMLAB_HIP_OR(0)))
SHMEMLAB_HIP_ROW(hipFreeArray, (hipArray_t))
SHMEMLAB_HIP_ROW(hipMemcpy2DToArray,
                 (hipArray_t, size_t, size_t, const void*, size_t, size_t, size_t, hipMemcpyKind))
SHMEMLAB_HIP_ROW(hipCreateTextureObject, (hipTextureObject_t*, const hipResourceDesc*,
                                          const hipTextureDesc*, const hipResourceViewDesc*))
SHMEMLAB_HIP_ROW(hipDestroyTextureObject, (hipTextureObject_t))
SHMEMLAB_HIP_ROW(hipMemcpyAtoD, (hipDeviceptr_t, hipArray_t, size_t, size_t))
SHMEMLAB_HIP_ROW(hipMemcpyDtoA, (hipArray_t, size_t, hipDeviceptr_t, size_t))
SHMEMLAB_HIP_ROW(hipMemcpyAtoA, (hipArray_t, size_t, hipArray_t, size_t, size_t))
SHMEMLAB_HIP_ROW(hipMemcpyAtoHAsync, (void*, hipArray_t, size_t, size_t, hipStream_t))
SHMEMLAB_HIP_ROW(hipMemcpyHtoAAsync, (hipArray_t, size_t, const void*, size_t, hipStream_t))
SHMEMLAB_HIP_ROW(hipArrayCreate, (hipArray_t*, const HIP_ARRAY_DESCRIPTOR*))
SHMEMLAB_HIP_ROW(hipArrayDestroy, (hipArray_t))
SHMEMLAB_HIP_ROW(hipArray3DCreate, (hipArray_t*, const HIP_ARRAY3D_DESCRIPTOR*))
SHMEMLAB_HIP_ROW(hipMalloc3DArray, (hipArray_t*, const hipChannelFormatDesc*, hipExtent, unsigned))
SHMEMLAB_HIP_ROW(hipArrayGetInfo, (hipChannelFormatDesc*, hipExtent*, unsigned*, hipArray_t))
SHMEMLAB_HIP_ROW(hipArrayGetDescriptor, (HIP_ARRAY_DESCRIPTOR*, hipArray_t))
SHMEMLAB_HIP_ROW(hipArray3DGetDescriptor, (HIP_ARRAY3D_DESCRIPTOR*, hipArray_t))
SHMEMLAB_HIP_ROW(hipMemcpy2DToArrayAsync, (hipArray_t, size_t, size_t, const void*, size_t, size_t,
                                           size_t, hipMemcpyKind, hipStream_t SHMEMLAB_HIP_OR(0)))
SHMEMLAB_HIP_ROW(hipMemcpy2DArrayToArray, (hipArray_t, size_t, size_t, hipArray_const_t, size_t,
                                           size_t, size_t, size_t, hipMemcpyKind))
SHMEMLAB_HIP_ROW(hipMemcpyToArray, (hipArray_t, size_t, size_t, const void*, size_t, hipMemcpyKind))
SHMEMLAB_HIP_ROW(hipMemcpyFromArray,
                 (void*, hipArray_const_t, size_t, size_t, size_t, hipMemcpyKind))
SHMEMLAB_HIP_ROW(hipMemcpy2DFromArray,
                 (void*, size_t, hipArray_const_t, size_t, size_t, size_t, size_t, hipMemcpyKind))
SHMEMLAB_HIP_ROW(hipMemcpy2DFromArrayAsync,
                 (void*, size_t, hipArray_const_t, size_t, size_t, size_t, size_t, hipMemcpyKind,
                  hipStream_t SHMEMLAB_HIP_OR(0)))
SHMEMLAB_HIP_ROW(hipMemcpyAtoH, (void*, hipArray_t, size_t, size_t))
SHMEMLAB_HIP_ROW(hipMemcpyHtoA, (hipArray_t, size_t, const void*, size_t))
SHMEMLAB_HIP_ROW(hipGetChannelDesc, (hipChannelFormatDesc*, hipArray_const_t))
SHMEMLAB_HIP_ROW(hipGetTextureObjectResourceDesc, (hipResourceDesc*, hipTextureObject_t))
SHMEMLAB_HIP_ROW(hipGetTextureObjectResourceViewDesc, (hipResourceViewDesc*, hipTextureObject_t))
SHMEMLAB_HIP_ROW(hipGetTextureObjectTextureDesc, (hipTextureDesc*, hipTextureObject_t))
SHMEMLAB_HIP_ROW(hipTexObjectCreate, (hipTextureObject_t*, const HIP_RESOURCE_DESC*,
                                      const HIP_TEXTURE_DESC*, const HIP_RESOURCE_VIEW_DESC*))
SHMEMLAB_HIP_ROW(hipTexObjectDestroy, (hipTextureObject_t))
SHMEMLAB_HIP_ROW(hipTexObjectGetResourceDesc, (HIP_RESOURCE_DESC*, hipTextureObject_t))
SHMEMLAB_HIP_ROW(hipTexObjectGetResourceViewDesc, (HIP_RESOURCE_VIEW_DESC*, hipTextureObject_t))
SHMEMLAB_HIP_ROW(hipTexObjectGetTextureDesc, (HIP_TEXTURE_DESC*, hipTextureObject_t))
SHMEMLAB_HIP_ROW(hipMallocMipmappedArray, (hipMipmappedArray_t*, const hipChannelFormatDesc*,
                                           hipExtent, unsigned, unsigned SHMEMLAB_HIP_OR(0)))
SHMEMLAB_HIP_ROW(hipFreeMipmappedArray, (hipMipmappedArray_t))
SHMEMLAB_HIP_ROW(hipGetMipmappedArrayLevel, (hipArray_t*, hipMipmappedArray_const_t, unsigned))
SHMEMLAB_HIP_ROW(hipMipmappedArrayCreate, (hipMipmappedArray_t*, HIP_ARRAY3D_DESCRIPTOR*, unsigned))
SHMEMLAB_HIP_ROW(hipMipmappedArrayDestroy, (hipMipmappedArray_t))
SHMEMLAB_HIP_ROW(hipMipmappedArrayGetLevel, (hipArray_t*, hipMipmappedArray_t, unsigned))
SHMEMLAB_HIP_ROW(hipMemMapArrayAsync, (hipArrayMapInfo*, unsigned, hipStream_t))
SHMEMLAB_HIP_ROW(hipCreateSurfaceObject, (hipSurfaceObject_t*, const hipResourceDesc*))
SHMEMLAB_HIP_ROW(hipDestroySurfaceObject, (hipSurfaceObject_t))

/* Sharing with graphics APIs. */
SHMEMLAB_HIP_ROW(hipImportExternalSemaphore,
                 (hipExternalSemaphore_t*, const hipExternalSemaphoreHandleDesc*))
SHMEMLAB_HIP_ROW(hipSignalExternalSemaphoresAsync,
                 (const hipExternalSemaphore_t*, const hipExternalSemaphoreSignalParams*, unsigned,
                  hipStream_t))
SHMEMLAB_HIP_ROW(hipWaitExternalSemaphoresAsync,
                 (const hipExternalSemaphore_t*, const hipExternalSemaphoreWaitParams*, unsigned,
                  hipStream_t))
SHMEMLAB_HIP_ROW(hipDestroyExternalSemaphore, (hipExternalSemaphore_t))
SHMEMLAB_HIP_ROW(hipImportExternalMemory,
                 (hipExternalMemory_t*, const hipExternalMemoryHandleDesc*))
SHMEMLAB_HIP_ROW(hipExternalMemoryGetMappedBuffer,
                 (void**, hipExternalMemory_t, const hipExternalMemoryBufferDesc*))
SHMEMLAB_HIP_ROW(hipDestroyExternalMemory, (hipExternalMemory_t))
SHMEMLAB_HIP_ROW(hipExternalMemoryGetMappedMipmappedArray,
                 (hipMipmappedArray_t*, hipExternalMemory_t,
                  const hipExternalMemoryMipmappedArrayDesc*))
SHMEMLAB_HIP_ROW(hipGraphicsMapResources,
                 (int, hipGraphicsResource_t*, hipStream_t SHMEMLAB_HIP_OR(0)))
SHMEMLAB_HIP_ROW(hipGraphicsSubResourceGetMappedArray,
                 (hipArray_t*, hipGraphicsResource_t, unsigned, unsigned))
SHMEMLAB_HIP_ROW(hipGraphicsResourceGetMappedPointer, (void**, size_t*, hipGraphicsResource_t))
SHMEMLAB_HIP_ROW(hipGraphicsUnmapResources,
                 (int, hipGraphicsResource_t*, hipStream_t SHMEMLAB_HIP_OR(0)))
SHMEMLAB_HIP_ROW(hipGraphicsUnregisterResource, (hipGraphicsResource_t))

/* Others. */
SHMEMLAB_HIP_ROW(hipSetValidDevices, (int*, int))
