// Runs programs under `shmemlab check`.
#pragma once

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>

#include "tests/support/programs.hpp"

namespace shmemlab::test::checking {

inline Result check(const std::filesystem::path& program, const Run& run) {
  Words command{tool("shmemlab"),        "check",  "-n",
                std::to_string(run.pes), "--seed", std::to_string(run.seed)};
  command.insert(command.end(), run.options.begin(), run.options.end());
  command.push_back(program);
  command.insert(command.end(), run.arguments.begin(), run.arguments.end());
  return execute(command, run.environment);
}

inline void check_clean(const Program& program, Run run, std::uint64_t seeds = 3) {
  for (run.seed = 1; run.seed <= seeds; ++run.seed) {
    const Result result = check(program.path(), run);
    INFO(fmt::format("{} --seed {}\n{}", fmt::join(run.arguments, " "), run.seed, result.err));
    CHECK(result.status == 0);
    CHECK(result.err.empty());
  }
}

inline std::ptrdiff_t count_races(const Result& result) {
  return std::ranges::count_if(lines_of(result.err), [](const std::string& line) {
    return line.starts_with("shmemlab: race:");
  });
}

inline void check_race(const Result& result, const Words& parts) {
  INFO(result.err);
  CHECK(result.status == 66);
  REQUIRE(count_races(result) != 0);
  check_contains(result.err, parts);
  CHECK(lines_of(result.err).back().starts_with(tool("shmemlab") + " check -n "));
}

struct Pair {
  std::string name;
  std::string advice;
  int pes = 2;
};

inline void check_pairs(const Program& program, std::initializer_list<Pair> pairs,
                        const Words& environment = {}) {
  const std::uint64_t seeds = sanitized() ? 1 : 3;
  for (const Pair& pair : pairs) {
    INFO(pair.name);
    const Words parts{program.line(pair.name + ".1"), program.line(pair.name + ".2"), pair.advice};
    for (std::uint64_t seed = 1; seed <= seeds; ++seed)
      check_race(check(program.path(), {{pair.name}, pair.pes, seed, {}, environment}), parts);
    check_clean(program, {{pair.name, "fixed"}, pair.pes, 1, {}, environment}, seeds);
  }
}

}  // namespace shmemlab::test::checking
