#pragma once

#include <string_view>

#include "tools/driver/invocation.hpp"

namespace shmemlab::tools {

std::string_view name_of(Backend backend);

/// Says what the backend was built with, or why it was left out.
std::string describe(Backend backend);

/// Throws a UsageError for an unknown name, or a backend that this build left out.
Backend backend_named(std::string_view name);

/// Throws a UsageError if the link would read an object that was compiled for another backend.
void check_objects(const Invocation& invocation);

}  // namespace shmemlab::tools
