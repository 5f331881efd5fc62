// Runs programs of the mpi and hip backends, under the build's own MPI, on this machine alone.
#pragma once

#include "tests/support/programs.hpp"

namespace shmemlab::test {

bool has_mpi_backend();
/// "amd" or "nvidia". Empty if the hip backend was left out.
std::string_view gpu_vendor();
/// A file beside the GPU's compiler.
std::filesystem::path gpu_tool(std::string_view name);

struct Job {
  Words arguments;
  int pes = 2;
  Words environment;  ///< The heap is small unless this says otherwise.
  /// Half of the PEs run on each of two hosts; see can_make_hosts().
  bool on_two_hosts = false;
  Words wrapper;  ///< A command that starts each PE.
  /// No launcher is used: the program forks its PEs, as tests/programs/portable/ranks.hpp does.
  bool forks = false;
};

/// The environment that keeps a launcher on this machine.
Words launcher_settings();

/// Ends a job that takes minutes, with status 124.
Result launch(const std::filesystem::path& program, const Job& job);

/// Whether this process may make network namespaces.
bool can_make_hosts();

/// A program of tests/programs/portable, built for that backend.
Program portable(const std::string& source, const std::string& backend);

}  // namespace shmemlab::test
