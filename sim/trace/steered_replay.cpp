#include "sim/trace/steered_replay.hpp"

#include "sim/report/findings.hpp"
#include "sim/trace/reading.hpp"

namespace shmemlab::sim::tracing {
namespace {

using trace::Event;
using trace::Kind;
using Role = trace::Actor::Role;

/// A run that leaves more recorded calls unmade than this no longer follows its trace.
constexpr std::size_t most_records_waiting = 256 * kib;

/// Leaves in memory what the recorded atomic did, although it finds something else there.
void force_update(const LiveCall& live) {
  Atomic atomic = live.request.atomic();
  if (atomic.op == AtomicOp::compare_swap) atomic.op = AtomicOp::set;
  const Memory word = word_of(live);
  perform(atomic, word.resident());
  word.changed(atomic.bytes);
}

}  // namespace

SteeredReplay::SteeredReplay(EmulatedJob& its_job, const trace::Input& trace)
    : ReplayScheduler(its_job, trace, ReplayOrder::Callers::program),
      comparison_(job, trace, catalog()),
      threads_(job, trace) {}

SteeredReplay::TrackKey SteeredReplay::key_of(trace::Actor actor) {
  if (actor.role == Role::stream) actor.thread = 0;
  return words_of(actor);
}

void SteeredReplay::pair_up(std::map<TrackKey, Track>::iterator track) {
  auto& [records, arrivals] = track->second;
  while (!records.empty() && !arrivals.empty()) {
    const Event& recorded = records.front()->event;
    const auto match = std::ranges::find_if(
        arrivals, [&](const Arrival* each) { return comparison_.matches(each->own, recorded); });
    if (match == arrivals.end()) {
      if (recorded.actor.role == Role::thread) comparison_.depart(&arrivals[0]->own, &recorded);
      return;
    }
    Arrival& arrival = **match;
    arrivals.erase(match);
    arrival.record = std::move(records.front());
    arrival.record->task = arrival.task;
    records.pop_front();
    --records_waiting_;
    if (arrival.record->due) job.scheduler.wake(*arrival.task);
  }
  if (records.empty() && arrivals.empty()) tracks_.erase(track);
}

void SteeredReplay::introduce(const RecordPointer& record) {
  ends_in_exit_ = ends_in_exit_ || record->event.kind() == Kind::global_exit;
  const auto track = tracks_.try_emplace(key_of(record->event.actor)).first;
  track->second.records.push_back(record);
  if (++records_waiting_ > most_records_waiting + job.scheduler.light_tasks()) report_leftover();
  pair_up(track);
}

bool SteeredReplay::match_thread(const RecordedCall& record) {
  const trace::Actor& actor = record.event.actor;
  const Event& first = tracks_[key_of(actor)].records.front()->event;
  std::vector<Arrival*> alike;
  std::ranges::copy_if(unmatched_, std::back_inserter(alike), [&](const Arrival* each) {
    return each->own.actor.pe == actor.pe && comparison_.matches(each->own, first);
  });
  if (alike.empty() || threads_.is_taken(actor)) return false;
  std::ranges::sort(alike, {}, [](const Arrival* each) { return each->own.actor.thread; });
  Arrival& chosen = *alike[std::min(threads_.count_older_threads(first), alike.size() - 1)];
  threads_.name(chosen.own.actor, actor.thread);
  std::erase(unmatched_, &chosen);
  tracks_[key_of(actor)].arrivals.push_back(&chosen);
  pair_up(tracks_.find(key_of(actor)));
  return true;
}

bool SteeredReplay::find_task_for(const RecordPointer& record) {
  const trace::Actor& actor = record->event.actor;
  const Track& track = tracks_[key_of(actor)];
  if (actor.role == Role::thread && actor.thread != 0 && match_thread(*record)) return true;
  if (!track.arrivals.empty() || job.process(actor.pe).exited) report_leftover();
  return false;
}

void SteeredReplay::lose_order(const RecordedCall& late) {
  if (first_out_of_order_ == 0) first_out_of_order_ = late.event.number;
}

void SteeredReplay::finish() {
  if (ran_to_its_end(input)) return;
  for (const auto& [key, track] : tracks_) {
    for (const Arrival* arrival : track.arrivals) job.scheduler.wake(*arrival->task);
  }
  for (const Arrival* arrival : unmatched_) job.scheduler.wake(*arrival->task);
}

// Past the end of a trace that was cut short, the program runs as it will.
void SteeredReplay::wait_for_record(Arrival& arrival, const Call& call) {
  const std::optional<trace::Actor> actor = threads_.recorded_as(arrival.own.actor);
  if (actor) {
    const auto track = tracks_.try_emplace(key_of(*actor)).first;
    track->second.arrivals.push_back(&arrival);
    pair_up(track);
  } else {
    unmatched_.push_back(&arrival);
  }
  const auto what = [] { return std::string("waiting for its turn in the trace"); };
  while (!arrival.record && (!is_finished() || ran_to_its_end(input)))
    job.scheduler.block({call.name, what});
  if (arrival.record) return;
  std::erase(unmatched_, &arrival);
  if (actor) std::erase(tracks_[key_of(*actor)].arrivals, &arrival);
}

std::optional<trace::Result> SteeredReplay::begin(LiveCall& live, const Call& call,
                                                  const trace::Entry& entry) {
  if (!std::exchange(started_, true)) advance();
  Arrival arrival{comparison_.begin(live, call, entry), live.task};
  if (!ReplayOrder::is_local(entry.request.kind)) wait_for_record(arrival, call);
  const bool is_steered = arrival.record != nullptr;
  const RecordPointer record = is_steered ? arrival.record : std::make_shared<RecordedCall>();
  record->own = std::make_unique<Event>(std::move(arrival.own));
  if (!is_steered) {
    live.replay_state = record;
    return std::nullopt;
  }
  const Event& recorded = record->event;
  comparison_.check_sent(*record->own, recorded);
  const bool agreed = await_step(record, live, call);
  comparison_.stop_if_asked(recorded);
  if (!recorded.ended) return std::nullopt;
  if (recorded.is_condition() || recorded.kind() == Kind::test_lock ||
      recorded.kind() == Kind::test_collective)
    return recorded_result(*record);
  if (agreed) return std::nullopt;
  if (has_changed_word(recorded)) force_update(live);
  return recorded_result(*record);
}

void SteeredReplay::end(LiveCall& live, const trace::Result& result) {
  const RecordPointer record = record_of(live);
  Event& own = *record->own;
  comparison_.end(own, result);
  if (!record->entered) return;
  if (!own.has(trace::Flags::nbi)) comparison_.check_results(own, record->event);
  conclude(*record);
}

void SteeredReplay::report_leftover() {
  const Event* recorded = nullptr;
  const Event* own = unmatched_.empty() ? nullptr : &unmatched_.front()->own;
  for (const auto& [key, track] : tracks_) {
    const Event* waiting = track.arrivals.empty() ? nullptr : &track.arrivals.front()->own;
    if (track.records.empty()) {
      if (recorded == nullptr && waiting != nullptr) own = waiting;
    } else if (recorded == nullptr || track.records.front()->event.number < recorded->number) {
      recorded = &track.records.front()->event;
      own = waiting;
    }
  }
  if (recorded != nullptr || (own != nullptr && !ends_in_exit_)) comparison_.depart(own, recorded);
}

void SteeredReplay::review(Scheduler::Outcome outcome) {
  if (outcome != Scheduler::Outcome::interrupted && !comparison_.has_stopped()) {
    advance();
    report_leftover();
  }
  comparison_.report_stop();
  if (first_out_of_order_ != 0 && job.first_failure && input.notes().status == 0) {
    report({Finding::Kind::warning,
            fmt::format("from event {} on, the run could not keep the trace's order, as when "
                        "threads take a mutex in another; that may be why it fails\n",
                        first_out_of_order_)});
  }
}

}  // namespace shmemlab::sim::tracing
