// What `check` takes as a flag, and what its reports say of a race's cause.

#include <fstream>
#include <nlohmann/json.hpp>

#include "tests/support/checking.hpp"

namespace shmemlab::test::check_flags_cases {
namespace {

using namespace checking;

Program flags(const char* level) {
  return Program("races_flags.hip", {level, "-fsanitize=shmem", "-DSHMEMLAB_LEAN_HEADERS"});
}

TEST_CASE("a flag gives only the order of its value, and only if that decides a wait") {
  for (const Program& program : {flags("-O0"), flags("-O2")}) {
    check_pairs(program, {{"late_wait", "between the PEs"},
                          {"lone_fetch", "between the PEs"},
                          {"failed_test", "between the PEs"},
                          {"many_readers", "between the blocks"},
                          {"volatile_sum", "between the waves"},
                          {"host_flag", "the poll may never see the flag"},
                          {"coarse_flag", "fine-grained memory"}});
  }
  const Program program = flags("-O2");
  check_race(check(program.path(), {{"old_flag"}}),
             {program.line("old_flag.1"), program.line("old_flag.2")});
  check_clean(program, {{"old_flag", "fixed"}}, 1);
}

TEST_CASE("a wait gets the order of the value that it needs, however many have followed") {
  check_pairs(flags("-O2"), {{"very_late_wait", "between the PEs"},
                             {"wait_after_sync", "a quiet"},
                             {"repeating_values", "between the PEs"},
                             {"fenced_puts", "between the PEs"},
                             {"quiet_puts", "between the PEs"}});
}

TEST_CASE("a lock uses every PE's copy of its word") {
  check_pairs(flags("-O2"), {{"far_lock_copy", "`flag` on PE 19", 20}});
}

TEST_CASE("a flag does not make up for coarse-grained memory, or for its own narrow scope") {
  check_pairs(flags("-O2"), {{"coarse_data", "the end of a kernel between the two"},
                             {"coarse_host_data", "the end of a kernel between the two"},
                             {"coarse_atomics", "no flag or atomic makes"},
                             {"poll_by_update", "a scope that includes both threads"},
                             {"poll_by_swap", "a scope that includes both threads"},
                             {"group_store", "a scope that includes the reader"}});
}

TEST_CASE("a loop's scattered accesses race on exactly their own bytes") {
  for (const Program& program : {flags("-O0"), flags("-O2")}) {
    check_pairs(program, {{"gather", "between the PEs"},
                          {"scatter", "between the PEs"},
                          {"columns", "between the PEs"},
                          {"fields", "between the PEs"}});
  }
}

TEST_CASE("there is one report for each cause, and the worst comes first") {
  const Program program = flags("-O2");
  const std::filesystem::path json = scratch_folder("causes") / "races.json";
  const Result result = check(program.path(), {{"causes"}, 1, 1, {"--json", json}});
  check_race(result, {"The flag between the two is the atomic store at ", program.line("flag"),
                      program.line("poll") + " saw its value 42", "by way of store_word at ",
                      program.line("helper"), program.line("wrapper") + ", called from causes at ",
                      program.line("caller"), "The same cause leaves these unordered"});
  CHECK(count_races(result) == 2);
  check_contains(lines_of(result.err).front(), {program.line("no_order")});

  const nlohmann::json races = nlohmann::json::parse(std::ifstream(json)).at("races");
  REQUIRE(races.size() == 2);
  CHECK(races[0]["relies_on_practice"] == false);
  CHECK(races[1]["relies_on_practice"] == true);
  const auto line_of = [](const nlohmann::json& access) { return ":" + access["line"].dump(); };
  CHECK(program.line("first_word").ends_with(line_of(races[1]["accesses"][0])));
  CHECK(program.line("second_word").ends_with(line_of(races[1]["other_sites"][0][0])));
}

}  // namespace
}  // namespace shmemlab::test::check_flags_cases
