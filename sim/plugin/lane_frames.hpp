// The variables of a wave's function that stay in memory. Each lane has a frame with all of them.
#pragma once

#include <llvm/ADT/MapVector.h>

#include "sim/plugin/lane_storage.hpp"

namespace shmemlab::plugin {

class LaneFrames {
 public:
  /// The builder is in the entry block of the wave's function.
  LaneFrames(llvm::Function& scalar, llvm::IRBuilder<>& builder, LaneStorage& storage);

  [[nodiscard]] llvm::Value* address_of(const llvm::AllocaInst& variable, llvm::Value* lane) const;
  /// Before the function returns.
  void release() const;

 private:
  void describe_to_debugger(llvm::AllocaInst& memory, std::uint64_t header_bytes);
  void guard_with_red_zones();

  llvm::IRBuilder<>& builder_;
  llvm::MapVector<const llvm::AllocaInst*, std::uint64_t> offsets_;
  std::uint64_t frame_bytes_ = 0;
  llvm::Value* frames_ = nullptr;
  /// The offset and size of each gap in a frame that AddressSanitizer is to watch.
  llvm::SmallVector<std::uint64_t> red_zones_;
};

}  // namespace shmemlab::plugin
