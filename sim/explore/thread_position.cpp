#include "sim/explore/thread_position.hpp"

#include <dlfcn.h>
#include <execinfo.h>

#include <algorithm>
#include <array>

#include "sim/hip/streams.hpp"
#include "sim/hooks/host_process.hpp"
#include "sim/image/modules.hpp"
#include "sim/report/backtrace.hpp"
#include "sim/report/task_names.hpp"
#include "src/pe/wording.hpp"
#include "src/symbols/symbols.hpp"

namespace shmemlab::sim::explore {
namespace {

/// The emulator's function that the program has called, unless it is one of the plugin's hooks.
std::string call_in_progress() {
  std::array<void*, 48> frames{};
  const std::span stack(frames.data(),
                        static_cast<std::size_t>(backtrace(frames.data(), frames.size())));
  const auto caller = std::ranges::find_if(stack, is_program_code);
  Dl_info callee{};
  Dl_info emulator{};
  if (caller == stack.end() || caller == stack.begin() || dladdr(caller[-1], &callee) == 0 ||
      dladdr(stack.front(), &emulator) == 0 || callee.dli_sname == nullptr) {
    return {};
  }
  const std::string name = function_name(callee.dli_sname);
  if (callee.dli_fbase != emulator.dli_fbase || name.starts_with("shmemlab")) return {};
  // The function's profiling alias, pshmem_*, has the same address.
  return name.substr(name.starts_with("pshmem") ? 1 : name.rfind(':') + 1);
}

}  // namespace

std::string name_actor(const Task& task) {
  // The stream may have run out of work, and so of a name.
  if (task.wave == nullptr && hip::is_stream(task))
    return fmt::format("a stream of PE {}", task.process->rank);
  return name_of(task);
}

ThreadPosition position_of(const Task& task) {
  const OutsideEmulation outside;
  const Backtrace backtrace = capture_backtrace();
  if (backtrace.empty()) return {name_actor(task)};
  return {name_actor(task), call_in_progress(), describe(backtrace, "").place};
}

std::string name_operation(const PendingOp& op) {
  const OutsideEmulation outside;
  const Transfer::Range dest = op.transfer.destination();
  const Process& target = *dest.first.process;
  return fmt::format("PE {}'s {} (to {} on PE {})", op.origin().rank, call_at(op.call),
                     describe_address(target, dest.first.address), target.rank);
}

}  // namespace shmemlab::sim::explore
