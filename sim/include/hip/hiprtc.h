/* Compiles kernels at run time, with shmemlab-hipcc. There is no bitcode, and no linker. */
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

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
