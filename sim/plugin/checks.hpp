// The passes that show a program's accesses to the race detector; see abi::CheckHooks.
//
// Each plain access gets a mark, which is a call of a placeholder function, before optimising. So
// the detector sees what the source does at every level: no load is dropped, merged or invented.
// Atomics and volatile accesses, which the optimiser keeps anyway, are hooked after it, in every
// build.
#pragma once

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PassManager.h>

namespace shmemlab::plugin {

class ValueFlow;

/// A mark's arguments. Those from `stride` on are only of the mark of a run of lanes, or of a loop;
/// see abi::CheckHooks::run.
struct Mark {
  enum : std::uint8_t { address, bytes, flags, base, stride };
};

// Before optimising.

/// Does nothing without `-fsanitize=shmem`.
void mark_accesses(llvm::Module& module);

/// Finds the functions that do nothing but make an access for their caller.
void note_accessors(llvm::Module& module);

/// Finds where a null pointer from each call of `shmem_ptr` can go; see abi::null_reaches_symbol.
void note_null_pointers(llvm::Module& module);

/// Gives abi::copies_value to the marks of loads whose values go straight to a store.
void pair_copies(llvm::Function& function);
/// For the mark of either end of a copy that cannot be followed.
void unpair_copy(llvm::Instruction& mark);

/// For code whose marks are detailed, and whose loops have their polling hooks; see
/// sim/abi/unwritten.hpp.
void follow_unwritten_values(llvm::ArrayRef<llvm::Function*> functions);
/// See abi::follow_argument_use_symbol. The call gets its condition from hook_marks().
bool is_use_of_argument(const llvm::Instruction& instruction);

/// Drops the marks on variables that inlining has shown to be private. Returns whether it did.
bool prune_marks(llvm::Function& function);

/// Before vectorising. Returns whether it changed anything.
bool hoist_marks(llvm::Function& function, llvm::FunctionAnalysisManager& analyses);
/// Inserts the mark of all that a mark stands for in a loop; see abi::CheckHooks::loop.
void mark_loop(llvm::IRBuilder<>& builder, const llvm::Instruction& mark,
               llvm::ArrayRef<llvm::Value*> arguments);
bool is_loop_mark(const llvm::Instruction& instruction);

// While device code becomes a wave's.

/// Notes what the results of its atomics are used for, which later would be hard to see.
void note_atomics_uses(llvm::Function& function);
/// Gives marks their bases, and notes the reads that decide no wait. Host code gets this last.
void detail_marks(llvm::Function& function, ValueFlow& flow);
/// Inserts a mark for a run of lanes, with all the arguments of Mark.
void mark_run(llvm::IRBuilder<>& builder, const llvm::Instruction& mark,
              llvm::ArrayRef<llvm::Value*> arguments);
/// Inserts a placeholder for abi::CheckHooks::converge.
void mark_convergence(llvm::IRBuilder<>& builder, llvm::Value* lanes, bool asked);

// After optimising.

using Accessors = llvm::DenseSet<const llvm::DISubprogram*>;
Accessors take_accessors(llvm::Module& module);
void hook_marks(llvm::Module& module, const Accessors& accessors);
/// The hooks around calls and returns. Some are for every build.
void hook_calls(llvm::Module& module);
/// For a call that note_null_pointers() has seen.
void hook_null_pointer(llvm::CallBase& call);
void hook_atomics(llvm::Module& module, const Accessors& accessors);

// Helpers of these passes and of the polling hooks.

bool hooks_accesses();
bool is_mark(const llvm::Instruction& instruction);
/// Its abi::AccessFlags, but for `stores_silently`.
unsigned flags_of(const llvm::Instruction& mark);
void set_flags(llvm::Instruction& mark, unsigned flags);
bool is_copy_mark(const llvm::Instruction& instruction);
/// The next mark, if nothing is written or called before it.
llvm::Instruction* mark_after(llvm::Instruction& mark);
/// The mark of the copy that this store or fill is, or is a part of. Null if there is none.
llvm::Instruction* mark_of_copy(llvm::Instruction& write);
/// Whether it points to a local variable whose address does not escape.
bool is_private(const llvm::Value* pointer);
/// On a plain store that has a mark, and on a volatile load that has one since it is no poll.
inline constexpr llvm::StringLiteral marked_metadata = "shmemlab.marked";
/// On the mark of what a copy writes. It comes after the copy, or the stores that that has become.
inline constexpr llvm::StringLiteral after_copy_attribute = "shmemlab-after-copy";
/// On the load that is_silent() inserts.
inline constexpr llvm::StringLiteral old_value_metadata = "shmemlab.old_value";

/// On the mark of a loop's access whose address does not advance evenly, as far as can be told.
inline constexpr llvm::StringLiteral scattered_metadata = "shmemlab.scattered";
/// On a read whose value decides no wait.
inline constexpr llvm::StringLiteral lone_metadata = "shmemlab.lone";
/// Such as `shmem_long_g`.
bool is_get_of_value(const llvm::Instruction& instruction);
/// On an atomic read, or a call that gets one value, whose result is computed with.
inline constexpr llvm::StringLiteral used_metadata = "shmemlab.used";

/// The pointer from which this one was computed.
llvm::Value* base_of(llvm::Value* pointer);
/// Whether the store is a kernel's, and writes what is there already. It inserts before the store.
llvm::Value* is_silent(llvm::StoreInst& store);
bool is_library_header(const llvm::DIFile* file);
/// The flags that say where the user's line is: abi::in_library_header, or the number of helpers.
unsigned place_flags(const llvm::Instruction& instruction, const Accessors& accessors);
/// Calls the hook at this offset in abi::CheckHooks, if it is set, with the line of `origin`.
void call_check_hook(llvm::Instruction& before, const llvm::Instruction& origin, std::size_t offset,
                     llvm::ArrayRef<llvm::Value*> arguments);

}  // namespace shmemlab::plugin
