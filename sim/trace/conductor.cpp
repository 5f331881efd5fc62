#include "sim/trace/conductor.hpp"

#include "sim/runtime/hooks.hpp"
#include "sim/runtime/machine.hpp"
#include "src/replay/payload.hpp"
#include "src/settings/settings.hpp"
#include "src/trace/validity.hpp"

namespace shmemlab::sim::tracing {
namespace {

using trace::Event;
using trace::Kind;

/// How far the clocks of two machines, or of a GPU and its host, may be apart. In nanoseconds.
constexpr std::int64_t clock_error = 2'000'000;
/// The rounds that pollers get before a call is passed over: the first call, and any later one.
constexpr int long_patience = 128;
constexpr int short_patience = 4;

std::uint64_t bits_in(const Part& part, std::size_t index = 0) {
  return peek(word_of(*part.live, index).resident(), part.event.request.bytes);
}

/// A wait or a test reads its own PE's memory, and any other read its peer's.
std::int64_t pe_read_by(const Part& read) {
  return read.event.is_condition() ? static_cast<int>(read.live->me) : read.event.request.peer;
}

/// By what an init has recorded: its PE, the job's size, and its node as a triplet.
bool spans_nodes(const Event& init) {
  return static_cast<std::uint64_t>(trace::triplet_at(init.results, 2).size) != init.results[1];
}

std::uint64_t word_after(const Event& atomic) {
  const std::uint64_t bits = atomic.request.atomic().applied_to(atomic.outcome.digest);
  return peek(&bits, atomic.request.bytes);
}

/// Whether all that a wait or a test has seen has come about, whatever has happened since.
bool is_met(const Part& part) {
  bool met = true;
  replay::for_each_sighting(part.event, [&](std::size_t index, std::uint64_t /*bits*/) {
    met = met && replay::meets(part.event, index, bits_in(part, index));
  });
  return met;
}

bool agrees(const Part& part) {
  const Event& event = part.event;
  if (!part.reads || !event.ended || part.live->target().at.segment == Segment::none) return true;
  if (has_found_word(event)) return bits_in(part) == event.outcome.digest;
  return !event.is_condition() || is_met(part);
}

/// Whether the program needs more than the result: what the result says has happened.
bool needs_its_writer(const Part& part) {
  return part.event.is_condition() ? !is_met(part) : has_changed_word(part.event);
}

}  // namespace

Memory word_of(const LiveCall& live, std::size_t index) {
  return live.world->memory(live.target()) + (index * live.request.bytes);
}

bool has_found_word(const Event& event) {
  return !event.is_collective() && event.has_read() && event.request.blocks == 1 &&
         event.request.bytes <= trace::word_bytes;
}

bool has_changed_word(const Event& event) {
  return event.kind() == Kind::atomic && event.has_read() &&
         word_after(event) != event.outcome.digest;
}

Conductor::Conductor(const trace::Input& trace, Score::Cast cast)
    : input(trace),
      score(trace, cast, [this](const PartPointer& part) { meet(part); }),
      cast_(cast),
      emulated_(trace.description().emulated()),
      clocks_differ_(trace.description().backend == "hip") {
  if (const std::uint64_t lost = input.notes().lost_calls; lost != 0) {
    throw UsageError(
        fmt::format("'{}' lacks {} calls, so it cannot be replayed; record the run "
                    "with a larger {}",
                    input.path(), lost, settings::trace_buffer.name));
  }
  scheduler().in_lull = [](Scheduler::Lull lull) {
    return static_cast<Conductor*>(repeater)->move_on(lull);
  };
}

void Conductor::meet(const PartPointer& part) {
  const Event& event = part->event;
  if (!emulated_ && part->reads && has_changed_word(event))
    open_fetches_.emplace(FoundWord{event.request.peer, event.dest, event.outcome.digest}, part);
  if (!emulated_ && event.kind() == Kind::initialize && event.ended)
    clocks_differ_ = clocks_differ_ || spans_nodes(event);
  introduce(part);
}

void Conductor::cue_part(const PartPointer& part) {
  if (part->entered || part->over) return;
  current_ = part;
  awaits_end_ = false;
  part->due = true;
  if (!std::exchange(part->cued, true)) {
    const Event& event = part->event;
    auto [open, end] =
        open_fetches_.equal_range({event.request.peer, event.dest, event.outcome.digest});
    while (open != end && open->second != part) ++open;
    if (open != end) open_fetches_.erase(open);
    call_for(part);
  }
  if (part->task == nullptr || part->task->state == Task::State::running) return;
  scheduler().wake(*part->task);
  scheduler().prefer(part->task);
}

void Conductor::follow(const Cue& cue) {
  Part& part = *cue.part;
  now_ = cue.when;
  if (cue.what == Cue::What::act) {
    if (!part.cued) cue_part(cue.part);
  } else if (cue.what == Cue::What::land) {
    part.may_land = true;
    if (part.held) land(part);
  } else if (!part.over) {
    current_ = cue.part;
    awaits_end_ = true;
  }
}

bool Conductor::resolve_doubt(std::int64_t time) {
  const auto resolved = std::ranges::find_if(doubts_, [&](const Doubt& doubt) {
    return doubt.deadline < time || agrees(*doubt.read) || !needs_its_writer(*doubt.read);
  });
  if (resolved == doubts_.end()) return false;
  const PartPointer read = std::move(resolved->read);
  doubts_.erase(resolved);
  read->given_up = true;
  cue_part(read);
  return true;
}

void Conductor::advance() {
  if (acting_ != nullptr || std::exchange(advancing_, true)) return;
  while (!current_) {
    if (!urgent_.empty()) {
      const PartPointer part = std::move(urgent_.back());
      urgent_.pop_back();
      cue_part(part);
      continue;
    }
    if (!next_) next_ = score.next();
    if (resolve_doubt(next_ ? next_->when.time : INT64_MAX)) continue;
    if (!next_) {
      if (!std::exchange(finished_, true)) finish();
      break;
    }
    follow(*std::exchange(next_, std::nullopt));
  }
  idle_rounds_ = busy_spells_ = 0;
  advancing_ = false;
}

void Conductor::release(const Part& part) {
  if (current_.get() == &part) current_.reset();
  advance();
}

void Conductor::conclude(Part& part) {
  part.over = true;
  part.task = nullptr;
  if (acting_ == &part) {
    acting_ = nullptr;
    for (Task* task : std::exchange(behind_, {})) scheduler().wake(*task);
  }
  release(part);
}

bool Conductor::move_on(Scheduler::Lull lull) {
  using enum Scheduler::Lull;
  if (acting_ != nullptr || (lull == busy && ++busy_spells_ < 2)) return false;
  if (!stalled_.empty()) {
    for (const PartPointer& part : std::exchange(stalled_, {})) {
      part->due = true;
      scheduler().wake(*part->task);
    }
    return true;
  }
  if (!current_) return false;
  if (current_->task == nullptr && find_task_for(current_)) return true;
  // A poller may be in a loop that ends by itself, and make the call after it.
  if (lull == idle && doubts_.empty() && scheduler().has_pollers() &&
      ++idle_rounds_ < (has_passed_over_ ? short_patience : long_patience))
    return false;
  has_passed_over_ = true;
  lose_order(*current_);
  release(*current_);
  return true;
}

bool Conductor::holds(LiveCall& live, backend::Endpoint& endpoint,
                      FunctionRef<void(Transfer&)> describe) {
  const PartPointer part = part_of(live);
  if (!part) return false;
  const bool at_once =
      part->may_land || part->reads || machine().options.delivery == Delivery::eager;
  describe(part->held.emplace());
  part->endpoint = &endpoint;
  if (at_once) {
    land(*part);
  } else {
    held_[&endpoint].emplace(part->event.number, part);
  }
  return true;
}

void Conductor::land(Part& part) {
  const auto kept = held_[part.endpoint].extract(part.event.number);
  prepare_landing(part);
  while (!part.held->done()) part.held->land_rest();
  part.held.reset();
  for (Task* task : std::exchange(part.completers, {})) scheduler().wake(*task);
}

void Conductor::complete(const backend::Endpoint& endpoint) {
  const auto held = held_.find(&endpoint);
  if (held == held_.end() || held->second.empty()) return;
  // A quiet has its cue at its end, when all that it waited for has landed.
  const Part* brief = acting_ != nullptr ? acting_ : current_.get();
  if (brief != nullptr && brief->task == running_task && !brief->lasts) return;
  const auto what = [] { return std::string("waiting for operations that the trace lands later"); };
  const std::uint64_t last = held->second.rbegin()->first;
  for (auto& parts = held->second; !parts.empty() && parts.begin()->first <= last;) {
    const PartPointer part = parts.begin()->second;
    if (emulated_) {
      part->completers.push_back(running_task);
      scheduler().block({"a quiet", what});
    } else {
      land(*part);
    }
  }
}

bool Conductor::land_writes_for(const Part& read) {
  const Event& wanted = read.event;
  const std::int64_t owner = pe_read_by(read);
  const auto touches = [&](trace::Place place, std::size_t bytes) {
    const trace::Place from = wanted.remote();
    return place.object == from.object && from.offset < place.offset + bytes &&
           place.offset < from.offset + wanted.request.shape().bytes();
  };
  std::map<std::uint64_t, PartPointer> writes;
  for (const auto& [endpoint, parts] : held_) {
    for (const auto& [number, part] : parts) {
      const Event& write = part->event;
      const Shape shape = write.request.shape();
      if (write.kind() != Kind::get && write.request.peer == owner &&
          (touches(write.dest, shape.dest_extent()) || touches(write.signal, trace::word_bytes)))
        writes.emplace(number, part);
    }
  }
  return std::ranges::any_of(writes, [&](const auto& write) {
    land(*write.second);
    return agrees(read);
  });
}

// Several may have found the same value, as those that take a free lock do. Then one is believed
// only if it leaves what the read has found.
PartPointer Conductor::fetch_before(const Part& read) const {
  const Event& wanted = read.event;
  if (!has_found_word(wanted)) return nullptr;
  const std::int64_t owner = pe_read_by(read);
  PartPointer likely;
  const auto [first, end] = open_fetches_.equal_range({owner, wanted.remote(), bits_in(read)});
  for (auto open = first; open != end; ++open) {
    const Event& fetch = open->second->event;
    if (fetch.begun.order > now_.order) continue;
    if (word_after(fetch) == wanted.outcome.digest) return open->second;
    if (!likely && (fetch.request.atomic().op == AtomicOp::add || has_changed_word(wanted)))
      likely = open->second;
  }
  return likely;
}

bool Conductor::put_off(const PartPointer& read) {
  const PartPointer earlier = emulated_ ? nullptr : fetch_before(*read);
  if (earlier) {
    urgent_.insert(urgent_.end(), {read, earlier});
  } else if (cast_ == Score::Cast::program && !std::exchange(read->stalled, true)) {
    // The value may come from a store of the program's own, so all go as far as they can.
    read->due = false;
    stalled_.push_back(read);
    return true;
  } else if (clocks_differ_ && needs_its_writer(*read)) {
    doubts_.push_back({read, read->event.ended.value_or(now_).time + clock_error});
  } else {
    return false;
  }
  read->due = false;
  release(*read);
  return true;
}

bool Conductor::pass_gate(const PartPointer& part, LiveCall& live, const Call& call) {
  part->task = running_task;
  part->live = &live;
  live.script = part;
  const auto what = [&] {
    return fmt::format("waiting for its turn, as event {}", part->event.number);
  };
  bool agreed = false;
  do {
    while (!part->due || acting_ != nullptr) {
      if (part->due) behind_.push_back(running_task);
      scheduler().block({call.name, what});
    }
    agreed = agrees(*part) || (!emulated_ && land_writes_for(*part));
  } while (!agreed && !part->given_up && put_off(part));
  part->entered = true;
  if (!part->lasts) acting_ = part.get();
  if (part->lasts && !awaits_end_) release(*part);
  return agreed;
}

// The nodes decide TEAM_SHARED and where `shmem_ptr` is null.
std::optional<Triplet> Conductor::recorded_node(const LiveCall& init) {
  const PartPointer part = part_of(init);
  if (!part || !part->event.ended) return std::nullopt;
  return trace::triplet_at(part->event.results, 2);
}

}  // namespace shmemlab::sim::tracing
