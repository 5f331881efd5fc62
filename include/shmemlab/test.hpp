// Runs a function on many PEs, from inside an ordinary test case; docs/unit-tests.md describes it.
// With doctest or GoogleTest, include <shmemlab/test/doctest.hpp> or <shmemlab/test/gtest.hpp>.
//
// Each run starts the test program again, as a job. Every PE goes through the case up to the same
// call, runs the function, and ends. So each has its own globals, fixture and captured variables.
#ifndef SHMEMLAB_TEST_HPP
#define SHMEMLAB_TEST_HPP

#if defined(SHMEMLAB_BACKEND_MPI) || defined(SHMEMLAB_BACKEND_HIP)
#error "<shmemlab/test.hpp> needs the emulator: build this file with --backend=sim"
#endif

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#pragma GCC visibility push(default)
namespace shmemlab {
namespace test {

enum class Finding { none, race, deadlock, misuse, time_out };

struct Job {
  int pes = 2;
  std::uint64_t seeds = 10;        ///< How many runs.
  Finding expect = Finding::none;  ///< Some run must have this finding.
  std::string saying{};            ///< Its report must hold this text.
  bool check = false;              ///< Runs the race detector, as expecting a race does.
  std::uint64_t explore = 0;       ///< After the seeds, `shmemlab explore` tries this many runs.
  double timeout = 60;             ///< Seconds for each run.
  std::vector<std::string> options{};  ///< Any others of `shmemlab run`.
};

/// On a PE, this is all of the program: it calls init and finalize itself.
using Body = std::function<void()>;

/// For other test frameworks, or none. Returns what went wrong, or an empty string.
std::string failure_on_pes(const Job& job, const Body& body);

/// In a body: this PE has failed, and goes on. Elsewhere it does nothing.
void fail(const std::string& message, const char* file = __builtin_FILE(),
          int line = __builtin_LINE());

namespace detail {

/// How a framework is made to run only the current case.
struct Case {
  std::string name;
  std::vector<std::string> added_arguments;
  /// Arguments and environment variables that start with one of these are left out.
  std::vector<std::string> dropped;
};

std::string failure_in_case(const Case& current, const Job& job, const Body& body);
/// Calls are numbered within a case.
void end_case();

}  // namespace detail
}  // namespace test
}  // namespace shmemlab
#pragma GCC visibility pop

#endif
