// The program's static data, one copy for each PE, and its thread-locals, one for each thread.
//
// A variable that only the plugin's code uses is *placed*: each copy has an address of its own, and
// a switch changes one index. Everything else is *swapped* at its linked address.
#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sim/engine/process.hpp"
#include "sim/image/modules.hpp"
#include "sim/system/swapped_memory.hpp"

namespace shmemlab::sim {

class Image {
 public:
  /// The copy of owner i is at `base + stride * i`; the stride is zero for swapped and constant
  /// data.
  struct StaticSegment {
    std::byte* base = nullptr;
    std::size_t stride = 0;
    std::size_t bytes = 0;
    const char* symbol = nullptr;  ///< Null if the segment is a stretch of a module.
    const Module* module = nullptr;
    bool writable = true;
  };

  struct Location {
    StaticObject object;
    int owner = no_pe;  ///< The PE whose copy it is; none if the address is the same on all.
  };

  /// Whose variables the program's code sees.
  struct View {
    std::size_t pe = 0;
    std::size_t thread_slot = 0;
  };

  /// A variable that no module defines.
  struct Extra {
    const char* name = nullptr;
    std::size_t bytes = 0;
  };

  Image(std::size_t pes, std::size_t max_threads);

  /// Gives each PE a zeroed copy of each variable, and returns the first of their segments. Only
  /// before the first PE starts. Throws UsageError.
  Segment add_variables(std::span<const Extra> variables);

  /// Takes in the modules that are new, as one batch. Throws UsageError.
  void load();
  /// Makes memory of a system library private to each PE. Only before the first PE starts.
  void swap_too(Bytes memory);
  /// Whether the program may use this variable of a system library.
  [[nodiscard]] bool may_use(const void* variable) const;
  /// Whether all that the drivers have compiled has `-fsanitize=shmem`, and there is some.
  [[nodiscard]] bool hooks_all_accesses() const { return hooks_all_accesses_.value_or(false); }
  [[nodiscard]] std::size_t batches() const { return batches_.size(); }

  /// Runs, for the running PE, the constructors of the modules that the program started with.
  void construct(Task& self);
  /// The same for the library at `address` and those that it needs, unless the PE has run them.
  void construct_library(Task& self, const void* address);
  void destruct(Process& process) const;
  /// Makes the program's code see this task's copies.
  void enter(Task& task);
  static View view();
  void show(View view);

  [[nodiscard]] std::optional<Location> find(const void* address) const;
  [[nodiscard]] bool is_thread_local(const void* address) const;
  [[nodiscard]] const StaticSegment& segment(Segment id) const {
    return segments_[static_cast<std::size_t>(id) -
                     static_cast<std::size_t>(Segment::first_static)];
  }
  /// The memory that holds every PE's copy of the batch's placed variables.
  [[nodiscard]] const Region& placed_variables(std::size_t batch) const {
    return batches_[batch].per_pe.copies;
  }
  [[nodiscard]] const SwappedMemory& swapped() const { return per_pe_.swapped; }

 private:
  /// One kind of owner: PEs or threads.
  struct Scope {
    explicit Scope(std::size_t count) : owners(count), swapped(count) {}
    std::size_t owners;
    SwappedMemory swapped;
  };

  struct Fixup {
    const abi::Variable* holder;
    const abi::Variable* target;
    std::size_t offset;
    std::ptrdiff_t addend;
  };

  /// A batch's data in one scope.
  struct Block {
    Region copies;
    std::size_t stride = 0;
    Snapshot initial;
    std::vector<Fixup> fixups;
    std::vector<Bytes> red_zones;  ///< In the first copy.
    std::size_t first_range = 0;
    std::size_t last_range = 0;
  };

  struct Batch {
    std::vector<Module> modules;
    Block per_pe;
    Block per_thread;
  };

  struct Placement {
    std::byte* base = nullptr;
    std::size_t stride = 0;
  };

  class Loader;

  static void initialize(const Block& block, const Scope& scope, std::size_t owner);
  void initialize_new_batches(Task& task);
  void switch_to(View view, SwappedMemory::Users users);
  [[nodiscard]] Segment next_segment() const;
  void add_segment(const StaticSegment& segment);

  Scope per_pe_;
  Scope per_thread_;
  std::deque<Batch> batches_;
  std::map<const void*, const Module*> libraries_;    ///< Those from dlopen, by identity.
  std::map<const std::byte*, Placement> placements_;  ///< By linked address.
  std::vector<StaticSegment> segments_;
  std::map<std::uintptr_t, Segment> segment_at_;  ///< By the address of the first copy.
  std::optional<bool> hooks_all_accesses_;
};

/// The running task's copy of the variable that was linked at `address`. Any other address is kept.
void* own_copy(void* address);

}  // namespace shmemlab::sim
