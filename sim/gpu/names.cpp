#include "sim/gpu/names.hpp"

#include <fmt/format.h>

#include <bit>

#include "sim/engine/scheduler.hpp"
#include "src/support/parse.hpp"
#include "src/symbols/symbols.hpp"

namespace shmemlab::sim::gpu {
namespace {

std::string coordinates_in_words(std::uint64_t number, abi::Extent size) {
  if (size.y == 1 && size.z == 1) return std::to_string(number);
  const auto [x, y, z] = coordinates(number, size);
  return fmt::format("({}, {}, {})", x, y, z);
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
  for (const Wave& wave : group.waves) {
    for (Lanes lanes = wave.live; lanes != 0; lanes &= lanes - 1) {
      const Thread* thread = wave.threads.at(static_cast<std::size_t>(std::countr_zero(lanes)));
      if (thread != nullptr && thread->task->wait != nullptr && thread->task->wait->call == nullptr)
        return true;
    }
  }
  return false;
}

}  // namespace

std::string name_in_group(const Group& group, unsigned thread) {
  return "thread " + coordinates_in_words(thread, group.grid->launch.block);
}

std::string name_on_device(const Thread& thread) {
  const Group& group = *thread.group;
  const unsigned number = number_at(thread.thread, thread.block_size);
  if (thread.row_end <= thread.thread.x + 1 || thread.row_kind != abi::RowKind::unrecorded)
    return name_on_device(group, name_in_group(group, number));
  const unsigned last = number + (thread.row_end - 1 - thread.thread.x);
  return name_on_device(
      group, fmt::format("one of threads {} to {}", coordinates_in_words(number, thread.block_size),
                         coordinates_in_words(last, thread.block_size)));
}

std::string name_of(const Group& group, unsigned thread) {
  return name_in_job(group, name_on_device(group, name_in_group(group, thread)));
}

std::string name_of(const Thread& thread) {
  return name_in_job(*thread.group, name_on_device(thread));
}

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
  return text + fmt::format("; at most {} can be resident on the {}", resident_groups(grid.launch),
                            grid.scheduler.options().gpu->name);
}

const char* shared_variable_at(const void* address) {
  if (running_task == nullptr || running_task->kernel_thread == nullptr) return nullptr;
  for (const SharedMemory& shared : running_task->kernel_thread->group->shared) {
    if (overlap(shared.memory.get(), shared.bytes, address, 1)) return shared.variable->symbol;
  }
  return nullptr;
}

}  // namespace shmemlab::sim::gpu
