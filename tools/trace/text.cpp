#include "tools/trace/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <span>

#include "tools/common/utf8.hpp"

namespace shmemlab::trace::inspect {
namespace {

std::string escaped(std::string_view text, bool keeps_lines) {
  const auto is_ascii_print = [](char letter) { return letter >= ' ' && letter <= '~'; };
  std::string shown(text.begin(), std::ranges::find_if_not(text, is_ascii_print));
  text.remove_prefix(shown.size());
  while (!text.empty()) {
    const auto first = static_cast<unsigned char>(text.front());
    const std::size_t bytes = first < 0x80 ? 1 : tools::first_character(text).size();
    const bool is_control = (first < ' ' && (first != '\n' || !keeps_lines)) || first == 0x7f ||
                            (bytes == 2 && text < "\xc2\xa0");
    const bool is_plain = bytes != 0 && !is_control;
    if (!is_plain) shown += fmt::format("\\x{:02x}", first);
    for (std::size_t index = 0; is_plain && index < bytes; ++index) shown += text[index];
    text.remove_prefix(is_plain ? bytes : 1);
  }
  return shown;
}

/// Three digits, in the largest unit that leaves one before the point.
std::string scaled_text(std::uint64_t amount, double step, std::span<const char* const> units) {
  auto value = static_cast<double>(amount);
  std::size_t unit = 0;
  for (; value >= step - 0.5 && unit + 1 < units.size(); ++unit) value /= step;
  const int decimals = unit == 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
  return fmt::format("{:.{}f} {}", value, decimals, units[unit]);
}

}  // namespace

std::string printable(std::string_view text) { return escaped(text, false); }
std::string printable_lines(std::string_view text) { return escaped(text, true); }

std::string html(std::string_view text) {
  std::string markup;
  for (const char letter : printable_lines(text)) {
    if (std::string_view("<>&\"'").find(letter) == std::string_view::npos) {
      markup += letter;
    } else {
      markup += fmt::format("&#{};", static_cast<int>(letter));
    }
  }
  return markup;
}

std::string count_text(std::uint64_t count) { return fmt::format("{}", fmt::group_digits(count)); }

std::string count_text(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count_text(count), noun, count == 1 ? "" : "s");
}

std::string size_text(std::uint64_t bytes) {
  return scaled_text(bytes, 1024, std::array{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"});
}

std::string duration_text(std::uint64_t nanoseconds) {
  return scaled_text(nanoseconds, 1000, std::array{"ns", "µs", "ms", "s"});
}

SourceLine::SourceLine(std::string_view place) : file(place) {
  const std::size_t colon = place.rfind(':');
  if (colon == std::string_view::npos) return;
  const char* end = place.data() + place.size();
  std::uint32_t number = 0;
  const auto [stop, error] = std::from_chars(place.data() + colon + 1, end, number);
  if (error != std::errc{} || stop != end) return;
  file = place.substr(0, colon);
  line = number;
}

}  // namespace shmemlab::trace::inspect
