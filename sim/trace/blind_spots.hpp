// When a replay without the program can trust the race detector. A trace lacks the order that the
// program's own atomics, volatile flags, resets of flags and MPI calls give. So from where a PE may
// have used those, no race is reported until a barrier of all PEs has put everything in order
// again.
#pragma once

#include <unordered_map>
#include <vector>

#include "src/trace/catalog.hpp"
#include "src/trace/notes.hpp"

namespace shmemlab::sim::tracing {

class BlindSpots {
 public:
  BlindSpots(const trace::Notes& notes, const trace::Catalog& catalog);

  void begin(const trace::Event& event);
  void end(const trace::Event& event);
  /// The replay has missed an order that the recorded run may have had.
  static void enter();

 private:
  struct HashOfPlace {
    std::size_t operator()(trace::Place place) const noexcept {
      return hash_of(place.object, place.offset);
    }
  };
  struct PeState {
    std::uint64_t barriers = 0;
    /// In a real trace: until this many barriers have ended, it may poll a word that a peer wrote.
    std::uint64_t may_poll_until = 0;
    /// The value of each flag that the PE's waits and tests last saw.
    std::unordered_map<trace::Place, std::uint64_t, HashOfPlace> last_seen;
  };

  void note_flags_seen(const trace::Event& event);
  [[nodiscard]] bool orders_all(const trace::Event& event) const;

  const trace::Catalog& catalog_;
  bool emulated_;
  bool always_syncs_outside_;
  std::vector<PeState> pes_;
  std::uint64_t barriers_ = 0;
};

}  // namespace shmemlab::sim::tracing
