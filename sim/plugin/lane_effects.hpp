// What an instruction of device code means for lock-step.
//
// Running a stretch of code lane after lane is the same as running it in lock-step, unless one
// lane's access in it could touch what another lane's different access does.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/InstrTypes.h>
#include <llvm/IR/Module.h>

namespace shmemlab::plugin {

/// How a wave executes an instruction.
enum class Execution : std::uint8_t {
  by_lane,    ///< Each lane does it, together with its neighbours as far as their Footprints allow.
  ordered,    ///< An atomic or volatile access, or a fence. All lanes do it before they go on.
  library,    ///< A call of rocSHMEM, likewise.
  once,       ///< A call of the emulator that is made once for the wave.
  wave_call,  ///< A call of a function that is compiled for waves.
  // The placeholders of <shmemlab/gpu.h>, and that of mark_early_exits().
  ballot,
  active,
  join,
  leave,
};

inline constexpr llvm::StringLiteral active_lanes_name = "shmemlab_wave_active";
inline constexpr llvm::StringLiteral wave_buffer_name = "shmemlab_wave_buffer";
inline constexpr llvm::StringLiteral leave_name = "shmemlab.leave";

/// The memory that other lanes may use too, and that some code accesses.
class Footprint {
 public:
  struct Access {
    enum class Space : std::uint8_t { any, global, shared, apart };

    Space space = Space::any;
    const llvm::Value* object = nullptr;  ///< Two objects of a space differ. Null for any of them.
    bool writes = false;
    /// If `base` is set, the access is to these bytes of an element of an array there.
    const llvm::Value* base = nullptr;
    std::uint64_t element_bytes = 0;
    std::int64_t offset = 0;
    std::uint64_t bytes = 0;
  };

  /// Adds nothing for memory that is a lane's own, or constant. Zero `bytes` stands for any number.
  void add(const llvm::Value* pointer, bool writes, std::uint64_t bytes = 0);
  void add(const Access& access);
  void add(const Footprint& other);

  [[nodiscard]] bool empty() const { return accesses_.empty(); }
  [[nodiscard]] bool writes() const;
  [[nodiscard]] bool conflicts_with(const Footprint& other) const;

 private:
  llvm::SmallVector<Access, 2> accesses_;
};

const llvm::Function* callee_of(const llvm::CallBase& call);
/// A `_wave` or `_wg` function of rocSHMEM.
bool is_joint_function(const llvm::Function& function);
/// The number of the wave's buffer, if that is what the value is.
std::optional<unsigned> wave_buffer_of(const llvm::Value& value);

class LaneEffects {
 public:
  /// Decides whether the function can stay one lane's. It must have been asked of the function's
  /// callees first, or they count as compiled for waves.
  void classify(const llvm::Function& function);
  [[nodiscard]] bool is_lane_function(const llvm::Function& function) const {
    return lane_functions_.contains(&function);
  }

  [[nodiscard]] Execution execution_of(const llvm::Instruction& instruction) const;
  [[nodiscard]] Footprint footprint_of(const llvm::Instruction& instruction) const;
  /// Adds a block that lanes are to run one after another. Returns false if lock-step forbids that.
  [[nodiscard]] bool extend(Footprint& footprint, const llvm::BasicBlock& block,
                            bool in_loop) const;
  /// Whether each lane must execute it, even if their operands are equal.
  [[nodiscard]] bool is_varying(const llvm::Instruction& instruction) const;

 private:
  llvm::DenseMap<const llvm::Function*, Footprint> lane_functions_;
};

}  // namespace shmemlab::plugin
