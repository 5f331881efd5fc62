#include <doctest/doctest.h>
#include <fmt/core.h>

#include <csignal>
#include <fstream>
#include <sstream>

#include "tests/support/programs.hpp"

namespace shmemlab::test::libc_cases {
namespace {

Program state() { return Program("libc_state.c"); }
Program files() { return Program("libc_files.c"); }
Program streams() { return Program("libc_streams.cpp", {"-O0"}); }

std::string contents(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

std::set<std::string> distinct_lines(const std::string& text) {
  const Words lines = lines_of(text);
  return {lines.begin(), lines.end()};
}

void check_result(const Result& result, std::string_view out, std::string_view err = "") {
  CHECK(result.status == 0);
  CHECK(result.out == out);
  CHECK(result.err == err);
}

/// Runs `command` in a shell, where "$@" runs the scenario.
Result run_in_shell(const std::string& command, int pes, const Words& arguments) {
  Words words{
      "sh",          "-c", command, "sh", tool("shmemlab"), "run", "-n", std::to_string(pes),
      files().path()};
  words.insert(words.end(), arguments.begin(), arguments.end());
  return execute(words);
}

TEST_CASE("generators, getopt and static results are as in a process of one's own") {
  for (const char* scenario : {"generators", "options", "statics"}) {
    state().passes({.arguments = {scenario}, .pes = 3}, 3);
  }
}

TEST_CASE("a PE has its own arguments and environment, with its rank") {
  state().passes({.arguments = {"environment", "x,y"}, .pes = 4, .environment = {"GIVEN=a:b"}}, 2);
}

TEST_CASE("each way to exit ends one PE and runs its own handlers") {
  const Result result = state().run({.arguments = {"exits"}, .pes = 5});
  CHECK(result.status == 7);
  CHECK(result.out == "0 on_exit 0\n0 atexit\n2 quick\n4 on_exit 7\n4 atexit\n");
  check_contains(result.err, {"inner"});
  check_result(streams().run({.arguments = {"destructors"}}),
               "0 a farewell too long for a small string\n"
               "1 a farewell too long for a small string\n");
}

TEST_CASE("a PE can start children, which repeat none of its output") {
  const Result result = state().run({.arguments = {"children"}});
  CHECK(result.status == 0);
  CHECK(lines_of(result.out).size() == 2);
  CHECK(distinct_lines(result.out) == std::set<std::string>{"0 before after", "1 before after"});
}

TEST_CASE("entropy differs between PEs and seeds, and repeats with the seed") {
  for (const auto& [program, draws] : {std::pair{state(), 7U}, std::pair{streams(), 2U}}) {
    const Run run{.arguments = {"entropy"}, .pes = 3};
    const std::string first = program.run(run).out;
    CHECK(program.run(run).out == first);
    const std::string second = program.run({.arguments = {"entropy"}, .pes = 3, .seed = 2}).out;
    CHECK(distinct_lines(first + second).size() == 2 * 3 * draws);
  }
}

TEST_CASE("reading entropy leaves the schedule alone") {
  CHECK(state().outputs({.arguments = {"schedule"}, .pes = 4}, 2) ==
        state().outputs({.arguments = {"schedule", "with entropy"}, .pes = 4}, 2));
}

TEST_CASE("each PE has a process id that it can use") {
  state().passes({.arguments = {"identity"}, .pes = 3}, 1);
}

TEST_CASE("clocks and sleeps are virtual, and repeat") {
  const Run run{.arguments = {"clocks"}, .pes = 3};
  CHECK(state().outputs(run, 2) == state().outputs(run, 2));
}

TEST_CASE("alarms ring in virtual time, for their own PE") {
  state().passes({.arguments = {"alarms"}, .pes = 3}, 3);
  const Result result = state().run({.arguments = {"watchdog"}});
  CHECK(result.status == 128 + SIGALRM);
  check_contains(result.err, {"PE 1", "SIGALRM"});
}

TEST_CASE("lines come out whole, in the order in which they are completed") {
  const Program fortified("libc_files.c", {"-O2", "-D_FORTIFY_SOURCE=2", "-D_FILE_OFFSET_BITS=64"});
  for (const Program& program : {files(), fortified}) {
    check_result(program.run({.arguments = {"lines"}, .pes = 3}), "2:abcd\n1:abcd\n0:abcd\n",
                 "2:e\n1:e\n0:e\n");
  }
}

TEST_CASE("a PE's C++ streams have their own format and buffer") {
  check_result(streams().run({.arguments = {"formats"}, .pes = 3}), "255|w\n..ff|w\n|255w\n",
               "0!\n1!\n2!\n");
}

TEST_CASE("unfinished lines and files are written when the PE or the job ends") {
  const Result ended = files().run({.arguments = {"unfinished"}});
  CHECK((ended.out == "[0][1]" || ended.out == "[1][0]"));
  const auto folder = scratch_folder("files");
  const Result stuck = files().run({.arguments = {"cut_short", folder}});
  check_finding(stuck, "deadlock", {"[0]", "[1]"});
  check_contains(stuck.out, {"[0]", "[1]"});
  CHECK(contents(folder / "kept0") + contents(folder / "kept1") == "01");
  files().passes({.arguments = {"flushed_at_exit", folder}}, 1);
}

TEST_CASE("output without lines does not pile up") {
  const Result result = files().run({.arguments = {"binary"}});
  CHECK(result.status == 0);
  CHECK(result.out.size() == 2 * 40 * 65536);
}

TEST_CASE("output that cannot be written is reported") {
  check_contains(run_in_shell(R"("$@" > /dev/full)", 2, {"unfinished"}).err,
                 {"shmemlab: warning: ", "No space left on device"});
}

TEST_CASE("standard input goes to PE 0") {
  check_result(
      files().run({.arguments = {"input", scratch_folder("files")}, .pes = 3, .input = "3 4\n"}),
      "7\n");
  check_result(streams().run({.arguments = {"input"}, .input = "5 and more\n"}), "5 and more\n");
}

TEST_CASE("a PE redirects and closes only its own standard streams") {
  const auto folder = scratch_folder("files");
  check_result(files().run({.arguments = {"redirect", folder}, .pes = 5}), "from 4\nback\n");
  CHECK(contents(folder / "log0") == "from 0\nchild\n");
  CHECK(contents(folder / "log1") == "from 1\n");
  CHECK(contents(folder / "log3") == "from 3\n");
}

TEST_CASE("a PE has its own working directory, also when descriptors are scarce") {
  check_result(run_in_shell(R"(ulimit -n 64 && "$@")", 100, {"directories", scratch_folder("in")}),
               "");
}

TEST_CASE("the PEs can hold more files open than the system allows") {
  constexpr int pes = 300;
  const auto folder = scratch_folder("files");
  check_result(run_in_shell(R"(ulimit -n 64 && "$@")", pes, {"many_files", folder}), "");
  for (int pe = 0; pe < pes; ++pe) {
    REQUIRE(contents(folder / fmt::format("log{}", pe)) == fmt::format("{0}.0 {0}.1 {0}.2 ", pe));
  }
}

}  // namespace
}  // namespace shmemlab::test::libc_cases
