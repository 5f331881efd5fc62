// The table of settings, as `info` and the man page show it.
#pragma once

#include <string>
#include <vector>

#include "src/settings/settings.hpp"

namespace shmemlab::tools {

struct SettingGroup {
  const char* title;
  std::vector<const Setting*> members;
};

std::vector<SettingGroup> setting_groups();

/// Such as "8 MiB by default; from 64 KiB to 64 GiB". Empty for a setting that takes any text.
std::string default_and_limits(const Setting& setting);

}  // namespace shmemlab::tools
