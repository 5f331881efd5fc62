// Other projects' builds: CMake, make, pkg-config, and the packages. Sanitizers would add nothing.

#include "tests/support/commands.hpp"
#include "tests/support/jobs.hpp"

namespace shmemlab::test::projects_cases {
namespace {

namespace fs = std::filesystem;

/// Configures, builds, and returns what its tests print.
std::string build_and_test(const fs::path& source, const fs::path& build, Words options) {
  options.insert(options.begin(), {"cmake", "-G", "Ninja", "-S", source, "-B", build});
  output_of(options);
  output_of({"cmake", "--build", build, "--parallel", "2"});
  return output_of({"ctest", "--test-dir", build, "--verbose"});
}

/// Configures a project of these lines, with no language.
Result configure(const std::string& lines, const Words& options = {}) {
  const fs::path folder = scratch_folder("project");
  std::ofstream(folder / "CMakeLists.txt")
      << "cmake_minimum_required(VERSION 3.10)\nproject(p NONE)\n"
      << lines;
  Words command{"cmake", "-G", "Ninja", "-S", folder, "-B", folder / "build"};
  command.insert(command.end(), options.begin(), options.end());
  Result result = execute(command);
  result.out += execute({"ctest", "--test-dir", folder / "build", "--show-only", "-V"}).out;
  return result;
}

TEST_CASE("a rocSHMEM project builds and tests itself with only the toolchain file" *
          doctest::skip(sanitized())) {
  const fs::path build = scratch_folder("existing");
  check_contains(
      build_and_test(source_path("tests/projects/existing"), build,
                     {"--toolchain", build_prefix() / "share/shmemlab/sim.cmake"}),
      {"32 threads on 4 PEs", "hello from PE 2", "mpirun from PE 4", "0 tests failed out of 3"});
  // Options reach the tests through the environment.
  const Result checked = execute({"ctest", "--test-dir", build, "--verbose"}, {"SHMEMLAB_SEED=x"});
  check_contains(checked.out, {"SHMEMLAB_SEED is 'x'"});
  // Configuring again changes nothing.
  output_of({"cmake", build});
  check_contains(output_of({"cmake", "--build", build}), {"no work to do"});
}

TEST_CASE("the same project builds for the mpi backend" *
          doctest::skip(sanitized() || !has_mpi_backend())) {
  const fs::path build = scratch_folder("existing-mpi");
  output_of({"cmake", "-G", "Ninja", "-S", source_path("tests/projects/existing"), "-B", build,
             "--toolchain", build_prefix() / "share/shmemlab/mpi.cmake"});
  output_of({"cmake", "--build", build, "--parallel", "2"});
  check_contains(output_of({"ldd", build / "gpu_sum"}), {"libshmemlab_mpi.so"});
  check_contains(
      output_of({"ctest", "--test-dir", build, "--verbose", "-R", "gpu_sum"}, launcher_settings()),
      {"32 threads on 4 PEs", "0 tests failed out of 1"});
}

TEST_CASE("the CI recipe runs a project's tests under the race detector" *
          doctest::skip(sanitized())) {
  const fs::path folder = scratch_folder("recipe");
  fs::copy(source_path("examples/handoff.c"), folder);
  std::ofstream(folder / "CMakeLists.txt")
      << "cmake_minimum_required(VERSION 3.10)\nproject(p C)\nenable_testing()\n"
         "add_executable(handoff handoff.c)\n"
         "add_test(handoff oshrun -np 2 ./handoff)\n";
  const Result result = execute({"sh", "-c", R"(cd "$0" && PATH=$1:$PATH SEEDS=2 "$2")", folder,
                                 tool(""), source_path("examples/ci/test-on-emulator")});
  CHECK(result.status == 1);
  check_contains(contents_of(folder / "build-sim/seed-2.xml"), {"--seed 2", "shmemlab: race:"});
}

TEST_CASE("a Makefile builds with the usual commands, and with pkg-config" *
          doctest::skip(sanitized())) {
  check_contains(
      output_of({"sh", "-c", R"sh(eval "$("$0" env)" && make -s -C "$1" OUT="$2" check)sh",
                 tool("shmemlab"), source_path("tests/projects/existing"), scratch_folder("made")}),
      {"oshrun from PE 2\nhello from PE 3\nmpiexec from PE 4\namd\nHIP version: 7.",
       "clang version "});
}

TEST_CASE("find_package takes only the header libraries from the user's ROCm" *
          doctest::skip(sanitized())) {
  const fs::path rocm = scratch_folder("rocm");
  for (const std::string name : {"rocprim", "hip", "rocblas"}) {
    fs::create_directories(rocm / "lib/cmake" / name);
    std::ofstream(rocm / "lib/cmake" / name / (name + "-config.cmake"))
        << "message(STATUS \"ROCm's " << name << "\")\n";
  }
  const Result result = configure(
      "foreach(name rocprim hip rocblas)\nfind_package(${name} QUIET PATHS "
      "${ROCM_PATH})\nendforeach()",
      {"--toolchain", build_prefix() / "share/shmemlab/sim.cmake", "-DROCM_PATH=" + rocm.string()});
  check_contains(result.out, {"ROCm's rocprim"});
  CHECK(result.out.find("ROCm's") == result.out.rfind("ROCm's"));
}

TEST_CASE("shmemlab_add_test makes a test of each size and seed, and names bad arguments" *
          doctest::skip(sanitized())) {
  const Words found{"-DCMAKE_PREFIX_PATH=" + build_prefix().string()};
  const std::string start = "enable_testing()\nfind_package(shmemlab REQUIRED)\n";
  check_contains(
      configure(
          start +
              "shmemlab_add_test(a COMMAND app \"x y\" PES 1 3 SEEDS 7 9 CHECK OPTIONS --strict)",
          found)
          .out,
      {"Total Tests: 4", "a.n3.seed9", R"("check" "-n" "3" "--seed" "9" "--strict" "app" "x y")"});
  for (const auto& [arguments, complaint] : {std::pair{"a PES two", "'two'"},
                                             {"a SEEDS 0", "SEEDS"},
                                             {"a EXPECT luck", "EXPECT"},
                                             {"a PES", "PES needs"}}) {
    const Result result =
        configure(fmt::format("{}shmemlab_add_test({})", start, arguments), found);
    CHECK(result.status == 1);
    check_contains(result.err, {complaint});
  }
}

TEST_CASE("shmemlab_add_test makes one test for the mpi backend, whatever the seeds" *
          doctest::skip(sanitized() || !has_mpi_backend())) {
  const Result real = configure(
      "enable_testing()\nfind_package(shmemlab REQUIRED)\n"
      "shmemlab_add_test(a COMMAND app SEEDS 5)",
      {"--toolchain", build_prefix() / "share/shmemlab/mpi.cmake"});
  check_contains(real.out, {"Total Tests: 1", "a.n2\n"});
  CHECK(real.out.find("compat/bin") == std::string::npos);
}

TEST_CASE("the tarball and the Debian package work wherever they are unpacked" *
          doctest::skip(sanitized())) {
  const fs::path folder = scratch_folder("packages");
  output_of({"cpack", "--config", build_prefix() / "CPackConfig.cmake", "-B", folder});
  const fs::path prefix = folder / "moved here";
  const fs::path root = folder / "root";
  fs::create_directory(prefix);
  std::string debian;
  for (const fs::path& file : std::vector<fs::path>(fs::directory_iterator(folder), {})) {
    if (file.extension() == ".gz")
      output_of({"tar", "-xf", file, "-C", prefix, "--strip-components=1"});
    if (file.extension() == ".deb") debian = file;
  }
  CHECK(execute({"grep", "-rIlF", build_prefix(), prefix / "lib", prefix / "share",
                 "--exclude-dir=doc"})
            .out == "");
  CHECK(output_of({"find", prefix, "-xtype", "l", "-o", "-lname", "/*"}) == "");

  // A new project: the demo's solver, a hang and a race, with the system's compilers.
  check_contains(
      build_and_test(prefix / "share/doc/shmemlab/examples/project", folder / "build",
                     {"-DCMAKE_PREFIX_PATH=" + prefix.string()}),
      {"jacobi.n8.seed2", "shmemlab: deadlock:", "shmemlab: race:", "0 tests failed out of 6"});
  check_contains(output_of({"ldd", folder / "build/jacobi"}), {prefix / "lib/shmemlab"});

  if (debian.empty()) return;  // This system has no dpkg.
  check_contains(output_of({"dpkg-deb", "--field", debian, "Depends"}),
                 {"clang-", "libdw1", "libfmt"});
  output_of({"dpkg-deb", "--extract", debian, root});
  CHECK(output_of({"find", root, "-xtype", "l"}) == "");
  CHECK(exists(root / "usr/share/man/man1/shmemlab-run.1"));
  CHECK(exists(root / "usr/share/bash-completion/completions/shmemlab"));
  check_contains(
      output_of({"sh", "-c", R"(cd "$0" && PATH=$0/bin:$PATH share/doc/shmemlab/examples/demo)",
                 root / "usr"}),
      {"shmemlab: deadlock:", "shmemlab: race:"});
  CHECK(configure("find_package(shmemlab REQUIRED)\nfind_package(rocshmem REQUIRED)",
                  {"--toolchain", root / "usr/share/shmemlab/sim.cmake"})
            .status == 0);
  const std::string compiler =
      output_of({"pkg-config", "--variable=cc", "shmemlab"},
                {"PKG_CONFIG_PATH=" + (root / "usr/share/pkgconfig").string()});
  CHECK(fs::exists(lines_of(compiler).at(0)));
}

// Building it would take as long as the project's own build; tools/release does.
TEST_CASE("as a part of another build, shmemlab comes first and leaves out its own tests" *
          doctest::skip(sanitized())) {
  const fs::path build = scratch_folder("fetched");
  output_of({"cmake", "-G", "Ninja", "-S", source_path("examples/project"), "-B", build,
             "-DBUILD_TESTING=ON", "-DSHMEMLAB_REPOSITORY=unused",
             "-DFETCHCONTENT_SOURCE_DIR_SHMEMLAB=" + source_path("").string()});
  const std::string commands = output_of({"ninja", "-C", build, "-t", "commands", "jacobi"});
  check_contains(commands, {"libshmemlab_sim.so", "plugin.so", "bin/shmemlab-c++ --backend=sim"});
  CHECK(commands.find("libshmemlab_mpi.so") == std::string::npos);
  check_contains(output_of({"ctest", "--test-dir", build, "--show-only"}), {"Total Tests: 6"});
}

}  // namespace
}  // namespace shmemlab::test::projects_cases
