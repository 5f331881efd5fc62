#include "sim/timing/noise.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "src/settings/settings.hpp"
#include "src/support/parse.hpp"

namespace shmemlab::sim::timing {
namespace {

constexpr double most_percent = 50;
constexpr double most_slowness = 1e6;
constexpr double shortest_period_ns = 1e3;
constexpr double longest_period_ns = 1e11;

struct Unit {
  std::string_view name;
  double size;
};

/// NaN unless the text is a number and one of the units.
double quantity(std::string_view text, std::initializer_list<Unit> units) {
  text = trimmed(text);
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  for (const Unit& unit : units) {
    if (error == std::errc{} && same_word({end, text.end()}, unit.name)) return number * unit.size;
  }
  return NAN;
}

double within(double value, double least, double most, const Setting& setting,
              std::string_view expected) {
  if (value >= least && value <= most) return value;
  throw UsageError(fmt::format("{} is '{}', but must be {}", setting.name,
                               setting.text().value_or(""), expected));
}

std::map<int, double> parse_slow_pes(std::string_view text, int pes) {
  const std::string expected = fmt::format(
      "PE:FACTOR, such as 0:1.5, with a PE from 0 to {} and a factor from 1 to {}; commas "
      "separate several",
      pes - 1, most_slowness);
  std::map<int, double> slow;
  while (!text.empty()) {
    const std::string_view item = text.substr(0, text.find(','));
    text.remove_prefix(std::min(item.size() + 1, text.size()));
    const std::size_t colon = std::min(item.find(':'), item.size());
    const std::uint64_t pe = parse_count(item.substr(0, colon)).value_or(UINT64_MAX);
    within(static_cast<double>(pe), 0, pes - 1, settings::slow_pe, expected);
    const double factor =
        quantity(item.substr(std::min(colon + 1, item.size())), {{"", 1}, {"x", 1}});
    slow[static_cast<int>(pe)] = within(factor, 1, most_slowness, settings::slow_pe, expected);
  }
  return slow;
}

/// In [0, 1).
double fraction_of(std::uint64_t bits) { return static_cast<double>(bits >> 11U) * 0x1p-53; }

}  // namespace

Noise::Noise(std::uint64_t seed, int pes)
    : seed_(scramble(seed)), slow_pes_(parse_slow_pes(settings::slow_pe.text().value_or(""), pes)) {
  if (const auto text = settings::noise.text()) {
    share_ = within(quantity(*text, {{"", 1}, {"%", 1}}), 0, most_percent, settings::noise,
                    fmt::format("a percentage from 0 to {}, such as 5", most_percent)) /
             100;
  }
  if (const auto text = settings::noise_period.text()) {
    period_ = FineTime(within(quantity(*text, {{"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}}),
                              shortest_period_ns, longest_period_ns, settings::noise_period,
                              "a time from 1us to 100s, such as 100us or 10ms"));
  }
}

const char* Noise::setting_in_use() {
  for (const Setting* setting : {&settings::noise, &settings::noise_period, &settings::slow_pe}) {
    if (setting->text()) return setting->name;
  }
  return nullptr;
}

double Noise::draw_jitter() {
  return 1 - (share_ * std::log1p(-fraction_of(hash_of(seed_, ++draws_))));
}

double Noise::find_slowness(int pe) const {
  const auto found = slow_pes_.find(pe);
  return found != slow_pes_.end() ? found->second : 1;
}

// Each period holds one pause, which a hash places, so that no PE needs any state.
FineTime Noise::follow_pauses(int pe, FineTime start, FineTime work) const {
  constexpr double periods_followed = 64;
  if (work > periods_followed * period_) return start + (work / (1 - share_));
  FineTime now = start;
  for (auto number = static_cast<std::uint64_t>(start / period_);; ++number) {
    const FineTime length = 2 * share_ * period_ * fraction_of(hash_of(seed_, pe, number, 0));
    const FineTime begin = (static_cast<double>(number) * period_) +
                           ((period_ - length) * fraction_of(hash_of(seed_, pe, number, 1)));
    if (now + work <= begin) return now + work;
    work -= std::max(begin - now, FineTime{});
    now = std::max(now, begin + length);
  }
}

}  // namespace shmemlab::sim::timing
