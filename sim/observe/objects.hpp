// The objects that a program's pointers point into, and the misuse of going outside one.
#pragma once

#include <array>
#include <deque>
#include <map>
#include <string>

#include "sim/check/events.hpp"
#include "sim/engine/scheduler.hpp"
#include "sim/hip/views.hpp"
#include "sim/observe/freed_ranges.hpp"
#include "sim/report/backtrace.hpp"
#include "sim/system/sanitizer.hpp"

namespace shmemlab::sim {
struct Process;
}

namespace shmemlab::sim::observe {

/// An allocation or a variable, or else a stretch of memory whose objects are not known.
struct Object {
  enum class Kind : std::uint8_t { unknown, nothing, host, shared, device, symmetric };

  Kind kind = Kind::unknown;  ///< `nothing` is freed memory, and the gaps between blocks.
  std::uintptr_t first = 0;
  std::size_t bytes = 0;
  check::Address address = 0;  ///< The detector's, for the first byte.
  int owner = no_pe;           ///< The PE whose memory it is, if others can have pointers to it.
  bool is_coarse_grained = false;
  bool is_pageable = false;  ///< It is the host's, and the running kernel could not reach it.

  [[nodiscard]] bool holds(const void* pointer, std::size_t length) const {
    const std::size_t offset = shmemlab::address_of(pointer) - first;
    return offset < bytes && length <= bytes - offset;
  }
  [[nodiscard]] check::Address address_of(const void* pointer) const {
    return address + (shmemlab::address_of(pointer) - first);
  }
  /// Whether it starts as unwritten, and the program must write it before it uses it.
  [[nodiscard]] bool starts_unwritten() const { return kind >= Kind::shared; }
};

/// What the compiler knows of where an address comes from.
struct Origin {
  const void* base = nullptr;
  std::size_t variable_bytes = 0;  ///< If not zero, `base` is a variable of this size.
  /// The same code has used `base` for the object that holds it. Otherwise it might be a pointer
  /// that has been moved outside its object on purpose, as for an index that does not start at
  /// zero.
  bool is_proven = false;
};

/// Whether the running task is a wave, and this is a local variable of one of its lanes.
inline bool is_waves_own(const void* address) {
  const Task& task = *running_task;
  return task.wave != nullptr &&
         (task.fiber.stack().contains(address) || is_on_fake_stack(address));
}

class Objects {
 public:
  /// The object that holds the pointer. It reports memory that the running task cannot reach.
  const Object& at(const void* pointer);
  /// As at(), and reports an access that does not lie in the object that its pointer is for.
  Object checked(const check::Site& site, const void* pointer, std::size_t bytes, Origin origin);
  /// While it stays the same, so does what at() gives a task.
  [[nodiscard]] std::uint64_t changes() const { return changes_ + hip::memory_changes; }

  void note_allocation(const Call& call, const void* memory);
  void note_change() { ++changes_; }
  // The blocks from malloc and its like.
  void note_host_block(const void* block, std::size_t bytes, const void* code);
  void forget_host_block(const void* block);
  /// The size of a block, if it is known and has not been freed.
  [[nodiscard]] std::optional<std::size_t> size_of_host_block(const void* block) const;
  /// Keeps a freed block from the allocator, so that a use of it can be told. Returns false if the
  /// block is not known.
  bool quarantine(const Call& call, void* block, std::size_t usable_bytes);

  /// Such as "byte 8 of the 64 bytes from hipMalloc at ring.hip:12".
  [[nodiscard]] std::string describe(const Process& process, const void* pointer) const;
  /// A sentence on the calls that allocated a device or symmetric block. Empty if it was one call.
  [[nodiscard]] std::string describe_allocation(const void* pointer) const;

 private:
  struct HostBlock {
    std::size_t bytes = 0;
    const void* code = nullptr;
    const void* freed_at = nullptr;  ///< Set while it is in quarantine.
    bool is_kernels = false;         ///< A kernel has allocated it, and so it is on the device.
  };
  struct Known {
    Object object;
    std::uint64_t changes = UINT64_MAX;
    const Process* process = nullptr;
    std::uint32_t thread = 0;
    bool in_kernel = false;
  };

  [[nodiscard]] Object find(const void* pointer) const;
  [[nodiscard]] Object as_kernels_see(const Object& object, const void* pointer) const;
  [[nodiscard]] bool is_hosts(const void* pointer) const;
  [[nodiscard]] Object unknown_around(const void* pointer) const;
  [[nodiscard]] const std::pair<const std::uintptr_t, HostBlock>* host_block_at(
      const void* pointer) const;
  void report_overrun(const check::Site& site, const void* pointer, std::size_t bytes,
                      const void* start, std::size_t size) const;
  /// Returns false unless the pointer is into a block from malloc that has been freed.
  bool report_if_freed(const check::Site& site, const void* pointer) const;
  void report_stray(const check::Site& site, const void* pointer, std::size_t bytes) const;

  std::array<Known, 1024> known_;
  std::map<std::uintptr_t, HostBlock> host_blocks_;
  /// The blocks that were freed last, with their usable sizes, oldest first. A report can still say
  /// where they were allocated.
  std::deque<std::pair<void*, std::size_t>> quarantine_;
  std::size_t quarantine_cost_ = 0;
  FreedRanges long_freed_;
  /// By a block's first byte. All copies of a symmetric block have that of the first PE's.
  std::map<std::uintptr_t, Backtrace> allocations_;
  std::uint64_t changes_ = 0;
  bool is_changing_blocks_ = false;
};

}  // namespace shmemlab::sim::observe
