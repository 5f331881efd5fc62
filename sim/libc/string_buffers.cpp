// The bytes that the string functions look at. They stop at what they find, so what lies behind
// that may be another PE's to write.

#include <strings.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <cstring>

#include "sim/libc/library_call.hpp"
#include "sim/libc/statics.hpp"

namespace shmemlab::sim::libc {
namespace {

std::size_t bytes_between(const char* start, const char* end) {
  return static_cast<std::size_t>(end - start);
}

void read_compared(const LibraryCall& call, const char* left, const char* right, std::size_t limit,
                   bool folds_case) {
  const auto value = [&](char letter) {
    const int code = static_cast<unsigned char>(letter);
    return folds_case ? std::tolower(code) : code;
  };
  std::size_t length = 0;
  int order = 0;
  for (bool has_ended = false; length < limit && order == 0 && !has_ended; ++length) {
    order = value(left[length]) - value(right[length]);
    has_ended = left[length] == 0;
  }
  call.access(left, length, false);
  call.access(right, length, false);
}

void read_number(const LibraryCall& call, const abi::Buffer& buffer) {
  constexpr int decimal = 10;
  const char* start = call.pointer(buffer.pointer);
  char* end = nullptr;
  if (buffer.shape == abi::Buffer::Shape::real)
    static_cast<void>(std::strtod(start, &end));
  else
    static_cast<void>(
        std::strtoll(start, &end, static_cast<int>(call.number(buffer.count, decimal))));
  if (end != nullptr) call.access(start, bytes_between(start, end) + 1, false);
}

void access_appended(const LibraryCall& call, const char* text, std::size_t added) {
  const std::size_t kept = std::strlen(text) - added;
  call.read_before_change(text, kept + 1, 1);
  call.access(text + kept, added + 1, true);
}

void access_token(const LibraryCall& call, const abi::Buffer& buffer) {
  const char* start = call.pointer(buffer.pointer);
  const char* token = call.pointer(abi::its_result);
  if (token == nullptr) return call.access_text(start, 1, false);
  if (start == nullptr) start = token;
  const char* end = token + std::strlen(token);
  call.access(start, bytes_between(start, end) + 1, false);
  const char* rest =
      buffer.other == abi::no_operand ? *strtok_place() : *call.pointer<char*>(buffer.other);
  if (rest == end + 1) call.access(end, 1, true);
}

}  // namespace

void access_string(const LibraryCall& call, const abi::Buffer& buffer) {
  using enum abi::Buffer::Shape;
  const char* start = call.pointer(buffer.pointer);
  const char* other = call.pointer(buffer.other);
  const char* result = call.pointer(abi::its_result);
  const auto limit = static_cast<std::size_t>(call.number(buffer.limit, PTRDIFF_MAX));
  const auto up_to_result = [&](std::size_t match) {
    return result != nullptr ? bytes_between(start, result) + match : limit;
  };
  switch (buffer.shape) {
    case found:
      if (result == nullptr) return call.access_text(start, 1, false);
      return call.access(start, up_to_result(other != nullptr ? std::strlen(other) : 1), false);
    case found_byte:
      return call.access(
          start, up_to_result(static_cast<std::size_t>(call.number(buffer.count, 1))), false);
    case found_last:
      if (result == nullptr) return call.access(start, limit, false);
      return call.access(result, bytes_between(result, start + limit), false);
    case copied:
      call.access(other, up_to_result(0), false);
      return call.access(start, up_to_result(0), true);
    case compared:
    case case_blind: return read_compared(call, start, other, limit, buffer.shape == case_blind);
    case appended: return access_appended(call, start, strnlen(other, limit));
    case token: return access_token(call, buffer);
    default: return read_number(call, buffer);
  }
}

}  // namespace shmemlab::sim::libc
