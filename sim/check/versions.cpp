#include "sim/check/versions.hpp"

#include <algorithm>
#include <cstring>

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

void deliver_fenced(Clock& clock, std::uint32_t pe, Route route, Delivery delivery) {
  if (delivery == Delivery::eager) return;
  Clock fenced;
  if (delivery == Delivery::any) {
    fenced = clock.below(state_key(pe, {route.context}, OpState::fenced));
    fenced.join(clock.below(state_key(pe, route, OpState::fenced)));
  } else {
    fenced = clock.below(progress_key(pe));
  }
  clock.join_below(state_key(pe, route, OpState::delivered), fenced);
}

Clock IssuedOperation::clock(Delivery delivery) const {
  Clock clock = known;
  if (const ClockKey key = progress_key(issuer); !clock.includes(key, tick)) clock.raise(key, tick);
  deliver_fenced(clock, issuer.slot.pe, route, delivery);
  return clock;
}

void Versions::append(Version version) {
  if (size() == 0) rises_ = true;
  rises_ = rises_ && version.value >= value().value_or(0) && version.value <= INT32_MAX;
  list_.push_back(std::move(version));
}

void Versions::append_unknown(const Clock& released, Delivery delivery) {
  consume(list_.size(), delivery);
  consumed_.clock.join(released);
  read_ = consumed_;
  first_value_.reset();
}

void Versions::extend(Prefix& prefix, std::size_t count, Delivery delivery) const {
  if (count <= prefix.count) return;
  // Going backwards, an issuer's newest operation mostly leaves its older ones nothing to add.
  const IssuedOperation* newer = nullptr;
  for (std::size_t index = count; index-- != prefix.count;) {
    const IssuedOperation& operation = list_[index].operation;
    if (newer != nullptr && newer->issuer == operation.issuer && newer->route == operation.route &&
        newer->tick > operation.tick && !operation.issuer.lane.in_kernel())
      continue;
    prefix.clock.join(operation.clock(delivery));
    newer = &operation;
  }
  prefix.delivered = list_[count - 1].delivered;
  prefix.count = count;
}

void Versions::consume(std::size_t count, Delivery delivery) {
  if (count <= consumed_.count) return;
  if (read_.count <= count && read_.count > consumed_.count) consumed_ = read_;
  extend(consumed_, count, delivery);
  if (read_.count <= count) read_ = consumed_;
  first_value_ = list_[count - 1].value;
  if (2 * count < list_.size()) return;
  list_.erase(list_.begin(), list_.begin() + static_cast<std::ptrdiff_t>(count));
  consumed_.count = 0;
  read_.count -= count;
}

const Versions::Prefix& Versions::newest(bool consumes, Delivery delivery) {
  extend(read_, list_.size(), delivery);
  if (consumes) {
    consume(list_.size(), delivery);
  } else if (size() > 2 * most_values_behind) {
    consume(list_.size() - most_values_behind, delivery);
  }
  return read_;
}

const Versions::Prefix& Versions::at_end_of(const event::WaitSatisfied& wait, Delivery delivery) {
  const auto ends_it = [&](const Version& version) { return would_end(wait, version.value); };
  const auto first = list_.begin() + static_cast<std::ptrdiff_t>(consumed_.count);
  const bool wants_any_other = (wait.comparison == Comparison::ne && !wait.failed) ||
                               (wait.comparison == Comparison::eq && wait.failed);
  // The values from this one on would all have ended the wait.
  const auto earliest =
      rises_ && !wants_any_other && size_of(wait.type) >= sizeof(std::int32_t)
          ? std::partition_point(first, list_.end(), std::not_fn(ends_it))
          : std::find_if_not(list_.rbegin(), std::reverse_iterator(first), ends_it).base();
  const bool needed_none = earliest == first && first_value_ && would_end(wait, *first_value_);
  if (!needed_none && earliest != list_.end())
    consume(static_cast<std::size_t>(earliest - list_.begin()) + 1, delivery);
  return consumed_;
}

void Versions::consume_while(FunctionRef<bool(const IssuedOperation&)> is_old, Delivery delivery) {
  std::size_t count = consumed_.count;
  while (count != list_.size() && is_old(list_[count].operation)) ++count;
  consume(count, delivery);
}

}  // namespace shmemlab::sim::check
