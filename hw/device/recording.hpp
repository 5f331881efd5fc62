// How the device library hands its calls to a trace, in the words that the core has for them.
// Without a trace a call pays one test of a constant: all of this is out of line, and takes values,
// so that the caller need keep nothing in memory for it.
#pragma once

#include "hw/device/operations.hpp"
#include "src/backend/collective.hpp"
#include "src/trace/record.hpp"

namespace shmemlab::device {

SHMEMLAB_KERNEL_CODE inline bool is_traced() {
  return __builtin_expect(static_cast<long>(state.trace.slots != nullptr), 0) != 0;
}

/// All threads of a scope call these, and its first one records.
namespace recording {

// These carry the call out too.

SHMEMLAB_KERNEL_CODE std::uint64_t atomic(Call call, ContextHandle context, Remote word,
                                          Atomic atomic, bool fetches);
/// `value` is the one to compare with, unless each element has its own.
SHMEMLAB_KERNEL_CODE std::uint64_t search(Call call, Search search, Condition condition,
                                          std::uint64_t value, std::size_t* indices);
/// A fence or a quiet.
SHMEMLAB_KERNEL_CODE void order(Call call, trace::Kind kind, ContextHandle context,
                                const int* targets = nullptr, std::size_t count = 0);

// These are of calls that no other PE can see.

SHMEMLAB_KERNEL_CODE void note_pointer(Call call, Remote place, bool found);
SHMEMLAB_KERNEL_CODE void note_new_context(Call call, TeamHandle team, ContextHandle made);
SHMEMLAB_KERNEL_CODE void note_destroyed_context(Call call, ContextHandle context);

// These go round a transfer or a collective.

/// Only the thread that records has it.
enum class CallNumber : std::uint64_t {};

SHMEMLAB_KERNEL_CODE CallNumber begin(Call call, Transfer transfer, Signal signal);
SHMEMLAB_KERNEL_CODE void end(CallNumber number, Transfer transfer);
SHMEMLAB_KERNEL_CODE CallNumber begin(Call call, Scope scope, const Collective& collective,
                                      TeamHandle team);
SHMEMLAB_KERNEL_CODE void end(CallNumber number, Scope scope, const Collective& collective);
/// `completed` is the context of a barrier, or else invalid.
SHMEMLAB_KERNEL_CODE CallNumber begin_sync(Call call, Scope scope, Group group, TeamHandle team,
                                           ContextHandle completed);
SHMEMLAB_KERNEL_CODE void end_sync(CallNumber number, Scope scope);

}  // namespace recording
}  // namespace shmemlab::device
