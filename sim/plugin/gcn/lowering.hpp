// The kinds of instruction. Each function inserts code at the builder's place, or throws
// Unsupported.
#pragma once

#include "sim/plugin/gcn/library.hpp"
#include "sim/plugin/gcn/syntax.hpp"

namespace shmemlab::plugin::gcn {

/// One instruction of an `asm` statement.
struct Line {
  llvm::StringRef mnemonic;
  Operands& operands;
  Registers& registers;
  Bits& bits;
  Library& library;
  bool is_volatile;
};

/// A call of `llvm.amdgcn.NAME` or `__builtin_amdgcn_NAME`.
struct IntrinsicCall {
  llvm::StringRef name;  ///< With underscores for dots.
  llvm::SmallVector<llvm::Value*> arguments;
  llvm::Type* result_type;
  Bits& bits;
  Library& library;

  void expect(std::size_t count) const {
    if (arguments.size() != count)
      refuse("it takes " + llvm::Twine(count) + " arguments, and has " +
             llvm::Twine(arguments.size()));
  }
};

/// Waits, sleeps and hints, whose operands do not matter here. Returns false for any other name.
bool lower_hint(Bits& bits, llvm::StringRef name);
/// `s_setreg`. `which` has the register, the first bit and the number of bits.
void set_hardware_register(Bits& bits, std::uint64_t which, llvm::Value* value);

// These return false, or null, if the instruction is of another kind.
bool lower_control(const Line& line);
bool lower_memory(const Line& line);
llvm::Value* lower_buffer_intrinsic(IntrinsicCall& call);

/// Any instruction that sim/instructions has a function for.
void lower_operation(const Line& line);

/// Takes the cache bits; see sim/abi/cache_bits.hpp.
unsigned take_cache_bits(Operands& operands);

}  // namespace shmemlab::plugin::gcn
