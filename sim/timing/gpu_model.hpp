// The cards that `--machine` can name.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace shmemlab::sim::gpu {

struct Model {
  std::string_view name;  ///< For `--machine`.
  std::string_view product;
  std::string_view architecture;
  unsigned wave_size;
  unsigned compute_units;
  unsigned threads_a_unit;
  std::size_t shared_bytes;  ///< Of one compute unit, and the most that one group may have.
  std::size_t memory_bytes;
  std::size_t l2_bytes;
  unsigned clock_khz;
  unsigned chip_id;  ///< Its PCI device number.
};

inline constexpr unsigned max_group_threads = 1024;

/// The first is the default.
std::span<const Model> all_models();
/// By its name or its architecture. Null if there is none.
const Model* find_model(std::string_view text);
/// Such as "mi300x, mi250x".
std::string model_names();

}  // namespace shmemlab::sim::gpu
