#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "sim/timing/time.hpp"

namespace shmemlab::sim {

/// Something that is due at a moment. Those of one moment come in the order of their serials.
template <class Subject>
struct Timed {
  Time when;
  std::uint64_t serial;
  Subject* subject;

  bool operator<(const Timed& other) const {
    return when != other.when ? when < other.when : serial < other.serial;
  }
};

/// A priority queue, least first, for events that are mostly added in their order.
///
/// A simulation has a few usual delays, and the events of one delay are added in the order in which
/// they are due. So an event joins the first of a few sorted runs that it can extend, in constant
/// time. Only the others go into a heap. No two events may compare equal.
template <class Event>
class EventQueue {
 public:
  [[nodiscard]] bool empty() const { return first_ == nullptr; }
  /// Valid until the next change.
  [[nodiscard]] const Event& top() const { return *first_; }

  void push(Event event) {
    const bool is_first = empty() || event < *first_;
    std::size_t source = 0;
    while (source < runs && !runs_[source].takes(event)) ++source;
    if (source < runs) {
      runs_[source].events.push_back(std::move(event));
    } else {
      heap_.push_back(std::move(event));
      std::push_heap(heap_.begin(), heap_.end(), is_later);
    }
    if (is_first) source_ = source;
    first_ = source_ < runs ? runs_[source_].front() : heap_.data();
  }

  Event pop() {
    if (source_ == runs) std::pop_heap(heap_.begin(), heap_.end(), is_later);
    Event event = std::move(source_ < runs ? *first_ : heap_.back());
    source_ < runs ? runs_[source_].pop() : heap_.pop_back();
    source_ = runs;
    first_ = heap_.empty() ? nullptr : heap_.data();
    for (std::size_t source = 0; source < runs; ++source) {
      Run& run = runs_[source];
      if (run.events.empty() || (first_ != nullptr && *first_ < *run.front())) continue;
      source_ = source;
      first_ = run.front();
    }
    return event;
  }

 private:
  static constexpr std::size_t runs = 3;
  static constexpr auto is_later = [](const Event& a, const Event& b) { return b < a; };

  struct Run {
    std::vector<Event> events;
    std::ptrdiff_t taken = 0;  ///< That many at the front have been popped.

    [[nodiscard]] bool takes(const Event& event) const {
      return events.empty() || events.back() < event;
    }
    Event* front() { return events.data() + taken; }
    void pop() {
      constexpr std::ptrdiff_t worth_moving = 64;
      const std::ptrdiff_t left = std::ssize(events) - ++taken;
      if (left != 0 && taken < std::max(left, worth_moving)) return;
      events.erase(events.begin(), events.begin() + std::exchange(taken, 0));
    }
  };

  std::array<Run, runs> runs_;
  std::vector<Event> heap_;
  Event* first_ = nullptr;
  std::size_t source_ = runs;  ///< The run that holds the first event, or `runs` for the heap.
};

}  // namespace shmemlab::sim
