// The memory that a format of `printf` or `scanf` has its call read and write.

#include <algorithm>
#include <cstdarg>
#include <cstring>
#include <optional>
#include <string>
#include <vector>

#include "sim/libc/library_call.hpp"

namespace shmemlab::sim::libc {
namespace {

/// One directive, from its `%` to its letter. Values are numbered from zero, after the format.
struct Conversion {
  char letter = 0;
  std::string_view size;             ///< Such as "ll".
  std::optional<std::size_t> value;  ///< None for `%%`, or if `scanf` stores nothing.
  std::optional<std::size_t> width;
  std::optional<std::size_t> precision;
  std::optional<std::size_t> precision_value;  ///< For `.*`.
  bool allocates = false;                      ///< `scanf`'s `m`.

  [[nodiscard]] bool is_any_of(std::string_view letters) const {
    return letters.find(letter) != std::string_view::npos;
  }
  [[nodiscard]] bool is_real() const { return is_any_of("aAeEfFgG"); }
  [[nodiscard]] bool is_long_double() const { return size == "L" || size == "ll" || size == "q"; }
  [[nodiscard]] std::size_t character_bytes() const {
    return size == "l" || is_any_of("CS") ? sizeof(wchar_t) : 1;
  }
  [[nodiscard]] std::size_t number_bytes() const {
    if (is_real() && is_long_double()) return sizeof(long double);
    if (!size.starts_with('h')) return size.empty() && letter != 'p' ? sizeof(int) : sizeof(long);
    return size == "h" ? sizeof(short) : 1;
  }
};

class FormatParser {
 public:
  FormatParser(std::string_view format, bool scans) : rest_(format), scans_(scans) {}

  std::vector<Conversion> parse() {
    std::vector<Conversion> all;
    while (skip_past('%')) all.push_back(conversion());
    return all;
  }
  [[nodiscard]] std::size_t value_count() const { return value_count_; }

 private:
  bool skip_past(char letter) {
    const std::size_t place = rest_.find(letter);
    rest_.remove_prefix(place == std::string_view::npos ? rest_.size() : place + 1);
    return place != std::string_view::npos;
  }
  std::string_view take_all(std::string_view letters) {
    const std::string_view taken = rest_.substr(0, rest_.find_first_not_of(letters));
    rest_.remove_prefix(taken.size());
    return taken;
  }
  bool take(char letter) {
    const bool is_next = rest_.starts_with(letter);
    if (is_next) rest_.remove_prefix(1);
    return is_next;
  }
  std::optional<std::size_t> number() {
    const std::string_view digits = take_all("0123456789");
    if (digits.empty()) return std::nullopt;
    return std::strtoull(digits.data(), nullptr, 10);  // NOLINT(*-stringview-data-usage)
  }
  /// The `2$` of `%2$d`.
  std::optional<std::size_t> position() {
    constexpr std::size_t most_positions = 4096;  // NL_ARGMAX
    const std::string_view before = rest_;
    const std::size_t given = number().value_or(0);
    if (given != 0 && given <= most_positions && take('$')) return given - 1;
    rest_ = before;
    return std::nullopt;
  }
  std::size_t value_at(std::optional<std::size_t> position) {
    const std::size_t value = position ? *position : next_value_++;
    value_count_ = std::max(value_count_, value + 1);
    return value;
  }

  Conversion conversion() {
    Conversion next;
    const std::optional<std::size_t> given = position();
    const bool is_skipped =
        take_all(scans_ ? "*'I" : "-+ #0'I").find('*') != std::string_view::npos;
    if (take('*')) value_at(position());
    next.width = number();
    if (take('.')) {
      if (take('*')) next.precision_value = value_at(position());
      next.precision = number().value_or(0);
    }
    next.allocates = scans_ && take('m');
    next.size = take_all("hlLqjzZt");
    if (rest_.empty()) return next;
    next.letter = rest_.front();
    rest_.remove_prefix(1);
    if (scans_ && next.letter == '[') {
      take('^');
      take(']');
      skip_past(']');
    }
    if (!is_skipped &&
        (next.is_real() || next.is_any_of(scans_ ? "diouxXbpncCsS[" : "diouxXbBpncCsS")))
      next.value = value_at(given);
    return next;
  }

  std::string_view rest_;
  bool scans_;
  std::size_t next_value_ = 0;
  std::size_t value_count_ = 0;
};

/// Directives are ASCII, so a wide format's other characters do not matter.
std::string narrow_format(const LibraryCall& call, const abi::Buffer& format) {
  if (format.unit == 1) return call.pointer(format.pointer);
  std::string narrow;
  for (const wchar_t letter : std::wstring_view(call.pointer<wchar_t>(format.pointer)))
    narrow += letter > 0 && letter <= '~' ? static_cast<char>(letter) : '?';
  return narrow;
}

/// A va_list gives its values only to who knows their types. Floating-point ones become zero.
std::vector<std::int64_t> values_in_list(const void* saved, std::span<const Conversion> by_value) {
  std::va_list list;
  std::memcpy(&list, saved, sizeof list);
  std::vector<std::int64_t> values(by_value.size());
  // NOLINTBEGIN(clang-analyzer-valist.Uninitialized, bugprone-branch-clone)
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!by_value[i].is_real())
      values[i] = va_arg(list, std::int64_t);
    else if (by_value[i].is_long_double())
      va_arg(list, long double);
    else
      va_arg(list, double);
  }
  // NOLINTEND(clang-analyzer-valist.Uninitialized, bugprone-branch-clone)
  return values;
}

void access_printed(const LibraryCall& call, const Conversion& conversion, const void* pointer,
                    std::span<const std::int64_t> values) {
  if (conversion.letter == 'n') return call.access(pointer, conversion.number_bytes(), true);
  if (!conversion.is_any_of("sS")) return;
  std::size_t limit = conversion.precision.value_or(SIZE_MAX);
  if (conversion.precision_value) {
    const auto given = static_cast<int>(values[*conversion.precision_value]);
    limit = given < 0 ? SIZE_MAX : static_cast<std::size_t>(given);
  }
  call.access_text(pointer, conversion.character_bytes(), false, limit);
}

void write_scanned(const LibraryCall& call, const Conversion& conversion, const void* pointer) {
  if (conversion.allocates) {
    call.access(pointer, sizeof pointer, true);
    pointer = *static_cast<const void* const*>(pointer);
  }
  if (conversion.is_any_of("sS["))
    return call.access_text(pointer, conversion.character_bytes(), true);
  call.access(pointer,
              conversion.is_any_of("cC")
                  ? conversion.width.value_or(1) * conversion.character_bytes()
                  : conversion.number_bytes(),
              true);
}

}  // namespace

void access_format(const LibraryCall& call, const abi::Buffer& format) {
  if (call.pointer(format.pointer) == nullptr) return;
  call.access_text(call.pointer(format.pointer), format.unit, false);
  const bool scans = format.shape == abi::Buffer::Shape::scanned;
  // A call that has failed may not have got to its values.
  if (call.result < 0) return;
  const std::string text = narrow_format(call, format);
  FormatParser parser(text, scans);
  const std::vector<Conversion> conversions = parser.parse();

  const auto later = call.arguments.subspan(static_cast<std::uint8_t>(format.pointer) + 1U);
  std::vector<std::int64_t> values(later.begin(), later.end());
  if (format.other != abi::no_operand) {
    std::vector<Conversion> by_value(parser.value_count());
    for (const Conversion& conversion : conversions) {
      if (conversion.value && !scans) by_value[*conversion.value] = conversion;
    }
    values = values_in_list(call.saved, by_value);
  }
  values.resize(parser.value_count());

  std::int64_t stored = 0;
  for (const Conversion& conversion : conversions) {
    if (!conversion.value) continue;
    const auto* pointer = reinterpret_cast<const void*>(values[*conversion.value]);
    if (!scans)
      access_printed(call, conversion, pointer, values);
    else if (conversion.letter == 'n' || stored++ < call.result)
      write_scanned(call, conversion, pointer);
    else
      return;
  }
}

}  // namespace shmemlab::sim::libc
