// shmemlab-hipcc with the sources and flags that hipcc takes.

#include <doctest/doctest.h>

#include <fstream>
#include <sstream>

#include "tests/support/programs.hpp"

namespace shmemlab::test::hipcc_cases {
namespace {

class Project {
 public:
  [[nodiscard]] std::string path(std::string_view name) const { return folder_ / name; }

  std::string write(std::string_view name, std::string_view text) const {  // NOLINT(*-nodiscard)
    std::ofstream(path(name)) << text;
    return path(name);
  }

  [[nodiscard]] std::string read(std::string_view name) const {
    std::ostringstream text;
    text << std::ifstream(path(name)).rdbuf();
    return text.str();
  }

  [[nodiscard]] static Result try_hipcc(Words arguments) {
    arguments.insert(arguments.begin(), {tool("shmemlab-hipcc"), "-DSHMEMLAB_LEAN_HEADERS"});
    if (sanitized()) arguments.emplace_back("-fsanitize=address,undefined");
    return execute(arguments);
  }

  static void hipcc(const Words& arguments) {
    const Result result = try_hipcc(arguments);
    CHECK(result.err == "");
    REQUIRE(result.status == 0);
  }

  [[nodiscard]] Result run(const char* machine = "mi300x") const {
    return execute({tool("shmemlab"), "run", "-n", "2", "--machine", machine, path("app")});
  }

 private:
  std::filesystem::path folder_ = scratch_folder("hipcc");
};

TEST_CASE("device code links across files and static libraries, with rocSHMEM's link line") {
  const Project project;
  project.write("shared.hpp", R"(
    #include <hip/hip_runtime.h>
    extern __device__ int total, unsized[];
    __device__ int everyone(int value);
    __global__ void add(int value);
    inline __device__ int& slot() { __shared__ int value; return value; }
    template <int N> __global__ void scale() { total *= N; }
    static __global__ void own() { total += OWN; }
    void from_library();
    extern "C" int plain_c(void);)");
  const std::string library = project.write("library.cpp", R"(
    #define OWN 100
    #include "shared.hpp"
    __device__ int total = 1, unsized[2] = {0, 5};
    __device__ int everyone(int value) { return __syncthreads_count(value) + slot(); }
    __global__ void add(int value) { total += value; }
    void from_library() { scale<2><<<1, 1>>>(); own<<<1, 1>>>(); })");
  const std::string main = project.write("main.cc", R"(
    #define OWN 1000
    #include "shared.hpp"
    __global__ void count() {
      if (threadIdx.x == 0) slot() = unsized[1];
      const int counted = everyone(threadIdx.x % 2);
      if (threadIdx.x == 0) total += counted;
    }
    int main() {
      add<<<1, 1>>>(plain_c());
      scale<2><<<1, 1>>>();
      from_library();
      own<<<1, 1>>>();
      count<<<1, 100>>>();
      int result = 0;
      if (hipMemcpyFromSymbol(&result, HIP_SYMBOL(total), sizeof result) != hipSuccess) return 1;
      printf("%d\n", result);
    })");
  const std::string c = project.write("plain.c", "int plain_c(void) { int new = 2; return new; }");
  Project::hipcc({"-c", "-fgpu-rdc", "-x", "hip", library, "--offload-arch=gfx90a:xnack-",
                  "--offload-arch=gfx942", "-O2", "-mllvm", "-amdgpu-early-inline-all=true",
                  "-munsafe-fp-atomics", "-I/opt/rocm/include", "-MD", "-MF",
                  project.path("library.d"), "-o", project.path("library.o")});
  check_contains(project.read("library.d"), {"library.o:", "shared.hpp"});
  REQUIRE(execute({"ar", "rc", project.path("libown.a"), project.path("library.o")}).status == 0);
  Project::hipcc({"-g", "-fgpu-rdc", "--hip-link", main, c, "-L", project.path(""), "-lown",
                  "/opt/rocm/lib/librocshmem.a", "-L/opt/rocm/lib", "-lamdhip64", "-lhsa-runtime64",
                  "-o", project.path("app")});
  CHECK(project.run().out == "1167\n1167\n");
}

TEST_CASE("an inline constant can be in a kernel's source and in one from another compiler") {
  const Project project;
  project.write("steps.hpp", "inline constexpr int steps[] = {3, 5};\nint step(int i);\n");
  const std::string host =
      project.write("host.cpp", "#include \"steps.hpp\"\nint step(int i) { return steps[i]; }");
  const std::string main = project.write("main.hip", R"(
    #include <hip/hip_runtime.h>
    #include "steps.hpp"
    __global__ void show(int i) { printf("%d\n", steps[i]); }
    int main() { show<<<1, 1>>>(step(0) - 2); return hipDeviceSynchronize(); })");
  REQUIRE(execute({"g++", "-std=c++17", "-c", host, "-o", project.path("host.o")}).status == 0);
  Project::hipcc({project.path("host.o"), main, "-o", project.path("app")});
  CHECK(project.run().out == "5\n5\n");
}

TEST_CASE("with -fno-gpu-rdc, each source has its own device variables and functions") {
  const Project project;
  project.write("shared.hpp", R"(
    #include <hip/hip_runtime.h>
    #ifdef __CLANG_RDC__
    #error
    #endif
    __device__ int total = OWN;
    __device__ void add() { total += OWN; }
    inline __device__ __attribute__((noinline)) int current() { return total; }
    static __global__ void show() { add(); printf("%d\n", current()); })");
  const std::string other = project.write("other.hip", R"(
    #define OWN 1
    #include "shared.hpp"
    void from_other() { show<<<1, 1>>>(); })");
  const std::string main = project.write("main.hip", R"(
    #define OWN 10
    #include "shared.hpp"
    void from_other();
    int main() {
      const int start = 100;
      if (hipMemcpyToSymbol(total, &start, sizeof start) != hipSuccess) return 1;
      from_other();
      show<<<1, 1>>>();
      return hipDeviceSynchronize();
    })");
  Project::hipcc({"-fno-gpu-rdc", other, main, "-o", project.path("app")});
  CHECK(execute({project.path("app")}).out == "2\n110\n");
}

TEST_CASE("a header library of the user's ROCm is found, and tuned for one processor") {
  const Project project;
  for (const char* folder : {"include/rocprim", "include/hip"})
    std::filesystem::create_directories(project.path(folder));
  project.write("include/hip/hip_runtime.h", "#error shmemlab's header must hide this one\n");
  // It has the habits of rocPRIM and rocThrust that ROCm's compiler allows.
  project.write("include/rocprim/tuned.hpp", R"(
    #include <hip/hip_runtime.h>
    #ifndef HIP_INCLUDE_HIP_AMD_DETAIL_HOST_DEFINES_H
    #undef __global__
    #endif
    extern "C" void __builtin_amdgcn_s_sleep(int);
    struct Tuning { int threads; };
    constexpr Tuning tuning() {
    #ifdef __amdgcn_processor__
      if (sizeof(__amdgcn_processor__) == 7 && __amdgcn_processor__[5] == 'a') return {128};
    #endif
      return {64};
    }
    __global__ __launch_bounds__(tuning().threads) void tuned() { __builtin_amdgcn_s_sleep(1); })");
  const std::string source = project.write("main.hip", R"(
    #include <rocprim/tuned.hpp>
    int main() {
      hipDeviceProp_t card;
      if (hipGetDeviceProperties(&card, 0) != hipSuccess) return 1;
      for (int threads : {128, 129}) {
        tuned<<<1, threads>>>();
        printf("%d %s\n", card.gcnArch, hipGetErrorName(hipGetLastError()));
      }
    })");
  const Words build{
      tool("shmemlab-hipcc"), "-DSHMEMLAB_LEAN_HEADERS", "--offload-arch=gfx90a", source, "-o",
      project.path("app")};
  const Result misnamed = execute(build, {"SHMEMLAB_ROCM=" + project.path("include")});
  CHECK(misnamed.status == 2);
  check_contains(misnamed.err, {"SHMEMLAB_ROCM", "has no include/rocprim"});
  Words command = build;
  if (sanitized()) command.emplace_back("-fsanitize=address,undefined");
  CHECK(execute(command, {"ROCM_PATH=" + project.path("")}).err == "");
  check_contains(project.run("mi250x").out, {"910 hipSuccess\n", "910 hipErrorLaunchFailure\n"});
  const Result other_card = project.run("mi300x");
  check_contains(other_card.out, {"942 hipErrorNoBinaryForGpu"});
  check_contains(other_card.err, {"built for gfx90a", "--offload-arch=gfx942"});
}

TEST_CASE("coverage of a HIP source is in that source's own files") {
  const Project project;
  const std::string source = project.write("covered.hip", R"(
    #include <hip/hip_runtime.h>
    __global__ void covered_kernel() {}
    int main() { covered_kernel<<<1, 1>>>(); return hipDeviceSynchronize(); })");
  Project::hipcc({"--coverage", "-c", source, "-o", project.path("covered.o")});
  Project::hipcc({"--coverage", project.path("covered.o"), "-o", project.path("app")});
  CHECK(project.run().status == 0);
  check_contains(project.read("covered.gcno"), {"_Z14covered_kernelv"});
  check_contains(project.read("app"), {"covered.gcda"});
  CHECK(project.read("app").find("-.gcda") == std::string::npos);
}

TEST_CASE("a wave stays together around functions of another file") {
  const Project project;
  const std::string helpers = project.write("helpers.hip", R"(
    #include <hip/hip_runtime.h>
    extern "C" __device__ int lanes_here() { return __popcll(__ballot(1)); }
    __device__ int peek(int* flag) { return atomicAdd(flag, 0); })");
  const std::string main = project.write("main.hip", R"(
    #include <hip/hip_runtime.h>
    extern "C" __device__ int lanes_here();
    __device__ int peek(int* flag);
    __device__ int flag, data;
    __global__ void pass_on() {
      if (blockIdx.x == 1) {
        for (const long long start = clock64(); clock64() - start < 100000;) {}
        data = 5;
        atomicExch(&flag, 1);
        return;
      }
      if (threadIdx.x == 0) while (peek(&flag) == 0) {}
      assert(data == 5 && lanes_here() == 64);
      if (threadIdx.x < 8) assert(lanes_here() == 8);
    }
    int main() { pass_on<<<2, 64>>>(); return hipDeviceSynchronize(); })");
  Project::hipcc({"-O2", helpers, main, "-o", project.path("app")});
  CHECK(project.run().status == 0);
}

TEST_CASE("a source that needs warpSize as a constant gets that of its architecture") {
  const Project project;
  const std::string source = project.write("constant.hip", R"(
    #include <hip/hip_runtime.h>
    __global__ void show() {
      __shared__ int lanes[warpSize];
    #if defined(__gfx1100__) && __AMDGCN_WAVEFRONT_SIZE == 32
      printf("%zu\n", sizeof lanes / sizeof(int));
    #endif
    }
    int main() { show<<<1, 1>>>(); return hipGetLastError() != hipSuccess || hipDeviceSynchronize() != hipSuccess; })");
  Project::hipcc({"--offload-arch=gfx1100", source, "-o", project.path("app")});
  CHECK(project.run("w7900").out == "32\n32\n");
  CHECK(project.run("mi300x").status == 1);
}

TEST_CASE("unknown assembly, errors in device code and bad flags are named") {
  const Project project;
  const std::string assembly = project.write("assembly.hip",
                                             "__attribute__((global)) void k(int* p) {\n"
                                             "  asm volatile(\"s_waitcnt vmcnt(0)\\n v_lerp_u8 %0, "
                                             "%1, %1\" : \"=v\"(*p) : \"v\"(p[1]));\n}");
  const Result unknown = Project::try_hipcc({"-c", assembly, "-o", project.path("a.o")});
  CHECK(unknown.status == 1);
  check_contains(unknown.err, {"assembly.hip:2", "'v_lerp_u8'"});
  CHECK_FALSE(std::filesystem::exists(project.path("a.o")));

  const std::string broken =
      project.write("broken.hip", "#ifdef __HIP_DEVICE_COMPILE__\nint x = y;\n#endif");
  const Result error = Project::try_hipcc({"-c", broken, "-o", project.path("b.o")});
  CHECK(error.status == 1);
  check_contains(error.err, {"broken.hip:2", "undeclared identifier 'y'"});

  for (const auto& [flag, named] :
       {std::pair{"--offload-arch=sm_90", "sm_90"}, {"-S", "no GPU code"}}) {
    const Result refused = Project::try_hipcc({"--cuda-device-only", flag, broken});
    CHECK(refused.status == 2);
    check_contains(refused.err, {named});
  }
}

TEST_CASE("a rocSHMEM call from the wrong side does not compile") {
  const std::filesystem::path source = scratch_folder("sides") / "sides.hip";
  std::ofstream(source) << "#include <rocshmem/rocshmem.hpp>\n"
                           "__device__ void helper() { rocshmem::rocshmem_malloc(8); }\n"
                           "int main() { rocshmem::rocshmem_signal_fetch(nullptr); }\n";
  const Result in_kernel = Project::try_hipcc({"-fsyntax-only", source});
  check_contains(in_kernel.err, {"sides.hip:2:", "__host__ function"});
  const Result on_host = Project::try_hipcc({"-fsyntax-only", "-x", "c++", source});
  check_contains(on_host.err, {"sides.hip:3:", "rocshmem_signal_fetch"});
}

TEST_CASE("the Fortran wrappers of `shmemlab env` refuse by name") {
  const Result result =
      execute({"/bin/sh", "-c", "eval \"$(\"$0\" env)\" && oshfort ring.f90", tool("shmemlab")});
  CHECK(result.status == 2);
  check_contains(result.err, {"oshfort is not supported", "Fortran"});
}

}  // namespace
}  // namespace shmemlab::test::hipcc_cases
