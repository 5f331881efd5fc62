// Building for the mpi and hip backends, and the code that AMD's GPUs get.

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "tests/support/commands.hpp"
#include "tests/support/jobs.hpp"

namespace shmemlab::test::backend_builds_cases {
namespace {

namespace fs = std::filesystem;

std::string part(const std::string& name) { return source_path("tests/programs/backend_" + name); }

Result drive(const std::string& driver, Words arguments) {
  arguments.insert(arguments.begin(), driver);
  if (sanitized()) arguments.emplace_back("-fsanitize=address,undefined");
  return execute(arguments);
}

void builds(const std::string& driver, const Words& arguments) {
  const Result result = drive(driver, arguments);
  INFO(fmt::format("{} {}\n{}", driver, fmt::join(arguments, " "), result.err));
  REQUIRE(result.status == 0);
  CHECK(result.err.empty());
}

void refuses(const Words& arguments, const Words& parts) {
  const Result result = drive(tool("shmemlab-hipcc"), arguments);
  CHECK(result.status == 2);
  check_contains(result.err, parts);
}

/// Links a C program to device code in an archive and in a shared library. Returns the object that
/// has that code.
fs::path check_libraries(const std::string& backend, const fs::path& bin) {
  const fs::path folder = scratch_folder("libraries");
  // Each link takes seconds for each GPU.
  const bool for_amd = backend == "hip" && gpu_vendor() == "amd";
  const std::string flag = "@" + (folder / "flags").string();
  std::ofstream(flag.substr(1)) << "--backend=" << backend
                                << (for_amd ? " --offload-arch=gfx90a" : "");
  fs::path object = folder / "part.o";
  builds(bin / "shmemlab-hipcc", {flag, "-fPIC", "-c", part("part.hip"), "-o", object});
  REQUIRE(execute({"ar", "rcs", folder / "libpart.a", object}).status == 0);
  builds(bin / "shmemlab-cc", {flag, part("main.c"), "-L", folder, "-lpart", "-lrocshmem", "-lmpi",
                               "-lstdc++", "-o", folder / "static"});
  builds(bin / "shmemlab-hipcc", {flag, "-shared", object, "-o", folder / "libshared.so"});
  builds(bin / "shmemlab-cc",
         {flag, part("main.c"), folder / "libshared.so", "-o", folder / "shared"});
  for (const char* name : {"static", "shared"}) {
    // Without an argument it only loads, which needs no GPU.
    CHECK(launch(folder / name, {.pes = 1}).status == 0);
    if (backend == "mpi") CHECK(launch(folder / name, {{"run"}}).out == "1 2\n");
  }
  return object;
}

/// The instructions of each of the program's kernels and device functions, for one GPU.
std::string disassembly(const fs::path& program, const std::string& architecture,
                        const fs::path& tools = gpu_tool("")) {
  const fs::path folder = scratch_folder("code");
  REQUIRE(
      execute({tools / "llvm-objcopy", "--dump-section=.hip_fatbin=" + (folder / "all").string(),
               program, folder / "copy"})
          .status == 0);
  REQUIRE(execute({tools / "clang-offload-bundler", "--unbundle", "--type=o",
                   "--targets=hipv4-amdgcn-amd-amdhsa--" + architecture,
                   "--input=" + (folder / "all").string(), "--output=" + (folder / "one").string()})
              .status == 0);
  return execute({tools / "llvm-objdump", "--disassemble", "--no-show-raw-insn", folder / "one"})
      .out;
}

bool has(const std::string& code, const std::string& instruction) {
  return code.find(instruction) != std::string::npos;
}

/// One function's own instructions. Those that it calls for far PEs and for reports have fences
/// too.
std::string code_of(const std::string& listing, const std::string& name) {
  const Words lines = lines_of(listing);
  auto line = std::ranges::find_if(
      lines, [&](const std::string& text) { return text.ends_with(">:") && has(text, name); });
  REQUIRE_MESSAGE(line != lines.end(), name);
  std::string code;
  for (++line; line != lines.end() && !line->empty(); ++line) code += *line;
  return code;
}

TEST_CASE("a backend that was left out is refused, with the reason") {
  if (!has_mpi_backend()) refuses({"--backend=mpi", part("main.c")}, {"no mpi backend: "});
  if (gpu_vendor().empty()) refuses({"--backend=hip", part("main.c")}, {"no hip backend: "});
  refuses({"--backend", "gpu", part("main.c")}, {"sim|mpi|hip"});
}

TEST_CASE("libraries for the mpi backend, from a moved installation" *
          doctest::skip(!has_mpi_backend())) {
  const fs::path folder = scratch_folder("installed");
  const fs::path build = fs::path(tool("shmemlab")).parent_path().parent_path();
  REQUIRE(execute({"cmake", "--install", build, "--prefix", folder / "old"}).status == 0);
  fs::rename(folder / "old", folder / "moved here");
  const fs::path object = check_libraries("mpi", folder / "moved here/bin");
  refuses({object, "-o", folder / "mixed"},
          {"part.o", "compiled for the mpi backend", "is for sim"});
  builds(tool("shmemlab-cc"), {"-c", part("main.c"), "-o", folder / "main.o"});
  // As CMake passes it for shmemlab::shmemlab. Open MPI's own shmem.h has no teams.
  builds(tool("shmemlab-cc"), {"--backend=mpi", "-isystem", build / "include", "-fsyntax-only",
                               source_path("examples/lost_member.c")});
  refuses({"--backend=mpi", folder / "main.o", object}, {"main.o", "compiled for the sim backend"});
}

TEST_CASE("MPI is found if the C compiler is its wrapper, and so is Cray's library for GPUs" *
          doctest::skip(!has_mpi_backend())) {
  const fs::path folder = scratch_folder("wrapper");
  fs::create_directories(folder / "gtl/lib");
  std::ofstream(folder / "gtl/lib/libmpi_gtl_hsa.so") << "";
  std::ofstream(folder / "main.cpp") << "#include <mpi.h>\nint main() { MPI_Finalize(); }\n";
  std::ofstream(folder / "CMakeLists.txt")
      << "cmake_minimum_required(VERSION 3.25)\nproject(p C CXX)\nset(SHMEMLAB_REAL_BACKENDS ON)\n"
      << "include(" << source_path("cmake/mpi.cmake") << ")\nmessage(STATUS ${SHMEMLAB_CRAY_GTL})\n"
      << "add_executable(p main.cpp)\ntarget_link_libraries(p shmemlab_real_mpi)\n";
  const Result configured = execute({"cmake", "-G", "Ninja", "-S", folder, "-B", folder / "build"},
                                    {"CC=mpicc", "CRAY_MPICH_ROOTDIR=" + folder.string()});
  REQUIRE_MESSAGE(configured.status == 0, configured.err);
  check_contains(configured.out, {"gtl/lib/libmpi_gtl_hsa.so"});
  const Result built = execute({"cmake", "--build", folder / "build"});
  CHECK_MESSAGE(built.status == 0, built.out);
}

TEST_CASE("without LLVM's files, the build has the hip backend alone" *
          doctest::skip(gpu_vendor() != "amd")) {
  const fs::path build = scratch_folder("cluster");
  const Result configured = execute(
      {"cmake", "-G", "Ninja", "-S", source_path(""), "-B", build, "-DLLVM_CONFIG=/bin/true"});
  REQUIRE_MESSAGE(configured.status == 0, configured.err);
  check_contains(configured.err, {"The sim and mpi backends and the tests are left out"});
  const Result commands = execute({"ninja", "-C", build, "-t", "commands", "all"});
  REQUIRE(commands.status == 0);
  check_contains(commands.out,
                 {"libshmemlab_hip.so", "libshmemlab_device.a", "bin/shmemlab-hipcc"});
  for (const char* part : {"sim/plugin", "sim/engine", "libshmemlab_sim.so", "libshmemlab_mpi.so"})
    CHECK_MESSAGE(commands.out.find(part) == std::string::npos, part);
}

TEST_CASE("libraries for the hip backend" * doctest::skip(gpu_vendor().empty())) {
  const fs::path object = check_libraries("hip", fs::path(tool("shmemlab")).parent_path());
  refuses({"--backend=mpi", object}, {"compiled for the hip backend"});
  refuses({"--backend=hip", "--offload-arch=gfx803", object}, {"gfx803", "build it again"});
}

TEST_CASE("the suite, the examples and the benchmark link for GPUs" *
          doctest::skip(gpu_vendor().empty())) {
  const fs::path program = scratch_folder("linked") / "program";
  for (const char* source :
       {"tests/programs/portable/rocshmem.hip", "tests/programs/portable/openshmem.c",
        "tests/programs/portable/host_idioms.hip", "examples/experts.hip", "examples/jacobi.hip",
        "examples/ring.hip", "tools/benchmarks/gpu.hip"}) {
    Words arguments{"--backend=hip", source_path(source), "-o", program};
    // The suite uses all of the library, so it alone is linked for every GPU.
    if (gpu_vendor() == "amd" && !std::string_view(source).ends_with("rocshmem.hip"))
      arguments.emplace_back("--offload-arch=gfx942");
    builds(tool("shmemlab-hipcc"), arguments);
  }
}

struct Fences {
  const char* release;
  const char* acquire;
};
constexpr Fences fences_of_gfx90a{"buffer_wbl2", "buffer_invl2"};
constexpr Fences fences_from_gfx942{"buffer_wbl2 sc0 sc1", "buffer_inv sc0 sc1"};

void check_amd_code(const std::string& listing, const Fences& fences) {
  INFO(std::string(fences.release));
  const std::string copy = code_of(listing, "copy_bytes");
  CHECK((has(copy, "flat_store_dwordx4") || has(copy, "global_store_dwordx4")));
  CHECK(has(code_of(listing, "put_with_signal"), fences.release));
  CHECK(has(code_of(listing, "put_and_quiet"), fences.release));
  CHECK(has(code_of(listing, "wait_and_read"), fences.acquire));
  // The same search finds nothing in a kernel that orders only within its GPU.
  const std::string control = code_of(listing, "within_one_gpu");
  CHECK_FALSE(has(control, "_store_dwordx4"));
  CHECK_FALSE(has(control, fences.release));
  CHECK_FALSE(has(control, fences.acquire));
}

TEST_CASE("AMD's code has wide stores, and orders at the system's scope" *
          doctest::skip(gpu_vendor() != "amd")) {
  const Program program("backend_code.hip", {"--backend=hip", "--offload-arch=gfx90a,gfx942"});
  check_amd_code(disassembly(program.path(), "gfx90a"), fences_of_gfx90a);
  check_amd_code(disassembly(program.path(), "gfx942"), fences_from_gfx942);
}

const fs::path clang_22_tools = "/usr/lib/llvm-22/bin";

/// The folder that tools/setup-amdgpu has made, if the build uses one.
fs::path toolchain() { return gpu_tool("").parent_path().parent_path().parent_path(); }

TEST_CASE("clang 22 compiles the device library for gfx950, with the same stores and fences" *
          doctest::skip(!exists(toolchain() / "shmemlab-toolchain") ||
                        !exists(clang_22_tools / "clang-offload-bundler"))) {
  const fs::path build = scratch_folder("gfx950");
  output_of({"env", "HIP_CLANG_PATH=" + clang_22_tools.string(), "cmake", "-G", "Ninja", "-S",
             source_path(""), "-B", build, "-DSHMEMLAB_EMULATOR=OFF", "-DSHMEMLAB_WERROR=ON",
             "-DROCM_PATH=" + toolchain().string(), "-DSHMEMLAB_GPU_ARCHITECTURES=gfx950"});
  output_of({"ninja", "-C", build, "-j1", "libshmemlab_device"});
  // A shared library needs neither the drivers nor the host's library, which take long to build.
  // Any <mpi.h> will do for kernels.
  output_of({clang_22_tools / "clang++", "--rocm-path=" + toolchain().string(), "-fgpu-rdc",
             "--offload-arch=gfx950", "--hip-link", "-O3", "-fPIC", "-shared",
             "-DSHMEMLAB_BACKEND_HIP", "-I", source_path("include"), "-isystem",
             toolchain() / "include", "-idirafter", source_path("sim/include"), part("code.hip"),
             build / "lib/shmemlab/libshmemlab_device.a", "-o", build / "code.so"});
  check_amd_code(disassembly(build / "code.so", "gfx950", clang_22_tools), fences_from_gfx942);
}

}  // namespace
}  // namespace shmemlab::test::backend_builds_cases
