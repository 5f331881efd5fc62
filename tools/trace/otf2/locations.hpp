// The events of an OTF2 archive's locations. A site is the region of the same number. Window 0
// spans all PEs and takes the one-sided calls, and each team that has collectives has a window of
// its own.
#pragma once

#include <otf2/otf2.h>

#include <memory>
#include <queue>

#include "tools/trace/otf2/spool.hpp"

namespace shmemlab::trace::inspect {

/// The attribute of an Enter that holds its event's number.
inline constexpr OTF2_AttributeRef event_attribute = 0;

class LocationWriter {
 public:
  /// A call that never returned is left at `end_of_run`.
  LocationWriter(OTF2_Archive* archive, OTF2_LocationRef location, std::uint64_t end_of_run);

  void add(const SpooledCall& call);
  /// Returns the number of records.
  std::uint64_t close();

 private:
  /// An operation that takes effect after its call has returned.
  struct Completion {
    std::uint64_t time;
    std::uint64_t number;
    bool is_remote;

    friend auto operator<=>(const Completion&, const Completion&) = default;
  };

  /// Writes the completions up to that time, and returns it.
  std::uint64_t reach(std::uint64_t time);
  void add_one_sided(const SpooledCall& call, std::uint64_t end);
  void add_lock(const SpooledCall& call, std::uint64_t end);

  OTF2_Archive* archive_;
  OTF2_EvtWriter* writer_;
  std::unique_ptr<OTF2_AttributeList, OTF2_ErrorCode (*)(OTF2_AttributeList*)> attributes_;
  std::uint64_t end_of_run_;
  std::priority_queue<Completion, std::vector<Completion>, std::greater<>> completions_;
};

}  // namespace shmemlab::trace::inspect
