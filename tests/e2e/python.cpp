// Python interpreters as PEs. These use the system's, which has the packages that tools/setup
// installs. It is not built with the sanitizers, so that build skips them.

#include <algorithm>

#include "tests/support/commands.hpp"

namespace shmemlab::test::python_cases {
namespace {

namespace fs = std::filesystem;

constexpr const char* python = "/usr/bin/python3";

std::string scenarios() { return source_path("tests/programs/python_pes.py"); }

/// Runs a shell command in that folder, after `shmemlab env`.
std::string output_in(const fs::path& folder, const std::string& command) {
  return output_of({"sh", "-c", fmt::format(R"sh(cd "$0" && eval "$("$1" env)" && {})sh", command),
                    folder, tool("shmemlab")},
                   {"PYTHONDONTWRITEBYTECODE=1"});
}

const std::string& library() {
  static const std::string path = [] {
    const fs::path folder = scratch_folder("setuptools");
    // setuptools knows no `.hip`.
    fs::copy(source_path("tests/programs/python_module.hip"), folder / "python_module.cpp");
    std::ofstream(folder / "setup.py") << R"(from setuptools import Extension, setup
setup(name="module", ext_modules=[Extension("module", ["python_module.cpp"],
      extra_compile_args=["-fsanitize=shmem"], libraries=["amdhip64"])]))";
    return lines_of(
               output_in(folder,
                         fmt::format("CC=hipcc {} setup.py -q build_ext --inplace && ls $PWD/*.so",
                                     python)))
        .back();
  }();
  return path;
}

/// ":line" for the line of a file in tests/programs that has `@marker`.
std::string line_in(const char* file, const std::string& marker) {
  const Words lines = lines_of(contents_of(source_path("tests/programs") / file));
  const auto found =
      std::ranges::find_if(lines, [&](auto& line) { return line.ends_with("@" + marker); });
  REQUIRE(found != lines.end());
  return fmt::format(":{}", found - lines.begin() + 1);
}
std::string python_line(const char* marker) {
  return "python_pes.py" + line_in("python_pes.py", marker);
}
std::string native_line(const char* marker) {
  return "python_module.cpp" + line_in("python_module.hip", marker);
}

Words job(const char* scenario, Words options = {"run", "-n", "2"}) {
  options.insert(options.begin(), tool("shmemlab"));
  options.insert(options.end(), {python, scenarios(), scenario, library()});
  return options;
}

TEST_CASE("each PE has an interpreter and modules of its own, and a seed repeats the run" *
          doctest::skip(sanitized())) {
  const std::string trace = scratch_folder("python") / "ring.trace";
  const std::string output = output_of(job("ring", {"run", "-n", "3", "--trace", trace}));
  CHECK(lines_of(output).size() == 15);
  CHECK(output_of(job("ring", {"run", "--replay", trace})) == output);
  // With no compiled modules on disk, the interpreter makes many more system calls.
  CHECK(output_of(job("ring", {"check", "-n", "3"}),
                  {"PYTHONPYCACHEPREFIX=" + scratch_folder("cache").string()}) == output);
  CHECK(output_of(job("ring", {"run", "-n", "3", "--seed", "2"})) != output);
}

TEST_CASE("a Python PE has threads, and children that are ordinary processes" *
          doctest::skip(sanitized())) {
  output_of(job("threads_and_children", {"check", "-n", "3"}));
}

TEST_CASE("a loop of Python code that waits for another PE ends" * doctest::skip(sanitized())) {
  const Result result = execute(job("spin"));
  CHECK(result.status == 0);
  check_contains(result.err, {"warning: PE 0 has run Python for 2 s"});
}

TEST_CASE("PEs that poll for one that has failed are ended" * doctest::skip(sanitized())) {
  const Result result = execute(job("sleepers"));
  CHECK(result.status == 3);
  check_contains(result.err, {"PE 1 exited with status 3, and left other PEs waiting"});
}

TEST_CASE("a finding gives the Python lines above the native ones" * doctest::skip(sanitized())) {
  const auto check_race = [](const char* scenario, const Words& parts) {
    const Result result = execute(job(scenario, {"check", "-n", "2"}));
    CHECK(result.status == 66);
    check_contains(result.err, parts);
  };
  check_race("race", {native_line("put"), "called from send at", python_line("send"),
                      python_line("first"), python_line("second")});
  check_race("kernel_race", {native_line("kernel_store"), python_line("launch")});
  check_finding(execute(job("deadlock")), "deadlock",
                {python_line("barrier"), python_line("event")});
  check_finding(execute(job("misuse")), "misuse", {native_line("put"), python_line("misuse")});
  const Result crash = execute(job("crash"));
  CHECK(crash.status == 139);
  check_contains(crash.err, {native_line("crash"), python_line("null")});
  const std::string json = scratch_folder("json") / "races.json";
  CHECK(execute(job("race", {"check", "-n", "2", "--json", json})).status == 66);
  check_contains(contents_of(json), {R"("python": [)", R"("function": "send")"});
  const Result explored = execute(job("race", {"explore", "--check", "--runs", "4", "-n", "2"}));
  CHECK(explored.status == 66);
  check_contains(explored.err, {python_line("send")});
}

TEST_CASE("a script can start Python, also as a tool of one PE's" * doctest::skip(sanitized())) {
  const std::string output =
      output_of({tool("shmemlab"), "run", "-n", "2", "sh", "-c",
                 R"("$0" "$1" ring "$2" && if [ $PMI_RANK = 0 ]; then "$0" -c 'print("done")'; fi)",
                 python, scenarios(), library()});
  CHECK(lines_of(output).size() == 11);
  CHECK(output.ends_with("done\n"));
}

TEST_CASE("outside a job, a library loads, and its first call of SHMEM says what to do" *
          doctest::skip(sanitized())) {
  const Result result = execute({python, scenarios(), "outside", library()});
  CHECK(result.status == 2);
  CHECK(result.out == "11\n21\n");
  check_contains(result.err, {"shmem_init", "shmemlab run -n 1 python3"});
}

TEST_CASE("the package runs functions on PEs from pytest" * doctest::skip(sanitized())) {
  const std::string output =
      output_in(scratch_folder("package"),
                fmt::format("TMPDIR=$PWD {} -m pytest -q -p no:cacheprovider '{}'", python,
                            source_path("tests/programs/python_package.py").string()));
  check_contains(output, {"5 passed"});
}

TEST_CASE("the Python example builds with CMake, and its tests pass" * doctest::skip(sanitized())) {
  const fs::path folder = scratch_folder("example");
  fs::copy(source_path("examples/python"), folder);
  const std::string output = output_in(
      folder,
      fmt::format("cmake -B build -DPython_EXECUTABLE={0} -DCMAKE_HIP_FLAGS=-fsanitize=shmem && "
                  "cmake --build build && PYTHONPATH=build:$PYTHONPATH {0} -m pytest -q",
                  python));
  check_contains(output, {"4 passed"});
  // Each PE can also be a whole pytest.
  std::ofstream(folder / "test_pe.py") << "import shift\ndef test_size():\n  shift.init()\n  "
                                          "assert shift.n_pes() == 2\n  shift.finalize()\n";
  const Words lines = lines_of(output_in(
      folder,
      fmt::format("PYTHONPATH=build shmemlab run -n 2 {} -m pytest -q test_pe.py", python)));
  CHECK(std::ranges::count_if(lines, [](auto& line) { return line.starts_with("1 passed"); }) == 2);
}

}  // namespace
}  // namespace shmemlab::test::python_cases
