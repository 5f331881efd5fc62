#include "tools/trace/path/finder.hpp"

#include <algorithm>

#include "tools/trace/classify.hpp"

namespace shmemlab::trace::path {
namespace {

/// A longer gap between two calls may be a wait. A polling loop reacts to a write within this time.
constexpr std::int64_t reaction_ns = 500;
/// With more kernel threads than this on one PE, their chains are dropped and their blocks' are
/// used.
constexpr std::size_t most_lanes = 1U << 20U;

bool changes_its_word(const Event& event) {
  return event.request.atomic().applied_to(event.outcome.digest) != event.outcome.digest;
}

/// What a call that reads one place has found there.
std::optional<std::uint64_t> value_found_by(const Event& event) {
  if (event.kind() == Kind::test || event.kind() == Kind::test_lock) return event.outcome.result;
  const bool reads_word = event.is_one_sided() && inspect::is_waiting(event) && event.bytes() <= 8;
  return reads_word ? std::optional(event.outcome.digest) : std::nullopt;
}

/// Whether it first waits for its context's operations.
bool completes_operations(const Event& event) {
  switch (event.kind()) {
    case Kind::quiet:
    case Kind::barrier:
    case Kind::clear_lock:
    case Kind::destroy_context:
    case Kind::finalize:
    case Kind::allocate:
    case Kind::reallocate:
    case Kind::deallocate: return true;
    default: return false;
  }
}

}  // namespace

// A wait returns soon after the write that it waits for, so a few of them are enough.
Finder::Finder(const sim::timing::Cluster& cluster, int pes)
    : links_(cluster, pes),
      pes_(static_cast<std::size_t>(pes)),
      writes_kept_(std::clamp<std::size_t>(mib / pes_.size(), 8, 512)) {}

void Finder::add(const Catalog& catalog, const Event& event) {
  run_until(event.begun.order);
  const auto call = std::make_shared<Call>(Call{.event = event, .cause = lead_up_to(event)});
  latest_.wait_for(call->cause);
  Pe& pe = pe_of(event.actor.pe);

  std::optional<PollRead>& last = caller_of(event.actor).last_poll;
  const std::optional<std::uint64_t> found = value_found_by(event);
  if (event.kind() == Kind::wait || event.kind() == Kind::set_lock) {
    call->awaits_since = event.begun.time;
  } else if (found && last && last->site == event.site && last->found != *found) {
    call->awaits_since = last->begun;
  }
  last.reset();
  if (found && (event.kind() != Kind::atomic || !changes_its_word(event)))
    last = {event.site, event.begun.time, *found};

  if (event.is_one_sided()) call->deadlines = links_.deadlines_of(event);
  if (event.meets_team() || event.kind() == Kind::initialize) join_collective(catalog, *call);
  if (event.kind() == Kind::wait_collective) call->collective = pe.started;
  if (event.kind() == Kind::clear_lock) unlocked_[event.request.dest] = call->cause;
  if (event.kind() == Kind::kernel) {
    ++pe.kernels;
    pe.inside_kernels = call->cause;
  }
  if (event.delivered) due_.push({*event.delivered, true, call});
  if (event.ended) due_.push({*event.ended, false, call});
}

Chain Finder::finish() {
  run_until(UINT64_MAX);
  return latest_;
}

Finder::Caller& Finder::caller_of(const Actor& actor) {
  Pe& pe = pe_of(actor.pe);
  if (actor.role != Actor::Role::kernel) return pe.callers[{actor.role, actor.thread}];
  if (pe.lanes.size() > most_lanes) pe.lanes.clear();
  return pe.lanes[{actor.block, actor.thread}];
}

void Finder::run_until(std::uint64_t order) {
  while (!due_.empty() && due_.top().moment.order < order) {
    const Due due = due_.top();
    due_.pop();
    due.is_delivery ? deliver(*due.call, due.moment.time) : end(*due.call, due.moment.time);
  }
}

// Computing takes no time, so a caller that is late has slept, or has waited outside the library:
// at a block's barrier, for a kernel or a thread, or in a loop of loads.
Chain Finder::lead_up_to(const Event& event) {
  Pe& pe = pe_of(event.actor.pe);
  const std::int64_t time = event.begun.time;
  const bool in_kernel = event.actor.role == Actor::Role::kernel;
  Chain cause = caller_of(event.actor).last_end;
  if (in_kernel) cause.wait_for(pe.blocks[event.actor.block]);
  if (cause.time() == 0 || time - cause.time() > reaction_ns)
    cause.wait_for(in_kernel ? pe.inside_kernels : pe.outside_kernels);
  if (event.has(Flags::heard) && time - cause.time() > reaction_ns && !pe.writes.empty() &&
      time - pe.writes.back().chain.time() <= reaction_ns) {
    cause.wait_for(pe.writes.back().chain);
  }
  return cause.then({Step::Part::lead_up, event.site, event.actor.pe, 0, time});
}

void Finder::join_collective(const Catalog& catalog, Call& call) {
  const Event& event = call.event;
  Pe& pe = pe_of(event.actor.pe);
  const SideKey team{event.on_device(), event.team};
  const auto entry = collectives_.try_emplace({team, pe.collectives_begun[team]++}).first;
  if (!entry->second) entry->second = std::make_shared<PendingCollective>();
  call.collective = entry->second;
  call.collective->last_arrival.wait_for(call.cause);
  const int members =
      event.team != 0 ? catalog.teams[event.team].members.size : static_cast<int>(pes_.size());
  if (++call.collective->arrived == members) collectives_.erase(entry);
  if (completes_operations(event)) pe.completing = call.collective;
  if (event.has(Flags::nbi)) pe.started = std::exchange(call.collective, nullptr);
}

void Finder::deliver(Call& call, std::int64_t time) {
  const Event& event = call.event;
  const Request& request = event.request;
  take_awaited_write(call);
  if (!event.is_one_sided()) return;

  Chain cause = call.ended.value_or(call.cause);
  const bool is_late = time > call.deadlines.delivery;
  if (is_late) cause.wait_for(links_.ahead_of(event));
  if (!call.ended) call.cause = cause;
  const Chain chain = cause.then(
      {Step::Part::delivery, event.site, event.actor.pe, static_cast<int>(request.peer), time});
  latest_.wait_for(chain);
  links_.note_delivery(event, chain, is_late);

  const Shape shape = request.shape();
  if (event.kind() == Kind::put) {
    note_write(event, request.dest, shape.dest_extent(), chain);
    if (event.has(Flags::signals)) note_write(event, request.signal, sizeof(std::uint64_t), chain);
  } else if (event.kind() == Kind::atomic && changes_its_word(event)) {
    note_write(event, request.dest, request.bytes, chain);
  }
  if (inspect::is_waiting(event)) return;
  Pe& pe = pe_of(event.actor.pe);
  pe.sent[{event.on_device(), event.context}] = chain;
  if (event.on_device()) pe.sent_by_kernels = chain;
  if (pe.completing) pe.completing->last_arrival.wait_for(chain);
}

void Finder::note_write(const Event& event, Spot start, std::uint64_t bytes, const Chain& chain) {
  std::vector<Write>& writes = pe_of(event.request.peer).writes;
  if (writes.size() == 2 * writes_kept_)
    writes.erase(writes.begin(), writes.begin() + static_cast<std::ptrdiff_t>(writes_kept_));
  writes.push_back({static_cast<std::uint64_t>(start), bytes, chain});
}

// A polling loop has only filled the time until the write, even if its last turn began later.
void Finder::take_awaited_write(Call& call) {
  const std::optional<std::int64_t> since = std::exchange(call.awaits_since, std::nullopt);
  if (!since) return;
  const Event& event = call.event;
  const Request& request = event.request;
  if (event.kind() == Kind::set_lock || event.kind() == Kind::test_lock) {
    if (unlocked_[request.dest].time() > *since) call.cause = unlocked_[request.dest];
    return;
  }
  const auto start =
      static_cast<std::uint64_t>(event.kind() == Kind::get ? request.source : request.dest);
  const Pe& owner = pe_of(event.is_one_sided() ? request.peer : event.actor.pe);
  for (std::size_t left = owner.writes.size(); left > 0; --left) {
    const Write& write = owner.writes[left - 1];
    if (write.chain.time() <= *since) return;
    if (write.start < start + request.shape().bytes() && start < write.start + write.bytes) {
      call.cause = write.chain;
      return;
    }
  }
}

void Finder::end(Call& call, std::int64_t time) {
  const Event& event = call.event;
  Pe& pe = pe_of(event.actor.pe);
  take_awaited_write(call);
  Chain cause = call.cause;
  if (event.is_one_sided() && time > call.deadlines.completion)
    cause.wait_for(links_.ahead_of(event));
  if (completes_operations(event)) cause.wait_for(pe.sent[{event.on_device(), event.context}]);
  if (call.collective) cause.wait_for(call.collective->last_arrival);
  if (call.collective == pe.completing) pe.completing = nullptr;
  if (event.kind() == Kind::kernel) {
    cause.wait_for(pe.inside_kernels);
    cause.wait_for(pe.sent_by_kernels);
    if (--pe.kernels == 0) {
      pe.lanes.clear();
      pe.blocks.clear();
    }
  }

  const Chain chain = cause.then({Step::Part::call, event.site, event.actor.pe, 0, time});
  latest_.wait_for(chain);
  call.ended = caller_of(event.actor).last_end = chain;
  if (event.kind() == Kind::clear_lock) unlocked_[event.request.dest] = chain;
  if (event.actor.role == Actor::Role::kernel) {
    pe.inside_kernels = pe.blocks[event.actor.block] = chain;
  } else {
    pe.outside_kernels = chain;
  }
}

}  // namespace shmemlab::trace::path
