// Carries unwritten memory through copies: to copy it is no use of it, but to use the copy is.
#pragma once

#include <array>
#include <boost/icl/interval_map.hpp>
#include <boost/icl/interval_set.hpp>
#include <optional>

#include "sim/check/detector.hpp"
#include "sim/observe/elements.hpp"
#include "sim/observe/objects.hpp"

namespace shmemlab::sim::observe {

class Accesses;

/// Whether every write is seen, so that memory without one is unwritten.
bool sees_all_writes();
bool is_zero(const void* memory, check::Hole part);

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
  /// As holes_in(), for memory that the running task can read. A library may have written some
  /// unseen, and those are left out if they are no longer zero, as unwritten memory is.
  check::Holes holes_at(const Object& object, const void* pointer, std::size_t bytes);
  /// Once the detector knows of the write of `dest`. `source` is empty if it is not known.
  void fill(const check::Span& dest, const check::Holes& holes, const check::Span& source = {});
  /// The byte that nothing has written, and of which this unwritten one is a copy, or which it is.
  /// Empty if that is not known.
  [[nodiscard]] std::optional<check::Address> original_of(check::Address address) const;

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
  void note_originals(const check::Span& dest, const check::Span& source);

  check::Detector& detector_;
  Accesses& accesses_;
  std::uint64_t fills_ = 0;
  const abi::AccessSite* site_ = nullptr;
  abi::Lanes lanes_ = 0;
  std::array<Elements, abi::most_lanes> sources_;  ///< For `lanes_`. A host thread is lane 0.
  /// What has been filled, and may be a local variable.
  boost::icl::interval_set<check::Address> on_stacks_;
  /// For what has been filled, the distance to its originals.
  boost::icl::interval_map<check::Address, check::Address, boost::icl::partial_enricher> originals_;
};

}  // namespace shmemlab::sim::observe
