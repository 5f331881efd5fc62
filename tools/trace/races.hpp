// Finds the accesses of a run's races among the calls of its trace.
#pragma once

#include <map>

#include "src/findings/finding.hpp"
#include "src/trace/catalog.hpp"
#include "src/trace/event.hpp"

namespace shmemlab::trace::inspect {

class RaceLocator {
 public:
  /// How the call that is found relates to the access.
  enum class Relation : std::uint8_t { none, after, inside, same };

  struct Location {
    std::size_t finding = 0;  ///< An index of the trace's findings.
    const Finding::Access* access = nullptr;
    Moment moment;
    /// A trace has no loads and stores, so those get the call before them, or their kernel.
    Relation relation = Relation::none;
    std::uint64_t event = 0;
    Actor caller;
    std::uint32_t site = 0;
    std::uint64_t ordinal = 0;  ///< From 1, among that caller's calls from that site.
    /// How well the event fits the access. A later one that fits as well replaces it.
    int fit = 0;
  };

  /// The findings must outlive it.
  explicit RaceLocator(const std::vector<Finding>& findings);

  /// Events must come in order.
  void add(const Catalog& catalog, const Event& event);

  [[nodiscard]] const std::vector<Location>& locations() const { return locations_; }
  /// How many calls the location's caller makes from its site in all.
  [[nodiscard]] std::uint64_t calls_like(const Location& location) const;
  [[nodiscard]] bool refers_to(std::uint64_t event) const;

 private:
  std::vector<Location> locations_;
  std::map<std::pair<Actor, std::uint32_t>, std::uint64_t> calls_;  ///< Of the PEs that race.
};

}  // namespace shmemlab::trace::inspect
