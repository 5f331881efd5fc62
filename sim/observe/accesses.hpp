// The program's plain loads and stores, on their way to the detector.
//
// The accesses that one place in the code makes at even distances are a sweep; see abi::AccessSite.
// Only the first calls a hook, which finds how far the rest may go without leaving their object or
// meeting unwritten memory. The detector gets them as one span when the sweep breaks off, or when
// anything else happens.
#pragma once

#include <deque>
#include <vector>

#include "sim/observe/objects.hpp"
#include "sim/observe/shared_reads.hpp"

namespace shmemlab::sim::observe {

inline const std::byte* pointer_in(std::uint64_t key) {
  return reinterpret_cast<const std::byte*>(
      key & ((std::uint64_t{1} << abi::AccessSite::silent_bit) - 1));
}

class Accesses {
 public:
  Accesses(check::Detector& detector, Objects& objects)
      : shared(detector), detector_(detector), objects_(objects) {}

  // These stand for the hooks of abi::CheckHooks. `code` is their caller.
  void add_to_sweep(abi::AccessSite& site, const void* code, std::uint64_t key, const void* base);
  void add_run(abi::AccessSite& site, const void* code, const Elements& run, const void* base,
               unsigned first_lane, std::uint64_t silent);
  /// A quick way for the usual read of shared memory. Returns false if it needs add_run().
  [[gnu::always_inline]] bool list_run(const abi::AccessSite& site, const Task& task,
                                       const Elements& run, const void* base, unsigned first_lane) {
    const gpu::Wave& wave = *task.wave;
    SharedReads::Variable* variable = shared.variable_at(*wave.group, run.lowest(), run.extent());
    if (variable == nullptr || site.state == nullptr || (site.flags & abi::writes_bytes) != 0 ||
        !variable->can_list(run) ||
        address_of(base) - address_of(variable->memory) > variable->bytes)
      return false;
    // A whole record would be copied through the stack, which takes longer than all the rest.
    SharedReads::Read& read = variable->reads.emplace_back();
    read.site = &static_cast<const Sweep*>(site.state)->where;
    read.elements.first = run.first;
    read.elements.bytes = run.bytes;
    read.elements.count = run.count;
    read.elements.stride = run.stride;
    read.elements.by_lanes = true;
    read.lane = first_lane;
    read.wave = wave.number;
    read.tick = detector_.tick_of_read(check::Actor{task.observed_as});
    return true;
  }
  /// One access, at once. `flags` are abi::AccessFlags.
  void add(const check::Site& where, const void* pointer, std::size_t bytes, unsigned flags,
           Origin origin = {});

  /// Checks an access that another event will tell the detector of, and returns its object.
  Object admit(const check::Site& where, const void* pointer, std::size_t bytes, unsigned flags,
               Origin origin = {});
  /// Reports a use of a word that nothing has written.
  void check_written(const check::Site& where, check::Address address, std::size_t bytes);

  void end_sweeps() {
    if (!open_.empty()) end_open_sweeps();
  }

  SharedReads shared;

 private:
  struct Sweep {
    abi::AccessSite* site = nullptr;
    check::Site where;
    check::Actor actor{};
    std::uint64_t first_key = 0;
    std::uint64_t last_key = 0;
    std::uint64_t last_step = 0;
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
  };

  Sweep& sweep_of(abi::AccessSite& site, const void* code);
  const Object& object_of(Sweep& sweep, const Elements& elements, const void* base, unsigned lane);
  std::size_t count_written(Sweep& sweep, const Elements& elements, unsigned lane, bool reports);
  void report_if_unwritten(const check::Site& where, const Object& object, const void* pointer,
                           std::size_t bytes);
  void send(const Sweep& sweep, const Elements& elements, unsigned lane, bool silent);
  void end(Sweep& sweep);
  void end_open_sweeps();

  check::Detector& detector_;
  Objects& objects_;
  std::deque<Sweep> sweeps_;
  std::vector<Sweep*> open_;
};

/// Whether every write is seen, so that memory without one is unwritten.
bool sees_all_writes();

}  // namespace shmemlab::sim::observe
