// How a function of the C or C++ library uses its caller's memory. The plugin follows each call of
// one with a hook, and the emulator works out the bytes from the call's arguments and result.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace shmemlab::sim::abi {

/// void (uint32_t function, uint32_t flags, const void* saved, uint32_t count, ...): `function` is
/// an index in library_functions, and `flags` is in_library_header or zero. The call's result and
/// its `count` arguments follow, each as 64 bits. See Buffer::saved_bytes for `saved`.
inline constexpr std::string_view library_call_symbol = "shmemlab_library_call";

/// The index of an argument, or one of these.
using Operand = std::int8_t;
inline constexpr Operand its_result = -1;
inline constexpr Operand no_operand = -2;

struct Buffer {
  /// Where the buffer ends. No more than `limit` units count, if that is given.
  enum class Shape : std::uint8_t {
    none,
    counted,     ///< After `count` times `times` units.
    updated,     ///< After one unit, which the call reads and then writes.
    terminated,  ///< After `count` units and one more.
    range,       ///< At `other`.
    text,        ///< After a zero.
    found,       ///< After the result, or the match there of the text `other`; or else as text.
    found_byte,  ///< After the result, or the `count` bytes there; or else at the limit.
    found_last,  ///< It starts at the result, if there is one, and ends at the limit.
    compared,    ///< It and the text `other`, after their first difference.
    case_blind,  ///< The same, but for letter case.
    ordered,     ///< It and `other`, after `count` units, which are compared.
    equated,     ///< The same, if the result only tells whether they are equal.
    integer,     ///< After the character that ends a number in base `count`, or in decimal.
    real,        ///< After the character that ends a floating-point number.
    copied,      ///< At the result, or else at the limit; it is a copy of `other`.
    appended,    ///< The text `other` has been put at the end of this text.
    token,       ///< The result has been cut out of it; `other` holds the place to go on from.
    allocated,   ///< It holds a pointer to as many bytes as the result says, and a zero.
    parts,       ///< An array of `count` iovecs, of which the result's number of bytes are used.
    message,     ///< A msghdr, likewise.
    messages,    ///< An array of as many mmsghdrs as the result says.
    sized,       ///< After as many bytes as the socklen_t `other` says, before and after the call.
    printed,     ///< A format, and what it takes from later arguments, or from the va_list `other`.
    scanned,     ///< The same for `scanf`.
    extracted,   ///< After the `gcount()` of the stream that is the first argument.
    std_string,  ///< A std::string and its characters.
  };
  /// Whether the call has used the buffer.
  enum class Condition : std::uint8_t { always, not_negative, not_zero, zero, stream_had_input };

  Shape shape = Shape::none;
  Operand pointer = no_operand;
  bool writes = false;
  bool only_copies = false;    ///< The call does not compute with what it reads.
  Operand other = no_operand;  ///< A second pointer.
  Operand count = no_operand;
  Operand times = no_operand;
  Operand limit = no_operand;
  std::uint16_t unit = 1;  ///< In bytes.
  Condition condition = Condition::always;
  /// The call changes what `other` points to, so the hook gets a copy of this many of its bytes.
  std::uint8_t saved_bytes = 0;

  template <class Field>
  [[nodiscard]] constexpr Buffer changed(Field Buffer::* field, Field value) const {
    Buffer copy = *this;
    copy.*field = value;
    return copy;
  }
  [[nodiscard]] constexpr Buffer with(Operand second, std::uint8_t saved = 0) const {
    return changed(&Buffer::other, second).changed(&Buffer::saved_bytes, saved);
  }
  [[nodiscard]] constexpr Buffer of(Operand number, Operand factor = no_operand) const {
    return changed(&Buffer::count, number).changed(&Buffer::times, factor);
  }
  [[nodiscard]] constexpr Buffer at_most(Operand most) const {
    return changed(&Buffer::limit, most);
  }
  [[nodiscard]] constexpr Buffer when(Condition met) const {
    return changed(&Buffer::condition, met);
  }
  template <class Unit>
  [[nodiscard]] constexpr Buffer as() const {
    return changed(&Buffer::unit, std::uint16_t{sizeof(Unit)});
  }
};

struct LibraryFunction {
  std::string_view symbol;
  std::array<Buffer, 3> buffers;  ///< What it reads comes first.
  const char* name = symbol.data();
};

}  // namespace shmemlab::sim::abi
