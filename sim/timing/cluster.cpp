#include "sim/timing/cluster.hpp"

#include <algorithm>

#include "src/support/parse.hpp"

namespace shmemlab::sim::timing {
namespace {

using namespace std::chrono_literals;

/// Estimates, the same for every preset. A kernel makes its own copies, and engines the host's.
Cluster instinct_node(const char* name, const char* notes, double memory_gb_per_s) {
  const Rate memory(memory_gb_per_s);
  const Rate group_copy(50);
  return {.name = name,
          .notes = notes,
          .pes_per_node = 8,
          .gpu = {.model = gpu::find_model(name),
                  .memory = memory,
                  .host_link = Rate(64),
                  .launch = 2us,
                  .start = 4us,
                  .kernel = 2us,
                  .thread = FineTime(16 / memory_gb_per_s),
                  .copy = 5us},
          .node = {.latency = 700ns, .atomic = 10ns},
          .network = {.latency = 2500ns, .card = Rate(50), .cards_per_node = 8, .message = 20ns},
          .proxy = {.post = 300ns, .latency = 1750ns, .command = 200ns},
          .host = {.call = 20ns,
                   .clock = 20ns,
                   .fence = 20ns,
                   .quiet = 50ns,
                   .local = memory,
                   .near = {.put = {200ns}, .get = {200ns}, .atomic = {200ns}}},
          .far = {.put = {300ns}, .get = {300ns}, .atomic = {300ns}},
          .kernel = {.call = 50ns,
                     .clock = 20ns,
                     .fence = 300ns,
                     .quiet = 100ns,
                     .local = Rate(100),
                     .near = {.put = {100ns, group_copy},
                              .get = {100ns, group_copy},
                              .atomic = {100ns}}},
          .joint = FineTime(0.25),
          .copy_threads = 256};
}

// docs/machines.md gives the source of each figure.
std::vector<Cluster> make_presets() {
  Cluster mi300x = instinct_node("mi300x", "8 MI300X and 8 cards of 400 Gb/s a node", 5300);
  mi300x.node.link = Rate(48);

  Cluster mi250x = instinct_node("mi250x", "4 MI250X and 4 cards of 200 Gb/s a node", 1600);
  mi250x.gpu.host_link = Rate(36);
  mi250x.node.link = Rate(50);
  for (int die = 0; die < mi250x.pes_per_node; die += 2)
    mi250x.node.links.push_back({die, die + 1, Rate(200)});
  mi250x.node.pe = Rate(350);
  mi250x.network.card = Rate(25);
  mi250x.network.cards_per_node = 4;

  Cluster mi355x = instinct_node("mi355x", "8 MI355X and 8 cards of 400 Gb/s a node", 8000);
  mi355x.node.link = Rate(57.6);
  return {mi300x, mi250x, mi355x};
}

}  // namespace

FineTime Rate::interpolated(double size) const {
  const auto above = std::ranges::lower_bound(points, size, {}, &Point::bytes);
  if (above == points.begin()) return FineTime(size / above->gb_per_s);
  const Point& below = *std::prev(above);
  if (above == points.end()) return FineTime(size / below.gb_per_s);
  const double part = (size - below.bytes) / (above->bytes - below.bytes);
  return FineTime(((1 - part) * below.bytes / below.gb_per_s) +
                  (part * above->bytes / above->gb_per_s));
}

FineTime Rate::slowed_by(std::size_t bytes, std::size_t usual_bytes) const {
  if (usual_bytes <= bytes) return {};
  const double part = static_cast<double>(bytes) / static_cast<double>(usual_bytes);
  return std::max((time_for(usual_bytes) * part) - time_for(bytes), FineTime{});
}

std::span<const Cluster> presets() {
  static const auto& all = *new std::vector<Cluster>(make_presets());
  return all;
}

const Cluster* find_preset(std::string_view name) {
  const auto found = std::ranges::find_if(
      presets(), [&](const Cluster& preset) { return same_word(name, preset.name); });
  return found != presets().end() ? &*found : nullptr;
}

std::string preset_names() { return comma_separated(presets(), &Cluster::name); }

}  // namespace shmemlab::sim::timing
