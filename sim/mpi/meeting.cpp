#include "sim/mpi/meeting.hpp"

#include "sim/mpi/transfer.hpp"
#include "sim/runtime/machine.hpp"
#include "sim/timing/fabric.hpp"
#include "src/pe/wording.hpp"

namespace shmemlab::sim::mpi {
namespace {

/// A member that is this many collectives ahead of the slowest waits for it, which bounds memory.
constexpr std::size_t max_lead = 8;

void check_terms(const Call& call, const Member& member, const Meeting& meeting,
                 const Terms& mine) {
  const Terms& theirs = meeting.terms;
  const auto differ = [&](const auto& show) {
    report_mismatch(call, member, meeting, meeting.first, show(mine), show(theirs));
  };
  if (std::string_view(call.name) != meeting.share_of(meeting.first).call.name) {
    report_mismatch(call, member, meeting, meeting.first, {}, {});
  }
  if (mine.root != theirs.root) {
    differ([](const Terms& terms) { return fmt::format("root {}", terms.root.value_or(0)); });
  }
  if (mine.op != theirs.op) differ([](const Terms& terms) { return terms.op; });
  if (mine.type && mine.type->element != theirs.type->element) {
    differ([](const Terms& terms) { return terms.type->name; });
  }
  if (mine.bytes != theirs.bytes) {
    differ([](const Terms& terms) { return fmt::format("{} bytes", terms.bytes); });
  }
  if (mine.counts != theirs.counts) {
    report_mismatch(call, member, meeting, meeting.first, "one array of counts", "another");
  }
}

std::string describe_absent(const Communicator& communicator, const Meeting& meeting) {
  std::vector<int> absent;
  for (int rank = 0; rank < communicator.group.size(); ++rank) {
    if (!meeting.has_arrived(rank)) absent.push_back(communicator.group.pe(rank));
  }
  if (absent.empty()) return "the operator to return";
  return fmt::format("{} to call it on {}", list_pes(std::move(absent)), communicator.describe());
}

class Attendee final : public Operation {
 public:
  Attendee(const Call& call, Attendance attendance, Needs promised,
           std::shared_ptr<Meeting> meeting)
      : Operation(call),
        seat_(std::move(attendance.seat)),
        needs_(attendance.needs),
        promised_(promised),
        collect_(std::move(attendance.collect)),
        meeting_(std::move(meeting)) {}

  [[nodiscard]] bool is_ready() const override {
    if (needs_ == Needs::root) return meeting_->has_arrived(root());
    return needs_ == Needs::nobody || meeting_->concluded;
  }

  MPI_Status finish(Invocation& /*call*/) override {
    if (promised_ == Needs::root) meeting_->from_root.acquire();
    if (promised_ == Needs::everyone) meeting_->from_everyone.acquire();
    if (scheduler().timed() && needs_ != Needs::nobody) {
      Scheduler::owe_until(
          (needs_ == Needs::root ? meeting_->root_arrival : meeting_->last_arrival) +
          machine().fabric->tree_time(seat_->size(), meeting_->largest_share));
    }
    if (collect_) collect_(*meeting_);
    return empty_status;
  }

  [[nodiscard]] std::string awaited() const override {
    const Communicator& communicator = *seat_->communicator;
    if (needs_ == Needs::root) {
      return fmt::format("the root, {}, to call it on {}", communicator.describe(root()),
                         communicator.describe());
    }
    if (meeting_->absent.arrived != meeting_->arrived) {
      meeting_->absent = {describe_absent(communicator, *meeting_), meeting_->arrived};
    }
    return meeting_->absent.text;
  }

  void cancel(Invocation& call) override {
    fail(call, {Rule::bad_argument, MPI_ERR_REQUEST}, "{} is a collective, and cannot be cancelled",
         call_at(started));
  }

 private:
  [[nodiscard]] int root() const { return meeting_->terms.root.value_or(0); }

  Seat seat_;
  Needs needs_;
  Needs promised_;  ///< What any MPI library must wait for.
  std::function<void(const Meeting&)> collect_;
  std::shared_ptr<Meeting> meeting_;
};

void notify_arrived(const Communicator& communicator, const Meeting& meeting) {
  for (int rank = 0; rank < communicator.group.size(); ++rank) {
    if (meeting.has_arrived(rank)) notify(communicator.group.pe(rank));
  }
}

void check_alone(const Call& call, const Member& member) {
  if (member.waiting_in.name == nullptr) return;
  fatal_misuse(call, Rule::concurrent_collectives, "another of its threads is in {} on {}",
               call_at(member.waiting_in), member.communicator->describe());
}

}  // namespace

OwnedOperation attend(const Invocation& call, Attendance attendance) {
  scheduler().step();
  if (Guide* guide = scheduler().guide()) guide->touch(Guide::Shared::collectives);
  Member& member = *attendance.seat;
  Communicator& communicator = *member.communicator;
  check_alone(call, member);
  const auto [entry, is_first] = communicator.meetings.try_emplace(member.collectives++);
  if (is_first) {
    entry->second = std::make_shared<Meeting>(
        Meeting{.terms = attendance.terms,
                .first = member.rank,
                .shares = std::vector<Share>(static_cast<std::size_t>(member.size()))});
  } else {
    check_terms(call, member, *entry->second, attendance.terms);
  }
  const std::shared_ptr<Meeting> meeting = entry->second;
  const std::uint64_t lead = entry->first - communicator.meetings.begin()->first;
  const Needs promised = attendance.needs;
  meeting->from_everyone.release();
  meeting->last_arrival = scheduler().now();
  meeting->largest_share = std::max(meeting->largest_share, attendance.share.data.size());
  if (meeting->terms.root == member.rank) {
    meeting->from_root.release();
    meeting->root_arrival = scheduler().now();
  }
  if (lead >= max_lead || attendance.share.data.size() > eager_bytes) {
    attendance.needs = Needs::everyone;
  }

  attendance.share.call = call;
  meeting->shares[static_cast<std::size_t>(member.rank)] = std::move(attendance.share);
  if (++meeting->arrived == member.size()) {
    communicator.meetings.erase(entry);
    if (attendance.conclude) attendance.conclude(*meeting);
    meeting->concluded = true;
  }
  if (meeting->concluded || meeting->terms.root == member.rank) {
    notify_arrived(communicator, *meeting);
  }
  return std::make_unique<Attendee>(call, std::move(attendance), promised, meeting);
}

void complete(Invocation& call, Attendance attendance) {
  const Seat seat = attendance.seat;
  const OwnedOperation operation = attend(call, std::move(attendance));
  seat->waiting_in = call;
  complete(call, *operation);
  seat->waiting_in = {};
}

void report_mismatch(const Call& call, const Member& member, const Meeting& meeting, int rank,
                     std::string_view mine, std::string_view theirs) {
  const Communicator& communicator = *member.communicator;
  const std::string other = fmt::format("{} called {}", communicator.describe(rank),
                                        call_at(meeting.share_of(rank).call));
  if (mine.empty()) {
    fatal_misuse(call, Rule::collective_mismatch, "at the same point on {}, {}",
                 communicator.describe(), other);
  }
  fatal_misuse(call, Rule::collective_mismatch, "it gives {} on {}, but {} with {}", mine,
               communicator.describe(), other, theirs);
}

}  // namespace shmemlab::sim::mpi
