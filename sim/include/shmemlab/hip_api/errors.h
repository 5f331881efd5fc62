/* HIP's error codes. Programs include <hip/hip_runtime_api.h>. */
#ifndef SHMEMLAB_HIP_API_ERRORS_H
#define SHMEMLAB_HIP_API_ERRORS_H

#define SHMEMLAB_HIP_ERRORS(ROW) \
  ROW(hipSuccess, 0, "no error") \
  ROW(hipErrorInvalidValue, 1, "invalid argument") \
  ROW(hipErrorOutOfMemory, 2, "out of memory") \
  ROW(hipErrorNotInitialized, 3, "initialization error") \
  ROW(hipErrorDeinitialized, 4, "driver shutting down") \
  ROW(hipErrorProfilerDisabled, 5, "profiler disabled") \
  ROW(hipErrorProfilerNotInitialized, 6, "profiler is not initialized") \
  ROW(hipErrorProfilerAlreadyStarted, 7, "profiler already started") \
  ROW(hipErrorProfilerAlreadyStopped, 8, "profiler already stopped") \
  ROW(hipErrorInvalidConfiguration, 9, "invalid configuration argument") \
  ROW(hipErrorInvalidPitchValue, 12, "invalid pitch argument") \
  ROW(hipErrorInvalidSymbol, 13, "invalid device symbol") \
  ROW(hipErrorInvalidDevicePointer, 17, "invalid device pointer") \
  ROW(hipErrorInvalidMemcpyDirection, 21, "invalid copy direction for memcpy") \
  ROW(hipErrorInsufficientDriver, 35, "the driver is too old") \
  ROW(hipErrorMissingConfiguration, 52, "the launch was not configured") \
  ROW(hipErrorPriorLaunchFailure, 53, "an earlier launch failed") \
  ROW(hipErrorInvalidDeviceFunction, 98, "invalid device function") \
  ROW(hipErrorNoDevice, 100, "no ROCm-capable device is detected") \
  ROW(hipErrorInvalidDevice, 101, "invalid device ordinal") \
  ROW(hipErrorInvalidImage, 200, "device kernel image is invalid") \
  ROW(hipErrorInvalidContext, 201, "invalid device context") \
  ROW(hipErrorContextAlreadyCurrent, 202, "the context is current already") \
  ROW(hipErrorMapFailed, 205, "mapping failed") \
  ROW(hipErrorUnmapFailed, 206, "unmapping failed") \
  ROW(hipErrorArrayIsMapped, 207, "array is mapped") \
  ROW(hipErrorAlreadyMapped, 208, "resource already mapped") \
  ROW(hipErrorNoBinaryForGpu, 209, "no kernel image is available for execution on the device") \
  ROW(hipErrorAlreadyAcquired, 210, "resource already acquired") \
  ROW(hipErrorNotMapped, 211, "resource not mapped") \
  ROW(hipErrorNotMappedAsArray, 212, "resource not mapped as array") \
  ROW(hipErrorNotMappedAsPointer, 213, "resource not mapped as pointer") \
  ROW(hipErrorECCNotCorrectable, 214, "uncorrectable ECC error") \
  ROW(hipErrorUnsupportedLimit, 215, "unsupported limit") \
  ROW(hipErrorContextAlreadyInUse, 216, "the context is in use already") \
  ROW(hipErrorPeerAccessUnsupported, 217, "peer access is not supported") \
  ROW(hipErrorInvalidKernelFile, 218, "invalid kernel file") \
  ROW(hipErrorInvalidGraphicsContext, 219, "invalid graphics context") \
  ROW(hipErrorInvalidSource, 300, "invalid source") \
  ROW(hipErrorFileNotFound, 301, "file not found") \
  ROW(hipErrorSharedObjectSymbolNotFound, 302, "shared object symbol not found") \
  ROW(hipErrorSharedObjectInitFailed, 303, "shared object initialization failed") \
  ROW(hipErrorOperatingSystem, 304, "a system call failed") \
  ROW(hipErrorInvalidHandle, 400, "invalid resource handle") \
  ROW(hipErrorIllegalState, 401, "illegal state") \
  ROW(hipErrorNotFound, 500, "named symbol not found") \
  ROW(hipErrorNotReady, 600, "device not ready") \
  ROW(hipErrorIllegalAddress, 700, "an illegal memory access was encountered") \
  ROW(hipErrorLaunchOutOfResources, 701, "too many resources requested for launch") \
  ROW(hipErrorLaunchTimeOut, 702, "the launch timed out") \
  ROW(hipErrorPeerAccessAlreadyEnabled, 704, "peer access is already enabled") \
  ROW(hipErrorPeerAccessNotEnabled, 705, "peer access has not been enabled") \
  ROW(hipErrorSetOnActiveProcess, 708, "the device is active already") \
  ROW(hipErrorContextIsDestroyed, 709, "context is destroyed") \
  ROW(hipErrorAssert, 710, "device-side assert triggered") \
  ROW(hipErrorHostMemoryAlreadyRegistered, 712, "the memory is registered already") \
  ROW(hipErrorHostMemoryNotRegistered, 713, "the memory is not registered") \
  ROW(hipErrorLaunchFailure, 719, "unspecified launch failure") \
  ROW(hipErrorCooperativeLaunchTooLarge, 720, "too many blocks in cooperative launch") \
  ROW(hipErrorNotSupported, 801, "operation not supported") \
  ROW(hipErrorStreamCaptureUnsupported, 900, "not permitted during capture") \
  ROW(hipErrorStreamCaptureInvalidated, 901, "an earlier error ended the capture") \
  ROW(hipErrorStreamCaptureMerge, 902, "two captures would merge") \
  ROW(hipErrorStreamCaptureUnmatched, 903, "the capture began in another stream") \
  ROW(hipErrorStreamCaptureUnjoined, 904, "the capture has unjoined work") \
  ROW(hipErrorStreamCaptureIsolation, 905, "dependency on uncaptured work") \
  ROW(hipErrorStreamCaptureImplicit, 906, "implicit dependency on a capturing stream") \
  ROW(hipErrorCapturedEvent, 907, "the event was recorded during capture") \
  ROW(hipErrorStreamCaptureWrongThread, 908, "the capture began in another thread") \
  ROW(hipErrorGraphExecUpdateFailure, 910, "the graph cannot be updated") \
  ROW(hipErrorInvalidChannelDescriptor, 911, "invalid channel descriptor") \
  ROW(hipErrorInvalidTexture, 912, "invalid texture") \
  ROW(hipErrorUnknown, 999, "unknown error") \
  ROW(hipErrorRuntimeMemory, 1052, "a memory call of the runtime failed") \
  ROW(hipErrorRuntimeOther, 1053, "a call of the runtime failed") \
  ROW(hipErrorTbd, 1054, "unknown error")

#define SHMEMLAB_HIP_ENUMERATOR(NAME, VALUE, TEXT) NAME = VALUE,
/* clang-format off */
typedef enum hipError_t {
  SHMEMLAB_HIP_ERRORS(SHMEMLAB_HIP_ENUMERATOR)
  hipErrorMemoryAllocation = hipErrorOutOfMemory,
  hipErrorInitializationError = hipErrorNotInitialized,
  hipErrorMapBufferObjectFailed = hipErrorMapFailed,
  hipErrorInvalidResourceHandle = hipErrorInvalidHandle
} hipError_t;
/* clang-format on */
#undef SHMEMLAB_HIP_ENUMERATOR

enum {
  HIP_SUCCESS,
  HIP_ERROR_INVALID_VALUE,
  HIP_ERROR_NOT_INITIALIZED,
  HIP_ERROR_LAUNCH_OUT_OF_RESOURCES
};

#endif
