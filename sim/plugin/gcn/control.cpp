// The instructions that compute nothing: waits, hints, cache operations and the mode register.

#include <array>

#include "sim/abi/abi.hpp"
#include "sim/plugin/gcn/gcn.hpp"
#include "sim/plugin/gcn/lowering.hpp"

namespace shmemlab::plugin::gcn {
namespace {

using namespace llvm;

constexpr std::uint64_t hardware_register(std::uint64_t number, std::uint64_t first_bit,
                                          std::uint64_t bits) {
  return number | first_bit << 6U | (bits - 1) << 11U;
}

constexpr std::uint64_t mode_register = 1;

void lower_set_register(const Line& line) {
  std::uint64_t which = 0;
  if (std::optional<Modifier> named = line.operands.take("hwreg")) {
    line.operands.expect(1);
    auto& numbers = named->numbers;
    if (named->word == "HW_REG_MODE")
      numbers.insert(numbers.begin(), line.bits.getInt64(mode_register));
    if (numbers.size() == 3)
      which = hardware_register(constant_of(numbers[0]), constant_of(numbers[1]),
                                constant_of(numbers[2]));
  } else {
    line.operands.expect(2);
    which = constant_of(line.registers.read(line.operands[0], line.bits.getInt16Ty()));
  }
  const Operand& value = line.operands[line.operands.size() - 1];
  set_hardware_register(line.bits, which, line.registers.read(value, line.bits.getInt32Ty()));
}

}  // namespace

bool lower_hint(Bits& bits, StringRef name) {
  if (name == "s_sleep") {
    CallInst* call = bits.CreateCall(
        bits.module().getOrInsertFunction(sim::abi::sleep_symbol, bits.getVoidTy()));
    // A report finds its line by the return address.
    call->addFnAttr(Attribute::NoMerge);
    call->setTailCallKind(CallInst::TCK_NoTail);
    return true;
  }
  // Memory here is coherent, so a wait only keeps the wave together.
  if (name.starts_with("s_waitcnt") || name.starts_with("s_wait_") ||
      name.starts_with("s_dcache_")) {
    bits.CreateFence(AtomicOrdering::SequentiallyConsistent, SyncScope::SingleThread);
    return true;
  }
  return is_contained({"s_nop", "v_nop", "s_setprio", "s_clause", "s_delay_alu", "s_icache_inv",
                       "s_wakeup", "sched_barrier", "sched_group_barrier", "iglp_opt"},
                      name);
}

void set_hardware_register(Bits& bits, std::uint64_t which, Value* value) {
  constexpr std::uint64_t fp16_overflow_bit = 23;
  // The next bit only matters to graphics, and programs write it too.
  if (which != hardware_register(mode_register, fp16_overflow_bit, 1) &&
      which != hardware_register(mode_register, fp16_overflow_bit, 2))
    refuse("of the hardware registers, only the MODE register's bit FP16_OVFL can be set");
  bits.CreateCall(
      bits.module().getOrInsertFunction(set_saturation_name, bits.getVoidTy(), bits.getInt1Ty()),
      bits.as(value, bits.getInt1Ty()));
}

bool lower_control(const Line& line) {
  static constexpr std::array caches{
      "buffer_wbl2",    "buffer_inv",         "buffer_invl2", "buffer_wbinvl1", "buffer_gl0_inv",
      "buffer_gl1_inv", "buffer_wbinvl1_vol", "global_wb",    "global_inv",     "global_wbinv"};
  if (is_contained(caches, line.mnemonic)) {
    line.operands.expect(0);
    line.library.call(line.bits, "cache_operation",
                      line.bits.getInt32(take_cache_bits(line.operands)));
  } else if (line.mnemonic == "s_setreg_b32" || line.mnemonic == "s_setreg_imm32_b32") {
    lower_set_register(line);
  } else if (line.mnemonic == "s_sendmsg_rtn_b64") {
    line.operands.expect(1);
    if (line.operands.take("sendmsg").value_or(Modifier{}).word != "MSG_RTN_GET_REALTIME")
      refuse("the only message is MSG_RTN_GET_REALTIME");
    line.registers.write(line.operands[0], line.library.call(line.bits, "s_memrealtime", {}));
  } else {
    return false;
  }
  return true;
}

}  // namespace shmemlab::plugin::gcn
