// Users' text, which may be any bytes, and quantities, as people and other programs read them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>
#include "sim/launch/options.hpp"

namespace shmemlab::trace::inspect {

/// Valid UTF-8 on one line, which a terminal only shows. Other bytes become such as `\x1b`.
std::string printable(std::string_view text);
/// As printable(), but lines stay lines.
std::string printable_lines(std::string_view text);
/// As printable_lines(), for an element or a quoted attribute.
std::string html(std::string_view text);
using sim::command_text;

/// Such as "1,234".
std::string count_text(std::uint64_t count);
/// Such as "1 call" or "1,234 calls".
std::string count_text(std::uint64_t count, std::string_view noun);
/// Such as "1.50 KiB".
std::string size_text(std::uint64_t bytes);
/// Such as "12.3 µs".
std::string duration_text(std::uint64_t nanoseconds);

/// The parts of "ring.c:12".
struct SourceLine {
  explicit SourceLine(std::string_view place);

  std::string_view file;
  std::optional<std::uint32_t> line;
};

}  // namespace shmemlab::trace::inspect
