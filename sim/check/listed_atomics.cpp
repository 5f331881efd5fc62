// What the detector puts into its AtomicLog, and how it takes that out again.

#include <algorithm>

#include "sim/check/detector.hpp"

namespace shmemlab::sim::check {

class Detector::AtomicReplayer final : public AtomicLog::Replayer {
 public:
  explicit AtomicReplayer(Detector& detector)
      : detector_(detector), accesses_(detector.history_.accesses) {}

  AccessTable::Owned record(const AtomicLog::Issue& issue) override {
    AccessTable::Owned ref(accesses_, accesses_.add());
    Record& record = accesses_[ref] = accesses_[issue.model];
    record.tick = issue.tick;
    record.route.target = issue.target;
    record.has_flag = true;
    if (record.completed_at == never) detector_.completions_.add(ref);
    issuer_.id = record.actor;
    issuer_.view.known = std::exchange(record.published, nullptr)->clock();
    detector_.history_.add_compared({issuer_, ref}, {issue.address, issue.bytes});
    return ref;
  }

  void deliver(const AtomicLog::Issue& issue, AccessTable::Owned record, std::uint64_t before,
               std::uint64_t after) override {
    PendingAmo amo = pending(issue, std::move(record));
    detector_.deliver(amo, before, after);
  }

  void leave_in_flight(const AtomicLog::Issue& issue, AccessTable::Owned record) override {
    detector_.pending_amos_[issue.id] = pending(issue, std::move(record));
  }

 private:
  [[nodiscard]] PendingAmo pending(const AtomicLog::Issue& issue, AccessTable::Owned record) const {
    IssuedOperation operation = accesses_[issue.model].operation();
    operation.tick = issue.tick;
    operation.route.target = issue.target;
    return {.operation = std::move(operation),
            .records = {std::move(record)},
            .address = issue.address,
            .bytes = issue.bytes};
  }

  Detector& detector_;
  AccessTable& accesses_;
  ActorState issuer_;
};

void Detector::replay_atomics(Address first, Address end) {
  AtomicReplayer replayer(*this);
  atomic_log_.replay(first, end, replayer);
  if (atomic_log_.empty()) models_ = {};
}

// An atomic that sets a word is most likely a flag, which will soon be read.
bool Detector::list_atomic(ActorState& actor, const event::Amo& amo, const AccessKind& kind) {
  const AtomicOp op = amo.atomic.op;
  if (amo.form != event::Amo::Form::posted || amo.fetched != 0 || amo.atomic.signals ||
      op == AtomicOp::set || op == AtomicOp::fetch || op == AtomicOp::compare_swap ||
      !actor.id.is_main_thread() || policy_.delivery != Delivery::any ||
      amo.address % amo.atomic.bytes != 0 || !atomic_log_.accepts(amo.address, kind))
    return false;
  if (atomic_log_.is_full()) replay_atomics(0, UINT64_MAX);
  // A fence or a quiet changes the clock, and so ends the use of a model.
  AccessRef& model =
      models_[(scramble(address_of(amo.site.code)) + actor.id.slot.pe) % models_.size()];
  const auto fits = [&](const Record& record) {
    return record.published->clock().serial() == actor.view.known.serial() &&
           record.actor.slot.pe == actor.id.slot.pe && record.site == amo.site &&
           record.kind == kind && record.route.context == amo.route.context &&
           record.trace_step == *policy_.trace_steps;
  };
  if (!model || !fits(history_.accesses[model])) {
    AccessTable::Owned made = operation_record(actor, amo.site, kind, amo.route, Timing::fenceable);
    history_.accesses[made].published =
        new SharedClocks(actor.view.known, fenced_before(actor, amo.route));
    model = made;
    atomic_log_.keep(std::move(made));
  }
  history_.accesses[model].route = amo.route;
  history_.compare_only({actor, model}, {amo.address, amo.atomic.bytes});
  atomic_log_.add({model, actor.tick, amo.route.target, amo.address, amo.atomic.bytes, amo.id},
                  kind);
  context_of(actor.id.slot.pe, amo.route).has_listed = true;
  actor.unpublished = true;
  actor.tick = timeline_.advance();
  return true;
}

// Whatever any actor does from here on is after all operations so far.
void Detector::drop_atomics_at_barrier() {
  if (atomic_log_.empty() || has_other_actors_ || !completions_.are_all_complete() ||
      sync_objects_.any_of([](const Clock& clock) { return !clock.empty(); }))
    return;
  atomic_log_.clear();
  models_ = {};
}

}  // namespace shmemlab::sim::check
