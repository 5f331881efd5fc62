#include "sim/timing/working_set.hpp"

#include <algorithm>

namespace shmemlab::sim::timing {
namespace {

std::size_t lowest_bit(std::size_t number) { return number & (~number + 1); }

}  // namespace

std::size_t WorkingSet::touch(std::uintptr_t start, std::size_t bytes) {
  constexpr std::size_t spare_touches = 256;
  if (sums_.size() > (4 * latest_.size()) + spare_touches) renumber();
  Touch& touch = latest_[start];
  std::size_t since = 0;
  if (touch.number != 0) {
    since = bytes_up_to(sums_.size()) - bytes_up_to(touch.number - 1);
    for (std::size_t at = touch.number; at <= sums_.size(); at += lowest_bit(at))
      sums_[at - 1] -= touch.bytes;
  }
  touch.bytes = bytes;
  append(touch);
  return since;
}

std::size_t WorkingSet::bytes_up_to(std::size_t number) const {
  std::size_t sum = 0;
  for (; number != 0; number -= lowest_bit(number)) sum += sums_[number - 1];
  return sum;
}

void WorkingSet::append(Touch& touch) {
  touch.number = sums_.size() + 1;
  sums_.push_back(touch.bytes + bytes_up_to(touch.number - 1) -
                  bytes_up_to(touch.number - lowest_bit(touch.number)));
}

void WorkingSet::renumber() {
  std::vector<Touch*> touches;
  touches.reserve(latest_.size());
  for (auto& [start, touch] : latest_) touches.push_back(&touch);
  std::ranges::sort(touches, {}, &Touch::number);
  sums_.clear();
  for (Touch* touch : touches) append(*touch);
}

}  // namespace shmemlab::sim::timing
