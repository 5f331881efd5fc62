#include "sim/transport/meetings.hpp"

#include <algorithm>

#include "sim/runtime/machine.hpp"
#include "sim/transport/guided_barrier.hpp"
#include "sim/transport/movement.hpp"
#include "src/core/team.hpp"
#include "src/pe/agreement.hpp"
#include "src/pe/symmetric.hpp"
#include "src/pe/wording.hpp"

namespace shmemlab::sim {
namespace {

using Kind = CollectiveKind;

/// A member that is this far ahead of another waits, so that memory stays in proportion.
constexpr std::size_t max_open_meetings = 64;
constexpr std::size_t max_held_bytes = 16 * mib;

void check_agreement(Meeting& meeting, const Call& call, const Collective& mine) {
  const auto disagreement = find_disagreement(this_process().pe, mine, meeting.first);
  if (!disagreement) return;
  const std::string other =
      fmt::format("PE {} called {}", meeting.first_process->rank, call_at(meeting.first_call));
  const std::string what = disagreement->mine.empty()
                               ? fmt::format("in its place on {}, {}", describe(mine.group), other)
                               : fmt::format("it passed {}, but {} with {}", disagreement->mine,
                                             other, disagreement->theirs);
  if (!disagreement->survivable) backend::report_fatal(call, disagreement->rule, what);
  backend::report_survivable(call, disagreement->rule, what);
  meeting.blocks_differ = meeting.blocks_differ || mine.kind == Kind::deallocate;
}

/// The portable collect writes nothing until the last member has called.
void check_collected_length(const Meeting& meeting, const Call& call, const Collective& mine) {
  std::size_t total = 0;
  for (const Seat& seat : meeting.seats) total += seat.bytes;
  if (total != 0) locate(this_process().pe, call, {"dest", mine.dest.local, total, 1, true});
}

/// A destroy and an empty operation need nothing from the other members.
bool needs_nobody(const Collective& c) {
  const bool one_count = c.kind != Kind::collect && c.kind != Kind::alltoallv;
  return c.kind == Kind::destroy_team || (moves_data(c.kind) && one_count && c.count == 0);
}

}  // namespace

// rocSHMEM's host and device have separate flags, so their collectives never meet.
VenueKey venue_key(const Call& call, const Group& group) {
  // Threads may use one active set side by side, each with its own pSync.
  const bool by_sync =
      group.id == TeamId::active_set && this_process().pe.thread_level == ThreadLevel::multiple;
  const Symmetric sync = by_sync || group.lane != 0 ? group.sync : Symmetric{};
  const auto [start, stride, size] = group.members;
  return {call.on_device, group.id, start, stride, size, sync.segment, sync.offset};
}

void Meeting::release(std::size_t rank) {
  seats[rank].released = true;
  if (Task* task = std::exchange(seats[rank].waiting, nullptr)) scheduler().wake(*task);
}

const std::string& Meeting::describe_absentees(const World& world) const {
  if (!absentees.empty()) return absentees;
  std::vector<int> ranks;
  for (std::size_t rank = 0; rank < seats.size(); ++rank) {
    if (seats[rank].process == nullptr) {
      ranks.push_back(world.member(first.group.pe(static_cast<int>(rank))).rank);
    }
  }
  return absentees = list_pes(ranks);
}

void Meetings::attend(const Call& call, const Collective& collective, Conclusion conclude) {
  // After a global exit nobody else will come.
  if (scheduler().frozen()) scheduler().end(Scheduler::Outcome::stopped);
  scheduler().note_progress();
  const auto place = venue_of(call, collective.group);
  Venue& venue = place->second;
  const auto rank = static_cast<std::size_t>(collective.group.rank);
  Meeting& meeting = arrive(venue, call, collective);
  const GuidedBarrier barrier(meeting.serial, call,
                              !moves_data(collective.kind) && !needs_nobody(collective));
  push_early(venue, meeting, call, collective);

  const bool may_run_ahead = venue.open.size() <= max_open_meetings;
  if (needs_nobody(collective)) {
    if (may_run_ahead) meeting.release(rank);
  } else {
    venue.held_bytes -= meeting.data.size();
    move_data(meeting, collective,
              may_run_ahead && venue.held_bytes + collective.bytes() <= max_held_bytes);
    venue.held_bytes += meeting.data.size();
  }
  if (meeting.complete()) {
    conclude(meeting);
    close_oldest(venue);
  } else if (!meeting.seats[rank].released) {
    const World& world = *this_process().world;
    const auto what = [&] {
      return fmt::format("waiting for {} to join it on {}{}", meeting.describe_absentees(world),
                         describe(collective.group),
                         call.on_device ? ", from a kernel or a stream" : "");
    };
    meeting.seats[rank].waiting = running_task;
    Member& member = venue.members[rank];
    member.inside = &call;
    member.has_unread_result = moves_data(collective.kind);
    ++venue.members_inside;
    scheduler().block({call.name, what});
    --venue.members_inside;
    member.inside = nullptr;
    member.has_unread_result = false;
    return erase_if_idle(place);
  }
  erase_if_idle(place);
  if (!moves_data(collective.kind)) scheduler().step();
}

void Meetings::let_members_leave() {
  while (!leaving_.empty()) {
    Task* member = leaving_.back();
    leaving_.pop_back();
    if (member->state == Task::State::ready) scheduler().yield_to(*member);
  }
}

void Meetings::record(const Call& call, const Collective& collective, FunctionRef<void()> run) {
  const auto place = venue_of(call, collective.group);
  Venue& venue = place->second;
  if (const Meeting& meeting = arrive(venue, call, collective); meeting.complete()) {
    if (collective.kind == Kind::collect) check_collected_length(meeting, call, collective);
    close_oldest(venue);
  }
  Member& member = venue.members[static_cast<std::size_t>(collective.group.rank)];
  member.inside = &call;
  ++venue.members_inside;
  run();
  --venue.members_inside;
  member.inside = nullptr;
  erase_if_idle(place);
}

void Meetings::check_all_finished(const Call& finalize, const Meeting& own) const {
  for (const auto& [key, venue] : venues_) {
    if (venue.open.empty() || &venue.open.front() == &own) continue;
    const Meeting& meeting = venue.open.front();
    misuse(finalize, Rule::unfinished_collective, "PE {} called {} on {}, and {} never did",
           meeting.first_process->rank, call_at(meeting.first_call), describe(meeting.first.group),
           meeting.describe_absentees(*this_process().world));
  }
}

Meetings::Venues::iterator Meetings::venue_of(const Call& call, const Group& group) {
  const auto place = venues_.try_emplace(venue_key(call, group)).first;
  place->second.members.resize(static_cast<std::size_t>(group.members.size));
  return place;
}

Meeting& Meetings::arrive(Venue& venue, const Call& call, const Collective& collective) {
  const auto rank = static_cast<std::size_t>(collective.group.rank);
  Member& member = venue.members[rank];
  if (member.inside != nullptr) {
    fatal_misuse(call, Rule::concurrent_collectives,
                 "another thread of the PE is in {}, also on {}", call_at(*member.inside),
                 describe(collective.group));
  }
  const std::size_t position = member.calls++ - venue.closed;
  if (position == venue.open.size()) {
    venue.open.push_back(
        {collective, call, &this_process(), std::vector<Seat>(venue.members.size())});
    venue.open.back().serial = GuidedBarrier::new_serial();
  } else {
    check_agreement(venue.open[position], call, collective);
  }
  Meeting& meeting = venue.open[position];
  Seat& seat = meeting.seats[rank];
  seat.process = &this_process();
  seat.dest = collective.dest.local;
  seat.source = collective.source.local;
  seat.bytes = collective.bytes();
  seat.call = &call;
  seat.collective = &collective;
  meeting.largest_request =
      std::max(meeting.largest_request, static_cast<std::size_t>(collective.arguments[0]));
  ++meeting.arrived;
  return meeting;
}

// OpenSHMEM wants dest ready on all members when any one calls, so data may land in a member that
// has not called yet. rocSHMEM's host collectives are MPI's, which never do that,
// and nor do the non-blocking ones.
void Meetings::push_early(const Venue& venue, Meeting& meeting, const Call& call,
                          const Collective& mine) {
  const bool has_data_first =
      mine.kind == Kind::broadcast
          ? mine.group.rank == mine.root
          : meeting.arrived == 1 && (mine.kind == Kind::fcollect || mine.kind == Kind::alltoall);
  if (!has_data_first || call.rocshmem() || mine.group.lane != 0 || mine.count == 0 ||
      mine.dest.at.segment == Segment::none || machine().options.delivery != Delivery::any ||
      machine().options.allows(Rule::buffer_mismatch) || meeting.complete() ||
      !machine().chooser.dares()) {
    return;
  }
  meeting.pusher = static_cast<std::size_t>(mine.group.rank);
  const std::uint64_t earlier_calls = venue.members[meeting.pusher].calls - 1;
  for (std::size_t rank = 0; rank < meeting.seats.size(); ++rank) {
    const Member& member = venue.members[rank];
    if (member.calls != earlier_calls || member.has_unread_result) continue;
    const WorldPe pe = mine.group.pe(static_cast<int>(rank));
    send_block(mine, meeting.pusher, memory_of(this_process(), mine.source.local).resident(), rank,
               this_process().world->memory({pe, mine.dest.at}));
    meeting.seats[rank].pushed_to = true;
    machine().network.last_reordering = {Reordering::Kind::early, &this_process(), call};
  }
}

// Each member makes its calls in order, so the oldest meeting is the first to be complete.
void Meetings::close_oldest(Venue& venue) {
  Meeting& meeting = venue.open.front();
  if (machine().options.delivery == Delivery::ordered) {
    leaving_ = {running_task};
    for (const Seat& seat : meeting.seats) {
      if (seat.waiting != nullptr) leaving_.push_back(seat.waiting);
    }
  }
  for (std::size_t rank = 0; rank < meeting.seats.size(); ++rank) meeting.release(rank);
  venue.held_bytes -= meeting.data.size();
  venue.open.pop_front();
  ++venue.closed;
}

void Meetings::erase_if_idle(Venues::iterator venue) {
  if (venue->second.open.empty() && venue->second.members_inside == 0) venues_.erase(venue);
}

}  // namespace shmemlab::sim
