#include "sim/trace/replay_order.hpp"

#include <boost/pool/pool_alloc.hpp>

#include "sim/trace/reading.hpp"

namespace shmemlab::sim::tracing {
namespace {

using trace::Event;
using trace::Flags;
using trace::Kind;

constexpr trace::Moment after_all{INT64_MAX, UINT64_MAX};
constexpr std::uint64_t events_before_inits = 64 * kib;

/// Not from malloc: the race detector takes each free for one of the program's, which is slow.
template <class T, class Argument>
std::shared_ptr<T> make_pooled(Argument&& argument) {
  constexpr unsigned first_chunk = 64;
  constexpr unsigned largest_chunk = 4096;
  using Allocator =
      boost::fast_pool_allocator<T, boost::default_user_allocator_new_delete,
                                 boost::details::pool::null_mutex, first_chunk, largest_chunk>;
  return std::allocate_shared<T>(Allocator(), std::forward<Argument>(argument));
}

std::uint64_t stretch_of(std::uint64_t order) {
  constexpr std::uint64_t moments_a_stretch = 2048;
  return order / moments_a_stretch;
}

bool returns_from_memory(const Event& event, bool emulated) {
  if (event.kind() == Kind::get) return !event.has(Flags::nbi);
  // A real backend that records a trace fetches the value at once, in a non-blocking call too.
  if (event.kind() == Kind::atomic)
    return event.has(Flags::fetches) && !(emulated && event.has(Flags::nbi));
  return event.is_condition();
}

bool depends_on_others(const Event& event) {
  switch (event.kind()) {
    case Kind::initialize:
    case Kind::global_exit:
    case Kind::destroy_context:
    case Kind::set_lock:
    case Kind::clear_lock:
    case Kind::wait_collective:
    case Kind::test_collective: return true;
    case Kind::test_lock: return event.outcome.result == 0;
    case Kind::wait: return !event.ended;
    default: return event.meets_team();
  }
}

}  // namespace

RecordedOperation::RecordedOperation(const Event& recorded)
    : number(recorded.number),
      found(recorded.outcome.digest),
      has_found(recorded.delivered &&
                (recorded.kind() == Kind::atomic ||
                 (recorded.kind() == Kind::put && recorded.has(Flags::signals)))),
      from_trace(recorded.outcome.from_trace) {}

ReplayOrder::ReplayOrder(const trace::Input& input, Callers callers, Delivery delivery,
                         std::function<void(const RecordPointer&)> introduce)
    : reader_(input),
      callers_(callers),
      emulated_(input.description().emulated()),
      eager_(delivery == Delivery::eager),
      introduce_(std::move(introduce)),
      missing_inits_(emulated_ ? 0 : input.description().pes) {}

bool ReplayOrder::is_local(Kind kind) {
  return kind == Kind::kernel || kind == Kind::pointer || kind == Kind::create_context ||
         kind == Kind::destroy_context;
}

trace::Moment ReplayOrder::moment_to_act(const RecordedCall& record) const {
  const Event& event = record.event;
  const trace::Moment effect = event.delivered.value_or(event.ended.value_or(after_all));
  switch (event.kind()) {
    case Kind::initialize: return emulated_ ? event.begun : trace::Moment{};
    case Kind::put:
    case Kind::get:
    case Kind::atomic: return record.reads || eager_ ? effect : event.begun;
    case Kind::wait: return event.ended ? effect : event.begun;
    case Kind::test:
      if (event.request.quantifier == trace::Quantifier::fetch) return effect;
      // A test that has failed may have missed what was written while it ran.
      return emulated_ || event.outcome.result == 0 ? event.begun : effect;
    case Kind::global_exit: return after_all;
    case Kind::kernel:
    case Kind::quiet:
    case Kind::set_lock:
    case Kind::test_lock: return effect;
    default: return event.begun;
  }
}

void ReplayOrder::add_step(ReplayStep&& step) {
  const std::uint64_t stretch = stretch_of(step.when.order);
  if (stretch <= stretch_of(read_up_to_) + 1) return steps_.push(std::move(step));
  later_[stretch].push_back(std::move(step));
}

void ReplayOrder::bring_forward() {
  while (!later_.empty()) {
    const std::uint64_t stretch = later_.begin()->first;
    if ((!all_read_ && stretch > stretch_of(read_up_to_)) ||
        (!steps_.empty() && stretch > stretch_of(steps_.top().when.order)))
      return;
    std::vector<ReplayStep> steps = std::move(later_.extract(later_.begin()).mapped());
    std::sort(steps.begin(), steps.end());
    for (ReplayStep& step : steps) steps_.push(std::move(step));
  }
}

void ReplayOrder::read() {
  Event* event = next_event(reader_);
  all_read_ = event == nullptr;
  if (all_read_) return;
  read_up_to_ = event->begun.order;
  if (event->kind() == Kind::initialize && missing_inits_ > 0) --missing_inits_;
  if (event->number > events_before_inits) missing_inits_ = 0;
  if (callers_ == Callers::program && is_local(event->kind())) return;

  const auto record = make_pooled<RecordedCall>(std::move(*event));
  const Event& own = record->event;
  record->depends_on_others = depends_on_others(own);
  record->reads = returns_from_memory(own, emulated_);
  using enum ReplayStep::What;
  if (const trace::Moment when = moment_to_act(*record); when.order == own.begun.order) {
    beginnings_.push({when, act, own.number, record});
  } else {
    add_step({when, act, own.number, record});
  }
  if (own.is_one_sided() && !record->reads && !eager_) {
    record->operation = make_pooled<RecordedOperation>(own);
    add_step({(emulated_ ? own.delivered : own.ended).value_or(after_all), deliver, own.number,
              record->operation});
  }
  // A program makes its later calls only after this one has ended, so it needs no step for that.
  if (callers_ == Callers::replay_threads && record->depends_on_others && own.ended)
    add_step({*own.ended, end, own.number, record});
  introduce_(record);
}

std::optional<ReplayStep> ReplayOrder::next() {
  bring_forward();
  while (!all_read_ &&
         (missing_inits_ > 0 ||
          (beginnings_.empty() && (steps_.empty() || steps_.top().when.order > read_up_to_)))) {
    read();
    bring_forward();
  }
  if (!beginnings_.empty() && (steps_.empty() || beginnings_.top() < steps_.top()))
    return beginnings_.pop();
  if (steps_.empty()) return std::nullopt;
  ReplayStep step = steps_.pop();
  if (!steps_.empty() && steps_.top().what == ReplayStep::What::deliver)
    prefetch_record(steps_.top().operation());
  return step;
}

}  // namespace shmemlab::sim::tracing
