#include "sim/check/versions.hpp"

#include <algorithm>
#include <cstring>
#include <unordered_set>

namespace shmemlab::sim::check {

bool would_end(const event::WaitSatisfied& wait, std::uint64_t bits) {
  return visit_scalar(wait.type, [&]<class T>(T value) {
    if constexpr (is_ordered<T> && sizeof(T) <= sizeof bits) {
      T operand{};
      std::memcpy(static_cast<void*>(&value), &bits, sizeof value);
      std::memcpy(static_cast<void*>(&operand), &wait.operand, sizeof operand);
      return holds(value, *wait.comparison, operand) != wait.failed;
    }
    return false;
  });
}

bool has_state(const ClockTree& tree, const Identity& issuer, Tick tick, Route route,
               OpState which) {
  if (tree.empty()) return false;
  const auto has_on = [&](Route each) {
    ClockKey path = state_key(issuer.slot.pe, each, which);
    return tree.includes(add_actor(path, issuer), tick);
  };
  return (which != OpState::delivered && has_on({route.context})) || has_on(route);
}

ClockTree calls_fenced_in(const ClockTree& known, std::uint32_t pe, Route route,
                          Delivery delivery) {
  if (delivery == Delivery::eager || known.empty()) return {};
  if (delivery == Delivery::ordered) return known.below(progress_key(pe));
  ClockTree calls = known.below(state_key(pe, {route.context}, OpState::fenced));
  calls.join(known.below(state_key(pe, route, OpState::fenced)));
  return calls;
}

void deliver_fenced(ClockTree& tree, std::uint32_t pe, Route route, const ClockTree& calls) {
  if (!calls.empty()) tree.join_below(state_key(pe, route, OpState::delivered), calls);
}

void deliver_fenced(ClockTree& tree, std::uint32_t pe, Route route, Tick fenced) {
  if (fenced == 0) return;
  const ClockKey key = state_key(pe, route, OpState::fenced_and_delivered);
  if (!tree.includes(key, fenced)) tree.raise(key, fenced);
}

void IssuedOperation::add_call_to(Clock& clock) const {
  clock.join(known);
  if (issuer.is_main_thread() || !clock.includes(issuer, tick)) clock.raise(issuer, tick);
}

ClockTree IssuedOperation::fenced_calls(Delivery delivery) const {
  ClockTree calls = calls_fenced_in(known.tree, issuer.slot.pe, route, delivery);
  if (ClockKey own; delivery == Delivery::ordered && !issuer.is_main_thread())
    calls.raise(add_actor(own, issuer), tick);
  return calls;
}

constinit const Versions::Prefix Versions::no_prefix;

Versions::Version& Versions::append(IssuedOperation&& operation, Tick delivered,
                                    std::uint64_t next) {
  if (size() == 0) rises_ = true;
  rises_ = rises_ && next >= value().value_or(0) && next <= INT32_MAX;
  Version& version = list_.emplace_back();
  version.operation = std::move(operation);
  version.delivered = delivered;
  version.value = next;
  return version;
}

void Versions::append_unknown(const Clock& released, Delivery delivery) {
  consume(list_.size(), delivery);
  first_value_.reset();
  if (released.empty()) return;
  Prefixes& all = prefixes();
  all.read = {};
  all.consumed.clock.join(released);
  all.read = all.consumed;
}

void Versions::extend(Prefix& prefix, std::size_t from, std::size_t count,
                      Delivery delivery) const {
  if (count <= from) return;
  // Going backwards, an issuer's newest operation mostly leaves its older ones nothing to add.
  const IssuedOperation* newer = nullptr;
  for (std::size_t index = count; index-- != from;) {
    const IssuedOperation& operation = list_[index].operation;
    prefix.clock.join(list_[index].folded);
    if (newer != nullptr && newer->repeats(operation)) continue;
    operation.add_to(prefix.clock, delivery);
    newer = &operation;
  }
  prefix.delivered = list_[count - 1].delivered;
}

void Versions::consume(std::size_t count, Delivery delivery) {
  if (count <= consumed_) return;
  Prefixes& all = prefixes();
  if (read_ <= count && read_ > consumed_) {
    all.consumed = all.read;
    consumed_ = read_;
  }
  extend(all.consumed, consumed_, count, delivery);
  consumed_ = count;
  drop_consumed();
}

void Versions::consume(std::size_t count, const Take& take, Delivery delivery) {
  if (count <= consumed_) return;
  for (; consumed_ != count; ++consumed_) {
    Version& version = list_[consumed_];
    take(version);
    if (!version.folded.empty()) prefixes().taken.join(version.folded);
    if (last_taken_ != 0 && !version.operation.repeats(taken_))
      taken_.add_to(prefixes().taken, delivery);
    taken_ = std::move(version.operation);
    last_taken_ = version.delivered;
  }
  drop_consumed();
}

void Versions::share_taken(Delivery delivery) {
  if (last_taken_ == 0) return;
  Prefixes& all = prefixes();
  taken_.add_to(all.taken, delivery);
  for (Prefix* prefix : {&all.consumed, &all.read}) {
    prefix->clock.join(all.taken);
    prefix->delivered = std::max(prefix->delivered, last_taken_);
  }
  all.taken = taken_.known = {};
  last_taken_ = 0;
  taker_ = {};
}

void Versions::drop_consumed() {
  if (read_ <= consumed_) {
    if (prefixes_) prefixes_->read = prefixes_->consumed;
    read_ = consumed_;
  }
  first_value_ = list_[consumed_ - 1].value;
  if (2 * consumed_ < list_.size()) return;
  list_.erase(list_.begin(), list_.begin() + static_cast<std::ptrdiff_t>(consumed_));
  read_ -= std::exchange(consumed_, 0);
}

std::optional<std::size_t> Versions::position_of(std::uint64_t value) const {
  const auto first = list_.begin() + static_cast<std::ptrdiff_t>(consumed_);
  const auto end = rises_ ? std::ranges::upper_bound(first, list_.end(), value, {}, &Version::value)
                          : std::ranges::find(list_.rbegin(), std::reverse_iterator(first), value,
                                              &Version::value)
                                .base();
  if (value != (end != first ? std::prev(end)->value : first_value_)) return std::nullopt;
  return end - list_.begin();
}

const Versions::Prefix& Versions::up_to(std::size_t position, bool consumes, const Take* take,
                                        Delivery delivery) {
  if (take != nullptr) return consume(position, *take, delivery), prefix(&Prefixes::read);
  share_taken(delivery);
  if (position > read_) extend(prefixes().read, std::exchange(read_, position), position, delivery);
  if (consumes) consume(position, delivery);
  return prefix(&Prefixes::read);
}

const Versions::Prefix& Versions::at_end_of(const event::WaitSatisfied& wait, std::size_t position,
                                            const Take* take, Delivery delivery) {
  if (take == nullptr) share_taken(delivery);
  const auto end = list_.begin() + static_cast<std::ptrdiff_t>(position);
  const auto ends_it = [&](const Version& version) { return would_end(wait, version.value); };
  const auto first = list_.begin() + static_cast<std::ptrdiff_t>(consumed_);
  const bool wants_any_other = (wait.comparison == Comparison::ne && !wait.failed) ||
                               (wait.comparison == Comparison::eq && wait.failed);
  // The values from this one on would all have ended the wait.
  const auto earliest =
      rises_ && !wants_any_other && size_of(wait.type) >= sizeof(std::int32_t)
          ? std::partition_point(first, end, std::not_fn(ends_it))
          : std::find_if_not(std::reverse_iterator(end), std::reverse_iterator(first), ends_it)
                .base();
  const bool needed_none = earliest == first && first_value_ && would_end(wait, *first_value_);
  if (needed_none || earliest == end) return prefix(&Prefixes::consumed);
  const std::size_t count = static_cast<std::size_t>(earliest - list_.begin()) + 1;
  take != nullptr ? consume(count, *take, delivery) : consume(count, delivery);
  return prefix(&Prefixes::consumed);
}

void Versions::trim(FunctionRef<bool(const Version&)> is_known, std::uint64_t present,
                    Delivery delivery) {
  constexpr std::size_t fewest_folded = 256;
  const std::size_t delivered = position_of(present).value_or(consumed_);
  std::size_t count = consumed_;
  while (count != delivered && is_known(list_[count])) ++count;
  const std::size_t left = delivered - count;
  consume(count, delivery);
  if (left >= fewest_folded) fold_repeats(consumed_ + left, delivery);
  trimmed_at_ =
      static_cast<std::uint32_t>(std::clamp<std::size_t>(2 * size(), fewest_trimmed, UINT32_MAX));
}

// A wait ends at the version after the last one that fails its test, and that one's value does not
// come again. So the others can go, and a lock's word keeps only a few.
void Versions::fold_repeats(std::size_t count, Delivery delivery) {
  std::unordered_set<std::uint64_t> later;
  std::vector<bool> is_last(count);
  for (std::size_t index = count; index-- != consumed_;)
    is_last[index] = later.insert(list_[index].value).second;
  std::size_t kept = consumed_ + 1;
  Clock folded;
  for (std::size_t index = kept; index < list_.size(); ++index) {
    Version& version = list_[index];
    folded.join(version.folded);
    if (index < count && !is_last[index] && !is_last[index - 1]) {
      version.operation.add_to(folded, delivery);
      continue;
    }
    version.folded = std::exchange(folded, {});
    std::swap(list_[kept++], version);
  }
  if (kept != list_.size()) {
    read_ = consumed_;
    prefixes().read = prefixes().consumed;
  }
  list_.resize(kept);
}

}  // namespace shmemlab::sim::check
