// A race in words.
#pragma once

#include <string>
#include <string_view>

#include "sim/check/race.hpp"

namespace shmemlab::sim::check {

/// Such as "PE 3", "thread 2 of PE 3", or "PE 0, kernel ring, block 3, thread 17".
std::string name_of(const Race::Side& side);
/// Such as "store", or "write by shmem_long_put".
std::string action_of(const AccessInfo& access);

struct Advice {
  std::string_view kind;  ///< A fixed name, for programs that read reports.
  std::string_view missing;
  std::string_view fix;
};

Advice advise(const Race& race);

}  // namespace shmemlab::sim::check
