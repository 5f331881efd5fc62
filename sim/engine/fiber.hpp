#pragma once

#include "sim/engine/stack_switch.hpp"
#include "sim/engine/stacks.hpp"
#include "sim/system/sanitizer.hpp"

namespace shmemlab::sim {

/// A flow of control with its own stack, errno, floating-point modes and exceptions in flight. One
/// that has not been given a stack stands for the system thread.
///
/// A fiber is never unwound from outside: when a PE exits, its other threads vanish, as a
/// process's do.
class Fiber {
 public:
  Fiber() = default;
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;

  /// `entry` runs when the fiber is first switched to, and must not return. It starts with the
  /// caller's floating-point modes.
  void prepare(Stack stack, void (*entry)());

  /// Says that its code keeps the default floating-point modes and reads no flags, as
  /// a wave's does. A switch between two such fibers need not look at them, which is slow.
  void share_float_modes() { shares_modes_ = true; }

  /// Called on the running fiber.
  void switch_to(Fiber& next) {
    const int saved_errno = *error_number;
    const ExceptionState saved_exceptions = *exception_state;
    if (!shares_modes_ || !next.shares_modes_) {
      modes_.save();
      next.modes_.replace(modes_);
    }
    if (next.started() && !has_address_sanitizer()) {
      arrive(shmemlab_switch_stack(next.continuation_, this));
    } else {
      transfer(next);
    }
    *exception_state = saved_exceptions;
    *error_number = saved_errno;
  }
  [[noreturn]] void leave_for(Fiber& next);

  /// It will run soon.
  [[gnu::always_inline]] void prefetch() const {
    const auto* frames = static_cast<const char*>(continuation_);
    __builtin_prefetch(frames);
    __builtin_prefetch(frames + 64);
    __builtin_prefetch(frames + 128);
    __builtin_prefetch(frames + 192);
  }

  [[nodiscard]] const Stack& stack() const { return stack_; }
  [[nodiscard]] bool started() const { return entry_ == nullptr; }
  /// For a debugger: where on its stack a suspended fiber's next instruction is noted. The
  /// registers that calls preserve lie just below.
  [[nodiscard]] const void* resume_address_slot() const {
    return sim::resume_address_slot(continuation_);
  }

 private:
  /// The C++ ABI's record of a thread's exceptions in flight.
  struct ExceptionState {
    void* caught = nullptr;
    unsigned uncaught = 0;
  };

  void transfer(Fiber& next, bool for_good = false);
  static void begin(Arrival from);
  static void arrive(Arrival from) { static_cast<Fiber*>(from.data)->continuation_ = from.from; }
  static void tell_sanitizer(Arrival from, void* fake_stack);

  // All fibers run on one system thread, so these are looked up once.
  static inline constinit ExceptionState* exception_state = nullptr;
  static inline constinit int* error_number = nullptr;

  void* continuation_ = nullptr;
  Stack stack_;
  void (*entry_)() = nullptr;
  FloatModes modes_;
  bool shares_modes_ = false;
};

}  // namespace shmemlab::sim
