// Writes JSON as it goes, since a trace's may not fit in memory.
#pragma once

// RapidJSON 1.1 adds an offset to a null pointer before its first allocation.
#ifdef SHMEMLAB_SANITIZED
#pragma clang attribute push(__attribute__((no_sanitize("pointer-overflow"))), apply_to = function)
#endif
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>
#ifdef SHMEMLAB_SANITIZED
#pragma clang attribute pop
#endif

#include <concepts>
#include <optional>
#include <string>

#include "src/trace/words.hpp"

namespace shmemlab::trace::inspect {

/// RapidJSON's writer, for our types. Bytes that are not UTF-8 become U+FFFD, and the text is safe
/// inside an HTML script element.
class Json {
 public:
  /// Appends to `text` at the end of each object. The caller may empty that at any time.
  explicit Json(std::string& text) : text_(text) {}

  /// The next value is this member's.
  Json& operator[](std::string_view name);

  void add(std::string_view words);
  template <std::integral Number>
  void add(Number number) {
    if constexpr (std::is_same_v<Number, bool>) {
      writer_.Bool(number);
    } else if constexpr (std::is_signed_v<Number>) {
      writer_.Int64(number);
    } else {
      writer_.Uint64(number);
    }
  }
  template <class Value>
  void add(const std::optional<Value>& value) {
    if (value) return add(*value);
    writer_.Null();
  }
  template <class Value>
  void add(const std::vector<Value>& values) {
    array([&] {
      for (const Value& value : values) add(value);
    });
  }
  void add_number(std::string_view digits);

  template <class Fill>
  void object(const Fill& fill) {
    writer_.StartObject();
    fill();
    end_object();
  }
  template <class Fill>
  void array(const Fill& fill) {
    writer_.StartArray();
    fill();
    writer_.EndArray();
  }

  // These add members to the open object.
  void add_members(const std::vector<Field>& fields);
  void add_members(const Site& site);

 private:
  void end_object();

  std::string& text_;
  rapidjson::StringBuffer buffer_;
  rapidjson::Writer<rapidjson::StringBuffer> writer_{buffer_};
};

}  // namespace shmemlab::trace::inspect
