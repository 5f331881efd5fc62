// The debugger calls these functions wherever the job has stopped, so they leave it as it was. A
// listing has a line for each item, with tabs between the fields, and lasts until the next call.

#include "sim/report/debugger.hpp"

#include <algorithm>

#include "sim/gpu/names.hpp"
#include "sim/hooks/host_process.hpp"
#include "sim/machine/emulated_job.hpp"
#include "sim/report/task_names.hpp"
#include "sim/report/task_states.hpp"
#include "sim/system/interpose.hpp"
#include "src/pe/wording.hpp"

namespace shmemlab::sim {
namespace {

template <class Write>
const char* listing(const Write& write) {
  static std::string& text = *new std::string;
  text.clear();
  if (the_job == nullptr) return "";
  const int error = errno;
  const OutsideEmulation outside;
  const Image::View view = Image::view();
  write(text);
  this_job().image.show(view);
  errno = error;
  return text.c_str();
}

/// A wave has a row for each of its lanes.
std::string thread_rows(Task& task, const void* stack_pointer) {
  const bool current = task.fiber.stack().contains(stack_pointer);
  const bool suspended = !current && task.fiber.started();
  std::string reason = suspended ? reason_of(task) : "";
  std::ranges::replace(reason, '\n', ' ');
  const std::string activity =
      suspended && task.state == Task::State::ready ? "ready" : activity_of(task);
  const std::string start =
      fmt::format("{}\t{}\t{:d}\t{}", task.process->rank, task.slot, current,
                  suspended ? address_of(task.fiber.resume_address_slot()) : 0);
  const gpu::Wave* wave = task.wave;
  if (wave == nullptr)
    return fmt::format("{}\t0\t0\t0\t{}\t{}\t{}\n", start, name_of(task), activity, reason);
  std::string rows;
  for (unsigned lane = 0; lane < static_cast<unsigned>(std::popcount(wave->lanes)); ++lane) {
    const bool is_active = current || (wave->active >> lane & 1U) != 0;
    rows += fmt::format(
        "{}\t{}\t{}\t{}\t{}\t{}\t{}\n", start, wave->position | 1U, address_of(&wave->lane), lane,
        gpu::name_of(*wave->group, wave->thread_at(lane)),
        is_active ? activity : "inactive while its wave is", is_active ? reason : "");
  }
  return rows;
}

std::string op_row(const PendingOp& op) {
  const Transfer::Range target = op.transfer.destination();
  const Process& origin = op.origin();
  std::string what = fmt::format("PE {}'s {}", origin.rank, call_at(op.call));
  if (const Process* owner = target.first.process) {
    what += fmt::format(": {} bytes to PE {}, at {}", target.extent(), owner->rank,
                        describe_address(*owner, target.first.address));
  }
  if (op.transfer.torn()) what += "; partly landed";
  return fmt::format("{}\t{}\t{}\n", origin.rank,
                     target.first.process != nullptr ? target.first.process->rank : origin.rank,
                     what);
}

}  // namespace
}  // namespace shmemlab::sim

using namespace shmemlab::sim;

[[gnu::noinline]] void shmemlab_finding() { asm volatile(""); }

/// The threads of one PE, or of all if `pe` is negative. The fields are: the PE, its slot for
/// thread-locals, whether `stack_pointer` is in its stack, Fiber::resume_address_slot(),
/// Wait::place, the address of its wave's running lane and its own lane, its name, what it is
/// doing, and why.
SHMEMLAB_EXPORT const char* shmemlab_list_threads(const void* stack_pointer, int pe,
                                                  int first_only) {
  return listing([&](std::string& text) {
    for (Process& process : this_job().processes) {
      if (pe >= 0 && process.rank != pe) continue;
      if (process.exited) {
        text += fmt::format("{0}\t0\t0\t0\t0\t0\t0\tPE {0}\texited with status {1}\t\n",
                            process.rank, process.exit_status);
        continue;
      }
      for (Task& task : process.tasks) {
        if (!task.light || task.wave != nullptr) text += thread_rows(task, stack_pointer);
        if (first_only != 0) break;
      }
    }
  });
}

/// The operations in flight, oldest first. The fields are: the PE that made it, the PE that it
/// changes, and a description.
SHMEMLAB_EXPORT const char* shmemlab_list_pending() {
  return listing([](std::string& text) {
    for (const PendingOp& op : this_job().network.ops()) text += op_row(op);
  });
}

/// Makes the program's variables those of another PE and thread. The debugger undoes it.
SHMEMLAB_EXPORT void shmemlab_show_variables(std::size_t pe, std::size_t slot) {
  this_job().image.show({pe, slot});
}
