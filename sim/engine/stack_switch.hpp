// Moves the processor to another stack.
//
// Boost.Context's switch also moves the floating-point modes, which kernel threads share, and ends
// with a jump, after which every return up the stack is mispredicted. Each costs more than the
// switch itself. So this is our own, for x86-64 only.
#pragma once

#include <cstddef>
#include <cstdint>

#if !defined(__x86_64__)
#error "the emulator runs only on x86-64"
#endif

namespace shmemlab::sim {

struct Arrival {
  void* from;  ///< Where the stack that was left can be resumed.
  void* data;
};

/// A place to switch to, at which `entry` is called. It must not return.
void* prepare_stack(std::byte* bottom, std::size_t bytes, void (*entry)(Arrival));
extern "C" Arrival shmemlab_switch_stack(void* to, void* data);
/// The suspended code's next instruction is noted here, above the registers that calls preserve.
const void* resume_address_slot(const void* suspended);

/// Rounding modes and exception flags, as far as the switch leaves them alone.
class FloatModes {
 public:
  /// Gives the running code the modes that a process starts with.
  static void reset() {
    FloatModes present;
    present.save();
    FloatModes().replace(present);
  }
  void save() {
    asm volatile("stmxcsr %0; fnstcw %1; fnstsw %2" : "=m"(sse_), "=m"(x87_), "=m"(x87_status_));
  }
  void replace(const FloatModes& present) const {
    if (((x87_status_ ^ present.x87_status_) & x87_flags) != 0) [[unlikely]]
      load_x87_flags();
    if (sse_ != present.sse_ || x87_ != present.x87_)
      asm volatile("ldmxcsr %0; fldcw %1" : : "m"(sse_), "m"(x87_));
  }

 private:
  static constexpr std::uint16_t x87_flags = 0x3f;

  void load_x87_flags() const;

  std::uint32_t sse_ = 0x1f80;
  std::uint16_t x87_ = 0x37f;
  std::uint16_t x87_status_ = 0;
};

}  // namespace shmemlab::sim
