// The compiler drivers. This file is compiled once for each.

#include <fmt/core.h>

#include "src/settings/settings.hpp"
#include "tools/driver/driver.hpp"

int main(int argc, char** argv) try {
  using namespace shmemlab::tools;
  return drive(Language::SHMEMLAB_LANGUAGE, Words(argv + 1, argv + argc));
} catch (const std::exception& error) {
  fmt::print(stderr, "shmemlab: error: {}\n", error.what());
  return shmemlab::usage_exit_status;
}
