// Machine files: a Cluster as JSON. docs/machines.md describes the format.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "sim/timing/cluster.hpp"

namespace shmemlab::sim::timing {

/// Rises when a file can say something new. Files of every earlier version must still be read.
inline constexpr int machine_file_version = 2;
inline constexpr std::size_t max_machine_file_bytes = std::size_t{96} * 1024;

/// Throws a UsageError that starts with `source` and the line.
Cluster parse_machine(std::string_view text, std::string_view source);

enum class Layout : std::uint8_t { for_people, one_line };
/// The text gives every figure, so it does not depend on any preset.
std::string to_json(const Cluster& cluster, Layout layout);

/// What a value of `--machine` stands for.
struct MachineChoice {
  const gpu::Model* gpu = nullptr;
  std::shared_ptr<const Cluster> cluster;  ///< Null if the value names only a GPU.
  std::string spelling;  ///< A value that means the same in any folder, and can be used again.
};

/// `value` is a name, a path, or JSON text. Throws a UsageError that calls it `label`.
MachineChoice choose_machine(std::string_view value, std::string_view label);

}  // namespace shmemlab::sim::timing
