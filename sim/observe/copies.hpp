// Carries unwritten memory through copies: to copy it is no use of it, but to use the copy is.
#pragma once

#include <array>
#include <vector>

#include "sim/check/detector.hpp"
#include "sim/observe/elements.hpp"
#include "sim/observe/objects.hpp"

namespace shmemlab::sim::observe {

class Accesses;

/// Whether every write is seen, so that memory without one is unwritten.
bool sees_all_writes();

class Copies {
 public:
  Copies(check::Detector& detector, Accesses& accesses)
      : detector_(detector), accesses_(accesses) {}

  [[nodiscard]] bool may_be_unwritten(const Object& object) const {
    return (object.starts_unwritten() || fills_ != 0) && sees_all_writes();
  }
  /// While it stays the same, written memory stays written.
  [[nodiscard]] std::uint64_t fills() const { return fills_; }

  check::Holes holes_in(const check::Span& source);
  /// Once the detector knows of the write of `dest`.
  void fill(const check::Span& dest, const check::Holes& holes);

  // For the program's own copies; see abi::copies_value. The elements are given by the detector's
  // addresses, and `lane` is that of the first.

  /// The loaded elements hold unwritten bytes.
  void note_source(const abi::AccessSite& site, const Elements& loaded, unsigned lane);
  /// While it holds, every copy's load and every store must come through a hook.
  [[nodiscard]] bool awaits_store() const { return lanes_ != 0; }
  /// Call it for each load that is copied, before note_source().
  void begin_load(const abi::AccessSite& site) {
    if (&site != site_) lanes_ = 0;
  }
  /// As fill(), for the store that follows the load. `write` tells the detector of it.
  void store(const Elements& stored, unsigned lane, FunctionRef<void()> write);
  /// These lanes store in memory that is not checked.
  void drop(const Elements& stored, unsigned lane) { lanes_ &= ~stored.lane_mask(lane); }

  /// See abi::CheckHooks::variables_end.
  void end_variables(check::Address first, check::Address end);

 private:
  check::Detector& detector_;
  Accesses& accesses_;
  std::uint64_t fills_ = 0;
  const abi::AccessSite* site_ = nullptr;
  abi::Lanes lanes_ = 0;
  std::array<Elements, abi::most_lanes> sources_;  ///< For `lanes_`. A host thread is lane 0.
  std::vector<check::Span> on_stacks_;
};

}  // namespace shmemlab::sim::observe
