// For the tests of parsers.
#pragma once

#include "src/settings/settings.hpp"
#include "tests/unit/property.hpp"

namespace shmemlab::test {

inline std::string draw_text(const std::string& letters) {
  return *rc::gen::scale(0.15, rc::gen::container<std::string>(rc::gen::elementOf(letters)));
}

/// The message of the UsageError that `action` throws, or nothing.
template <class Action>
std::string complaint_of(const Action& action) {
  try {
    static_cast<void>(action());
  } catch (const UsageError& error) {
    return error.what();
  }
  return {};
}

}  // namespace shmemlab::test
