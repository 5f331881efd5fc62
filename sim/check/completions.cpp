#include "sim/check/completions.hpp"

#include <algorithm>

namespace shmemlab::sim::check {
namespace {

// The readers of a context's queue, and those of a channel's.
constexpr std::size_t by_fence = 0;
constexpr std::size_t by_quiet = 1;
constexpr std::size_t by_target = 0;
constexpr std::size_t by_issuer = 1;

}  // namespace

// Each operation has a tick of its own, so a reused record has another.
Record* Completions::Queue::record_of(const AccessTable& accesses, Entry entry) {
  if (!accesses.is_alive(entry.index)) return nullptr;
  Record& record = accesses[{entry.index}];
  return record.tick == entry.tick ? &record : nullptr;
}

void Completions::Queue::push(const AccessTable& accesses, std::uint32_t index) {
  if (entries_.size() >= pruned_at_) {
    const std::array<std::uint32_t, readers> old = std::exchange(next_, {});
    std::size_t kept = 0;
    for (std::size_t place = std::ranges::min(old); place < entries_.size(); ++place) {
      if (record_of(accesses, entries_[place]) == nullptr) continue;
      entries_[kept++] = entries_[place];
      for (std::size_t reader = 0; reader < readers; ++reader)
        next_[reader] += place < old[reader] ? 1 : 0;
    }
    entries_.resize(kept);
    pruned_at_ = std::max(shortest_pruned, static_cast<std::uint32_t>(3 * kept));
  }
  entries_.push_back({accesses[{index}].tick, index});
}

template <class Take>
void Completions::Queue::read(const AccessTable& accesses, std::size_t reader, const Take& take) {
  for (std::uint32_t& next = next_[reader]; next != entries_.size(); ++next) {
    Record* record = record_of(accesses, entries_[next]);
    if (record != nullptr && !take(*record, entries_[next].index)) return;
  }
}

template <class Take>
void Completions::Queue::read(const AccessTable& accesses, const Take& take) {
  read(accesses, 0, take);
  next_.fill(next_[0]);
}

void Completions::Queue::clear() {
  entries_.clear();
  next_ = {};
}

void Completions::add(AccessRef operation) {
  Record& record = accesses_[operation];
  Context& context = context_of(record.actor.slot.pe, record.route.context);
  if (!record.actor.is_main_thread()) {
    if (record.timing == Timing::fenceable && delivery_ == Delivery::any)
      context.others.push(accesses_, operation.index);
    return;
  }
  context.is_main_threads = true;
  if (std::exchange(context.is_complete, false)) ++incomplete_contexts_;
  context.incomplete.push(accesses_, operation.index);
  if (delivery_ == Delivery::ordered)
    fence(record.actor.slot.pe, record.route.context, record.tick);
}

void Completions::fence(std::uint32_t pe, std::uint32_t number, Tick now) {
  Context& context = context_of(pe, number);
  context.incomplete.read(accesses_, by_fence, [&](Record& record, std::uint32_t index) {
    if (record.timing != Timing::fenceable) return true;
    context.last_fence = record.fenced_at = now;
    context.channels[record.route.target].fenced.push(accesses_, index);
    return true;
  });
}

void Completions::quiet(std::uint32_t pe, std::uint32_t number, Tick now) {
  Context& context = context_of(pe, number);
  context.incomplete.read(accesses_, by_quiet, [&](Record& record, std::uint32_t) {
    record.completed_at = std::min(record.completed_at, now);
    return true;
  });
  context.incomplete.clear();
  context.last_quiet = now;
  if (!std::exchange(context.is_complete, true)) --incomplete_contexts_;
}

void Completions::deliver_for_issuer(std::uint32_t pe, Route route, Tick fenced, Tick now) {
  Channel& channel = context_of(pe, route.context).channels[route.target];
  channel.fenced.read(accesses_, by_issuer, [&](Record& record, std::uint32_t) {
    if (record.fenced_at > fenced) return false;
    record.completed_at = std::min(record.completed_at, now);
    return true;
  });
}

bool Completions::deliver_for_target(std::uint32_t pe, Route route, Tick fenced,
                                     ActorState& reader) {
  Channel& channel = context_of(pe, route.context).channels[route.target];
  if (!reader.follows(channel.reader)) return false;
  bool has_all = true;
  channel.fenced.read(accesses_, by_target, [&](Record& record, std::uint32_t) {
    if (record.fenced_at > fenced) return false;
    has_all = reader.witness(record.witness) && has_all;
    channel.reader = {reader.id, reader.present()};
    return true;
  });
  return has_all;
}

bool Completions::deliver_for_target(std::uint32_t pe, Route route, const ClockTree& fenced,
                                     ActorState& reader, FunctionRef<bool(AccessRef)> is_known) {
  Context& context = context_of(pe, route.context);
  if (delivery_ != Delivery::any ||
      (context.is_main_threads && !fenced.below({ClockSlot::of_main_thread}).empty()))
    return false;
  context.others.read(accesses_, [&](Record& record, std::uint32_t index) {
    context.channels[record.route.target].others.push(accesses_, index);
    return true;
  });
  Channel& channel = context.channels[route.target];
  if (!reader.follows(channel.reader)) return false;
  bool has_all = true;
  channel.others.read(accesses_, [&](Record& record, std::uint32_t index) {
    if (record.tick > fenced.latest()) return false;
    if (ClockKey actor; fenced.includes(add_actor(actor, record.actor), record.tick)) {
      has_all = reader.witness(record.witness) && has_all;
    } else if (!is_known({index})) {
      // Another actor's, and those behind it may be fenced.
      return has_all = false;
    }
    channel.reader = {reader.id, reader.present()};
    return true;
  });
  return has_all;
}

}  // namespace shmemlab::sim::check
