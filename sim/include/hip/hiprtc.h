/* Compiles kernels at run time, with shmemlab-hipcc. What HIP calls bitcode is an object file. */
#ifndef SHMEMLAB_HIP_HIPRTC_H
#define SHMEMLAB_HIP_HIPRTC_H

#include <stddef.h>

#define SHMEMLAB_HIPRTC_RESULTS(ROW) \
  ROW(HIPRTC_SUCCESS, 0) \
  ROW(HIPRTC_ERROR_OUT_OF_MEMORY, 1) \
  ROW(HIPRTC_ERROR_PROGRAM_CREATION_FAILURE, 2) \
  ROW(HIPRTC_ERROR_INVALID_INPUT, 3) \
  ROW(HIPRTC_ERROR_INVALID_PROGRAM, 4) \
  ROW(HIPRTC_ERROR_INVALID_OPTION, 5) \
  ROW(HIPRTC_ERROR_COMPILATION, 6) \
  ROW(HIPRTC_ERROR_BUILTIN_OPERATION_FAILURE, 7) \
  ROW(HIPRTC_ERROR_NO_NAME_EXPRESSIONS_AFTER_COMPILATION, 8) \
  ROW(HIPRTC_ERROR_NO_LOWERED_NAMES_BEFORE_COMPILATION, 9) \
  ROW(HIPRTC_ERROR_NAME_EXPRESSION_NOT_VALID, 10) \
  ROW(HIPRTC_ERROR_INTERNAL_ERROR, 11) \
  ROW(HIPRTC_ERROR_LINKING, 100)

#define SHMEMLAB_HIPRTC_ENUMERATOR(NAME, VALUE) NAME = VALUE,
typedef enum hiprtcResult { SHMEMLAB_HIPRTC_RESULTS(SHMEMLAB_HIPRTC_ENUMERATOR) } hiprtcResult;
#undef SHMEMLAB_HIPRTC_ENUMERATOR

typedef struct _hiprtcProgram* hiprtcProgram;
typedef struct ihiprtcLinkState* hiprtcLinkState;

/* clang-format off */
typedef enum hiprtcJIT_option {
  HIPRTC_JIT_MAX_REGISTERS, HIPRTC_JIT_THREADS_PER_BLOCK, HIPRTC_JIT_WALL_TIME,
  HIPRTC_JIT_INFO_LOG_BUFFER, HIPRTC_JIT_INFO_LOG_BUFFER_SIZE_BYTES, HIPRTC_JIT_ERROR_LOG_BUFFER,
  HIPRTC_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, HIPRTC_JIT_OPTIMIZATION_LEVEL,
  HIPRTC_JIT_TARGET_FROM_HIPCONTEXT, HIPRTC_JIT_TARGET, HIPRTC_JIT_FALLBACK_STRATEGY,
  HIPRTC_JIT_GENERATE_DEBUG_INFO, HIPRTC_JIT_LOG_VERBOSE, HIPRTC_JIT_GENERATE_LINE_INFO,
  HIPRTC_JIT_CACHE_MODE, HIPRTC_JIT_NEW_SM3X_OPT, HIPRTC_JIT_FAST_COMPILE,
  HIPRTC_JIT_GLOBAL_SYMBOL_NAMES, HIPRTC_JIT_GLOBAL_SYMBOL_ADDRESS, HIPRTC_JIT_GLOBAL_SYMBOL_COUNT,
  HIPRTC_JIT_LTO, HIPRTC_JIT_FTZ, HIPRTC_JIT_PREC_DIV, HIPRTC_JIT_PREC_SQRT, HIPRTC_JIT_FMA,
  HIPRTC_JIT_NUM_OPTIONS, HIPRTC_JIT_IR_TO_ISA_OPT_EXT = 10000, HIPRTC_JIT_IR_TO_ISA_OPT_COUNT_EXT
} hiprtcJIT_option;

typedef enum hiprtcJITInputType {
  HIPRTC_JIT_INPUT_CUBIN, HIPRTC_JIT_INPUT_PTX, HIPRTC_JIT_INPUT_FATBINARY, HIPRTC_JIT_INPUT_OBJECT,
  HIPRTC_JIT_INPUT_LIBRARY, HIPRTC_JIT_INPUT_NVVM, HIPRTC_JIT_NUM_LEGACY_INPUT_TYPES,
  HIPRTC_JIT_INPUT_LLVM_BITCODE = 100, HIPRTC_JIT_INPUT_LLVM_BUNDLED_BITCODE,
  HIPRTC_JIT_INPUT_LLVM_ARCHIVES_OF_BUNDLED_BITCODE
} hiprtcJITInputType;
/* clang-format on */

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

const char* hiprtcGetErrorString(hiprtcResult result);
hiprtcResult hiprtcVersion(int* major_version, int* minor_version);
hiprtcResult hiprtcCreateProgram(hiprtcProgram* program, const char* source, const char* name,
                                 int header_count, const char* const* headers,
                                 const char* const* header_names);
hiprtcResult hiprtcDestroyProgram(hiprtcProgram* program);
hiprtcResult hiprtcAddNameExpression(hiprtcProgram program, const char* expression);
hiprtcResult hiprtcCompileProgram(hiprtcProgram program, int count, const char* const* options);
hiprtcResult hiprtcGetLoweredName(hiprtcProgram program, const char* expression, const char** name);
hiprtcResult hiprtcGetProgramLogSize(hiprtcProgram program, size_t* bytes);
hiprtcResult hiprtcGetProgramLog(hiprtcProgram program, char* log);
hiprtcResult hiprtcGetCodeSize(hiprtcProgram program, size_t* bytes);
hiprtcResult hiprtcGetCode(hiprtcProgram program, char* code);
hiprtcResult hiprtcGetBitcodeSize(hiprtcProgram program, size_t* bytes);
hiprtcResult hiprtcGetBitcode(hiprtcProgram program, char* bitcode);

hiprtcResult hiprtcLinkCreate(unsigned count, hiprtcJIT_option* options, void** values,
                              hiprtcLinkState* state);
hiprtcResult hiprtcLinkAddData(hiprtcLinkState state, hiprtcJITInputType type, void* image,
                               size_t bytes, const char* name, unsigned count,
                               hiprtcJIT_option* options, void** values);
hiprtcResult hiprtcLinkAddFile(hiprtcLinkState state, hiprtcJITInputType type, const char* path,
                               unsigned count, hiprtcJIT_option* options, void** values);
hiprtcResult hiprtcLinkComplete(hiprtcLinkState state, void** code, size_t* bytes);
hiprtcResult hiprtcLinkDestroy(hiprtcLinkState state);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
