#include "sim/trace/replay_scheduler.hpp"

#include "sim/hooks/polling.hpp"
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

std::uint64_t bits_in(const RecordedCall& record, std::size_t index = 0) {
  return peek(word_of(*record.live, index).resident(), record.event.request.bytes);
}

/// A wait or a test reads its own PE's memory, and any other read its peer's.
std::int64_t pe_read_by(const RecordedCall& read) {
  return read.event.is_condition() ? static_cast<int>(read.live->me) : read.event.request.peer;
}

/// Whether the job has several nodes. An init records its PE, the job's size, and its node as a
/// triplet.
bool spans_nodes(const Event& init) {
  return static_cast<std::uint64_t>(trace::triplet_at(init.results, 2).size) != init.results[1];
}

std::uint64_t word_after(const Event& atomic) {
  const std::uint64_t bits = atomic.request.atomic().applied_to(atomic.outcome.digest);
  return peek(&bits, atomic.request.bytes);
}

/// Whether memory meets the condition for every element that the recorded wait or test has seen.
bool is_met(const RecordedCall& record) {
  bool met = true;
  replay::for_each_value_seen(record.event, [&](std::size_t index, std::uint64_t /*bits*/) {
    met = met && replay::meets(record.event, index, bits_in(record, index));
  });
  return met;
}

bool agrees(const RecordedCall& record) {
  const Event& event = record.event;
  if (!record.reads || !event.ended || record.live->target().at.segment == Segment::none)
    return true;
  if (has_found_word(event)) return bits_in(record) == event.outcome.digest;
  return !event.is_condition() || is_met(record);
}

/// Whether imposing the recorded result is not enough, since the program relies on the write behind
/// it.
bool needs_its_writer(const RecordedCall& record) {
  return record.event.is_condition() ? !is_met(record) : has_changed_word(record.event);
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

ReplayScheduler::ReplayScheduler(EmulatedJob& its_job, const trace::Input& trace,
                                 ReplayOrder::Callers callers)
    : job(its_job),
      input(trace),
      replay_order(trace, callers, job.options.delivery,
                   [this](const RecordPointer& record) { add_record(record); }),
      callers_(callers),
      emulated_(trace.description().emulated()),
      clocks_differ_(trace.description().backend == "hip") {
  if (const std::uint64_t lost = input.notes().lost_calls; lost != 0) {
    throw UsageError(
        fmt::format("'{}' lacks {} calls, so it cannot be replayed; record the run "
                    "with a larger {}",
                    input.path(), lost, settings::trace_buffer.name));
  }
  job.scheduler.idle_handlers.replay = [](IdleState idle_state) {
    return static_cast<ReplayScheduler*>(replayer)->move_on(idle_state);
  };
}

void ReplayScheduler::add_record(const RecordPointer& record) {
  const Event& event = record->event;
  if (!emulated_ && record->reads && has_changed_word(event))
    open_fetches_.emplace(FoundWord{event.request.peer, event.dest, event.outcome.digest}, record);
  if (!emulated_ && event.kind() == Kind::initialize && event.ended)
    clocks_differ_ = clocks_differ_ || spans_nodes(event);
  introduce(record);
}

void ReplayScheduler::close_fetch(const RecordPointer& record) {
  const Event& event = record->event;
  auto [open, end] =
      open_fetches_.equal_range({event.request.peer, event.dest, event.outcome.digest});
  while (open != end && open->second != record) ++open;
  if (open != end) open_fetches_.erase(open);
}

void ReplayScheduler::schedule_call(const RecordPointer& record) {
  if (record->entered || record->over) return;
  current_ = record;
  awaits_end_ = false;
  record->due = true;
  if (!std::exchange(record->scheduled, true)) {
    if (!open_fetches_.empty()) close_fetch(record);
    on_scheduled(record);
  }
  if (record->task == nullptr || record->task->state == Task::State::running) return;
  job.scheduler.wake(*record->task);
  job.scheduler.prefer(record->task);
}

void ReplayScheduler::follow(const ReplayStep& step) {
  now_ = step.when;
  if (step.what == ReplayStep::What::deliver) {
    RecordedOperation& operation = step.operation();
    operation.may_deliver = true;
    if (!operation.transfer.done()) deliver(operation);
    return;
  }
  RecordPointer record = step.record();
  if (step.what == ReplayStep::What::act) {
    if (!record->scheduled) schedule_call(record);
  } else if (!record->over) {
    current_ = std::move(record);
    awaits_end_ = true;
  }
}

bool ReplayScheduler::resume_deferred_read(std::int64_t time) {
  const auto resolved = std::ranges::find_if(deferred_reads_, [&](const DeferredRead& deferred) {
    return deferred.deadline < time || agrees(*deferred.read) || !needs_its_writer(*deferred.read);
  });
  if (resolved == deferred_reads_.end()) return false;
  const RecordPointer read = std::move(resolved->read);
  deferred_reads_.erase(resolved);
  read->given_up = true;
  schedule_call(read);
  return true;
}

void ReplayScheduler::advance() {
  if (active_ != nullptr || std::exchange(advancing_, true)) return;
  while (!current_) {
    if (!urgent_.empty()) {
      const RecordPointer record = std::move(urgent_.back());
      urgent_.pop_back();
      schedule_call(record);
      continue;
    }
    if (!next_) next_ = replay_order.next();
    if (!deferred_reads_.empty() && resume_deferred_read(next_ ? next_->when.time : INT64_MAX))
      continue;
    if (!next_) {
      if (!std::exchange(finished_, true)) finish();
      break;
    }
    follow(*std::exchange(next_, std::nullopt));
  }
  idle_rounds_ = busy_checks_ = 0;
  advancing_ = false;
}

void ReplayScheduler::release(const RecordedCall& record) {
  if (current_.get() == &record) current_.reset();
  advance();
}

void ReplayScheduler::conclude(RecordedCall& record) {
  record.over = true;
  record.task = nullptr;
  if (active_ == &record) {
    active_ = nullptr;
    for (Task* task : std::exchange(waiting_for_active_, {})) job.scheduler.wake(*task);
  }
  release(record);
}

bool ReplayScheduler::move_on(IdleState idle_state) {
  using enum IdleState;
  if (active_ != nullptr || (idle_state == busy && ++busy_checks_ < 2)) return false;
  if (!stalled_.empty()) {
    for (const RecordPointer& record : std::exchange(stalled_, {})) {
      record->due = true;
      job.scheduler.wake(*record->task);
    }
    return true;
  }
  if (!current_) return false;
  if (current_->task == nullptr && find_task_for(current_)) return true;
  // A poller may be in a loop that ends by itself, and make the call after it.
  if (idle_state == idle && deferred_reads_.empty() && job.scheduler.has_pollers() &&
      ++idle_rounds_ < (has_passed_over_ ? short_patience : long_patience))
    return false;
  has_passed_over_ = true;
  lose_order(*current_);
  release(*current_);
  return true;
}

bool ReplayScheduler::holds(backend::Endpoint& endpoint, FunctionRef<void(Transfer&)> describe) {
  const LiveCall* live = direct_call();
  const RecordPointer record = live != nullptr ? record_of(*live) : nullptr;
  if (!record) return false;
  if (!record->operation) {
    RecordedOperation at_once(record->event);
    describe(at_once.transfer);
    deliver(at_once);
    return true;
  }
  RecordedOperation& operation = *record->operation;
  describe(operation.transfer);
  if (operation.may_deliver) {
    deliver(operation);
    return true;
  }
  held_[&endpoint].push_back(operation);
  latest_held_ = std::max(latest_held_, operation.number);
  if (record->event.has(trace::Flags::nbi) && !record->spares.empty())
    operation.spares = std::make_unique<std::vector<std::byte>>(std::move(record->spares));
  if (!emulated_) operation.event = std::make_unique<Event>(record->event);
  return true;
}

void ReplayScheduler::deliver(RecordedOperation& operation) {
  operation.in_endpoint.unlink();
  prepare_delivery(operation);
  while (!operation.transfer.done()) operation.transfer.deliver_rest();
  if (completers_.empty()) return;
  const auto [first, last] = completers_.equal_range(operation.number);
  for (auto completer = first; completer != last; ++completer)
    job.scheduler.wake(*completer->second);
  completers_.erase(first, last);
}

void ReplayScheduler::complete(const backend::Endpoint& endpoint) {
  const auto held = held_.find(&endpoint);
  if (held == held_.end() || held->second.empty()) return;
  // A quiet's step is at its end, when all that it waited for has been delivered.
  const RecordedCall* call = active_ != nullptr ? active_ : current_.get();
  if (call != nullptr && call->task == running_task && !call->depends_on_others) return;
  const auto what = [] { return std::string("waiting for operations that the trace lands later"); };
  HeldOperations& operations = held->second;
  const std::uint64_t last = latest_held_;
  while (!operations.empty() && operations.front().number <= last) {
    if (emulated_) {
      completers_.emplace(operations.front().number, running_task);
      job.scheduler.block({"a quiet", what});
    } else {
      deliver(operations.front());
    }
  }
}

bool ReplayScheduler::deliver_writes_for(const RecordedCall& read) {
  const Event& wanted = read.event;
  const std::int64_t owner = pe_read_by(read);
  const auto touches = [&](trace::Place place, std::size_t bytes) {
    const trace::Place from = wanted.remote();
    return place.object == from.object && from.offset < place.offset + bytes &&
           place.offset < from.offset + wanted.request.shape().bytes();
  };
  std::map<std::uint64_t, RecordedOperation*> writes;
  for (auto& [endpoint, operations] : held_) {
    for (RecordedOperation& operation : operations) {
      const Event& write = *operation.event;
      const Shape shape = write.request.shape();
      if (write.kind() != Kind::get && write.request.peer == owner &&
          (touches(write.dest, shape.dest_extent()) || touches(write.signal, trace::word_bytes)))
        writes.emplace(operation.number, &operation);
    }
  }
  return std::ranges::any_of(writes, [&](const auto& write) {
    deliver(*write.second);
    return agrees(read);
  });
}

// The atomic that should go before the read. Several may have found the word's present value, as
// those that take a free lock do. Then one is chosen only if it leaves what the read has found.
RecordPointer ReplayScheduler::fetch_before(const RecordedCall& read) const {
  const Event& wanted = read.event;
  if (!has_found_word(wanted)) return nullptr;
  const std::int64_t owner = pe_read_by(read);
  RecordPointer likely;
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

bool ReplayScheduler::defer(const RecordPointer& read) {
  const RecordPointer earlier = emulated_ ? nullptr : fetch_before(*read);
  if (earlier) {
    urgent_.insert(urgent_.end(), {read, earlier});
  } else if (callers_ == ReplayOrder::Callers::program && !std::exchange(read->stalled, true)) {
    // The value may come from a store of the program's own, so the other tasks first run as far as
    // they can.
    read->due = false;
    stalled_.push_back(read);
    return true;
  } else if (clocks_differ_ && needs_its_writer(*read)) {
    deferred_reads_.push_back({read, read->event.ended.value_or(now_).time + clock_error});
  } else {
    return false;
  }
  read->due = false;
  release(*read);
  return true;
}

bool ReplayScheduler::await_step(const RecordPointer& record, LiveCall& live, const Call& call) {
  record->task = live.task;
  record->live = &live;
  live.replay_state = record;
  const auto what = [&] {
    return fmt::format("waiting for its turn, as event {}", record->event.number);
  };
  bool agreed = false;
  do {
    while (!record->due || active_ != nullptr) {
      if (record->due) waiting_for_active_.push_back(live.task);
      job.scheduler.block({call.name, what});
    }
    agreed = agrees(*record) || (!emulated_ && deliver_writes_for(*record));
  } while (!agreed && !record->given_up && defer(record));
  record->entered = true;
  if (!record->depends_on_others) active_ = record.get();
  if (record->depends_on_others && !awaits_end_) release(*record);
  return agreed;
}

// The nodes decide TEAM_SHARED and where `shmem_ptr` is null.
std::optional<Triplet> ReplayScheduler::recorded_node() {
  const RecordPointer record = record_of(*present_call());
  if (!record || !record->event.ended) return std::nullopt;
  return trace::triplet_at(record->event.results, 2);
}

}  // namespace shmemlab::sim::tracing
