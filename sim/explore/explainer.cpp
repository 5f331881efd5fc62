#include "sim/explore/explainer.hpp"

#include <algorithm>

#include "sim/explore/watchpoint.hpp"
#include "sim/machine/emulated_job.hpp"

namespace shmemlab::sim::explore {
namespace {

constexpr std::size_t most_notes = 8;
constexpr std::size_t events_kept = 200;
/// Putting a step into words is slow, so longer runs get no timeline.
constexpr std::uint64_t longest_timeline = 2000;

/// The range, or none if protecting its pages would disturb the emulator.
Strided<std::byte*> watchable(const Transfer::Range& range) {
  const Image& image = this_job().image;
  const std::optional<Image::Location> found = image.find(range.first.address);
  if (range.first.process == nullptr || image.swapped().covers(range.first.address) ||
      (found && !found->object.writable)) {
    return {};
  }
  return {range.first.address, range.block_bytes, range.blocks, range.stride};
}

}  // namespace

Explainer::Explainer(const Schedule& schedule, Exchange& exchange)
    : exchange_(exchange),
      old_suspects_(exchange.suspects.all().begin(), exchange.suspects.all().end()) {
  for (const Deviation& deviation : schedule.deviations) {
    if (deviation.is_delay()) delays_.insert(deviation.at);
  }
}

void Explainer::delayed(const Actor& actor) {
  if (actor.is_operation()) return note_operation(actor);
  if (!takes_delays()) return;
  const ThreadPosition& stop = stops_[actor.id];
  const std::string who = name_actor(*actor.ready_tasks.front());
  notes_.emplace_back(actor.id, !stop.place.empty()
                                    ? fmt::format("{} was held up {}", stop.who, stop.inside())
                                    : who + (actor.steps == 0 ? " began late" : " was held up"));
}

void Explainer::note_operation(const Actor& operation) {
  const auto is_its_own = [&](const Note& note) {
    return note.actor == operation.id && collects(note);
  };
  if (!takes_delays() || std::ranges::any_of(notes_, is_its_own)) return;
  const Transfer& transfer = operation.op->transfer;
  Note& note = notes_.emplace_back(operation.id, name_operation(*operation.op));
  if (transfer.torn()) note.subject += " landed in pieces: the rest";
  note.target = static_cast<std::uint32_t>(transfer.destination().first.process->rank);
  watch(note, watchable(transfer.missing()), false);
  watch(note, watchable(transfer.source()), true);
}

void Explainer::watch(Note& note, const Strided<std::byte*>& bytes, bool is_source) {
  watchpoint::set(
      &note, {bytes.first, bytes.extent()}, [=, this, &note](const watchpoint::Access& access) {
        const bool writes = access.writes;
        if (!note.access.empty()) return true;
        const std::size_t offset = address_of(access.address) - address_of(bytes.first);
        if (!bytes.dense() && offset % std::max<std::size_t>(bytes.stride, 1) >= bytes.block_bytes)
          return false;
        const PendingOp* delivering = this_job().network.delivering();
        if ((is_source && !writes) || (delivering != nullptr && !(writes && note.is_delay)))
          return false;
        const char* what =
            is_source ? "overwrote its source" : (writes ? "wrote there" : "read it");
        if (delivering != nullptr) {
          note.access = fmt::format("{} {}", name_operation(*delivering), what);
        } else if (task_ != nullptr) {
          const ThreadPosition here = position_of(*task_);
          // A wait is meant to see the old value.
          if (here.call.find("wait") != std::string::npos) return false;
          if (!here.place.empty())
            note.access = fmt::format("{} {} {}", here.who, what, here.inside());
        }
        return !note.access.empty();
      });
}

void Explainer::watch_suspects() {
  for (const Suspect& suspect : old_suspects_) {
    if (suspect.from_step != exchange_.tally.steps) continue;
    watch(notes_.emplace_back(Note{.actor = suspect.operation, .is_delay = false}), suspect.bytes,
          false);
  }
}

// A put may come too late without any delay of its own: its target reads before it is even issued.
// A second run watches its destination to find out.
void Explainer::suspect(const Actor& operation) {
  constexpr std::size_t most_kept = 256;
  const Transfer::Range dest = operation.op->transfer.destination();
  const int target = dest.first.process->rank;
  const Strided<std::byte*> bytes = watchable(dest);
  if (operation.steps != 1 || bytes.extent() == 0 || !departures_.contains(target)) return;
  suspects_.emplace_back(target, Suspect{operation.id, bytes, departures_[target]});
  if (suspects_.size() > most_kept) suspects_.pop_front();
}

void Explainer::begin(const Actor& actor, const Task* task) {
  actor_ = actor.id;
  task_ = task;
  watch_suspects();
  if (task == nullptr) suspect(actor);
  if (listens()) subject_ = task != nullptr ? name_actor(*task) : name_operation(*actor.op);
  for (Note& note : notes_) {
    if (note.actor != actor.id || task != nullptr || !std::exchange(note.open, false)) continue;
    watchpoint::remove(&note);
    if (!note.is_delay) note.subject = name_operation(*actor.op);
  }
}

void Explainer::chose(const Task* task) {
  if (task == nullptr || failed_ || choices_.size() == most_notes) return;
  const ThreadPosition here = position_of(*task);
  choices_.push_back(fmt::format(
      "{} had a choice {}, and took the less usual way: another waiter or message first, or a "
      "collective's data before its member has called",
      here.who, here.inside()));
}

void Explainer::end(const Actor& actor, const Task* task, const Step& step) {
  if (task == nullptr) {
    if (listens())
      tell({actor.id, fmt::format("{}{} landed", step.tears ? "a piece of " : "", subject_)});
    if (step.tears) note_operation(actor);
    return;
  }
  task_ = nullptr;
  if (step.departs_from != Step::none && (step.departs_from & quiet_mark) == 0)
    departures_[task->process->rank] = exchange_.tally.steps;
  const bool is_delayed = task->actor != nullptr && delays_.contains(task->actor->next_step());
  if (listens() || is_delayed) tell_stop(actor.id, stops_[task->actor->id] = position_of(*task));
  failed_ = this_job().first_failure.has_value();
}

bool Explainer::collects(const Note& note) {
  return note.open && note.is_delay && note.events.size() < events_kept;
}

bool Explainer::has_timeline() const { return exchange_.tally.steps <= longest_timeline; }

bool Explainer::takes_delays() const {
  return !failed_ && std::ranges::count(notes_, true, &Note::is_delay) != most_notes;
}

bool Explainer::listens() const {
  return !failed_ && (has_timeline() || std::ranges::any_of(notes_, collects));
}

void Explainer::tell_stop(ActorId actor, const ThreadPosition& stop) {
  // A stream that only starts a kernel's threads has no place in the program.
  if (stop.place.empty() && actor.kind == ActorId::Kind::stream) return;
  if (!stop.place.empty())
    return tell({actor, fmt::format("{} ran to {}", stop.who, stop.where())});
  if (actor.kind != ActorId::Kind::wave) return tell({actor, subject_ + " ran to its end"});
  tell({actor, subject_ + " and its wave ran on", true});
}

void Explainer::tell(const Event& event) {
  if (failed_) return;
  if (has_timeline()) timeline_.push_back(event);
  for (Note& note : notes_) {
    if (collects(note)) note.events.push_back(event);
  }
}

void Explainer::conclude() {
  // A crash or a misuse ends the run in the middle of a step.
  if (task_ != nullptr && task_->state == Task::State::running) {
    if (const ThreadPosition here = position_of(*task_); !here.place.empty())
      tell_stop(actor_, here);
  }
  exchange_.story.clear();
  for (const char letter : story()) exchange_.story.push_back(letter);
  const std::optional<Failure>& failure = this_job().first_failure;
  exchange_.suspects.clear();
  for (; !suspects_.empty(); suspects_.pop_back()) {
    const auto& [target, suspect] = suspects_.back();
    if (!failure || failure->process->rank == target) exchange_.suspects.push_back(suspect);
  }
}

}  // namespace shmemlab::sim::explore
