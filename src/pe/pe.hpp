// The library's state in one PE.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <thread>

#include "src/backend/backend.hpp"
#include "src/pe/handle_table.hpp"
#include "src/settings/settings.hpp"

namespace shmemlab {

struct Team {
  TeamId id = TeamId::world;
  Triplet in_world;
  int rank = 0;
  std::uint32_t slot = 0;    ///< The same on all members: it selects the team's scratch space.
  std::uint64_t splits = 0;  ///< How often it has been a parent; its children's ids come from this.
  int num_contexts = 0;
  bool in_shared_domain = false;  ///< Its atomics exclude those of TEAM_SHARED, not the world's.
};

struct Context {
  backend::Endpoint* endpoint = nullptr;
  TeamHandle team = TeamHandle::world;
  Triplet members;  ///< The team's, in world numbers.
  bool is_private = false;
  ThreadId creator{};
  bool on_device = false;  ///< A work-group created it.
};

enum class ThreadLevel : std::uint8_t { single, funneled, serialized, multiple };

/// A limit, with the setting that a message should name.
struct Limit {
  std::size_t value = 0;
  const Setting* setting = nullptr;
};

/// The most recent request that was refused, to explain a later use of its null result.
struct Refusal {
  Call call;
  std::size_t bytes = 0;
};

/// Never held across a call that waits, so the emulator's fibers always find it free.
class SpinLock {
 public:
  void lock() {
    while (held_.test_and_set(std::memory_order_acquire)) std::this_thread::yield();
  }
  void unlock() { held_.clear(std::memory_order_release); }

 private:
  std::atomic_flag held_;
};

inline constexpr std::memory_order relaxed = std::memory_order_relaxed;

class Requests;

struct Pe {
  int init_depth = 0;
  Call initialized;
  Call finalized;
  ThreadLevel thread_level = ThreadLevel::single;
  Membership job;
  Limit heap_limit;
  Limit team_limit;
  Limit context_limit;
  Limit device_context_limit;

  /// For changing or listing the tables and `registered`. Using a live handle needs none.
  mutable SpinLock tables;
  HandleTable<TeamHandle, Team> teams;
  HandleTable<ContextHandle, Context> contexts;
  std::size_t device_contexts = 0;  ///< How many of those count against the device's limit.
  backend::Endpoint* own_endpoint = nullptr;     ///< Carries the traffic of locks and collectives.
  backend::Endpoint* device_endpoint = nullptr;  ///< The kernels' default context, once used.
  std::map<std::uintptr_t, std::size_t> registered;  ///< rocSHMEM's local buffers: start to size.
  std::shared_ptr<Requests> requests;  ///< The non-blocking collectives, once there has been one.

  Refusal refused_allocation;
  Refusal refused_context;
  std::atomic<const void*> last_wait_set = nullptr;
  std::atomic<std::uint64_t> wait_cursor = 0;
  std::atomic<std::uint64_t> wait_set_changes = 0;
  bool logs_events = false;
  bool notes_stages = false;  ///< The backend wants to know how its calls go on.
  bool traced = false;        ///< It wants each as a trace has it; see recording.hpp.
  bool keeps_payloads = false;
  /// Threads that run in parallel may lose counts: exact ones would cost more than a put.
  std::array<std::atomic<std::uint64_t>, operation_names.size()> operation_counts{};

  [[nodiscard]] HostTransport own_transport(const Call& call) const {
    return {call, *own_endpoint};
  }
};

[[noreturn]] void report_uninitialized(const Pe& pe, const Call& call);

/// The calling PE, which must be between init and finalize.
inline Pe& initialized_pe(const Call& call) {
  Pe& pe = backend::this_pe(call);
  if (pe.init_depth == 0) [[unlikely]]
    report_uninitialized(pe, call);
  return pe;
}

[[gnu::always_inline]] inline void emit(Pe& pe, const Call& call, const Event& event) {
  std::atomic<std::uint64_t>& count =
      pe.operation_counts[static_cast<std::size_t>(event.operation)];
  count.store(count.load(relaxed) + 1, relaxed);
  // The copy keeps the event out of memory until it is wanted.
  if (pe.logs_events) [[unlikely]]
    backend::observe(call, Event(event));
}

/// For a later stage of a call that has been emitted.
inline void note(const Pe& pe, const Call& call, const Event& event) {
  if (pe.notes_stages) backend::observe(call, event);
}

}  // namespace shmemlab
