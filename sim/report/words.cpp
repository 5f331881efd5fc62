#include "sim/report/words.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sim/gpu/names.hpp"
#include "sim/hip/streams.hpp"
#include "sim/runtime/process.hpp"

namespace shmemlab::sim {

std::string list_pes(std::vector<int> ranks) {
  constexpr std::size_t most_parts = 12;
  constexpr std::size_t shortest_range = 4;
  std::ranges::sort(ranks);
  ranks.erase(std::unique(ranks.begin(), ranks.end()), ranks.end());
  if (ranks.size() <= 1) return ranks.empty() ? "no PE" : fmt::format("PE {}", ranks.front());
  std::vector<std::string> parts;
  for (std::size_t first = 0; first < ranks.size();) {
    if (parts.size() == most_parts) {
      parts.push_back(fmt::format("{} more", ranks.size() - first));
      break;
    }
    std::size_t end = first + 1;
    while (end < ranks.size() && ranks[end] == ranks[end - 1] + 1) ++end;
    const bool range = end - first >= shortest_range;
    parts.push_back(range ? fmt::format("{}-{}", ranks[first], ranks[end - 1])
                          : std::to_string(ranks[first]));
    first = range ? end : first + 1;
  }
  if (parts.size() == 1) return "PEs " + parts.front();
  return fmt::format("PEs {} and {}", fmt::join(parts.begin(), parts.end() - 1, ", "),
                     parts.back());
}

std::string name_of(const Task& task) {
  if (task.kernel_thread != nullptr) return gpu::name_of(*task.kernel_thread);
  if (hip::is_stream(task))
    return fmt::format("{} of PE {}", hip::stream_name(task), task.process->rank);
  if (task.number == 0) return fmt::format("PE {}", task.process->rank);
  return fmt::format("thread {} of PE {}", task.number, task.process->rank);
}

std::string call_at(const Call& call) {
  return fmt::format("{} at {}", call.name, backend::describe_site(call));
}

}  // namespace shmemlab::sim
