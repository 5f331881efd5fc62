#include "sim/transport/collective_matcher.hpp"

#include <algorithm>

#include "sim/network/network.hpp"
#include "sim/transport/collective_scope.hpp"
#include "sim/transport/movement.hpp"
#include "src/core/team.hpp"
#include "src/pe/agreement.hpp"
#include "src/pe/symmetric.hpp"
#include "src/pe/wording.hpp"

namespace shmemlab::sim {
namespace {

using Kind = CollectiveKind;

/// A member that is this far ahead of another waits, so that memory stays in proportion.
constexpr std::size_t max_pending_collectives = 64;
constexpr std::size_t max_held_bytes = 16 * mib;

/// A sync has no arguments but its group, so the commonest collective needs no full comparison.
bool are_equal_syncs(const Collective& a, const Collective& b) {
  return a.kind == Kind::sync && b.kind == Kind::sync && a.group.sync == b.group.sync;
}

void check_agreement(const Pe& pe, PendingCollective& pending, const Call& call,
                     const Collective& mine) {
  const auto disagreement = find_disagreement(pe, mine, pending.first);
  if (!disagreement) return;
  const std::string other =
      fmt::format("PE {} called {}", pending.first_process->rank, call_at(pending.first_call));
  const std::string what = disagreement->mine.empty()
                               ? fmt::format("in its place on {}, {}", describe(mine.group), other)
                               : fmt::format("it passed {}, but {} with {}", disagreement->mine,
                                             other, disagreement->theirs);
  if (!disagreement->survivable) backend::report_fatal(call, disagreement->rule, what);
  backend::report_survivable(call, disagreement->rule, what);
  pending.blocks_differ = pending.blocks_differ || mine.kind == Kind::deallocate;
}

/// The portable collect writes nothing until the last member has called.
void check_collected_length(const Pe& pe, const PendingCollective& pending, const Call& call,
                            const Collective& mine) {
  std::size_t total = 0;
  for (const Participant& participant : pending.participants) total += participant.bytes;
  if (total != 0) locate(pe, call, {"dest", mine.dest.local, total, 1, true});
}

}  // namespace

// rocSHMEM's host and device have separate flags, so their collectives never match each other.
CollectiveQueueKey queue_key_of(const Pe& pe, const Call& call, const Group& group) {
  // Threads may use one active set side by side, each with its own pSync.
  const bool by_sync = group.id == TeamId::active_set && pe.thread_level == ThreadLevel::multiple;
  const Symmetric sync = by_sync || group.sequence != 0 ? group.sync : Symmetric{};
  const auto [start, stride, size] = group.members;
  return {call.on_device, group.id, start, stride, size, sync.segment, sync.offset};
}

void PendingCollective::release(std::size_t rank) {
  participants[rank].released = true;
  if (Task* task = std::exchange(participants[rank].waiting, nullptr))
    task->process->scheduler->wake(*task);
}

const std::string& PendingCollective::describe_missing(const World& world) const {
  if (!missing_members.empty()) return missing_members;
  std::vector<int> ranks;
  for (std::size_t rank = 0; rank < participants.size(); ++rank) {
    if (participants[rank].process == nullptr) {
      ranks.push_back(world.member(first.group.pe(static_cast<int>(rank))).rank);
    }
  }
  return missing_members = list_pes(ranks);
}

void CollectiveMatcher::participate(Task& self, const Call& call, const Collective& collective,
                                    Conclusion conclude) {
  // After a global exit nobody else will come.
  if (scheduler_.frozen()) scheduler_.end(Scheduler::Outcome::stopped);
  scheduler_.note_progress(self);
  const auto place = queue_of(self.process->pe, call, collective.group);
  TeamQueue& queue = place->second;
  const auto rank = static_cast<std::size_t>(collective.group.rank);
  PendingCollective& pending = arrive(self, queue, call, collective);
  const CollectiveScope barrier(pending.serial, call,
                                !moves_data(collective.kind) && !needs_nobody(collective));

  const bool may_run_ahead = queue.open().size() <= max_pending_collectives;
  if (needs_nobody(collective)) {
    if (may_run_ahead) pending.release(rank);
  } else if (collective.kind != Kind::sync) {
    push_early(self, queue, pending, call, collective);
    queue.held_bytes -= pending.data.size();
    move_data(pending, collective,
              may_run_ahead && queue.held_bytes + collective.bytes() <= max_held_bytes);
    queue.held_bytes += pending.data.size();
  }
  if (pending.complete()) {
    conclude(pending);
    close(self, queue, pending);
  } else if (!pending.participants[rank].released) {
    const World& world = *self.process->world;
    const auto what = [&] {
      return fmt::format("waiting for {} to join it on {}{}", pending.describe_missing(world),
                         describe(collective.group),
                         call.on_device ? ", from a kernel or a stream" : "");
    };
    pending.participants[rank].waiting = &self;
    Member& member = queue.members[rank];
    member.inside = &call;
    member.has_unread_result = moves_data(collective.kind);
    ++queue.members_inside;
    scheduler_.block({call.name, what});
    --queue.members_inside;
    member.inside = nullptr;
    member.has_unread_result = false;
    return retire_if_idle(place);
  }
  retire_if_idle(place);
  if (!moves_data(collective.kind)) scheduler_.step(self);
}

void CollectiveMatcher::let_members_leave() {
  while (!leaving_.empty()) {
    Task* member = leaving_.back();
    leaving_.pop_back();
    if (member->state == Task::State::ready) scheduler_.yield_to(*member);
  }
}

void CollectiveMatcher::record(Task& self, const Call& call, const Collective& collective,
                               FunctionRef<void()> run) {
  const auto place = queue_of(self.process->pe, call, collective.group);
  TeamQueue& queue = place->second;
  if (PendingCollective& pending = arrive(self, queue, call, collective); pending.complete()) {
    if (collective.kind == Kind::collect)
      check_collected_length(self.process->pe, pending, call, collective);
    close(self, queue, pending);
  }
  Member& member = queue.members[static_cast<std::size_t>(collective.group.rank)];
  member.inside = &call;
  ++queue.members_inside;
  run();
  --queue.members_inside;
  member.inside = nullptr;
  retire_if_idle(place);
}

void CollectiveMatcher::check_all_finished(const Task& self, const Call& finalize,
                                           const PendingCollective& own) const {
  for (const auto& [key, queue] : queues_) {
    if (queue.open().empty() || &queue.open().front() == &own) continue;
    const PendingCollective& pending = queue.open().front();
    misuse(finalize, Rule::unfinished_collective, "PE {} called {} on {}, and {} never did",
           pending.first_process->rank, call_at(pending.first_call), describe(pending.first.group),
           pending.describe_missing(*self.process->world));
  }
}

CollectiveMatcher::Queues::iterator CollectiveMatcher::queue_of(const Pe& pe, const Call& call,
                                                                const Group& group) {
  const CollectiveQueueKey key = queue_key_of(pe, call, group);
  if (latest_ != queues_.end() && latest_->first == key) return latest_;
  latest_ = queues_.try_emplace(key).first;
  latest_->second.members.resize(static_cast<std::size_t>(group.members.size));
  return latest_;
}

PendingCollective& CollectiveMatcher::arrive(Task& self, TeamQueue& queue, const Call& call,
                                             const Collective& collective) {
  const auto rank = static_cast<std::size_t>(collective.group.rank);
  Member& member = queue.members[rank];
  if (member.inside != nullptr) {
    fatal_misuse(call, Rule::concurrent_collectives,
                 "another thread of the PE is in {}, also on {}", call_at(*member.inside),
                 describe(collective.group));
  }
  const auto [pending, is_first, lead] = queue.join(rank);
  if (is_first) {
    pending.first = collective;
    pending.first_call = call;
    pending.first_process = self.process;
    pending.participants.swap(spare_participants_);
    pending.participants.assign(queue.members.size(), {});
    pending.serial = CollectiveScope::new_serial();
  } else if (!are_equal_syncs(collective, pending.first)) {
    check_agreement(self.process->pe, pending, call, collective);
  }
  Participant& participant = pending.participants[rank];
  participant.process = self.process;
  participant.dest = collective.dest.local;
  participant.source = collective.source.local;
  participant.bytes = collective.bytes();
  participant.call = &call;
  participant.collective = &collective;
  pending.largest_request =
      std::max(pending.largest_request, static_cast<std::size_t>(collective.arguments[0]));
  ++pending.arrived;
  return pending;
}

// OpenSHMEM wants dest ready on all members when any one calls, so data may reach a member that has
// not called yet. rocSHMEM's host collectives are MPI's, which never do that, and nor do the
// non-blocking ones.
void CollectiveMatcher::push_early(Task& self, const TeamQueue& queue, PendingCollective& pending,
                                   const Call& call, const Collective& mine) {
  const bool has_data_first =
      mine.kind == Kind::broadcast
          ? mine.group.rank == mine.root
          : pending.arrived == 1 && (mine.kind == Kind::fcollect || mine.kind == Kind::alltoall);
  if (!has_data_first || call.rocshmem() || mine.group.sequence != 0 || mine.count == 0 ||
      mine.dest.at.segment == Segment::none || scheduler_.options().delivery != Delivery::any ||
      scheduler_.options().allows(Rule::buffer_mismatch) || pending.complete() ||
      !scheduler_.chooser().takes_unusual_way()) {
    return;
  }
  pending.pusher = static_cast<std::size_t>(mine.group.rank);
  const std::uint64_t earlier_calls = queue.calls_of(pending.pusher) - 1;
  for (std::size_t rank = 0; rank < pending.participants.size(); ++rank) {
    if (queue.calls_of(rank) != earlier_calls || queue.members[rank].has_unread_result) continue;
    const WorldPe pe = mine.group.pe(static_cast<int>(rank));
    send_block(mine, pending.pusher, memory_of(*self.process, mine.source.local).resident(), rank,
               self.process->world->memory({pe, mine.dest.at}));
    pending.participants[rank].pushed_to = true;
    network_.last_reordering = {Reordering::Kind::early, self.process, call};
  }
}

void CollectiveMatcher::close(Task& self, TeamQueue& queue, PendingCollective& oldest) {
  if (scheduler_.options().delivery == Delivery::ordered) {
    leaving_ = {&self};
    for (const Participant& participant : oldest.participants) {
      if (participant.waiting != nullptr) leaving_.push_back(participant.waiting);
    }
  }
  for (std::size_t rank = 0; rank < oldest.participants.size(); ++rank) oldest.release(rank);
  queue.held_bytes -= oldest.data.size();
  spare_participants_.swap(oldest.participants);
  queue.close_oldest();
}

void CollectiveMatcher::retire_if_idle(Queues::iterator queue) {
  if (queue == spared_ || !queue->second.is_idle()) return;
  const auto earlier = std::exchange(spared_, queue);
  if (earlier == queues_.end() || !earlier->second.is_idle()) return;
  if (earlier == latest_) latest_ = queues_.end();
  queues_.erase(earlier);
}

}  // namespace shmemlab::sim
