// The environment variables in which real launchers tell a process of its place in the job.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "sim/launch/options.hpp"

namespace shmemlab::sim {

/// A variable whose value depends on the PE's rank.
struct RankVariable {
  enum Meaning : std::uint8_t { rank_in_job, rank_in_node, node_size };

  std::string_view name;
  Meaning meaning;

  [[nodiscard]] int value_for(int rank, const Options& options) const {
    if (meaning == rank_in_job) return rank;
    const Triplet node = options.node_of(rank);
    return meaning == rank_in_node ? node.rank_of(rank) : node.size;
  }
};

inline constexpr auto rank_variables = std::to_array<RankVariable>({
    {"OMPI_COMM_WORLD_RANK", RankVariable::rank_in_job},
    {"PMI_RANK", RankVariable::rank_in_job},
    {"PMIX_RANK", RankVariable::rank_in_job},
    {"SLURM_PROCID", RankVariable::rank_in_job},
    {"OMPI_COMM_WORLD_LOCAL_RANK", RankVariable::rank_in_node},
    {"OMPI_COMM_WORLD_NODE_RANK", RankVariable::rank_in_node},
    {"MPI_LOCALRANKID", RankVariable::rank_in_node},
    {"SLURM_LOCALID", RankVariable::rank_in_node},
    {"OMPI_COMM_WORLD_LOCAL_SIZE", RankVariable::node_size},
    {"MPI_LOCALNRANKS", RankVariable::node_size},
});

/// These hold the number of PEs.
inline constexpr auto size_variables = std::to_array<std::string_view>(
    {"OMPI_COMM_WORLD_SIZE", "OMPI_UNIVERSE_SIZE", "PMI_SIZE", "SLURM_NTASKS", "SLURM_NPROCS"});

}  // namespace shmemlab::sim
