// hipRTC's linker. Its options only tune a GPU's code, and so change nothing here.

#include <elf.h>
#include <hip/hiprtc.h>

#include <fstream>
#include <sstream>

#include "sim/hip/api.hpp"
#include "sim/hip/compiler.hpp"
#include "src/backend/misuse.hpp"

struct ihiprtcLinkState {
  std::vector<std::string> inputs;
  std::string module;
};

namespace shmemlab::sim::hip {
namespace {

hiprtcResult add_input(const Call& call, hiprtcLinkState state, hiprtcJITInputType type,
                       std::string input) {
  if (state == nullptr || type < HIPRTC_JIT_INPUT_LLVM_BITCODE) return HIPRTC_ERROR_INVALID_INPUT;
  if (!input.starts_with(ELFMAG) && !input.starts_with("!<arch>")) {
    warn(call,
         "it fails: the input is no object or archive of the drivers; make it with "
         "hiprtcGetBitcode or `shmemlab-hipcc -fgpu-rdc -fPIC -c`");
    return HIPRTC_ERROR_INVALID_INPUT;
  }
  state->inputs.push_back(std::move(input));
  return HIPRTC_SUCCESS;
}

}  // namespace

SHMEMLAB_EXPORT hiprtcResult hiprtcLinkCreate(unsigned count, hiprtcJIT_option* options,
                                              void** values, hiprtcLinkState* state) {
  if (state == nullptr) return HIPRTC_ERROR_INVALID_INPUT;
  if (count != 0 && (options == nullptr || values == nullptr)) return HIPRTC_ERROR_INVALID_OPTION;
  *state = new ihiprtcLinkState;
  return HIPRTC_SUCCESS;
}

SHMEMLAB_EXPORT hiprtcResult hiprtcLinkAddData(hiprtcLinkState state, hiprtcJITInputType type,
                                               void* image, size_t bytes, const char* /*name*/,
                                               unsigned /*count*/, hiprtcJIT_option* /*options*/,
                                               void** /*values*/) {
  if (image == nullptr || bytes == 0) return HIPRTC_ERROR_INVALID_INPUT;
  return add_input(SHMEMLAB_THIS_CALL(), state, type, {static_cast<const char*>(image), bytes});
}

SHMEMLAB_EXPORT hiprtcResult hiprtcLinkAddFile(hiprtcLinkState state, hiprtcJITInputType type,
                                               const char* path, unsigned /*count*/,
                                               hiprtcJIT_option* /*options*/, void** /*values*/) {
  if (path == nullptr) return HIPRTC_ERROR_INVALID_INPUT;
  const std::ifstream file(path, std::ios::binary);
  if (!file) return HIPRTC_ERROR_PROGRAM_CREATION_FAILURE;
  std::ostringstream contents;
  contents << file.rdbuf();
  return add_input(SHMEMLAB_THIS_CALL(), state, type, contents.str());
}

// The state has no log, so the linker's messages become a warning.
SHMEMLAB_EXPORT hiprtcResult hiprtcLinkComplete(hiprtcLinkState state, void** code, size_t* bytes) {
  if (state == nullptr || state->inputs.empty() || code == nullptr || bytes == nullptr)
    return HIPRTC_ERROR_INVALID_INPUT;
  Compiled linked = link_module(state->inputs);
  if (linked.code.empty()) {
    warn(SHMEMLAB_THIS_CALL(), "it fails: {}", linked.log);
    return HIPRTC_ERROR_LINKING;
  }
  state->module = std::move(linked.code);
  *code = state->module.data();
  *bytes = state->module.size();
  return HIPRTC_SUCCESS;
}

SHMEMLAB_EXPORT hiprtcResult hiprtcLinkDestroy(hiprtcLinkState state) {
  if (state == nullptr) return HIPRTC_ERROR_INVALID_INPUT;
  delete state;
  return HIPRTC_SUCCESS;
}

}  // namespace shmemlab::sim::hip
