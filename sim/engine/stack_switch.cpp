#include "sim/engine/stack_switch.hpp"

#include <cfenv>

// The result is in rax and rdx. A new stack returns to shmemlab_enter_stack, with `entry` in r12.
asm(R"(
  .pushsection .text
  .globl shmemlab_switch_stack, shmemlab_enter_stack
  .hidden shmemlab_switch_stack, shmemlab_enter_stack
  .type shmemlab_switch_stack, @function
  .type shmemlab_enter_stack, @function
  .p2align 4
shmemlab_switch_stack:
  .cfi_startproc
  .irp saved, rbp, rbx, r15, r14, r13, r12
  push %\saved
  .cfi_adjust_cfa_offset 8
  .cfi_rel_offset %\saved, 0
  .endr
  mov %rsp, %rax
  mov %rdi, %rsp
  mov %rsi, %rdx
  .irp saved, r12, r13, r14, r15, rbx, rbp
  pop %\saved
  .cfi_adjust_cfa_offset -8
  .cfi_restore %\saved
  .endr
  ret
  .cfi_endproc
  .size shmemlab_switch_stack, . - shmemlab_switch_stack

shmemlab_enter_stack:
  .cfi_startproc
  .cfi_undefined %rip
  mov %rax, %rdi
  call *%r12
  ud2
  .cfi_endproc
  .size shmemlab_enter_stack, . - shmemlab_enter_stack
  .popsection
)");
extern "C" void shmemlab_enter_stack();

namespace shmemlab::sim {
namespace {

struct SavedRegisters {
  void (*r12)(Arrival);
  std::uint64_t others[5];  // NOLINT(modernize-avoid-c-arrays)
  void (*rip)();
};

}  // namespace

[[gnu::no_sanitize_address]] void* prepare_stack(std::byte* bottom, std::size_t bytes,
                                                 void (*entry)(Arrival)) {
  // Tools that walk the stack read a little above its first frame.
  constexpr std::size_t headroom = 16;
  auto* saved = reinterpret_cast<SavedRegisters*>(bottom + bytes - headroom) - 1;
  *saved = {entry, {}, shmemlab_enter_stack};
  return saved;
}

// No instruction loads the status word alone.
void FloatModes::load_x87_flags() const {
  std::fenv_t environment;
  asm volatile("fnclex; fnstenv %0" : "=m"(environment));
  environment.__status_word |= x87_status_ & x87_flags;
  environment.__control_word = x87_;
  asm volatile("fldenv %0" : : "m"(environment));
}

const void* resume_address_slot(const void* suspended) {
  return static_cast<const std::byte*>(suspended) + offsetof(SavedRegisters, rip);
}

}  // namespace shmemlab::sim
