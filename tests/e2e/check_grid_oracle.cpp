// As check_oracle.cpp, for kernels with many blocks: the oracle keeps every access, and the set of
// those that each wave comes after.

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <bitset>
#include <cstdlib>
#include <random>

#include "tests/programs/races_grid_script.h"
#include "tests/support/programs.hpp"

namespace shmemlab::test::check_grid_oracle_cases {
namespace {

using namespace grid_script;
using Script = std::vector<grid_script::Statement>;

bool conflict(const grid_script::Statement& a, const grid_script::Statement& b) {
  const bool is_shared = a.verb >= load_shared;
  return a.verb < set_flag && b.verb < set_flag && is_shared == (b.verb >= load_shared) &&
         (!is_shared || a.block == b.block) &&
         (a.verb != b.verb || a.verb == store || a.verb == store_shared) &&
         a.first < b.first + b.lanes && b.first < a.first + a.lanes;
}

bool has_race(const Script& script, int blocks) {
  using Earlier = std::bitset<most_statements>;
  std::vector<std::array<Earlier, waves>> before(blocks);
  std::vector<Earlier> flags(most_statements);
  for (std::size_t i = 0; i < script.size(); ++i) {
    const grid_script::Statement& s = script[i];
    Earlier& own = before[s.block].at(s.wave);
    for (std::size_t other = 0; other < i; ++other) {
      if (!own[other] && conflict(s, script[other])) return true;
    }
    own.set(i);
    if (s.verb == set_flag) flags[s.flag] = own;
    if (s.verb == wait_for_flag) own |= flags[s.flag];
    if (s.verb == barrier) before[s.block].fill(before[s.block][0] | before[s.block][1]);
  }
  return false;
}

class Generator {
 public:
  explicit Generator(unsigned seed)
      : random_(seed), blocks(std::array{2, 5, 16, 48}.at(seed % 4)) {}

  /// Many blocks read the same words and then signal, and one waits for them all before it stores.
  Script clean() {
    Script script;
    for (int tries = 0; tries < 300 && script.size() < most_statements / 2; ++tries) {
      grid_script::Statement s{below(verb_count + 3) % verb_count, below(blocks), below(waves),
                               below(32), 1 + below(below(2) == 0 ? 64 : 4)};
      if (s.verb == wait_for_flag) continue;
      s.flag = next_flag_++ % most_statements;
      Script longer = script;
      longer.push_back(s);
      if (has_race(longer, blocks) && below(4) == 0) longer = ordered_before(script, s);
      if (longer.size() <= most_statements && next_flag_ < most_statements &&
          !has_race(longer, blocks))
        script = longer;
    }
    return script;
  }

  /// Takes out one wait or barrier that is needed, if there is one.
  Script damaged(const Script& script) {
    for (int tries = 0; tries < 100; ++tries) {
      Script changed = script;
      const auto step = changed.begin() + below(static_cast<int>(script.size()));
      if (step->verb < wait_for_flag) continue;
      changed.erase(step);
      if (has_race(changed, blocks)) return changed;
    }
    return script;
  }

 private:
  int below(int count) { return static_cast<int>(random_() % static_cast<unsigned>(count)); }

  Script ordered_before(const Script& script, const grid_script::Statement& last) {
    Script longer = script;
    std::set<std::pair<int, int>> signalled{{last.block, last.wave}};
    for (const grid_script::Statement& s : script) {
      if (!conflict(s, last) || !signalled.emplace(s.block, s.wave).second) continue;
      const int flag = next_flag_++ % most_statements;
      longer.push_back({set_flag, s.block, s.wave, 0, 0, flag});
      longer.push_back({wait_for_flag, last.block, last.wave, 0, 0, flag});
    }
    longer.push_back(last);
    return longer.size() <= most_statements ? longer : script;
  }

  std::mt19937 random_;
  int next_flag_ = 0;

 public:
  const int blocks;
};

/// Returns whether the script has a race.
bool compare(const Program& program, int blocks, const Script& script, unsigned seed) {
  Words command{
      tool("shmemlab"),      "check", "-n", "1", "--seed", std::to_string(seed), program.path(),
      std::to_string(blocks)};
  for (const grid_script::Statement& s : script)
    command.push_back(
        fmt::format("{},{},{},{},{},{}", s.verb, s.block, s.wave, s.first, s.lanes, s.flag));
  const Result result = execute(command);
  const bool is_racy = has_race(script, blocks);
  INFO(fmt::format("{}\n{}", fmt::join(command, " "), result.err));
  REQUIRE(result.status == (is_racy ? 66 : 0));
  REQUIRE(result.err.starts_with("shmemlab: race: ") == is_racy);
  return is_racy;
}

TEST_CASE("the detector agrees with a brute-force oracle on generated kernels") {
  const char* asked = std::getenv("ORACLE_PROGRAMS");
  const unsigned count = asked != nullptr ? std::stoul(asked) : 32;
  unsigned racy = 0;
  for (unsigned seed = 1; seed <= count; ++seed) {
    const Program program("races_grid_script.hip", {seed % 3 == 0 ? "-O0" : "-O2",
                                                    "-fsanitize=shmem", "-DSHMEMLAB_LEAN_HEADERS"});
    Generator generator(seed);
    const Script script = generator.clean();
    CHECK_FALSE(compare(program, generator.blocks, script, seed));
    if (compare(program, generator.blocks, generator.damaged(script), seed)) ++racy;
  }
  CHECK(racy > count / 2);
}

}  // namespace
}  // namespace shmemlab::test::check_grid_oracle_cases
