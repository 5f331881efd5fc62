#include "sim/system/memory_use.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/system/running_task.hpp"
#include "src/support/bits.hpp"

namespace shmemlab::sim {
namespace {

/// Memory that is kept free: more than a job can touch between two checks.
constexpr std::size_t reserve = 128 * mib;

/// The start of one of the system's small files; empty if there is none.
class SystemFile {
 public:
  explicit SystemFile(const char* path) {
    const OutsideEmulation outside;
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return;
    const ssize_t count = read(file, buffer_.data(), buffer_.size());
    text = {buffer_.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0))};
    close(file);
  }
  SystemFile(const SystemFile&) = delete;
  SystemFile& operator=(const SystemFile&) = delete;

  [[nodiscard]] std::optional<std::size_t> number_after(std::string_view label = "") const {
    std::size_t at = text.find(label);
    if (at != std::string_view::npos) at = text.find_first_not_of(" \t", at + label.size());
    std::size_t number = 0;
    if (at == std::string_view::npos ||
        std::from_chars(&text[at], text.end(), number).ec != std::errc{})
      return std::nullopt;
    return number;
  }
  [[nodiscard]] std::size_t kibibytes(std::string_view label) const {
    return number_after(label).value_or(0) * kib;
  }

  std::string_view text;

 private:
  std::array<char, 4096> buffer_{};
};

struct ControlGroup {
  std::size_t limit;
  std::string usage_file;
  std::string statistics_file;
  std::array<const char*, 2> cache_labels;

  [[nodiscard]] std::size_t room() const {
    const SystemFile statistics(statistics_file.c_str());
    std::size_t allowed = limit;
    for (const char* label : cache_labels) allowed += statistics.number_after(label).value_or(0);
    return allowed - std::min(allowed, SystemFile(usage_file.c_str()).number_after().value_or(0));
  }
};

/// The names of one version of control groups.
struct Hierarchy {
  std::string_view line_start;
  const char* root;
  const char* limit;
  const char* usage;
  std::array<const char*, 2> cache_labels;  ///< Files' pages count as used, but can be dropped.
};

constexpr std::array<Hierarchy, 2> hierarchies{{
    {"0::",
     "/sys/fs/cgroup",
     "/memory.max",
     "/memory.current",
     {"\ninactive_file", "\nactive_file"}},
    {":memory:",
     "/sys/fs/cgroup/memory",
     "/memory.limit_in_bytes",
     "/memory.usage_in_bytes",
     {"total_inactive_file", "total_active_file"}},
}};

/// Those of the process's groups and their ancestors that have a limit.
std::vector<ControlGroup> find_control_groups() {
  constexpr std::size_t no_limit = std::size_t{1} << 60U;
  const SystemFile membership("/proc/self/cgroup");
  std::vector<ControlGroup> groups;
  for (const Hierarchy& names : hierarchies) {
    const std::size_t line = membership.text.find(names.line_start);
    if (line == std::string_view::npos) continue;
    std::string_view path = membership.text.substr(line + names.line_start.size());
    for (path = path.substr(0, path.find('\n'));; path = path.substr(0, path.rfind('/'))) {
      const std::string folder = names.root + std::string(path);
      const auto limit = SystemFile((folder + names.limit).c_str()).number_after();
      if (limit && *limit < no_limit)
        groups.push_back(
            {*limit, folder + names.usage, folder + "/memory.stat", names.cache_labels});
      if (!path.starts_with('/')) break;
    }
  }
  return groups;
}

const std::vector<ControlGroup>& control_groups() {
  static const auto& groups = *new std::vector(find_control_groups());
  return groups;
}

}  // namespace

void find_memory_limits() { control_groups(); }

std::size_t used_memory() {
  const SystemFile status("/proc/self/status");
  return status.kibibytes("VmRSS:") + status.kibibytes("VmSwap:") + status.kibibytes("VmPTE:");
}

std::size_t spare_memory() {
  const SystemFile system("/proc/meminfo");
  std::size_t room = system.number_after("MemAvailable:")
                         ? system.kibibytes("MemAvailable:") + system.kibibytes("SwapFree:")
                         : SIZE_MAX;
  for (const ControlGroup& group : control_groups()) room = std::min(room, group.room());
  return room == SIZE_MAX ? room : room - std::min(room, reserve);
}

}  // namespace shmemlab::sim
