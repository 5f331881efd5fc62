// The totals of a trace, for `stats` and the report.
#pragma once

#include <map>

#include "tools/trace/pass.hpp"
#include "tools/trace/races.hpp"
#include "tools/trace/traffic.hpp"

namespace shmemlab::trace::inspect {

/// A duration, in nanoseconds and in steps.
struct Span {
  std::uint64_t time = 0;
  std::uint64_t steps = 0;

  void add(Span more) {
    *this = {saturating_add(time, more.time), saturating_add(steps, more.steps)};
  }
  friend auto operator<=>(const Span&, const Span&) = default;
};

inline Span span_between(Moment first, Moment last) {
  return {static_cast<std::uint64_t>(last.time - first.time), last.order - first.order};
}

struct Tally {
  std::uint64_t calls = 0;
  std::uint64_t bytes = 0;
  Span spent;  ///< Summed over callers. A call that never returned lasts to the end of the run.
};

struct SiteTally : Tally {
  Kind kind{};
  bool waits = false;
  Span longest;
  std::uint64_t longest_event = 0;
};

struct PeTally {
  std::uint64_t calls = 0;
  /// `sent` and `received` count the bytes of all PEs' one-sided calls.
  std::uint64_t sent = 0;
  std::uint64_t received = 0;
  Span waited;
};

/// The calls at one site that never returned.
struct Unfinished {
  std::uint64_t calls = 0;
  std::uint64_t first_event = 0;
  std::vector<int> pes;  ///< In rising order.
};

class Summary {
 public:
  explicit Summary(const OpenTrace& its_trace);

  [[nodiscard]] const Catalog& catalog() const { return pass_.catalog(); }
  /// The length of the run, or of as much of it as the filter needed.
  [[nodiscard]] Moment length() const { return pass_.latest(); }

  const OpenTrace& trace;
  std::uint64_t calls = 0;
  std::array<Tally, kind_count> kinds;
  std::vector<SiteTally> sites;  ///< `sites` and `teams` are indexed as in the catalog.
  std::vector<Tally> teams;      ///< Counts the calls that all members make.
  std::vector<PeTally> pes;
  /// Puts and gets, by the least power of two that holds their bytes.
  std::array<Tally, 64> sizes;
  Traffic traffic;
  std::map<std::uint32_t, Unfinished> unfinished;  ///< By site.
  RaceLocator races;

 private:
  /// What add() needs of an event. A call that never returns is kept as this until the run's length
  /// is known.
  struct TalliedCall {
    std::uint64_t number;
    std::uint64_t bytes;
    Moment begun;
    std::uint32_t site;
    std::uint32_t team;
    int pe;
    Kind kind;
    bool waits;
  };

  void add(const TalliedCall& call, Moment end);
  void add_transfer(const Event& event, std::uint64_t bytes);

  Pass pass_;
};

}  // namespace shmemlab::trace::inspect
