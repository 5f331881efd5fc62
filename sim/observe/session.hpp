// The race detector's subscriber: it turns the emulator's events into the detector's.
#pragma once

#include <vector>

#include "sim/check/detector.hpp"
#include "sim/engine/happens_before.hpp"
#include "sim/gpu/grid.hpp"
#include "sim/machine/emulated_job.hpp"
#include "sim/observe/accesses.hpp"
#include "sim/observe/reporter.hpp"

extern "C" [[gnu::visibility("default")]] shmemlab::sim::abi::CheckHooks shmemlab_check_hooks;

namespace shmemlab::sim::observe {

/// Small numbers from 1, which are used again.
class Numbers {
 public:
  std::uint32_t take() {
    if (spare_.empty()) return ++last_;
    const std::uint32_t number = spare_.back();
    spare_.pop_back();
    return number;
  }
  void give_back(std::uint32_t number) { spare_.push_back(number); }

 private:
  std::vector<std::uint32_t> spare_;
  std::uint32_t last_ = 0;
};

/// What the hooks remember of a task.
struct TaskNotes {
  const void* user_call = nullptr;  ///< Its last call from the user's code into a library's header.
  bool in_collective = false;
  bool in_audit = false;  ///< The collective's own operations are observed, and not its meaning.
  /// The program ignores the value that its next `signal_wait_until` returns.
  bool ignores_signal = false;
  bool fetches_alone = false;  ///< The result of its next atomic fetch decides no wait.
  bool uses_get = false;       ///< The program computes with the value that its next get returns.
  bool watches_stack = false;  ///< For a wave; see Session::watch().
  /// The part of AddressSanitizer's stack that holds all such variables, or zeros.
  std::uintptr_t watched_first = 0;
  std::uintptr_t watched_end = 0;
  // The rest is for nested work; see events::NestedWorkStarted.
  bool tied = false;              ///< See events::TiedToThread.
  std::uint32_t interrupted = 0;  ///< The actor that it runs on top of.
  HappensBeforeToken before_it;   ///< What the interrupted actor had done.
};

class Session {
 public:
  explicit Session(const Options& options);

  /// The detector's own allocations and statics come back through the hooks, and are left out.
  template <class Action>
  void inside(const Action& action) {
    if (std::exchange(busy_, true)) return;
    action();
    busy_ = false;
  }
  template <class Event>
  void send(const Event& event) {
    inside([&] {
      accesses.end_sweeps();
      if (const Task* task = running_task; task != nullptr && task->wave != nullptr)
        detector.on(check::event::LaneSwitch{actor(), task->wave->lane});
      detector.on(event);
    });
  }
  /// Whether the running task is known to the detector, and is not inside it.
  [[nodiscard]] bool listens() const {
    return !busy_ && running_task != nullptr && running_task->observed_as != 0;
  }
  [[nodiscard]] bool busy() const { return busy_; }

  static check::Actor actor() { return check::Actor{running_task->observed_as}; }
  /// The thread, or a wave's stream. It decides which memory the running task can reach.
  static check::Actor owner() {
    const gpu::Wave* wave = running_task->wave;
    return check::Actor{wave != nullptr ? ~wave->group->grid->stream.observed_as
                                        : running_task->observed_as};
  }
  /// The site of an access, from the caller of its hook and its abi::AccessFlags.
  check::Site site_at(const void* code, std::uint32_t flags, const char* call = nullptr) {
    const void* last = (flags & abi::in_library_header) != 0 ? notes().user_call : nullptr;
    return {call, call_site(last != nullptr ? last : code),
            static_cast<std::uint8_t>(flags >> abi::helpers_shift)};
  }
  TaskNotes& notes() { return notes_[running_task->observed_as]; }
  /// A kernel thread's local variables need no check until its wave has had one watched.
  bool is_unshared(const void* address) { return is_waves_own(address) && !notes().watches_stack; }
  /// Whether the access is to be checked. A task that uses a thread-local is tied to its thread.
  [[gnu::always_inline]] bool begins_check(const void* address) {
    if (!listens() || address_of(address) < null_page_end || is_unshared(address)) return false;
    if (notes().interrupted != 0 && this_job().image.is_thread_local(address)) [[unlikely]]
      tie_to_thread();
    return true;
  }
  /// The running task gives this buffer to an operation, or copies unwritten memory to it.
  void watch(const void* buffer);
  /// The running wave has ended, and the next may have its local variables at the same addresses.
  void forget_watched();

  TaskNotes& notes_of(std::uint32_t actor) { return notes_[actor]; }
  std::uint32_t new_actor();
  /// See events::TiedToThread.
  void tie_to_thread();
  void free(const Call& call, const void* memory, std::size_t bytes);
  void forget(const void* memory, std::size_t bytes);

  Objects objects;
  Reporter reporter{objects};
  check::Detector detector;
  Accesses accesses{detector, objects};
  Numbers points;
  Numbers tickets;
  Numbers actors;
  Numbers groups;

 private:
  std::vector<TaskNotes> notes_{1};
  bool busy_ = false;
};

/// Null unless the run is checked. It is never destroyed.
inline constinit Session* session = nullptr;

/// For memory that the running task is about to use.
inline check::Address own_address(const void* pointer) {
  return session->objects.at(pointer).address_of(pointer);
}

inline check::Site site_of(const Call& call) { return {call.name, call.site}; }

// Each of these subscribes to one layer's events.
void observe_threads();
void observe_kernels();
void observe_operations();
void observe_collectives();
void observe_values();
void observe_library();

/// Gives the plugin's code its hooks.
void hook_program();
/// Has the freeing of malloc's blocks observed, also under AddressSanitizer.
void hook_allocator();

}  // namespace shmemlab::sim::observe
