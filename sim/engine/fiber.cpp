#include "sim/engine/fiber.hpp"

#include <cxxabi.h>

#include <cerrno>
#include <utility>

namespace shmemlab::sim {
namespace {

void (*starting_entry)() = nullptr;

/// Unwinders stop here, as at a real thread's first frame. So an uncaught exception terminates with
/// the thrower still on the stack.
[[gnu::noinline]] void outermost_frame(void (*entry)()) {
  asm volatile(".cfi_undefined rip");
  entry();
  __builtin_trap();
}

}  // namespace

void Fiber::prepare(Stack stack, void (*entry)()) {
  exception_state = reinterpret_cast<ExceptionState*>(__cxxabiv1::__cxa_get_globals());
  error_number = &errno;
  stack_ = stack;
  entry_ = entry;
  modes_.save();
  continuation_ = stack.bottom + stack.bytes - stack.unused_top - 256;  // For prefetch().
}

void Fiber::leave_for(Fiber& next) {
  // The stack will be used again, so the red zones of the abandoned frames must go.
  if (has_address_sanitizer()) __asan_handle_no_return();
  modes_.save();
  next.modes_.replace(modes_);
  transfer(next, true);
  __builtin_trap();
}

[[gnu::no_sanitize_address]] void Fiber::transfer(Fiber& next, bool for_good) {
  if (!next.started()) {
    const Stack& stack = next.stack_;
    next.continuation_ = prepare_stack(stack.bottom, stack.bytes - stack.unused_top, begin);
    starting_entry = std::exchange(next.entry_, nullptr);
  }
  void* fake_stack = nullptr;
  if (has_address_sanitizer()) {
    __sanitizer_start_switch_fiber(for_good ? nullptr : &fake_stack, next.stack_.bottom,
                                   next.stack_.bytes);
  }
  const Arrival from = shmemlab_switch_stack(next.continuation_, this);
  tell_sanitizer(from, fake_stack);
  arrive(from);
}

[[gnu::no_sanitize_address]] void Fiber::begin(Arrival from) {
  tell_sanitizer(from, nullptr);
  arrive(from);
  *exception_state = {};
  *error_number = 0;
  outermost_frame(starting_entry);
}

[[gnu::no_sanitize_address]] void Fiber::tell_sanitizer(Arrival from, void* fake_stack) {
  if (!has_address_sanitizer()) return;
  // This is also how the system thread's stack becomes known.
  Stack& stack = static_cast<Fiber*>(from.data)->stack_;
  const void* bottom = nullptr;
  __sanitizer_finish_switch_fiber(fake_stack, &bottom, &stack.bytes);
  stack.bottom = static_cast<std::byte*>(const_cast<void*>(bottom));
}

}  // namespace shmemlab::sim
