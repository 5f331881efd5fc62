#include "tests/support/jobs.hpp"

#include <fmt/core.h>

namespace shmemlab::test {
namespace {

std::string two_hosts() { return source_path("tests/support/two-hosts"); }

}  // namespace

// Each MPI ignores the other's.
Words launcher_settings() {
  return {"OMPI_ALLOW_RUN_AS_ROOT=1",
          "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
          "OMPI_MCA_rmaps_base_oversubscribe=1",
          "OMPI_MCA_hwloc_base_binding_policy=none",
          "OMPI_MCA_odls_base_sigkill_timeout=0",
          "PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe",
          "PRTE_MCA_hwloc_default_binding_policy=none",
          "OMPI_MCA_pml=ob1",
          "OMPI_MCA_btl=self,vader",
          "OMPI_MCA_oob_tcp_if_include=lo",
          "HYDRA_IFACE=lo",
          "UCX_NET_DEVICES=lo"};
}

bool has_mpi_backend() { return !std::string_view(SHMEMLAB_MPIRUN).empty(); }
std::string_view gpu_vendor() { return SHMEMLAB_GPU_VENDOR; }

std::filesystem::path gpu_tool(std::string_view name) {
  return std::filesystem::path(SHMEMLAB_GPU_COMPILER).replace_filename(name);
}

Result launch(const std::filesystem::path& program, const Job& job) {
  Words command{"timeout", "--kill-after=10", "300"};
  if (job.on_two_hosts) command.push_back(two_hosts());
  if (job.forks) {
    command.insert(command.end(), {"env", fmt::format("FORKED_RANKS={}", job.pes)});
  } else {
    command.insert(command.end(), {SHMEMLAB_MPIRUN, "-n", std::to_string(job.pes)});
  }
  if (job.on_two_hosts)
    command.insert(command.end(), {"-host", fmt::format("first:{0},second:{0}", job.pes / 2)});
  command.insert(command.end(), {"env", "ROCSHMEM_HEAP_SIZE=64M", "SHMEM_SYMMETRIC_SIZE=64M"});
  // MPI itself leaks, and UCX's hooks on mmap crash in ASan's.
  if (sanitized())
    command.insert(command.end(), {"ASAN_OPTIONS=detect_leaks=0", "UCX_MEM_EVENTS=no"});
  command.insert(command.end(), job.environment.begin(), job.environment.end());
  command.insert(command.end(), job.wrapper.begin(), job.wrapper.end());
  command.push_back(program);
  command.insert(command.end(), job.arguments.begin(), job.arguments.end());
  return execute(command, launcher_settings());
}

bool can_make_hosts() {
  static const bool can = execute({two_hosts(), "true"}).status == 0;
  return can;
}

Program portable(const std::string& source, const std::string& backend) {
  Words flags{"-O1", "--backend=" + backend};
  if (source == "threads.c") flags.emplace_back("-fopenmp");
  if (source == "plugin.hip") flags.insert(flags.end(), {"-shared", "-fPIC"});
  return Program("portable/" + source, flags);
}

}  // namespace shmemlab::test
