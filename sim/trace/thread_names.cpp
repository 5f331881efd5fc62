#include "sim/trace/thread_names.hpp"

#include "sim/trace/reading.hpp"

namespace shmemlab::sim::tracing {

std::optional<trace::Actor> ThreadNames::recorded_as(trace::Actor own) const {
  if (own.role != trace::Actor::Role::thread || own.thread == 0 || input_.description().emulated())
    return own;
  const auto name = names_.find({own.pe, own.thread});
  if (name == names_.end()) return std::nullopt;
  own.thread = name->second;
  return own;
}

void ThreadNames::name(const trace::Actor& own, std::uint32_t recorded) {
  names_[{own.pe, own.thread}] = recorded;
  program_threads_[{own.pe, recorded}] = own.thread;
}

bool ThreadNames::is_taken(const trace::Actor& recorded) const {
  const auto owner = program_threads_.find({recorded.pe, recorded.thread});
  return owner != program_threads_.end() &&
         std::ranges::any_of(job_.process(recorded.pe).tasks,
                             [&](const Task& task) { return task.number == owner->second; });
}

std::size_t ThreadNames::count_older_threads(const trace::Event& event) {
  if (last_events_.empty()) {
    trace::Reader reader(input_);
    while (const trace::Event* each = next_event(reader)) {
      if (each->actor.role == trace::Actor::Role::thread)
        last_events_[{each->actor.pe, each->actor.thread}] = each->number;
    }
  }
  const int pe = event.actor.pe;
  return static_cast<std::size_t>(std::count_if(
      last_events_.upper_bound({pe, 0}), last_events_.find({pe, event.actor.thread}),
      [&](const auto& older) {
        return older.second > event.number && !is_taken({.pe = pe, .thread = older.first.second});
      }));
}

}  // namespace shmemlab::sim::tracing
