// The other processes of a real job; see sim/hooks/host_process.hpp.

#include <fmt/core.h>
#include <unistd.h>

#include <array>

#include "sim/hooks/host_process.hpp"
#include "src/settings/launcher.hpp"
#include "src/settings/settings.hpp"

namespace shmemlab::sim::host_process {
namespace {

// Programs share memory without rocSHMEM too, so only the launcher can place them on pretend nodes.
std::uint64_t find_node() try {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return std::hash<std::string_view>{}(host.data()) +
         (static_cast<std::uint64_t>(local_rank().value_or(0)) / settings::pes_per_node.value());
} catch (const UsageError& error) {
  backend::reject_usage(error.what());
}

}  // namespace

Identity identity() {
  static const std::uint64_t node = find_node();
  return {node, getpid()};
}

std::string name_process(std::int32_t process) { return fmt::format("process {}", process); }

// The executor always expects other processes to change its memory.
void map_peer(Process& /*owner*/) {}

}  // namespace shmemlab::sim::host_process
