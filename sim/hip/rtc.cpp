// hipRTC's functions.

#include <hip/hiprtc.h>

#include <algorithm>
#include <filesystem>
#include <optional>

#include "sim/hip/api.hpp"
#include "sim/hip/compiler.hpp"

struct _hiprtcProgram {
  shmemlab::sim::hip::CompileRequest request;
  std::optional<shmemlab::sim::hip::Compiled> compiled;
};

namespace shmemlab::sim::hip {
namespace {

/// A header is written to a file of this name, which must stay inside the compiler's folder.
bool is_header_name(const char* name) {
  if (name == nullptr) return false;
  const std::filesystem::path path = std::filesystem::path(name).lexically_normal();
  return path.has_filename() && path.is_relative() && *path.begin() != "..";
}

/// A log that is not empty includes its final zero.
std::string log_of(const _hiprtcProgram& program) {
  if (!program.compiled || program.compiled->log.empty()) return {};
  return program.compiled->log + '\0';
}

bool has_code(hiprtcProgram program) {
  return program != nullptr && program->compiled && !program->compiled->code.empty();
}

}  // namespace

SHMEMLAB_EXPORT const char* hiprtcGetErrorString(hiprtcResult result) {
  switch (result) {
#define SHMEMLAB_HIPRTC_CASE(NAME, VALUE) \
  case NAME: return #NAME;
    SHMEMLAB_HIPRTC_RESULTS(SHMEMLAB_HIPRTC_CASE)
#undef SHMEMLAB_HIPRTC_CASE
    default: return "Invalid HIPRTC error code";
  }
}

SHMEMLAB_EXPORT hiprtcResult hiprtcVersion(int* major_version, int* minor_version) {
  if (major_version == nullptr || minor_version == nullptr) return HIPRTC_ERROR_INVALID_INPUT;
  // ROCm gives the release of NVIDIA's library that it imitates.
  *major_version = 9;
  *minor_version = 0;
  return HIPRTC_SUCCESS;
}

SHMEMLAB_EXPORT hiprtcResult hiprtcCreateProgram(hiprtcProgram* program, const char* source,
                                                 const char* name, int header_count,
                                                 const char* const* headers,
                                                 const char* const* header_names) {
  if (program == nullptr) return HIPRTC_ERROR_INVALID_PROGRAM;
  if (source == nullptr || header_count < 0 ||
      (header_count != 0 && (headers == nullptr || header_names == nullptr)))
    return HIPRTC_ERROR_INVALID_INPUT;
  CompileRequest request{name != nullptr && *name != '\0' ? name : "default_program", source};
  for (int i = 0; i < header_count; ++i) {
    if (headers[i] == nullptr || !is_header_name(header_names[i]))
      return HIPRTC_ERROR_INVALID_INPUT;
    request.headers[header_names[i]] = headers[i];
  }
  *program = new _hiprtcProgram{std::move(request)};
  return HIPRTC_SUCCESS;
}

SHMEMLAB_EXPORT hiprtcResult hiprtcDestroyProgram(hiprtcProgram* program) {
  if (program == nullptr) return HIPRTC_ERROR_INVALID_INPUT;
  delete std::exchange(*program, nullptr);
  return HIPRTC_SUCCESS;
}

SHMEMLAB_EXPORT hiprtcResult hiprtcAddNameExpression(hiprtcProgram program,
                                                     const char* expression) {
  if (program == nullptr) return HIPRTC_ERROR_INVALID_PROGRAM;
  if (expression == nullptr) return HIPRTC_ERROR_INVALID_INPUT;
  if (has_code(program)) return HIPRTC_ERROR_NO_NAME_EXPRESSIONS_AFTER_COMPILATION;
  program->request.expressions.emplace_back(expression);
  return HIPRTC_SUCCESS;
}

SHMEMLAB_EXPORT hiprtcResult hiprtcCompileProgram(hiprtcProgram program, int count,
                                                  const char* const* options) {
  if (program == nullptr) return HIPRTC_ERROR_INVALID_PROGRAM;
  if (count < 0 || (count != 0 && options == nullptr)) return HIPRTC_ERROR_INVALID_INPUT;
  program->request.options.clear();
  for (int i = 0; i < count; ++i) {
    if (options[i] == nullptr) return HIPRTC_ERROR_INVALID_OPTION;
    std::string& option = program->request.options.emplace_back(options[i]);
    constexpr std::string_view architecture = "--gpu-architecture";
    if (option.starts_with(architecture)) option.replace(0, architecture.size(), "--offload-arch");
  }
  program->compiled = compile(program->request);
  return has_code(program) ? HIPRTC_SUCCESS : HIPRTC_ERROR_COMPILATION;
}

SHMEMLAB_EXPORT hiprtcResult hiprtcGetLoweredName(hiprtcProgram program, const char* expression,
                                                  const char** name) {
  if (program == nullptr) return HIPRTC_ERROR_INVALID_PROGRAM;
  if (expression == nullptr || name == nullptr) return HIPRTC_ERROR_INVALID_INPUT;
  if (!has_code(program)) return HIPRTC_ERROR_NO_LOWERED_NAMES_BEFORE_COMPILATION;
  const auto found = program->compiled->symbols.find(expression);
  if (found == program->compiled->symbols.end() || found->second.empty())
    return HIPRTC_ERROR_NAME_EXPRESSION_NOT_VALID;
  *name = found->second.c_str();
  return HIPRTC_SUCCESS;
}

SHMEMLAB_EXPORT hiprtcResult hiprtcGetProgramLogSize(hiprtcProgram program, size_t* bytes) {
  if (program == nullptr) return HIPRTC_ERROR_INVALID_PROGRAM;
  if (bytes == nullptr) return HIPRTC_ERROR_INVALID_INPUT;
  *bytes = log_of(*program).size();
  return HIPRTC_SUCCESS;
}

SHMEMLAB_EXPORT hiprtcResult hiprtcGetProgramLog(hiprtcProgram program, char* log) {
  if (program == nullptr) return HIPRTC_ERROR_INVALID_PROGRAM;
  if (log == nullptr) return HIPRTC_ERROR_INVALID_INPUT;
  std::ranges::copy(log_of(*program), log);
  return HIPRTC_SUCCESS;
}

SHMEMLAB_EXPORT hiprtcResult hiprtcGetCodeSize(hiprtcProgram program, size_t* bytes) {
  if (!has_code(program)) return HIPRTC_ERROR_INVALID_PROGRAM;
  if (bytes == nullptr) return HIPRTC_ERROR_INVALID_INPUT;
  *bytes = program->compiled->code.size();
  return HIPRTC_SUCCESS;
}

SHMEMLAB_EXPORT hiprtcResult hiprtcGetCode(hiprtcProgram program, char* code) {
  if (!has_code(program)) return HIPRTC_ERROR_INVALID_PROGRAM;
  if (code == nullptr) return HIPRTC_ERROR_INVALID_INPUT;
  std::ranges::copy(program->compiled->code, code);
  return HIPRTC_SUCCESS;
}

SHMEMLAB_EXPORT hiprtcResult hiprtcGetBitcodeSize(hiprtcProgram program, size_t* bytes) {
  if (!has_code(program) || program->compiled->object.empty()) return HIPRTC_ERROR_INVALID_PROGRAM;
  if (bytes == nullptr) return HIPRTC_ERROR_INVALID_INPUT;
  *bytes = program->compiled->object.size();
  return HIPRTC_SUCCESS;
}

SHMEMLAB_EXPORT hiprtcResult hiprtcGetBitcode(hiprtcProgram program, char* bitcode) {
  if (!has_code(program) || program->compiled->object.empty()) return HIPRTC_ERROR_INVALID_PROGRAM;
  if (bitcode == nullptr) return HIPRTC_ERROR_INVALID_INPUT;
  std::ranges::copy(program->compiled->object, bitcode);
  return HIPRTC_SUCCESS;
}

}  // namespace shmemlab::sim::hip
