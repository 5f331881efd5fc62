#include "sim/timing/gpu_model.hpp"

#include <array>

#include "src/support/bits.hpp"
#include "src/support/parse.hpp"

namespace shmemlab::sim::gpu {
namespace {

// A PE has one HIP device: half of an MI250X. HIP counts a Radeon's pairs of compute units.
constexpr auto models = std::to_array<Model>({
    {"mi300x", "AMD Instinct MI300X", "gfx942", 64, 304, 2048, 64 * kib, 192 * gib, 4 * mib,
     2'100'000, 0x74a1},
    {"mi250x", "AMD Instinct MI250X", "gfx90a", 64, 110, 2048, 64 * kib, 64 * gib, 8 * mib,
     1'700'000, 0x740c},
    {"mi355x", "AMD Instinct MI355X", "gfx950", 64, 256, 2048, 160 * kib, 288 * gib, 4 * mib,
     2'400'000, 0x75a0},
    {"w7900", "AMD Radeon PRO W7900", "gfx1100", 32, 48, 2048, 64 * kib, 48 * gib, 6 * mib,
     1'760'000, 0x7448},
});

}  // namespace

std::span<const Model> all_models() { return models; }

const Model* find_model(std::string_view text) {
  for (const Model& model : models) {
    if (same_word(text, model.name) || same_word(text, model.architecture)) return &model;
  }
  return nullptr;
}

std::string model_names() { return comma_separated(models, &Model::name); }

}  // namespace shmemlab::sim::gpu
