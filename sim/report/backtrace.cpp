#include "sim/report/backtrace.hpp"

#include <fmt/core.h>
#include <unwind.h>

#include <algorithm>

#include "sim/gpu/grid.hpp"
#include "sim/image/modules.hpp"
#include "sim/python/frames.hpp"
#include "sim/report/symbols.hpp"
#include "src/backend/backend.hpp"
#include "src/findings/finding.hpp"

namespace shmemlab::sim {
namespace {

constexpr std::size_t max_instructions = 32;
constexpr std::size_t max_callers = 6;

_Unwind_Reason_Code add_frame(_Unwind_Context* context, void* list) {
  auto& backtrace = *static_cast<Backtrace*>(list);
  int interrupted = 0;
  const _Unwind_Ptr next = _Unwind_GetIPInfo(context, &interrupted);
  const auto* instruction = reinterpret_cast<const void*>(interrupted != 0 ? next : next - 1);
  if (is_users_code(instruction)) backtrace.push_back(instruction);
  return backtrace.size() < max_instructions ? _URC_NO_REASON : _URC_END_OF_STACK;
}

/// A kernel's Python frames are those of its launch.
const void* script_of(Task& task) {
  if (task.wave == nullptr) return python::frames_of(task);
  return split_instruction(byte_at(task.wave->group->grid->launch.call.site, 0) - 1).script;
}

}  // namespace

Backtrace backtrace_of(const tracing::ReplayThread& replay_thread) {
  return replay_thread.site != nullptr ? Backtrace{byte_at(replay_thread.site, 0) - 1}
                                       : Backtrace{};
}

Backtrace capture_backtrace(Task* task) {
  if (task != nullptr && task->replay_thread != nullptr) return backtrace_of(*task->replay_thread);
  Backtrace backtrace;
  _Unwind_Backtrace(add_frame, &backtrace);
  if (const void* script = task != nullptr ? script_of(*task) : nullptr)
    backtrace.push_back(script);
  return backtrace;
}

Position describe(const Backtrace& backtrace, std::string_view indent) {
  std::vector<SourceFrame> frames;
  for (const void* instruction : backtrace) {
    std::ranges::copy(frames_at(instruction), std::back_inserter(frames));
  }
  if (frames.empty()) return {"an unknown place"};
  if (std::ranges::any_of(frames, &SourceFrame::is_users)) {
    std::erase_if(frames, [](const SourceFrame& frame) { return !frame.is_users; });
  }
  const auto repeats = std::ranges::unique(frames, {}, &SourceFrame::place);
  frames.erase(repeats.begin(), repeats.end());
  Position position{frames.front().place};
  for (std::size_t i = 1, shown = 0; i < frames.size(); ++i) {
    if (frames[i].is_script && !frames[i - 1].is_script) shown = 0;
    if (shown++ >= max_callers) continue;
    position.callers +=
        fmt::format("{}called from {} at {}\n", indent, frames[i].function, frames[i].place);
  }
  return position;
}

}  // namespace shmemlab::sim

std::string shmemlab::backend::describe_site(const Call& call) {
  const void* instruction = byte_at(call.site, 0) - 1;
  const std::string place = sim::describe({instruction}, "").place;
  const void* script = split_instruction(instruction).script;
  return script != nullptr ? with_script(place, frames_at(script).front().place) : place;
}
