#include "sim/mpi/pending_collective.hpp"

#include "sim/mpi/transfer.hpp"
#include "src/pe/wording.hpp"

namespace shmemlab::sim::mpi {
namespace {

/// A member that is this many collectives ahead of the slowest waits for it, which bounds memory.
constexpr std::size_t max_lead = 8;

void check_terms(const Call& call, const Member& member, const PendingCollective& pending,
                 const Signature& mine) {
  const Signature& theirs = pending.signature;
  const auto differ = [&](const auto& show) {
    report_mismatch(call, member, pending, pending.first, show(mine), show(theirs));
  };
  if (std::string_view(call.name) != pending.contribution_of(pending.first).call.name) {
    report_mismatch(call, member, pending, pending.first, {}, {});
  }
  if (mine.root != theirs.root) {
    differ([](const Signature& signature) {
      return fmt::format("root {}", signature.root.value_or(0));
    });
  }
  if (mine.op != theirs.op) differ([](const Signature& signature) { return signature.op; });
  if (mine.type && mine.type->element != theirs.type->element) {
    differ([](const Signature& signature) { return signature.type->name; });
  }
  if (mine.bytes != theirs.bytes) {
    differ([](const Signature& signature) { return fmt::format("{} bytes", signature.bytes); });
  }
  if (mine.counts != theirs.counts) {
    report_mismatch(call, member, pending, pending.first, "one array of counts", "another");
  }
}

std::string describe_absent(const Communicator& communicator, const PendingCollective& pending) {
  std::vector<int> absent;
  for (int rank = 0; rank < communicator.group.size(); ++rank) {
    if (!pending.has_arrived(rank)) absent.push_back(communicator.group.pe(rank));
  }
  if (absent.empty()) return "the operator to return";
  return fmt::format("{} to call it on {}", list_pes(std::move(absent)), communicator.describe());
}

class CollectiveRequest final : public Operation {
 public:
  CollectiveRequest(const Call& call, CollectiveCall collective, Needs promised,
                    std::shared_ptr<PendingCollective> pending)
      : Operation(call),
        participant_(std::move(collective.participant)),
        needs_(collective.needs),
        promised_(promised),
        collect_(std::move(collective.collect)),
        pending_(std::move(pending)) {}

  [[nodiscard]] bool is_ready() const override {
    if (needs_ == Needs::root) return pending_->has_arrived(root());
    return needs_ == Needs::nobody || pending_->concluded;
  }

  MPI_Status finish(Invocation& call) override {
    if (promised_ == Needs::root) pending_->from_root.acquire();
    if (promised_ == Needs::everyone) pending_->from_everyone.acquire();
    if (needs_ != Needs::nobody) {
      call.job.scheduler.time().owe_until(
          call.task,
          (needs_ == Needs::root ? pending_->root_arrival : pending_->last_arrival) +
              call.job.network.tree_time(participant_->size(), pending_->largest_contribution));
    }
    if (collect_) collect_(*pending_);
    return empty_status;
  }

  [[nodiscard]] std::string awaited() const override {
    const Communicator& communicator = *participant_->communicator;
    if (needs_ == Needs::root) {
      return fmt::format("the root, {}, to call it on {}", communicator.describe(root()),
                         communicator.describe());
    }
    if (pending_->absent.arrived != pending_->arrived) {
      pending_->absent = {describe_absent(communicator, *pending_), pending_->arrived};
    }
    return pending_->absent.text;
  }

  void cancel(Invocation& call) override {
    fail(call, {Rule::bad_argument, MPI_ERR_REQUEST}, "{} is a collective, and cannot be cancelled",
         call_at(started));
  }

 private:
  [[nodiscard]] int root() const { return pending_->signature.root.value_or(0); }

  Participant participant_;
  Needs needs_;
  Needs promised_;  ///< What any MPI library must wait for.
  std::function<void(const PendingCollective&)> collect_;
  std::shared_ptr<PendingCollective> pending_;
};

void notify_arrived(const Invocation& call, const Communicator& communicator,
                    const PendingCollective& pending) {
  for (int rank = 0; rank < communicator.group.size(); ++rank) {
    if (pending.has_arrived(rank)) notify(call, communicator.group.pe(rank));
  }
}

void check_alone(const Call& call, const Member& member) {
  if (member.waiting_in.name == nullptr) return;
  fatal_misuse(call, Rule::concurrent_collectives, "another of its threads is in {} on {}",
               call_at(member.waiting_in), member.communicator->describe());
}

}  // namespace

OwnedOperation participate(const Invocation& call, CollectiveCall collective) {
  call.job.scheduler.step(call.task);
  publish(events::CollectiveJoined{});
  Member& member = *collective.participant;
  Communicator& communicator = *member.communicator;
  check_alone(call, member);
  const auto [entry, is_first, lead] =
      communicator.collectives.join(static_cast<std::size_t>(member.rank));
  if (is_first) {
    entry = std::make_shared<PendingCollective>(PendingCollective{
        .signature = collective.signature,
        .first = member.rank,
        .contributions = std::vector<Contribution>(static_cast<std::size_t>(member.size()))});
  } else {
    check_terms(call, member, *entry, collective.signature);
  }
  const std::shared_ptr<PendingCollective> pending = entry;

  const Needs promised = collective.needs;
  pending->from_everyone.release();
  pending->last_arrival = call.job.scheduler.now();
  pending->largest_contribution =
      std::max(pending->largest_contribution, collective.contribution.data.size());
  if (pending->signature.root == member.rank) {
    pending->from_root.release();
    pending->root_arrival = call.job.scheduler.now();
  }
  if (lead >= max_lead || collective.contribution.data.size() > eager_bytes) {
    collective.needs = Needs::everyone;
  }

  collective.contribution.call = call;
  pending->contributions[static_cast<std::size_t>(member.rank)] =
      std::move(collective.contribution);
  if (++pending->arrived == member.size()) {
    communicator.collectives.close_oldest();
    if (collective.conclude) collective.conclude(*pending);
    pending->concluded = true;
  }
  if (pending->concluded || pending->signature.root == member.rank) {
    notify_arrived(call, communicator, *pending);
  }
  return std::make_unique<CollectiveRequest>(call, std::move(collective), promised, pending);
}

void complete(Invocation& call, CollectiveCall collective) {
  const Participant participant = collective.participant;
  const OwnedOperation operation = participate(call, std::move(collective));
  participant->waiting_in = call;
  complete(call, *operation);
  participant->waiting_in = {};
}

void report_mismatch(const Call& call, const Member& member, const PendingCollective& pending,
                     int rank, std::string_view mine, std::string_view theirs) {
  const Communicator& communicator = *member.communicator;
  const std::string other = fmt::format("{} called {}", communicator.describe(rank),
                                        call_at(pending.contribution_of(rank).call));
  if (mine.empty()) {
    fatal_misuse(call, Rule::collective_mismatch, "at the same point on {}, {}",
                 communicator.describe(), other);
  }
  fatal_misuse(call, Rule::collective_mismatch, "it gives {} on {}, but {} with {}", mine,
               communicator.describe(), other, theirs);
}

}  // namespace shmemlab::sim::mpi
