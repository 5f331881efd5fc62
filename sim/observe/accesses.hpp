// The program's plain loads and stores, on their way to the detector.
//
// The accesses that one place in the code makes at even distances are a sweep; see abi::AccessSite.
// Only the first calls a hook, which finds how far the rest may go without leaving their object or
// meeting unwritten memory. The detector gets them as one span when the sweep breaks off, or when
// anything else happens. scattered.cpp is for a site whose sweeps keep breaking off.
#pragma once

#include <deque>
#include <set>
#include <vector>

#include "sim/observe/copies.hpp"
#include "sim/observe/shared_lists.hpp"
#include "sim/observe/touched_bytes.hpp"

namespace shmemlab::sim::observe {

inline const std::byte* pointer_in(std::uint64_t key) {
  return reinterpret_cast<const std::byte*>(
      key & ((std::uint64_t{1} << abi::AccessSite::silent_bit) - 1));
}

class Accesses {
 public:
  Accesses(check::Detector& detector, Objects& objects)
      : shared(detector), copies(detector, *this), detector_(detector), objects_(objects) {}

  // These stand for the hooks of abi::CheckHooks. `code` is their caller.
  void add_to_sweep(abi::AccessSite& site, const void* code, std::uint64_t key, const void* base);
  void add_run(abi::AccessSite& site, const void* code, const Elements& run, const void* base,
               unsigned first_lane, std::uint64_t silent);
  /// Returns false if the access is outside the site's window, and needs add_to_sweep().
  static bool add_in_window(const abi::AccessSite& site, std::uint64_t key, const void* base) {
    if (site.window_elements == 0 ||
        key - site.window_first > (site.window_elements - 1) * site.bytes)
      return false;
    const auto& sweep = *static_cast<const Sweep*>(site.state);
    if (!sweep.touched->is_aligned(key) ||
        (base != site.window_base && (site.variable_bytes != 0 || !sweep.object.holds(base, 0))))
      return false;
    sweep.touched->add(key, site.bytes);
    return true;
  }
  /// A quick way for the usual read of shared memory. Returns false if it needs add_run().
  [[gnu::always_inline]] bool list_run(const abi::AccessSite& site, const Task& task,
                                       const Elements& run, const void* base, unsigned first_lane) {
    const gpu::Wave& wave = *task.wave;
    SharedLists::Variable* variable = shared.variable_at(*wave.group, run.lowest(), run.extent());
    if (variable == nullptr || site.state == nullptr || (site.flags & abi::writes_bytes) != 0 ||
        !variable->can_list(run) || copies.awaits_store() ||
        address_of(base) - address_of(variable->memory) > variable->bytes)
      return false;
    // A whole record would be copied through the stack, which takes longer than all the rest.
    SharedLists::Listed& read = variable->reads.emplace_back();
    read.site = &static_cast<const Sweep*>(site.state)->where;
    read.elements.first = run.first;
    read.elements.bytes = run.bytes;
    read.elements.count = run.count;
    read.elements.stride = run.stride;
    read.elements.by_lanes = true;
    read.lane = first_lane;
    read.wave = wave.number;
    read.tick = detector_.tick_of_access(check::Actor{task.observed_as});
    return true;
  }
  /// For a kernel's relaxed atomic update. Returns false if the detector must be told of it.
  bool list_update(const check::Site& where, const Elements& word, const void* base);
  /// One access, at once. `flags` are abi::AccessFlags. A library's access has no `site`.
  void add(const check::Site& where, const void* pointer, std::size_t bytes, unsigned flags,
           const abi::AccessSite* site = nullptr, const void* base = nullptr);

  /// Checks an access that another event will tell the detector of, and returns its object.
  Object admit(const check::Site& where, const void* pointer, std::size_t bytes, unsigned flags,
               Origin origin = {});
  /// Reports a use of a word that nothing has written.
  void check_written(const check::Site& where, check::Address address, std::size_t bytes);
  /// The same, for memory that the running task can read.
  void report_if_unwritten(const check::Site& where, const Object& object, const void* pointer,
                           std::size_t bytes);

  void end_sweeps() {
    if (!open_.empty()) end_open_sweeps();
  }

  SharedLists shared;
  Copies copies;

 private:
  struct Sweep {
    abi::AccessSite* site = nullptr;
    check::Site where;
    check::Actor actor{};
    std::uint64_t first_key = 0;
    std::uint64_t last_key = 0;
    std::uint64_t last_step = 0;
    bool in_kernel = false;
    bool is_open = false;
    bool is_listed = false;  ///< In `open_`.
    /// The object of its last access, and what that answer depends on.
    Object object;
    std::uint64_t changes = UINT64_MAX;
    check::Actor user{};
    const void* base = nullptr;
    bool base_is_inside = false;
    /// These bytes of that object are known to have been written.
    std::uintptr_t written_first = 0;
    std::uintptr_t written_end = 0;
    std::uint64_t fills = 0;  ///< Copies::fills(), when they were.
    std::size_t searched = 0;
    // The rest is for scattered.cpp.
    std::uintptr_t collected = 0;  ///< The first byte of the object that `effort` is for.
    check::Site collected_at;
    std::size_t effort = 0;
    TouchedBytes* touched = nullptr;
    bool collects_coarse_grained = false;
    std::size_t paid_off_bytes = 0;  ///< The size of its last bitmap, if that was well used.
  };

  /// Whether a report names the line of a caller, which may differ for each access.
  static bool takes_callers_line(const abi::AccessSite& site) {
    return (site.flags & abi::in_library_header) != 0 || add_script_to_site != nullptr;
  }

  Sweep& sweep_of(abi::AccessSite& site, const void* code);
  bool enter_shared(Sweep& sweep, const Elements& elements, const void* base);
  const Object& object_of(Sweep& sweep, const Elements& elements, const void* base, unsigned lane);
  [[nodiscard]] bool needs_written(const Sweep& sweep) const {
    return (sweep.site->flags & (abi::uses_value | abi::copies_value)) != 0 &&
           copies.may_be_unwritten(sweep.object);
  }
  void find_written(SharedLists::Variable& variable);
  std::size_t count_written(Sweep& sweep, const Elements& elements);
  void check_load(Sweep& sweep, const Elements& elements, unsigned lane);
  void send(Sweep& sweep, const Elements& elements, unsigned lane, bool silent);
  void send_now(const Sweep& sweep, const Elements& elements, unsigned lane, bool silent);
  void send_store_of_copy(const Sweep& sweep, const Elements& elements, unsigned lane, bool silent);
  void list(Sweep& sweep) {
    if (!std::exchange(sweep.is_listed, true)) open_.push_back(&sweep);
  }
  void end(Sweep& sweep);
  void end_open_sweeps();
  // scattered.cpp
  bool collect(Sweep& sweep, const Elements& elements);
  void open_window(Sweep& sweep, const std::byte* element);
  void send_collected(Sweep& sweep);

  check::Detector& detector_;
  Objects& objects_;
  std::deque<Sweep> sweeps_;
  std::vector<Sweep*> open_;
  /// Those of listed updates, and the last of them.
  std::set<check::Site> update_sites_;
  const check::Site* update_site_ = nullptr;
  std::deque<TouchedBytes> bitmaps_;
  std::vector<TouchedBytes*> spare_bitmaps_;
};

}  // namespace shmemlab::sim::observe
