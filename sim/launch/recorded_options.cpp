#include "sim/launch/recorded_options.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "sim/timing/machine_file.hpp"
#include "src/settings/settings.hpp"

namespace shmemlab::sim::tracing {
namespace {

/// The trace's entry for the GPU's model. It is no setting: it stands for the machine in a replay
/// that is not timed.
constexpr const char* gpu_entry = "GPU";

constexpr std::array run_options{&settings::seed, &settings::delivery, &settings::allow,
                                 &settings::schedule, &settings::timeout};
/// The settings that only say when things happen.
constexpr std::array timing_settings{&settings::schedule,     &settings::timeout,
                                     &settings::machine,      &settings::noise,
                                     &settings::noise_period, &settings::slow_pe};

}  // namespace

void add_options(trace::Description& description, const Options& options) {
  const auto add = [&](const char* name, std::string_view text) {
    if (!text.empty()) description.settings.push_back(fmt::format("{}={}", name, text));
  };
  for (const Setting* setting : run_options) add(setting->name, setting->text().value_or(""));
  add(settings::machine.name, options.cluster
                                  ? timing::to_json(*options.cluster, timing::Layout::one_line)
                                  : options.machine);
  if (settings::replay.text())
    add(settings::replay_by.name, settings::replay_by.text().value_or(""));
  add(gpu_entry, options.gpu->name);
}

ReplayMode chosen_replay_mode() {
  return settings::replay.text() ? static_cast<ReplayMode>(settings::replay_by.value())
                                 : ReplayMode::seed;
}

ReplayMode best_replay_mode(const trace::Description& description) {
  const bool was_steered = description.setting(settings::replay_by.name).value_or("seed") != "seed";
  return description.emulated() && description.release == SHMEMLAB_VERSION && !was_steered
             ? ReplayMode::seed
             : ReplayMode::order;
}

void adopt_settings(const trace::Description& description, ReplayMode mode) {
  const auto adopt = [&](const Setting* setting) {
    const std::optional<std::string> text = description.setting(setting->name);
    const bool wanted = mode == ReplayMode::seed ||
                        std::ranges::find(timing_settings, setting) == timing_settings.end();
    if (text && wanted) {
      setenv(setting->name, text->c_str(), 1);
    } else if (wanted || mode != ReplayMode::traffic) {
      unsetenv(setting->name);
    }
  };
  std::ranges::for_each(settings::tunables, adopt);
  std::ranges::for_each(run_options, adopt);
  adopt(&settings::machine);
  if (const auto gpu = description.setting(gpu_entry); gpu && mode != ReplayMode::seed)
    setenv(settings::machine.name, gpu->c_str(), 1);
  setenv(settings::pes.name, std::to_string(description.pes).c_str(), 1);
  constexpr std::array names{"seed", "order", "calls", "traffic"};
  setenv(settings::replay_by.name, names.at(static_cast<std::size_t>(mode)), 1);
}

}  // namespace shmemlab::sim::tracing
