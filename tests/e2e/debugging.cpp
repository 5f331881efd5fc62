// gdb, the sanitizers, Valgrind and coverage, on kernels.

#include <regex>

#include "tests/support/commands.hpp"

namespace shmemlab::test::debugging_cases {
namespace {

Program debugged() {
  return Program("debugged.hip", {"-g", "--coverage", "-DSHMEMLAB_LEAN_HEADERS"});
}

/// Everything that gdb and the job print.
std::string in_gdb(const Program& program, const Words& arguments, const Words& commands,
                   const char* subcommand = "run") {
  Words command{"timeout", "120", tool("shmemlab"), subcommand, "-n", "3", "--gdb", program.path()};
  command.insert(command.end(), arguments.begin(), arguments.end());
  const Result result = execute(command, {"DEBUGINFOD_URLS="},
                                fmt::format("set width 0\n{}\n", fmt::join(commands, "\n")));
  CHECK(result.status == 0);
  CHECK_MESSAGE(result.err.find("Python Exception") == std::string::npos, result.err);
  return result.out + result.err;
}

TEST_CASE("at a deadlock, gdb shows each thread's place, stack and variables" *
          doctest::skip(sanitized())) {
  const Program program = debugged();
  check_contains(
      in_gdb(program, {"hang"},
             {"shmem pes", "run", "shmem pes", "shmem threads 1", "shmem bt 2", "shmem bt 1.2",
              "shmem on 1.5 print doubled", "shmem on 2 print label", "shmem on 0 print label",
              "shmem on 0 next", "shmem bt 3", "shmem bt 0.99", "continue"}),
      {"The job is not running", "Stopped at the finding",
       "2.0       PE 2: in hipDeviceSynchronize at ",
       "PE 1, kernel wait_in_block, block 0, thread 1 and 14 more: inactive while its wave is at ",
       program.line("waits"), " in main (argc=2", "rocshmem_long_wait_until(long*",
       "secret=11) at ", "$1 = 25", "$2 = 102", "$3 = 100", "The scheduler picks",
       "There is no PE 3", "has no thread 99", "exited with code 0102"});
}

TEST_CASE("gdb stops one PE, lists its puts, and stops at a misuse in its frame" *
          doctest::skip(sanitized())) {
  const Program program = debugged();
  check_contains(
      in_gdb(program, {"bad_pe"},
             {"shmem break 1 " + program.line("misuse"), "run", "shmem pending 1",
              "shmem on 0 print label", "print label", "continue", "print target", "delete",
              "set args clean",
              fmt::format("shmem break 2 {} if $_threadIdx() == 3", program.line("adds")), "run",
              "print i + label", "print staged", "shmem threads", "continue"}),
      {"PE 1's rocshmem_long_p at ", program.line("put") + ": 8 bytes to PE 0", "$2 = 101",
       "shmemlab: misuse:", "$3 = 7", "$4 = 105", "$5 = {0, 0, 0, 0, 0, 0, 0, 0}",
       "exited normally"});
}

TEST_CASE("gdb stops at a race" * doctest::skip(sanitized())) {
  const Program program(source_path("examples/handoff.c"), {"-g", "-fsanitize=shmem"});
  check_contains(in_gdb(program, {}, {"run", "print $_pe()"}, "check"),
                 {"shmemlab: race:", "received = value;", "$1 = 1"});
  check_refused(
      {"env", "PATH=/nowhere", tool("shmemlab"), "run", "-n", "2", "--gdb", program.path()},
      {"needs gdb"});
}

TEST_CASE("ASan and UBSan name a kernel's line and thread") {
  const Program program("debugged.hip", {"-fsanitize=address,undefined",
                                         "-fno-sanitize-recover=all", "-DSHMEMLAB_LEAN_HEADERS"});
  program.passes({{"clean"}}, 1);
  for (const auto& [scenario, complaint] : {std::pair{"overrun", "AddressSanitizer"},
                                            {"overrun_heap", "AddressSanitizer"},
                                            {"use_freed", "AddressSanitizer"},
                                            {"overflow", "signed integer overflow"}}) {
    INFO(scenario);
    const Result result = program.run({{scenario}});
    CHECK(result.status == 1);
    check_contains(result.err,
                   {complaint, program.line("adds"), "kernel add_one, block 0, thread"});
  }
  program.passes({.arguments = {"overrun_heap"}, .options = {"--allow", "out-of-bounds"}}, 1);
}

TEST_CASE("Valgrind is silent on a clean kernel, and names an overrun" *
          doctest::skip(sanitized())) {
  const Program program = debugged();
  const auto under_valgrind = [&](const char* scenario) {
    return execute({tool("shmemlab"), "run", "-n", "2", "valgrind", "-q", "--error-exitcode=9",
                    program.path(), scenario});
  };
  const Result clean = under_valgrind("clean");
  CHECK(clean.status == 0);
  CHECK(clean.err == "");
  const Result overrun = under_valgrind("overrun");
  CHECK(overrun.status == 9);
  check_contains(overrun.err, {"Invalid read of size 4", program.line("adds")});
}

TEST_CASE("coverage counts a kernel's lines on all PEs" * doctest::skip(sanitized())) {
  const Program program = debugged();
  const std::string data = program.path().string() + "-debugged.gcda";
  std::filesystem::remove(data);
  program.passes({{"clean"}, 3}, 1);
  const std::string report = output_of({"llvm-cov-19", "gcov", "--stdout", data});
  CHECK(std::regex_search(report, std::regex(" 24:.*@adds")));
  CHECK(std::regex_search(report, std::regex("#####:.*@never")));
}

}  // namespace
}  // namespace shmemlab::test::debugging_cases
