// Modules and hipRTC. The second argument is the path of a module.
#include <hip/hip_ext.h>
#include <hip/hip_runtime.h>
#include <hip/hiprtc.h>

#include <fstream>
#include <iterator>
#include <rocshmem/qp_introspect.hpp>
#include <rocshmem/rocshmem.hpp>
#include <string>

#include "tests/programs/hip_runtime.h"

using namespace rocshmem;

extern "C" __global__ void add(int* sum) { *sum = -1; }

namespace {

const char* path = nullptr;

// rocSHMEM has only one rocshmem_fence for the host, and programs name it so.
const auto& fence = rocshmem_fence;
static_assert(HIP_R_16BF == 14 && ROCSHMEM_ALLTOALL_SYNC_SIZE == 513);

hipModule_t loaded() {
  hipModule_t module = nullptr;
  OK(hipModuleLoad(&module, path));
  return module;
}

hipFunction_t function_in(hipModule_t module, const char* name) {
  hipFunction_t function = nullptr;
  OK(hipModuleGetFunction(&function, module, name));
  return function;
}

int* global_in(hipModule_t module, const char* name, size_t expected_bytes) {
  void* address = nullptr;
  size_t bytes = 0;
  OK(hipModuleGetGlobal(&address, &bytes, module, name));
  EXPECT(bytes == expected_bytes);
  return static_cast<int*>(address);
}

void launch(hipFunction_t function, unsigned blocks, int* pointer) {
  void* arguments[] = {&pointer};
  OK(hipModuleLaunchKernel(function, blocks, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
  OK(hipDeviceSynchronize());
}

void launches() {
  std::ifstream file(path, std::ios::binary);
  const std::string image(std::istreambuf_iterator<char>(file), {});
  hipModule_t first = loaded();
  hipModule_t second = nullptr;
  OK(hipModuleLoadData(&second, image.data()));
  OK(hipMemsetD32(global_in(second, "offset", 2 * sizeof(int)), 1000, 1));

  struct {
    int* sum = pinned_ints(1);
    char small = 1;
    long large = 10;
  } values;
  size_t bytes = sizeof values;
  void* arguments[] = {&values.sum, &values.small, &values.large};
  void* extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, &values, HIP_LAUNCH_PARAM_BUFFER_SIZE, &bytes,
                   HIP_LAUNCH_PARAM_END};
  hipFunction_t function = function_in(first, "add");
  OK(hipModuleLaunchKernel(function, 2, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
  OK(hipExtModuleLaunchKernel(function_in(second, "add"), 6, 1, 1, 3, 1, 1, 0, nullptr, nullptr,
                              extra));
  // A block shrinks to fit the launch, but it cannot be partial.
  OK(hipHccModuleLaunchKernel(function, 3, 1, 1, 64, 1, 1, 0, nullptr, arguments, nullptr));
  FAILS(hipErrorInvalidValue,
        hipExtModuleLaunchKernel(function, 7, 1, 1, 3, 1, 1, 0, nullptr, arguments, nullptr));
  FAILS(hipErrorInvalidValue,
        hipModuleLaunchKernel(function, 0, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
  const HIP_LAUNCH_CONFIG config{2, 1, 1, 2, 1, 1};
  OK(hipDrvLaunchKernelEx(&config, function, nullptr, extra));
  FAILS(hipErrorInvalidValue,
        hipModuleLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, extra));
  OK(hipModuleUnload(second));
  EXPECT(*values.sum == 9 * 111 + 6 * 1011);
  OK(hipGetFuncBySymbol(&function, reinterpret_cast<const void*>(add)));
  launch(function, 1, values.sum);
  EXPECT(*values.sum == -1);

  int threads = 0;
  OK(hipFuncGetAttribute(&threads, HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
                         function_in(first, "send")));
  EXPECT(threads == 128);
  FAILS(hipErrorNotFound, hipModuleGetFunction(&function, first, "offset"));
  FAILS(hipErrorNotFound, hipModuleGetGlobal(nullptr, &bytes, first, "add"));
  FAILS(hipErrorInvalidResourceHandle, hipModuleGetFunction(&function, second, "add"));
  FAILS(hipErrorFileNotFound, hipModuleLoad(&second, "no such file"));
  FAILS(hipErrorInvalidImage, hipModuleLoadData(&second, "text"));
}

void with_rocshmem() {
  rocshmem_init();
  EXPECT(rocshmem_query_backend_type() == BackendType::IPC_BACKEND);
  EXPECT(!rocshmem_qp_introspect_available());
  const int me = rocshmem_team_my_pe(host::ROCSHMEM_TEAM_WORLD);
  auto* word = static_cast<int*>(rocshmem_calloc(1, sizeof(int)));
  hipModule_t module = loaded();
  EXPECT(rocshmem_hipmodule_init(module) == ROCSHMEM_SUCCESS);
  EXPECT(rocshmem_hipmodule_init(nullptr) == ROCSHMEM_ERROR);
  OK(hipMemsetD32(global_in(module, "offset", 2 * sizeof(int)), 7 + me, 1));
  launch(function_in(module, "send"), 1, word);
  fence();
  rocshmem_barrier_all();
  EXPECT(rocshmem_int_g(word, me) == 8 - me);
  rocshmem_finalize();
}

void contexts() {
  hipCtx_t context = nullptr;
  hipCtx_t popped = nullptr;
  OK(hipCtxCreate(&context, 0, 3));
  EXPECT(hipGetStreamDeviceId(new_stream(0)) == 3);
  OK(hipCtxPopCurrent(&popped));
  EXPECT(popped == context && hipGetStreamDeviceId(nullptr) == 0);
  FAILS(hipErrorInvalidContext, hipCtxPopCurrent(&popped));
}

void compiled() {
  const char* header = "constexpr int from_header = 5;";
  const char* header_name = "own/values.h";
  hiprtcProgram program = nullptr;
  EXPECT(hiprtcCreateProgram(&program,
                             "#include <own/values.h>\n"
                             "namespace n { __device__ int unit = UNIT; }\n"
                             "template <int N> __global__ void set(int* to) {\n"
                             "  *to = N * n::unit + from_header;\n"
                             "}\n",
                             "made.hip", 1, &header, &header_name) == HIPRTC_SUCCESS);
  for (const char* expression : {"set<3>", "&n::unit"})
    EXPECT(hiprtcAddNameExpression(program, expression) == HIPRTC_SUCCESS);
  size_t bytes = 0;
  EXPECT(hiprtcCompileProgram(program, 0, nullptr) == HIPRTC_ERROR_COMPILATION);
  EXPECT(hiprtcGetProgramLogSize(program, &bytes) == HIPRTC_SUCCESS);
  std::string text(bytes, 0);
  EXPECT(hiprtcGetProgramLog(program, text.data()) == HIPRTC_SUCCESS);
  EXPECT(text.find("made.hip:2:") != std::string::npos);

  const char* options[] = {"-DUNIT=10", "--gpu-architecture=gfx942"};
  EXPECT(hiprtcCompileProgram(program, 2, options) == HIPRTC_SUCCESS);
  EXPECT(hiprtcGetCodeSize(program, &bytes) == HIPRTC_SUCCESS);
  text.resize(bytes);
  EXPECT(hiprtcGetCode(program, text.data()) == HIPRTC_SUCCESS);
  const char* kernel = nullptr;
  const char* variable = nullptr;
  EXPECT(hiprtcGetLoweredName(program, "set<3>", &kernel) == HIPRTC_SUCCESS);
  EXPECT(hiprtcGetLoweredName(program, "&n::unit", &variable) == HIPRTC_SUCCESS);
  EXPECT(std::string(kernel) == "_Z3setILi3EEvPi");
  hipModule_t module = nullptr;
  OK(hipModuleLoadData(&module, text.data()));
  int* result = pinned_ints(1);
  launch(function_in(module, kernel), 1, result);
  EXPECT(*result == 35 && *global_in(module, variable, sizeof(int)) == 10);
  EXPECT(hiprtcDestroyProgram(&program) == HIPRTC_SUCCESS);
}

void linked() {
  hiprtcLinkState state = nullptr;
  void* code = nullptr;
  size_t bytes = 0;
  EXPECT(hiprtcLinkCreate(0, nullptr, nullptr, &state) == HIPRTC_SUCCESS);
  for (const char* source : {"__device__ int halved(int);\n"
                             "extern \"C\" __global__ void set(int* to) { *to = halved(84); }",
                             "__device__ int halved(int x) { return x / 2; }"}) {
    EXPECT(hiprtcLinkComplete(state, &code, &bytes) != HIPRTC_SUCCESS);
    hiprtcProgram program = nullptr;
    const char* options[] = {"-fgpu-rdc", "-DSHMEMLAB_LEAN_HEADERS"};
    EXPECT(hiprtcCreateProgram(&program, source, "", 0, nullptr, nullptr) == HIPRTC_SUCCESS);
    EXPECT(hiprtcCompileProgram(program, 2, options) == HIPRTC_SUCCESS);
    EXPECT(hiprtcGetBitcodeSize(program, &bytes) == HIPRTC_SUCCESS);
    std::string bitcode(bytes, 0);
    EXPECT(hiprtcGetBitcode(program, bitcode.data()) == HIPRTC_SUCCESS);
    EXPECT(hiprtcLinkAddData(state, HIPRTC_JIT_INPUT_LLVM_BITCODE, bitcode.data(), bytes, "", 0,
                             nullptr, nullptr) == HIPRTC_SUCCESS);
    EXPECT(hiprtcDestroyProgram(&program) == HIPRTC_SUCCESS);
  }
  EXPECT(hiprtcLinkComplete(state, &code, &bytes) == HIPRTC_SUCCESS);
  hipModule_t module = nullptr;
  OK(hipModuleLoadData(&module, code));
  EXPECT(hiprtcLinkDestroy(state) == HIPRTC_SUCCESS);
  int* result = pinned_ints(1);
  launch(function_in(module, "set"), 1, result);
  EXPECT(*result == 42);
}

void all() {
  for (auto* scenario : {launches, contexts, with_rocshmem}) scenario();
}

void race() { launch(function_in(loaded(), "clash"), 2, device_ints(1)); }

void refused() {
  hipModule_t module = nullptr;
  FAILS(hipErrorNoBinaryForGpu, hipModuleLoadData(&module, "__CLANG_OFFLOAD_BUNDLE__"));
  FAILS(hipErrorNoBinaryForGpu, hipModuleLoad(&module, path));
}

}  // namespace

int main(int argc, char** argv) {
  if (argc > 2) path = argv[2];
  SCENARIO(all);
  SCENARIO(compiled);
  SCENARIO(linked);
  SCENARIO(race);
  SCENARIO(refused);
  return no_scenario(argc, argv);
}
