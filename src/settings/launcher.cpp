#include "src/settings/launcher.hpp"

#include <algorithm>
#include <cstdlib>

#include "src/settings/settings.hpp"
#include "src/support/parse.hpp"

namespace shmemlab {
namespace {

std::optional<int> number_in(const char* variable) {
  const char* text = std::getenv(variable);
  const std::optional<std::uint64_t> number = text != nullptr ? parse_count(text) : std::nullopt;
  if (!number) return std::nullopt;
  return static_cast<int>(std::min<std::uint64_t>(*number, INT32_MAX));
}

}  // namespace

std::optional<LaunchSize> launch_size() {
  // An MPI's own launcher may run inside a scheduler's step, so its variable comes first.
  for (const char* variable :
       {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "PALS_LOCAL_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const std::optional<int> size = number_in(variable)) return LaunchSize{variable, *size};
  }
  // A batch script has these too, as task 0, although srun has not started it.
  if (number_in("SLURM_PROCID").value_or(0) == 0) return std::nullopt;
  return LaunchSize{"SLURM_NTASKS", number_in("SLURM_NTASKS").value_or(1)};
}

bool is_started_by_srun() { return number_in("SLURM_STEP_NUM_TASKS").has_value(); }

std::optional<int> torchrun_size() {
  return std::getenv("TORCHELASTIC_RUN_ID") != nullptr ? number_in("WORLD_SIZE") : std::nullopt;
}

std::optional<int> local_rank() {
  for (const char* variable :
       {"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "PALS_LOCAL_RANKID", "SLURM_LOCALID"}) {
    if (const std::optional<int> rank = number_in(variable)) return rank;
  }
  return std::nullopt;
}

std::optional<LaunchSize> expected_launch() {
  const std::optional<LaunchSize> size = launch_size();
  return size && size->processes > 1 && !settings::pes.text() ? size : std::nullopt;
}

}  // namespace shmemlab
