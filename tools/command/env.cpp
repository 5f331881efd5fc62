// `shmemlab env`.

#include <fmt/core.h>

#include "sim/launch/options.hpp"
#include "tools/command/subcommand.hpp"
#include "tools/driver/backend.hpp"
#include "tools/driver/installation.hpp"

namespace shmemlab::tools {
namespace {

int print_exports(const NoOptions& /*request*/) {
  backend_named("sim");  // The build may have left it out.
  const auto put_first = [](const char* variable, const std::filesystem::path& folder) {
    fmt::print("export {0}={1}\"${{{0}:+:${0}}}\";\n", variable,
               sim::shell_quoted(folder.string()));
  };
  const auto set = [](const char* variable, const std::filesystem::path& file) {
    fmt::print("export {}={};\n", variable, sim::shell_quoted(file.string()));
  };
  put_first("PATH", installed_file("bin"));
  put_first("PATH", own_file("compat/bin"));
  put_first("PKG_CONFIG_PATH", installed_file("share/pkgconfig"));
  put_first("PKG_CONFIG_PATH", own_file("compat/lib/pkgconfig"));
  put_first("PYTHONPATH", installed_file("share/shmemlab/python"));
  set("CC", installed_file("bin/shmemlab-cc"));
  set("CXX", installed_file("bin/shmemlab-c++"));
  if (const auto rocm = find_rocm()) set("SHMEMLAB_ROCM", *rocm);
  for (const char* variable : {"ROCM_PATH", "ROCM_HOME", "HIP_PATH", "MPI_HOME", "ROCSHMEM_HOME",
                               "ROCSHMEM_DIR", "ROCSHMEM_INSTALL_DIR"})
    set(variable, own_file("compat"));
  set("CMAKE_TOOLCHAIN_FILE", installed_file("share/shmemlab/sim.cmake"));
  return 0;
}

}  // namespace

void add_env(CLI::App& app) {
  add_action(
      add_subcommand(app, {"env",
                           "Print shell commands that make hipcc, oshcc and mpirun the emulator's",
                           {"eval \"$(shmemlab env)\" && make && mpirun -np 8 ./ring"},
                           "They also point CC, CXX, CMake, pkg-config, Python and ROCM_PATH at "
                           "it, in that shell."}),
      print_exports);
}

}  // namespace shmemlab::tools
