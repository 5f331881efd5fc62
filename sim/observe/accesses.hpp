// The program's plain loads and stores, on their way to the detector.
//
// The accesses that one place in the code makes at even distances are a sweep; see abi::AccessSite.
// Only the first calls a hook, which finds how far the rest may go without leaving their object or
// meeting unwritten memory. The detector gets them as one span when the sweep breaks off, or when
// anything else happens. scattered.cpp is for a site whose sweeps keep breaking off.
#pragma once

#include <deque>
#include <vector>

#include "sim/observe/copies.hpp"
#include "sim/observe/lane_updates.hpp"
#include "sim/observe/touched_bytes.hpp"

namespace shmemlab::sim::observe {

inline const std::byte* pointer_in(std::uint64_t key) {
  return reinterpret_cast<const std::byte*>(
      key & ((std::uint64_t{1} << abi::AccessSite::silent_bit) - 1));
}

class Accesses {
 public:
  Accesses(check::Detector& detector, Objects& objects)
      : shared(detector),
        updates(detector, *this),
        copies(detector, *this),
        detector_(detector),
        objects_(objects) {}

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
  bool list_run(const abi::AccessSite& site, const Elements& run, const void* base,
                unsigned first_lane) {
    SharedLists::Variable* variable = shared.variable_in_slot(run.first);
    if (variable == nullptr || variable->group != listing_.group || site.state == nullptr ||
        (site.flags & abi::writes_bytes) != 0 || !variable->can_list(run) ||
        address_of(base) - address_of(variable->memory) > variable->bytes)
      return false;
    variable->append(
        variable->plain, run,
        {&static_cast<const Sweep*>(site.state)->where, listing_.wave, first_lane, listing_.tick});
    return true;
  }
  /// A quick way for a lane's scattered access to shared memory. Returns false if it needs
  /// add_to_sweep().
  bool list_scattered(const abi::AccessSite& site, std::uint64_t key, const void* base);
  /// A quick way for a host's short loop. Returns false if it needs add_run().
  static bool add_in_window(const abi::AccessSite& site, const Elements& all, const void* base) {
    if (site.window_elements == 0) return false;
    const auto& sweep = *static_cast<const Sweep*>(site.state);
    const check::Span span = all.span(address_of(all.first));
    const std::size_t offset = span.first - site.window_first;
    const std::size_t bytes = site.window_elements * site.bytes;
    if (offset >= bytes || all.extent() > std::min(bytes - offset, long_span) ||
        !sweep.touched->is_aligned(span.first | span.stride) ||
        (base != site.window_base && (site.variable_bytes != 0 || !sweep.object.holds(base, 0))))
      return false;
    span.blocks == 1 ? sweep.touched->add(span.first, span.block_bytes) : sweep.touched->add(span);
    return true;
  }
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

  [[gnu::always_inline]] void end_sweeps() {
    updates.end();
    if (!open_.empty()) end_open_sweeps();
    listing_.group = nullptr;
  }

  SharedLists shared;
  LaneUpdates updates;
  Copies copies;

 private:
  /// The detector is quick with a span of this extent, unless its blocks lie far apart.
  static constexpr std::size_t long_span = 16 * kib;

  struct Sweep {
    abi::AccessSite* site = nullptr;
    check::Site where;
    check::Actor actor{};
    std::uint64_t first_key = 0;
    std::uint64_t last_key = 0;
    std::uint64_t last_step = 0;
    bool in_kernel = false;
    bool is_open = false;
    bool is_first_sent = false;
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

  /// An object that has no unwritten byte, and what that answer depends on.
  struct WrittenObject {
    check::Address address = 0;
    std::size_t bytes = 0;
    std::uint64_t changes = 0;
    std::uint64_t fills = 0;

    friend bool operator==(const WrittenObject&, const WrittenObject&) = default;
  };

  /// Whether a report names the line of a caller, which may differ for each access.
  static bool takes_callers_line(const abi::AccessSite& site) {
    return (site.flags & abi::in_library_header) != 0 || add_script_to_site != nullptr;
  }

  Sweep& sweep_of(abi::AccessSite& site, const void* code);
  bool enter_shared(Sweep& sweep, const Elements& elements, const void* base);
  const Object& object_of(Sweep& sweep, const Elements& elements, const void* base, unsigned lane);
  [[nodiscard]] bool needs_written(const Sweep& sweep) const {
    return (sweep.site->flags & (abi::uses_value | abi::copies_value | abi::moves_value)) != 0 &&
           copies.may_be_unwritten(sweep.object);
  }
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
  /// The running wave, if it has used shared memory since the last event and awaits no store.
  struct {
    const gpu::Group* group = nullptr;
    unsigned wave = 0;
    check::Tick tick = 0;
  } listing_;
  std::array<WrittenObject, 1024> written_objects_;
  std::deque<TouchedBytes> bitmaps_;
  std::vector<TouchedBytes*> spare_bitmaps_;
};

}  // namespace shmemlab::sim::observe
