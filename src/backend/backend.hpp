// What the core needs from a backend beside HostTransport and the reports in misuse.hpp. The core
// only declares these functions: the backend that a program links defines them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "src/backend/collective.hpp"
#include "src/backend/event.hpp"
#include "src/backend/heap.hpp"
#include "src/support/function_ref.hpp"

namespace shmemlab {

struct Pe;

/// Names a job that is yet to be made. Only the backend reads it.
struct UniqueId {
  std::uint64_t number = 0;
  std::array<std::byte, 112> place{};  ///< Where its PEs meet. Zero if their launcher sees to that.
};

/// How the PEs of a job find each other.
struct Bootstrap {
  enum class Method : std::uint8_t { launcher, communicator, unique_id };
  Method method = Method::launcher;
  const void* communicator = nullptr;  ///< Points to an MPI_Comm.
  UniqueId unique_id{};
  int rank = 0;  ///< Only Method::unique_id sets `rank` and `size`.
  int size = 0;
};

struct Membership {
  WorldPe me{};
  int size = 0;
  Triplet node;  ///< The PEs that can load from and store to each other's heaps.
  Heap* heap = nullptr;
  /// Only in production, where threads run in parallel and speed comes first: an access is checked
  /// against these bounds, not against its block.
  std::span<std::byte> plain_heap;
  std::uint64_t serial = 0;  ///< The same on all members, and another for each job of a run.

  [[nodiscard]] bool production() const { return !plain_heap.empty(); }
};

struct StaticObject {
  Symmetric at;           ///< Of the address that was asked about.
  std::size_t bytes = 0;  ///< Of the whole segment.
  std::size_t slack = 0;  ///< Bytes after it that an overrun may touch without harming other PEs.
  bool writable = true;
};

enum class ThreadId : std::uint64_t {};

namespace backend {

// The caller.
Pe& this_pe(const Call& call);
ThreadId this_thread();
/// The process's rank and the job's size as the launcher gave them; they are known before init.
Membership launch_position(const Call& call);

// The job.
/// Collective. Returns when all PEs of the new job have called it.
/// Each of the two scratch segments has `scratch_bytes`.
Membership join(const Call& call, const Bootstrap& bootstrap, std::size_t heap_bytes,
                std::size_t scratch_bytes);
/// Collective. Releases the heap when all PEs have called it.
void leave(const Call& call, const Collective& finalize);
UniqueId new_unique_id();
[[noreturn]] void end_job(int status);
/// Ends the job for a bad setting.
[[noreturn]] void reject_usage(std::string_view message);

// Contexts.
Endpoint& open_endpoint();
/// Operations still in flight land all the same.
void close_endpoint(Endpoint& endpoint);

// Memory. Addresses are the caller's own.
inline constexpr std::size_t outside_heap = SIZE_MAX;
/// The offset in the heap, or `outside_heap`.
std::size_t find_in_heap(const void* address);
/// It is inline because GCC returns an optional through memory, which stalls every operation.
inline std::optional<std::size_t> heap_offset(const void* address) {
  const std::size_t offset = find_in_heap(address);
  return offset != outside_heap ? std::optional(offset) : std::nullopt;
}
std::optional<StaticObject> find_static(const void* address);
/// Why a real backend has no symmetric copies of a variable that this one has them of. Else null.
const char* why_not_shared(const Call& call, const void* address, Segment segment);
bool is_device_memory(const void* address);
/// Null if the backend cannot provide the block's memory.
void* map_block(const Heap::Block& block);
// These three act on every copy of the block that this Heap object describes.
void zero_block(const Heap::Block& block);
void copy_block(const Heap::Block& to, const Heap::Block& from, std::size_t bytes);
void discard_block(const Heap::Block& block);

// Collectives.
/// Completes what the PE's kernels had issued when they ended. A host's quiet does that too.
void complete_ended_kernels(const Call& call);
/// Tells of a new team. Its end comes to run_collective().
void open_team(TeamHandle handle, const Group& group);
/// Returns false to have the core run its own algorithm over the transport.
bool run_collective(const Call& call, const Collective& collective);
/// A barrier of the world inside which each Heap object is changed once. `change` is given the
/// agreed size, and every PE receives what it returns. If the PEs free different blocks, and that
/// is allowed, there is no change: the heaps must stay alike.
const Heap::Block* update_heap(const Call& call, const Collective& collective,
                               FunctionRef<const Heap::Block*(std::size_t)> change);

// Observers and reports.
void observe(const Call& call, const Event& event);
/// "file:line".
std::string describe_site(const Call& call);
/// Such as "`flags`", the name of a static segment.
std::string describe_segment(Segment segment);
/// Where an address that is not symmetric lies, such as "on the stack".
std::string describe_private(const void* address);

}  // namespace backend
}  // namespace shmemlab
