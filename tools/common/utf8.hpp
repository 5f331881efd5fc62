#pragma once

#include <utf8.h>

#include <string_view>

namespace shmemlab::tools {

/// The UTF-8 character that `text` starts with. It is empty if the first byte starts none.
inline std::string_view first_character(std::string_view text) {
  for (std::size_t bytes = 1; bytes <= 4 && bytes <= text.size(); ++bytes) {
    if (utf8::is_valid(text.begin(), text.begin() + bytes)) return text.substr(0, bytes);
  }
  return {};
}

}  // namespace shmemlab::tools
