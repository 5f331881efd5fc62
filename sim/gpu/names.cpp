#include "sim/gpu/names.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sim/engine/scheduler.hpp"
#include "src/support/parse.hpp"
#include "src/symbols/symbols.hpp"

namespace shmemlab::sim::gpu {
namespace {

std::string coordinates_in_words(std::uint64_t number, abi::Extent size) {
  if (size.y == 1 && size.z == 1) return std::to_string(number);
  return fmt::format("({}, {}, {})", number % size.x, number / size.x % size.y,
                     number / size.x / size.y);
}

std::string name_on_device(const Group& group, std::string_view in_group) {
  const Launch& launch = group.grid->launch;
  return fmt::format("kernel {}, block {}, {}", function_name(launch.kernel->symbol),
                     coordinates_in_words(group.number, launch.grid), in_group);
}

std::string name_in_job(const Group& group, std::string_view on_device) {
  return fmt::format("PE {}, {}", group.grid->stream.process->rank, on_device);
}

bool is_spinning(const Group& group) {
  return std::ranges::any_of(group.waves, [](const Wave* wave) {
    return wave != nullptr && wave->task->wait != nullptr && wave->task->wait->call == nullptr;
  });
}

}  // namespace

std::string name_in_group(const Group& group, unsigned thread) {
  return "thread " + coordinates_in_words(thread, group.grid->launch.block);
}

std::string name_on_device(const Wave& wave) {
  const Group& group = *wave.group;
  if (wave.later_lanes == 0) return name_on_device(group, name_in_group(group, wave.thread()));
  return name_on_device(
      group,
      fmt::format("one of threads {} to {}", coordinates_in_words(wave.thread(), wave.block_size),
                  coordinates_in_words(wave.thread() + wave.later_lanes, wave.block_size)));
}

std::string name_of(const Group& group, unsigned thread) {
  return name_in_job(group, name_on_device(group, name_in_group(group, thread)));
}

std::string name_of(const Wave& wave) { return name_in_job(*wave.group, name_on_device(wave)); }

std::string describe_progress(const Grid& grid) {
  std::uint64_t spinning = 0;
  for (const Group& group : grid.groups) spinning += is_spinning(group) ? 1 : 0;
  const std::uint64_t unstarted = grid.group_count - grid.admitted;
  std::vector<std::string> parts;
  for (const auto& [count, state] : {std::pair{grid.finished, "finished"},
                                     {grid.admitted - grid.finished - spinning, "in progress"},
                                     {spinning, "spinning"},
                                     {unstarted, "never started"}}) {
    if (count != 0) parts.push_back(fmt::format("{} {}", count, state));
  }
  std::string text =
      fmt::format("launched at {} with {}: {}", backend::describe_site(grid.launch.call),
                  count_of(grid.group_count, "block"), fmt::join(parts, ", "));
  if (unstarted == 0) return text;
  text += fmt::format("; at most {} can be resident on the {}", grid.most_resident,
                      grid.scheduler.options().gpu->name);
  if (const unsigned units = grid.launch.compute_units; units != 0)
    return text + fmt::format(", since its stream's mask has {}", count_of(units, "compute unit"));
  if (grid.most_resident == most_resident_groups(grid.launch)) return text;
  return text + fmt::format(", since each thread needs at least {} vector registers",
                            registers_of(*grid.launch.kernel));
}

const char* shared_variable_at(const void* address) {
  if (running_task == nullptr || running_task->wave == nullptr) return nullptr;
  for (const SharedMemory& shared : running_task->wave->group->shared) {
    if (overlap(shared.memory, shared.bytes, address, 1)) return shared.variable->symbol;
  }
  return nullptr;
}

}  // namespace shmemlab::sim::gpu
