// How the host hands far PEs' operations on its heap to the service kernel: one small block, which
// stays on the GPU for as long as they keep coming. It saves a trip over the bus for each of them.
#pragma once

#include "hw/device/flagged.hpp"

namespace shmemlab::device {

/// The tasks of a step are in slots that follow each other, and are carried out side by side. A
/// step has landed before the next begins. A batch is the steps that the host posts together.
struct Task {
  enum class Kind : std::uint8_t { store, load, write, read, atomic, fetching_atomic };

  /// It counts in a step's first task.
  struct Step {
    static constexpr std::uint8_t ends_batch = 1;
    static constexpr std::uint8_t ends_kernel = 2;
    static constexpr std::uint8_t has_stores = 4;  ///< Not all its tasks are answered.

    std::uint16_t tasks = 0;
    std::uint8_t sharers_log2 = 0;  ///< Of the threads that share one task.
    std::uint8_t flags = 0;
  };

  Step step;
  Kind kind = Kind::store;
  AtomicOp op = AtomicOp::fetch;
  std::uint8_t unused = 0;
  std::uint8_t spare = 0;
  std::byte* heap = nullptr;
  std::uint64_t block_bytes = 0;
  std::uint64_t blocks = 1;
  /// A store's own bytes, or an atomic's operand and expected value; for a write or a read, the
  /// address of its pinned side and its stride in the heap.
  std::uint64_t words[2]{};

  [[nodiscard]] SHMEMLAB_HOST_DEVICE bool is_answered() const {
    return kind == Kind::load || kind == Kind::fetching_atomic;
  }
};

/// In pinned memory. The host posts a batch only while the kernel is there, and when the last has
/// ended. A kernel that has left looks at no slot again, so the host can take a batch back.
struct TaskRing {
  enum class Presence : std::uint32_t { launched, serving, left };
  struct Status {
    Presence presence = Presence::launched;
    std::uint32_t ended_batches = 0;
  };
  static constexpr unsigned size = 8192;
  /// The kernel looks at this many slots at once, so that a short batch needs no second look. The
  /// host keeps as many clear after each batch.
  static constexpr unsigned slots_a_look = 4;

  /// The kernel leaves by itself after this many looks at an empty slot.
  std::uint32_t patience = 0;
  alignas(128) std::uint64_t status = 0;  ///< A Status.
  alignas(128) Slot<Task> slots[size];
};

/// The service kernel's copy of the next tasks, in its shared memory.
struct TaskWindow {
  static constexpr unsigned size = 32;
  Flagged<Task> tasks[size];
};

/// A wave for each of a compute unit's four SIMDs. A larger block could lack room where the
/// program's next kernel has some, and that kernel would have to wait behind it.
inline constexpr unsigned service_waves = 4;

}  // namespace shmemlab::device
