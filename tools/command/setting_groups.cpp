#include "tools/command/setting_groups.hpp"

#include <fmt/core.h>

#include "src/support/parse.hpp"

namespace shmemlab::tools {

std::vector<SettingGroup> setting_groups() {
  const auto group = [](const char* title, const auto& members) {
    return SettingGroup{title, {members.begin(), members.end()}};
  };
  return {
      group("Settings and limits of a run", settings::tunables),
      group("Settings of the mpi and hip backends", settings::production),
      group("Settings that the shmemlab command makes from its options", settings::launch_options),
      group("Other settings", settings::others)};
}

std::string default_and_limits(const Setting& setting) {
  if (setting.kind == Setting::Kind::text) return {};
  if (setting.kind == Setting::Kind::choice) {
    return fmt::format("{} by default; one of {}", split(setting.choices, '|').at(setting.fallback),
                       setting.choices);
  }
  const auto spelled = [&](std::uint64_t value) {
    return setting.kind == Setting::Kind::size ? format_size(value) : std::to_string(value);
  };
  const std::string fallback = setting.fallback < setting.min ? "unset" : spelled(setting.fallback);
  if (setting.max == UINT64_MAX) return fallback + " by default";
  return fmt::format("{} by default; from {} to {}", fallback, spelled(setting.min),
                     spelled(setting.max));
}

}  // namespace shmemlab::tools
