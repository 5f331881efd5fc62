// How the values of a device function differ between the lanes of a wave.
#pragma once

#include <llvm/ADT/SetVector.h>

#include <optional>

#include "sim/plugin/lane_effects.hpp"

namespace shmemlab::plugin {

class LaneAnalysis {
 public:
  /// The function must be in loop-closed SSA form.
  LaneAnalysis(llvm::Function& function, const LaneEffects& effects);

  /// Whether it is the same in all lanes that compute it together. The wave then computes it once.
  [[nodiscard]] bool is_uniform(const llvm::Value& value) const {
    return !varying_.contains(&value);
  }
  /// Whether a few instructions give it from the lane's place and uniform values. It is then
  /// computed again where it is used, and needs no array.
  [[nodiscard]] bool is_derived(const llvm::Value& value) const { return costs_.contains(&value); }

  /// What it gains from one lane to the next, in a run of neighbours with one `threadIdx.y` and
  /// `z`. That holds only while no operation in add_breaks() wraps or steps.
  [[nodiscard]] std::optional<std::int64_t> stride_of(const llvm::Value& value) const;
  /// Adds the operations behind a value with a stride that are linear only in pieces.
  void add_breaks(llvm::Value& value, llvm::SetVector<llvm::Instruction*>& breaks) const;
  /// Whether a derived value is computed from one of these.
  [[nodiscard]] bool depends_on(const llvm::Value& value,
                                const llvm::DenseSet<const llvm::Value*>& values) const;

 private:
  void derive(const llvm::Instruction& instruction);
  [[nodiscard]] std::optional<std::int64_t> find_stride(const llvm::Instruction& instruction) const;

  llvm::DenseSet<const llvm::Value*> varying_;
  llvm::DenseMap<const llvm::Value*, unsigned> costs_;
  llvm::DenseMap<const llvm::Value*, std::int64_t> strides_;
};

/// Rewrites each counter that starts at a derived value and gains uniform ones, as a grid-stride
/// loop's does, so that it is derived too. Returns whether there was one.
bool derive_counters(llvm::Function& function, const LaneAnalysis& lanes);

}  // namespace shmemlab::plugin
