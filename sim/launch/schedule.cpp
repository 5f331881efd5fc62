#include "sim/launch/schedule.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "src/settings/settings.hpp"
#include "src/support/parse.hpp"

namespace shmemlab::sim::explore {
namespace {

constexpr std::string_view kind_letters = "owts";
constexpr std::array<std::string_view, 4> strategy_names{"plain", "random", "hold", "pct"};
constexpr std::array<std::pair<std::string_view, std::uint64_t Schedule::*>, 3> lengths{
    {{"steps=", &Schedule::steps},
     {"operations=", &Schedule::operations},
     {"patience=", &Schedule::patience}}};

/// Takes `mark` and a number off the front of `text`. Numbers stay far from overflowing.
bool take(std::string_view& text, std::string_view mark, std::uint64_t& number) {
  constexpr std::uint64_t largest = std::uint64_t{1} << 40U;
  if (!text.starts_with(mark)) return false;
  const auto [end, error] = std::from_chars(text.begin() + mark.size(), text.end(), number);
  if (error != std::errc{} || number > largest) return false;
  text = {end, text.end()};
  return true;
}

bool add_deviation(Schedule& schedule, std::string_view word) {
  const std::size_t kind = word.empty() ? std::string_view::npos : kind_letters.find(word.front());
  Deviation deviation;
  auto& [actor, index] = deviation.at;
  std::uint64_t pe = 0;
  if (kind == std::string_view::npos || !take(word, word.substr(0, 1), pe) ||
      pe >= settings::pes.max || !take(word, ".", actor.number)) {
    return false;
  }
  actor.kind = static_cast<ActorId::Kind>(kind);
  actor.pe = static_cast<std::uint32_t>(pe);
  const bool valid =
      take(word, "@", index) ||
      (take(word, ":", index) && take(word, "=", deviation.choice) && !deviation.is_delay());
  schedule.deviations.push_back(deviation);
  return valid && word.empty();
}

bool add_word(Schedule& schedule, std::string_view word) {
  if (const auto* name = std::ranges::find(strategy_names, word); name != strategy_names.end()) {
    schedule.strategy = static_cast<Schedule::Strategy>(name - strategy_names.begin());
    return true;
  }
  for (const auto& [name, field] : lengths) {
    if (take(word, name, schedule.*field)) return word.empty();
  }
  return add_deviation(schedule, word);
}

}  // namespace

Schedule parse_schedule(std::string_view text, std::string_view label) {
  Schedule schedule;
  for (const std::string_view item : split(text, ',')) {
    const std::string_view word = trimmed(item);
    if (!add_word(schedule, word)) {
      throw UsageError(fmt::format(
          "{} holds '{}', but must be a schedule that `shmemlab explore` printed, such as plain or "
          "o0.2@0,t1.0@5",
          label, word));
    }
  }
  if (schedule.strategy != Schedule::Strategy::listed && !schedule.deviations.empty())
    throw UsageError(fmt::format("{} has both a strategy and a list of delays", label));
  return schedule;
}

std::string format_schedule(const Schedule& schedule) {
  std::string text;
  if (schedule.deviations.empty())
    text = fmt::format(",{}", strategy_names.at(static_cast<std::size_t>(schedule.strategy)));
  for (const Deviation& deviation : schedule.deviations) {
    const auto& [actor, index] = deviation.at;
    text += fmt::format(",{}{}.{}{}{}", kind_letters[static_cast<std::size_t>(actor.kind)],
                        actor.pe, actor.number, deviation.is_delay() ? '@' : ':', index);
    if (!deviation.is_delay()) text += fmt::format("={}", deviation.choice);
  }
  for (const auto& [name, field] : lengths) {
    if (schedule.*field != 0) text += fmt::format(",{}{}", name, schedule.*field);
  }
  return text.substr(1);
}

}  // namespace shmemlab::sim::explore
