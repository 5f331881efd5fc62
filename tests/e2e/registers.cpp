// A kernel's registers limit its resident blocks.

#include <doctest/doctest.h>

#include "tests/support/programs.hpp"

namespace shmemlab::test::registers_cases {
namespace {

Program registers() {
  return Program("registers.hip", {"-O0", "-DSHMEMLAB_LEAN_HEADERS", "-fsanitize=shmem"});
}

TEST_CASE("occupancy follows a waiting kernel's registers, within its bounds") {
  CHECK(registers().run({{"occupancies"}, 1}).out == "12 32 16 16 32 32\n");
  CHECK(registers().run({{"occupancies"}, 1, 1, {"--machine", "w7900"}}).out ==
        "32 32 32 32 32 32\n");
}

TEST_CASE("a grid that waits on itself is a deadlock only beyond that occupancy") {
  const Words machine{"--machine", "gfx90a"};
  check_finding(registers().run({{"one_too_many"}, 1, 1, machine}), "deadlock",
                {registers().line("too_many"), "1 never started", "at most 1320", "registers"});
  registers().passes({{"full"}, 1, 1, machine}, 1);
}

}  // namespace
}  // namespace shmemlab::test::registers_cases
