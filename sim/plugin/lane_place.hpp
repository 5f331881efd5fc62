// How device code learns where its thread is: `threadIdx`, `blockIdx` and their like.
//
// Until the code is compiled for waves, each is a call of a placeholder that has no effects. So
// passes can merge and move them, and can tell which differ between lanes.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include <optional>

namespace shmemlab::plugin {

enum class Place : std::uint8_t {
  lane,
  thread_index,    ///< Its argument is the axis.
  thread_address,  ///< `&threadIdx`
  wave_field,      ///< Its argument is the offset of a word in abi::GpuWave.
};

std::optional<Place> place_of(const llvm::Value& value);
/// The argument of such a placeholder.
unsigned place_argument(const llvm::Value& placeholder);

/// The address of a field of the running abi::GpuWave.
llvm::Value* wave_field(llvm::IRBuilder<>& builder, std::size_t offset);
/// The emulator's own accesses, which no sanitizer or hook should see.
llvm::LoadInst* load_unchecked(llvm::IRBuilder<>& builder, llvm::Type* type, llvm::Value* address);
llvm::StoreInst* store_unchecked(llvm::IRBuilder<>& builder, llvm::Value* value,
                                 llvm::Value* address);

llvm::Value* thread_address(llvm::IRBuilder<>& builder);
/// Whether it points into the running wave's abi::GpuWave, or at its threads' indices.
bool is_place_memory(const llvm::Value& object);

/// Turns the loads of these values into placeholders.
void raise_places(llvm::Function& function);
/// What a placeholder gives in a lane, which is an i64.
llvm::Value* value_of_place(llvm::IRBuilder<>& builder, const llvm::Value& placeholder,
                            llvm::Value* lane);
llvm::Value* thread_index_of(llvm::IRBuilder<>& builder, llvm::Value* lane, unsigned axis);
/// For a function that stays one lane's: replaces its placeholders with the running lane's values.
void lower_places(llvm::Function& function);

/// Tells the emulator which lane runs, or that it is one of `lane` to `lane + later_lanes`.
void name_lane(llvm::IRBuilder<>& builder, llvm::Value* lane, llvm::Value* later_lanes = nullptr);

}  // namespace shmemlab::plugin
