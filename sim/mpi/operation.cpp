#include "sim/mpi/operation.hpp"

#include <list>

#include "sim/engine/happens_before.hpp"

namespace shmemlab::sim::mpi {
namespace {

/// The scheduler takes every wait for one on memory, so this address stands for a PE's MPI state.
constexpr std::byte mpi_state{};

using Abandoned = std::list<OwnedOperation>;

// Finishes the operations whose requests were freed. A program can learn only from a later
// operation that one is complete, so this is soon enough.
void finish_abandoned(Invocation& call) {
  Abandoned* operations = PerProcess<Abandoned>::if_used(call.process);
  if (operations == nullptr) return;
  operations->remove_if([&](const OwnedOperation& operation) {
    if (!operation->is_ready()) return false;
    operation->finish(call);
    return true;
  });
}

/// While it lives, the running task acts for a request: it acquires the token first, and releases
/// into it last.
class RequestScope {
 public:
  explicit RequestScope(HappensBeforeToken& order) : order_(order) {
    publish(events::NestedWorkStarted{order_, true});
  }
  RequestScope(const RequestScope&) = delete;
  RequestScope& operator=(const RequestScope&) = delete;
  ~RequestScope() {
    order_.release();
    publish(events::NestedWorkEnded{});
  }

 private:
  HappensBeforeToken& order_;
};

class Background final : public Operation {
 public:
  Background(OwnedOperation work, HappensBeforeToken order)
      : Operation(work->started), work_(std::move(work)), order_(std::move(order)) {}

  [[nodiscard]] bool is_ready() const override { return work_->is_ready(); }
  [[nodiscard]] std::string awaited() const override { return work_->awaited(); }
  void cancel(Invocation& call) override { work_->cancel(call); }

  MPI_Status finish(Invocation& call) override {
    const MPI_Status status = [&] {
      const RequestScope scope(order_);
      return work_->finish(call);
    }();
    order_.acquire();
    return status;
  }

 private:
  OwnedOperation work_;
  HappensBeforeToken order_;
};

}  // namespace

OwnedOperation in_background(FunctionRef<OwnedOperation()> start) {
  if (!is_observed<events::NestedWorkStarted>()) return start();
  HappensBeforeToken order = HappensBeforeToken::from_here();
  OwnedOperation work = [&] {
    const RequestScope scope(order);
    return start();
  }();
  return std::make_unique<Background>(std::move(work), std::move(order));
}

void notify(const Invocation& call, int pe) {
  Process& process = call.job.process(pe);
  publish(events::PeMemoryWritten{process});
  call.job.scheduler.memory_changed(process.watchers, &mpi_state, 1);
}

void await(Invocation& call, Condition condition, Awaited awaited) {
  const auto what = [&] { return "waiting for " + awaited(); };
  while (!condition()) {
    call.job.scheduler.watch({call.process.watchers, &mpi_state, 1}, {call.name, what}, false);
    if (condition()) call.job.scheduler.note_progress(call.task);
  }
  finish_abandoned(call);
}

bool look(Invocation& call, Condition condition, Awaited awaited) {
  // Another PE may have met the condition by the time of a report.
  const auto what = [&] { return condition() ? "in a loop" : "in a loop, for " + awaited(); };
  call.job.scheduler.poll({.weight = Idleness::library_call_weight}, {call.process.watchers},
                          {call.name, what});
  finish_abandoned(call);
  return condition();
}

MPI_Status complete(Invocation& call, Operation& operation) {
  await(call, [&] { return operation.is_ready(); }, [&] { return operation.awaited(); });
  return operation.finish(call);
}

void abandon(const Invocation& call, OwnedOperation operation) {
  PerProcess<Abandoned>::of(call.process).push_back(std::move(operation));
}

void give_status(MPI_Status* to, const MPI_Status& status) {
  if (to != MPI_STATUS_IGNORE) *to = status;
}

}  // namespace shmemlab::sim::mpi
