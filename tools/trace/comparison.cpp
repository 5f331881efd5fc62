#include "tools/trace/comparison.hpp"

#include <algorithm>
#include <bit>
#include <list>

#include "tools/trace/classify.hpp"

namespace shmemlab::trace::inspect {
namespace {

using Of = Difference::Of;
constexpr std::uint64_t never = UINT64_MAX;

std::uint64_t hash_of_text(std::string_view text) { return checksum(text.data(), text.size()); }

std::uint64_t hash_of_fields(const std::vector<Field>& fields) {
  std::uint64_t hash = 0;
  for (const Field& field : fields)
    hash = hash_of(hash, hash_of_text(field.name), hash_of_text(field.text));
  return hash;
}

bool same_record(const Catalog& in_a, const Event& a, const Catalog& in_b, const Event& b) {
  const auto same_place = [&](Place Event::* place) {
    return (a.*place).offset == (b.*place).offset &&
           in_a.objects[(a.*place).object].name == in_b.objects[(b.*place).object].name;
  };
  using RequestWords = std::array<std::uint64_t, request_words>;
  return a.actor == b.actor &&
         std::bit_cast<RequestWords>(a.request) == std::bit_cast<RequestWords>(b.request) &&
         a.list == b.list && a.ended.has_value() == b.ended.has_value() &&
         a.outcome.result == b.outcome.result && a.outcome.digest == b.outcome.digest &&
         a.results == b.results && in_a.sites[a.site].call == in_b.sites[b.site].call &&
         in_a.sites[a.site].place == in_b.sites[b.site].place &&
         in_a.teams[a.team].members == in_b.teams[b.team].members && same_place(&Event::dest) &&
         same_place(&Event::source) && same_place(&Event::signal);
}

bool same_moments(Clock clock, const Event& a, const Event& b) {
  const auto readings = [&](const Event& event) {
    return std::array{reading_of(clock, event.begun),
                      event.ended ? reading_of(clock, *event.ended) : never,
                      event.delivered ? reading_of(clock, *event.delivered) : never};
  };
  return readings(a) == readings(b);
}

}  // namespace

struct ActorHash {
  std::uint64_t operator()(const Actor& actor) const {
    return hash_of(actor.pe, actor.role, actor.thread, actor.block);
  }
};

/// A difference, and the step at which it shows in each trace. A cause shows before its effects.
struct Mismatch {
  Difference difference;
  Both<std::uint64_t> steps{never, never};

  [[nodiscard]] bool precedes(const Mismatch& other) const {
    for (std::size_t side = 0; side < 2; ++side) {
      if (steps[side] != never && other.steps[side] != never)
        return steps[side] < other.steps[side];
    }
    return std::ranges::min(steps) < std::ranges::min(other.steps);
  }
};

/// The first difference of each sort. Steps compare only within a trace, so those that show in
/// different traces are kept apart until the end.
struct Mismatches {
  std::optional<Mismatch> in_both;
  Both<std::optional<Mismatch>> in_one;
  std::optional<Mismatch> of_source;  ///< The same call, from another line.
};

namespace {

void keep_first(std::optional<Mismatch>& first, const std::optional<Mismatch>& another) {
  if (another && (!first || another->precedes(*first))) first = another;
}

}  // namespace

/// Pairs each caller's calls in one trace with its calls in the other, for the callers whose hash
/// leaves `remainder` when it is divided by `shares`.
class TraceComparison::Matching {
 public:
  Matching(const TraceComparison& whole, std::uint64_t shares, std::uint64_t remainder)
      : whole_(whole), shares_(shares), remainder_(remainder) {}

  /// Returns false if too many calls wait for their partners.
  bool run();

  Mismatches mismatches;

 private:
  struct Fingerprint {
    std::uint64_t event;
    std::uint64_t begun;
    std::uint64_t ended;
    std::uint64_t call;
    std::uint64_t arguments;
    std::uint64_t results;
    std::uint64_t place;  ///< Zero if it is not known.
  };
  /// A caller's calls that have been read from one trace and not yet from the other.
  struct Backlog {
    std::size_t side = 0;
    std::list<Fingerprint> calls;
  };

  void add(std::size_t side, const Catalog& catalog, const Event& event);
  void compare(const Actor& actor, const Fingerprint& a, const Fingerprint& b);
  void note(const Mismatch& mismatch);
  /// Whether no call that is still to be paired can show an earlier difference.
  [[nodiscard]] bool is_settled() const;

  const TraceComparison& whole_;
  std::uint64_t shares_;
  std::uint64_t remainder_;
  std::unordered_map<Actor, Backlog, ActorHash> backlogs_;
  Both<std::size_t> waiting_{};
  Both<std::uint64_t> reached_{};  ///< A step; `never` after the last event.
};

bool TraceComparison::Matching::run() {
  constexpr std::size_t most_waiting = 512 * kib;
  Both<Pass> passes{Pass(*whole_.traces_[0], "comparing callers with"),
                    Pass(*whole_.traces_[1], "")};
  for (std::uint64_t turn = 1; reached_ != Both<std::uint64_t>{never, never}; ++turn) {
    const bool second = reached_[0] == never || (reached_[1] != never && waiting_[0] > waiting_[1]);
    const std::size_t side = second ? 1 : 0;
    const Event* event = passes[side].next();
    reached_[side] = event != nullptr ? event->begun.order : never;
    if (event != nullptr && whole_.counts(*event) &&
        ActorHash{}(event->actor) % shares_ == remainder_)
      add(side, passes[side].catalog(), *event);
    if (waiting_[0] + waiting_[1] > most_waiting) return is_settled();
    if (turn % most_waiting == 0 && is_settled()) return true;
  }
  for (const auto& [actor, backlog] : backlogs_) {
    Mismatch extra{{Of::call, actor}};
    extra.difference.events[backlog.side] = backlog.calls.front().event;
    extra.steps[backlog.side] = backlog.calls.front().begun;
    note(extra);
  }
  return true;
}

bool TraceComparison::Matching::is_settled() const {
  if (!mismatches.in_both) return false;
  const Both<std::uint64_t> steps = mismatches.in_both->steps;
  return reached_[0] > steps[0] && reached_[1] > steps[1] &&
         std::ranges::all_of(backlogs_, [&](const auto& entry) {
           return entry.second.calls.front().begun > steps[entry.second.side];
         });
}

void TraceComparison::Matching::add(std::size_t side, const Catalog& catalog, const Event& event) {
  const auto entry = backlogs_.try_emplace(event.actor, Backlog{side}).first;
  Backlog& backlog = entry->second;
  // Once the other trace has ended, only a caller's first extra call matters.
  if (backlog.side == side && !backlog.calls.empty() && reached_[1 - side] == never) return;
  const Site& site = catalog.sites[event.site];
  const Fingerprint call{event.number,
                         event.begun.order,
                         event.ended ? event.ended->order : never,
                         hash_of(event.kind(), hash_of_text(site.call)),
                         hash_of_fields(whole_.arguments(catalog, event)),
                         hash_of_fields(whole_.results(catalog, event)),
                         site.place.empty() ? 0 : hash_of_text(site.place)};
  if (backlog.side == side) {
    backlog.calls.push_back(call);
    ++waiting_[side];
    return;
  }
  const Fingerprint& partner = backlog.calls.front();
  compare(event.actor, side == 0 ? call : partner, side == 0 ? partner : call);
  --waiting_[backlog.side];
  backlog.calls.pop_front();
  if (backlog.calls.empty()) backlogs_.erase(entry);
}

void TraceComparison::Matching::compare(const Actor& actor, const Fingerprint& a,
                                        const Fingerprint& b) {
  const auto mismatch = [&](Of what, std::uint64_t Fingerprint::* step) {
    return Mismatch{{what, actor, {a.event, b.event}}, {a.*step, b.*step}};
  };
  if (a.call != b.call) return note(mismatch(Of::call, &Fingerprint::begun));
  if (a.arguments != b.arguments) return note(mismatch(Of::arguments, &Fingerprint::begun));
  if (a.results != b.results || (a.ended == never) != (b.ended == never))
    return note(mismatch(Of::result, &Fingerprint::ended));
  if (a.place != b.place && a.place != 0 && b.place != 0)
    keep_first(mismatches.of_source, mismatch(Of::source, &Fingerprint::begun));
}

void TraceComparison::Matching::note(const Mismatch& mismatch) {
  if (mismatch.steps[1] == never) return keep_first(mismatches.in_one[0], mismatch);
  if (mismatch.steps[0] == never) return keep_first(mismatches.in_one[1], mismatch);
  keep_first(mismatches.in_both, mismatch);
}

TraceComparison::TraceComparison(const OpenTrace& a, const OpenTrace& b, Ignored ignored)
    : traces_{&a, &b},
      ignored_(ignored),
      has_kernels_(a.description().backend != "hip" && b.description().backend != "hip") {
  if (!compare_in_step()) compare_callers();
}

bool TraceComparison::counts(const Event& event) const {
  return !is_idle_poll(event) && (has_kernels_ || event.kind() != Kind::kernel);
}

std::vector<Field> TraceComparison::arguments(const Catalog& catalog, const Event& event) const {
  std::vector<Field> fields = arguments_of(catalog, event);
  if (ignored_.payloads) std::erase_if(fields, is_payload);
  return fields;
}

std::vector<Field> TraceComparison::results(const Catalog& catalog, const Event& event) const {
  if (ignored_.results) return {};
  std::vector<Field> fields = results_of(catalog, event);
  if (ignored_.payloads) std::erase_if(fields, is_payload);
  return fields;
}

bool TraceComparison::compare_in_step() {
  Pass first(*traces_[0], "comparing with");
  Pass second(*traces_[1], "");
  bool same_records = true;
  std::optional<Difference> in_callers;
  std::optional<Difference> in_steps;
  std::optional<Difference> in_times;
  while (!in_callers) {
    const Event* a = first.next();
    const Event* b = second.next();
    if (a == nullptr && b == nullptr) break;
    const auto here = [&](Of what) {
      return Difference{what, {}, {a != nullptr ? a->number : 0, b != nullptr ? b->number : 0}};
    };
    if (a == nullptr || b == nullptr || a->actor != b->actor || a->kind() != b->kind() ||
        is_idle_poll(*a) != is_idle_poll(*b)) {
      in_callers = here(Of::order);
      continue;
    }
    same_records = same_records && same_record(first.catalog(), *a, second.catalog(), *b);
    // Steps count the calls that a filter drops too.
    if (!in_steps && !traces_[0]->filter.is_set() && !same_moments(Clock::order, *a, *b))
      in_steps = here(Of::order);
    if (!in_times && !same_moments(Clock::time, *a, *b)) in_times = here(Of::timing);
  }
  if (!ignored_.order) {
    of_circumstance = in_callers ? in_callers : in_steps;
    if (!of_circumstance && !ignored_.timing) of_circumstance = in_times;
  }
  return same_records && !in_callers;
}

// If the runs are far out of step, it takes the callers in shares, to bound its memory.
void TraceComparison::compare_callers() {
  Mismatches all;
  std::vector<std::pair<std::uint64_t, std::uint64_t>> shares{{1, 0}};
  while (!shares.empty()) {
    const auto [count, remainder] = shares.back();
    shares.pop_back();
    Matching matching(*this, count, remainder);
    if (!matching.run()) {
      shares.insert(shares.end(), {{2 * count, remainder}, {2 * count, remainder + count}});
      continue;
    }
    const Mismatches& found = matching.mismatches;
    keep_first(all.in_both, found.in_both);
    for (std::size_t side = 0; side < 2; ++side) keep_first(all.in_one[side], found.in_one[side]);
    keep_first(all.of_source, found.of_source);
  }
  std::optional<Mismatch> first = all.in_both;
  for (const auto& mismatch : all.in_one) keep_first(first, mismatch);
  if (first) of_behaviour = first->difference;
  if (all.of_source && !ignored_.source) of_circumstance = all.of_source->difference;
}

}  // namespace shmemlab::trace::inspect
