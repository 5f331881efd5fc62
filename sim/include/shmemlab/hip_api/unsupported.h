/* The functions that link, and fail by name when called. The includer defines SHMEMLAB_HIP_ROW. */

/* Rare nodes of graphs. */
SHMEMLAB_HIP_ROW(hipGraphAddBatchMemOpNode, (hipGraphNode_t*, hipGraph_t, const hipGraphNode_t*,
                                             size_t, const hipBatchMemOpNodeParams*))
SHMEMLAB_HIP_ROW(hipGraphAddExternalSemaphoresSignalNode,
                 (hipGraphNode_t*, hipGraph_t, const hipGraphNode_t*, size_t,
                  const hipExternalSemaphoreSignalNodeParams*))
SHMEMLAB_HIP_ROW(hipGraphAddExternalSemaphoresWaitNode,
                 (hipGraphNode_t*, hipGraph_t, const hipGraphNode_t*, size_t,
                  const hipExternalSemaphoreWaitNodeParams*))
SHMEMLAB_HIP_ROW(hipDrvGraphAddMemcpyNode, (hipGraphNode_t*, hipGraph_t, const hipGraphNode_t*,
                                            size_t, const HIP_MEMCPY3D*, hipCtx_t))
SHMEMLAB_HIP_ROW(hipDrvGraphAddMemsetNode, (hipGraphNode_t*, hipGraph_t, const hipGraphNode_t*,
                                            size_t, const hipMemsetParams*, hipCtx_t))

/* Modules and contexts. */
SHMEMLAB_HIP_ROW(hipModuleLoad, (hipModule_t*, const char*))
SHMEMLAB_HIP_ROW(hipModuleLoadData, (hipModule_t*, const void*))
SHMEMLAB_HIP_ROW(hipModuleUnload, (hipModule_t))
SHMEMLAB_HIP_ROW(hipModuleGetFunction, (hipFunction_t*, hipModule_t, const char*))
SHMEMLAB_HIP_ROW(hipModuleGetGlobal, (hipDeviceptr_t*, size_t*, hipModule_t, const char*))
SHMEMLAB_HIP_ROW(hipGetFuncBySymbol, (hipFunction_t*, const void*))
SHMEMLAB_HIP_ROW(hipModuleLaunchKernel, (hipFunction_t, unsigned, unsigned, unsigned, unsigned,
                                         unsigned, unsigned, unsigned, hipStream_t, void**, void**))
SHMEMLAB_HIP_ROW(hipModuleLaunchCooperativeKernel,
                 (hipFunction_t, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                  unsigned, hipStream_t, void**))
SHMEMLAB_HIP_ROW(hipModuleOccupancyMaxActiveBlocksPerMultiprocessor,
                 (int*, hipFunction_t, int, size_t))
SHMEMLAB_HIP_ROW(hipModuleOccupancyMaxPotentialBlockSize, (int*, int*, hipFunction_t, size_t, int))
SHMEMLAB_HIP_ROW(hipCtxCreate, (hipCtx_t*, unsigned, hipDevice_t))
SHMEMLAB_HIP_ROW(hipCtxDestroy, (hipCtx_t))
SHMEMLAB_HIP_ROW(hipCtxGetCurrent, (hipCtx_t*))
SHMEMLAB_HIP_ROW(hipCtxSetCurrent, (hipCtx_t))
SHMEMLAB_HIP_ROW(hipDevicePrimaryCtxRetain, (hipCtx_t*, hipDevice_t))
SHMEMLAB_HIP_ROW(hipDevicePrimaryCtxRelease, (hipDevice_t))

/* Launches on several devices, or on part of one. */
SHMEMLAB_HIP_ROW(hipLaunchCooperativeKernelMultiDevice, (hipLaunchParams*, int, unsigned))
SHMEMLAB_HIP_ROW(hipExtLaunchMultiKernelMultiDevice, (hipLaunchParams*, int, unsigned))
SHMEMLAB_HIP_ROW(hipExtStreamCreateWithCUMask, (hipStream_t*, uint32_t, const uint32_t*))

/* Arrays and textures. */
SHMEMLAB_HIP_ROW(hipMallocArray, (hipArray_t*, const hipChannelFormatDesc*, size_t,
                                  size_t SHMEMLAB_HIP_OR(0), unsigned SHMEMLAB_HIP_OR(0)))
SHMEMLAB_HIP_ROW(hipFreeArray, (hipArray_t))
SHMEMLAB_HIP_ROW(hipMemcpy2DToArray,
                 (hipArray_t, size_t, size_t, const void*, size_t, size_t, size_t, hipMemcpyKind))
SHMEMLAB_HIP_ROW(hipCreateTextureObject, (hipTextureObject_t*, const hipResourceDesc*,
                                          const hipTextureDesc*, const hipResourceViewDesc*))
SHMEMLAB_HIP_ROW(hipDestroyTextureObject, (hipTextureObject_t))
