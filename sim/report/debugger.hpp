// What the emulator does for share/gdb/commands.py.
#pragma once

/// The debugger keeps a breakpoint here.
extern "C" [[gnu::visibility("default")]] void shmemlab_finding();

namespace shmemlab::sim {

/// Call it after a report, on the stack that caused it.
inline void stop_in_debugger() { shmemlab_finding(); }

}  // namespace shmemlab::sim
