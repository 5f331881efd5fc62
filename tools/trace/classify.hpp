// How the views of a trace classify a call, and the clocks that they measure it by.
#pragma once

#include <array>
#include <string_view>

#include "src/trace/event.hpp"
#include "src/trace/notes.hpp"

namespace shmemlab::trace::inspect {

/// Kinds that share a colour.
// clang-format off
enum class Category : std::uint8_t {
  put, get, atomic, wait, lock, ordering, barrier, collective, kernel, setup,
};
inline constexpr std::array<std::string_view, 10> category_names{
  "put", "get", "atomic", "wait", "lock", "ordering", "barrier", "collective", "kernel", "setup",
};
// clang-format on
Category category_of(Kind kind);
inline std::string_view category_name_of(Kind kind) {
  return category_names.at(static_cast<std::size_t>(category_of(kind)));
}

/// Whether the time in such a call is spent on other PEs, or on the network's answer.
bool is_waiting(const Event& event);
/// Whether it is a test that found nothing.
bool is_idle_poll(const Event& event);
/// The data that it moves; an allocation moves none.
inline std::uint64_t bytes_moved(const Event& event) {
  return event.is_one_sided() || event.is_collective() ? event.bytes() : 0;
}

/// The PEs that a one-sided call's data leaves and enters.
struct Direction {
  int from;
  int to;
};
inline Direction direction_of(const Event& event) {
  const int caller = event.actor.pe;
  const auto peer = static_cast<int>(event.request.peer);
  return event.kind() == Kind::get ? Direction{peer, caller} : Direction{caller, peer};
}

/// Where a one-sided call's arrow ends: at its delivery or, if the trace cannot know of that, at
/// its return. None if it never took effect.
std::optional<Moment> arrival_of(const Event& event, const Description& run);

/// What a timeline measures: nanoseconds, or the steps of Moment::order.
enum class Clock : std::uint8_t { time, order };

/// Without the option, the one that suits the run.
Clock clock_option(const std::optional<std::string>& option, const Description& run);

inline std::uint64_t reading_of(Clock clock, Moment moment) {
  return clock == Clock::time ? static_cast<std::uint64_t>(moment.time) : moment.order;
}

}  // namespace shmemlab::trace::inspect
