// What the kernels and the libraries need of the process around them. sim/job and sim/report define
// it for an emulated PE, and sim/standalone for a real process.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>

#include "sim/engine/process.hpp"
#include "src/backend/rule.hpp"

namespace shmemlab::sim {

/// Such as "`flag`", or "byte 8 of the block of 64 bytes allocated at ring.c:12".
std::string describe_address(const Process& process, const void* address);

/// As backend::report_survivable(), for a call that `caller` made, not the running thread.
void report_survivable_by(std::string_view caller, const Call& call, Rule rule,
                          std::string_view what);

}  // namespace shmemlab::sim

namespace shmemlab::sim::hip {
struct HostThread;
}

namespace shmemlab::sim::host_process {

// Threads.

/// Runs `body` on the task that stands for the calling thread. Returns false if there is none.
bool run_on_task(FunctionRef<void()> body);
/// Null where run_on_task() would fail. It needs no task.
hip::HostThread* host_thread();
/// Throws UsageError at a limit.
Task& spawn_stream(std::function<void()> body);
/// The running stream waits for a function of the program's, which may block in any way.
void call_back(const Call& call, const std::function<void()>& function);
/// Runs on the stream's task after a kernel's last thread.
void end_kernel();
int launched_processes();

// Other processes.

struct Identity {
  std::uint64_t node = 0;
  std::int32_t process = 0;  ///< Differs within a node.
  bool emulated = false;     ///< All processes of the job are then in this one of the system.
};

Identity identity();
/// Such as "PE 3", or "process 4711".
std::string name_process(std::int32_t process);
/// From now on the running PE can load from and store to the other's memory.
void map_peer(Process& owner);

// Memory.

struct Variable {
  std::size_t bytes = 0;  ///< From the address that was asked about.
  bool writable = true;
  bool exact = false;  ///< Otherwise `bytes` reaches to the end of a module's data.
};

/// A number for a byte of a global, which is the same on each PE. Empty for other memory.
std::optional<std::uint64_t> static_position(const void* address);
bool is_static_data(const void* address);
std::optional<Variable> find_variable(const void* address);
/// The allocation around an address in the symmetric heap. It is empty where none is live.
std::optional<std::span<std::byte>> find_in_heap(const void* address);
/// Returns true if the library has checked the range against its own blocks.
bool check_in_heap(const Call& call, std::string_view name, const void* address, std::size_t bytes);
/// How much of the device's memory the symmetric heap takes.
std::size_t heap_bytes_on_device();
/// Wakes the threads that wait for the memory.
void note_write(const void* address, std::size_t bytes);

}  // namespace shmemlab::sim::host_process
