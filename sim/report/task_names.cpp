#include "sim/report/task_names.hpp"

#include <fmt/core.h>

#include "sim/engine/process.hpp"
#include "sim/gpu/names.hpp"
#include "sim/hip/streams.hpp"
#include "sim/machine/replay_control.hpp"
#include "src/trace/words.hpp"

namespace shmemlab::sim {

std::string name_of(const Task& task) {
  if (task.replay_thread != nullptr) return trace::name_of(task.replay_thread->actor_in_trace);
  if (task.wave != nullptr) return gpu::name_of(*task.wave);
  if (hip::is_stream(task))
    return fmt::format("{} of PE {}", hip::stream_name(task), task.process->rank);
  if (task.number == 0) return fmt::format("PE {}", task.process->rank);
  return fmt::format("thread {} of PE {}", task.number, task.process->rank);
}

}  // namespace shmemlab::sim
