#include <doctest/doctest.h>

#include "tests/support/commands.hpp"
#include "tests/support/traces.hpp"

namespace shmemlab::test::hip_graphs_cases {
namespace {

Program graphs() { return Program("hip_graphs.hip", {"-O1", "-fsanitize=shmem"}); }

Result check(const Words& arguments, const char* pes = "1") {
  Words command{"check", "-n", pes, graphs().path()};
  command.insert(command.end(), arguments.begin(), arguments.end());
  return run_command(command);
}

TEST_CASE("graphs are captured, edited, updated and run") {
  graphs().passes({{"all"}}, 3);
  graphs().passes({.arguments = {"on_stream"}, .pes = 3, .options = {"--machine", "mi300x"}}, 1);
}

TEST_CASE("a capture's mode and the thread's say which calls are forbidden") {
  CHECK(graphs().run({{"modes"}, 1}).out == "nny nny yyy nyy yyy yyy ");
}

TEST_CASE("work that misses the capturing stream gets a warning") {
  const Result result = graphs().run({{"null_stream"}, 1});
  CHECK(result.status == 0);
  check_contains(result.err, {"is not in the graph", graphs().line("null_stream")});
}

TEST_CASE("independent nodes run in a seeded order, unless streams are serial") {
  Run run{{"order"}, 1};
  CHECK(graphs().outputs(run, 30) == std::set<std::string>{"abc", "acb", "cab"});
  run.environment = {"SHMEMLAB_STREAMS=serial"};
  CHECK(graphs().outputs(run, 5) == std::set<std::string>{"abc"});
}

TEST_CASE("check sees a graph's order, and no other") {
  const Result racy = check({"missing_edge"});
  CHECK(racy.status == 66);
  check_contains(racy.err, {"shmemlab: race: ", graphs().line("store"), graphs().line("twice")});
  for (const Result& clean : {check({"missing_edge", "fixed"}), check({"all"}, "2")}) {
    CHECK(clean.status == 0);
    CHECK(clean.err == "");
  }
}

TEST_CASE("a graph that outlives its memory is reported") {
  check_finding(graphs().run({{"stale_pointer"}, 1}), "misuse",
                {"hipGraphLaunch", "use-after-free", graphs().line("stale_pointer")});
}

TEST_CASE("a graph is drawn for Graphviz") {
  const std::filesystem::path file = scratch_folder("graph") / "graph.dot";
  graphs().passes({{"drawing", file}, 1}, 1);
  check_contains(contents_of(file), {"digraph", "add\\nhipGraphAddKernelNode at ", " -> "});
}

TEST_CASE("a trace of a graph's branches replays") {
  const Recorded recorded = record(graphs(), Run{{"on_stream"}});
  const Result alone = run_command({"replay", recorded.trace});
  CHECK_MESSAGE(alone.status == 0, alone.err);
}

TEST_CASE("graphs on the mpi backend" * doctest::skip(!has_mpi_backend())) {
  const Result result =
      launch(Program("hip_graphs.hip", {"-O1", "--backend=mpi"}).path(), {{"all"}});
  CHECK_MESSAGE(result.status == 0, result.err);
}

}  // namespace
}  // namespace shmemlab::test::hip_graphs_cases
