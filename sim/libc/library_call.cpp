#include "sim/libc/library_call.hpp"

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <cerrno>
#include <cstdarg>
#include <cstring>
#include <cwchar>
#include <istream>
#include <string>

#include "sim/abi/abi.hpp"
#include "sim/abi/library_functions.hpp"
#include "sim/engine/events.hpp"
#include "sim/libc/events.hpp"
#include "sim/system/interpose.hpp"

namespace shmemlab::sim::libc {
namespace {

// Narrow and wide streams have the same layout, but for the characters that they point to.
static_assert(sizeof(std::istream) == sizeof(std::wistream));

template <class String>
void access_std_string(const LibraryCall& call, const abi::Buffer& buffer) {
  const String& string = *call.pointer<String>(buffer.pointer);
  call.only_copying().access(&string, sizeof(char*) + sizeof(std::size_t), buffer.writes);
  call.access(string.data(), (string.size() + (buffer.writes ? 1 : 0)) * buffer.unit,
              buffer.writes);
}

bool has_used(const LibraryCall& call, const abi::Buffer& buffer) {
  using enum abi::Buffer::Condition;
  switch (buffer.condition) {
    case always: return true;
    case not_negative: return call.result >= 0;
    case not_zero: return call.result != 0;
    case zero: return call.result == 0;
    case stream_had_input: break;
  }
  // An extraction that fails on bad input still stores a zero.
  const auto* stream = call.pointer<std::istream>(0);
  return !stream->fail() || !stream->eof();
}

void access_counted(const LibraryCall& call, const abi::Buffer& buffer, std::size_t more) {
  const std::int64_t count = call.number(buffer.count, 1);
  if (count < 0) return;
  const std::size_t units =
      std::min(static_cast<std::size_t>(count * call.number(buffer.times, 1)) + more,
               static_cast<std::size_t>(call.number(buffer.limit, PTRDIFF_MAX)));
  call.access(call.pointer(buffer.pointer), units * buffer.unit, buffer.writes);
}

void access_compared(const LibraryCall& call, const abi::Buffer& buffer) {
  const std::size_t bytes = static_cast<std::size_t>(call.number(buffer.count)) * buffer.unit;
  const void* left = call.pointer(buffer.pointer);
  const void* right = call.pointer(buffer.other);
  if (left == nullptr || right == nullptr || bytes == 0) return;
  for (const void* each : {left, right}) call.only_copying().access(each, bytes, false);
  publish(events::LibraryCompared{
      {call.call, left, bytes, call.flags}, right, buffer.shape == abi::Buffer::Shape::ordered});
}

void access_buffer(const LibraryCall& call, const abi::Buffer& buffer) {
  using enum abi::Buffer::Shape;
  const char* start = call.pointer(buffer.pointer);
  switch (buffer.shape) {
    case none: return;
    case counted: return access_counted(call, buffer, 0);
    case updated:
      call.read_before_change(start, buffer.unit, buffer.unit);
      return call.access(start, buffer.unit, true);
    case terminated: return access_counted(call, buffer, 1);
    case range:
      return call.access(start, static_cast<std::size_t>(call.pointer(buffer.other) - start),
                         buffer.writes);
    case text:
      return call.access_text(start, buffer.unit, buffer.writes,
                              static_cast<std::size_t>(call.number(buffer.limit, PTRDIFF_MAX)));
    case allocated:
      if (call.result < 0) return;
      return call.access(*call.pointer<char*>(buffer.pointer),
                         static_cast<std::size_t>(call.result) + 1, true);
    case extracted:
      return call.access(
          start, static_cast<std::size_t>(call.pointer<std::istream>(0)->gcount()) * buffer.unit,
          true);
    case ordered:
    case equated: return access_compared(call, buffer);
    case std_string:
      return buffer.unit == 1 ? access_std_string<std::string>(call, buffer)
                              : access_std_string<std::wstring>(call, buffer);
    case printed:
    case scanned: return access_format(call, buffer);
    case parts:
    case message:
    case messages:
    case sized: return access_transfer(call, buffer);
    default: return access_string(call, buffer);
  }
}

}  // namespace

LibraryCall LibraryCall::only_copying() const {
  LibraryCall copying = *this;
  copying.computes = false;
  return copying;
}

void LibraryCall::access(const void* memory, std::size_t bytes, bool writes) const {
  const unsigned kind = writes     ? unsigned{abi::writes_bytes}
                        : computes ? unsigned{abi::uses_value}
                                   : 0U;
  if (memory != nullptr && bytes != 0)
    publish(events::LibraryAccessed{call, memory, bytes, flags | kind});
}

void LibraryCall::read_before_change(const void* memory, std::size_t bytes,
                                     std::size_t changed) const {
  publish(events::LibraryAccessed{call, memory, bytes, flags | abi::uses_value, changed});
}

void LibraryCall::access_text(const void* text, std::size_t unit, bool writes,
                              std::size_t limit) const {
  if (text == nullptr) return;
  limit = std::min(limit, PTRDIFF_MAX / unit);
  const std::size_t length = unit == 1 ? strnlen(static_cast<const char*>(text), limit)
                                       : wcsnlen(static_cast<const wchar_t*>(text), limit);
  access(text, std::min(length + 1, limit) * unit, writes);
}

/// See abi::library_call_symbol.
SHMEMLAB_EXPORT void shmemlab_library_call(std::uint32_t index, std::uint32_t flags,
                                           const void* saved, std::uint32_t count, ...) {
  if (!is_observed<events::LibraryAccessed>()) return;
  const int error = errno;
  std::va_list words;
  va_start(words, count);
  const auto result = va_arg(words, std::int64_t);
  boost::container::small_vector<std::int64_t, 16> arguments(count);
  for (std::int64_t& argument : arguments) argument = va_arg(words, std::int64_t);
  va_end(words);
  const abi::LibraryFunction& function = abi::library_functions[index];
  const LibraryCall call{{function.name, __builtin_return_address(0)},
                         flags,
                         result,
                         {arguments.data(), count},
                         saved};
  for (const abi::Buffer& buffer : function.buffers) {
    if (has_used(call, buffer))
      access_buffer(buffer.only_copies ? call.only_copying() : call, buffer);
  }
  errno = error;
}

}  // namespace shmemlab::sim::libc
