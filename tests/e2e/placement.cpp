// Kernels on another device than their heap, and pointers to other nodes.

#include "tests/support/commands.hpp"

namespace shmemlab::test::placement_cases {
namespace {

Program placement() {
  return Program("placement.hip", {"-O1", "-DSHMEMLAB_LEAN_HEADERS", "-fsanitize=shmem"});
}
std::string line(std::string_view marker) { return placement().line(marker); }

Result under(const char* command, const Words& options, const Words& arguments) {
  Words words{tool("shmemlab"), command, "-n", "4"};
  words.insert(words.end(), options.begin(), options.end());
  words.push_back(placement().path());
  words.insert(words.end(), arguments.begin(), arguments.end());
  return execute(words);
}

void check_fails(const Result& result, const Words& parts) {
  CHECK(result.status == 66);
  check_contains(result.err, parts);
}

void check_passes(const Result& result) { CHECK_MESSAGE(result.status == 0, result.err); }

TEST_CASE("the library's calls need its own device, even with peer access") {
  for (const char* scenario : {"call", "on_stream"}) {
    check_finding(placement().run({{scenario}}), "misuse",
                  {line(scenario), "runs on device 0", "on device 2", "--allow wrong-device"});
    check_passes(under("run", {"--allow", "wrong-device"}, {scenario}));
    check_passes(under("check", {}, {scenario, "fixed"}));
  }
}

TEST_CASE("another device's kernel needs peer access for the heap") {
  check_fails(under("check", {}, {"heap"}), {line("store"), "on device 2", "foreign-pointer"});
  check_passes(under("check", {}, {"heap", "fixed"}));
}

TEST_CASE("the use of a null pointer to another node is named") {
  const Words nodes{"--env", "SHMEMLAB_PES_PER_NODE=2"};
  for (const char* command : {"run", "check"}) {
    check_fails(under(command, nodes, {"kernel_pointer"}),
                {"shmemlab: misuse:", line("use"), line("pointer"), "off-node-pointer"});
    check_passes(under(command, nodes, {"kernel_pointer", "fixed"}));
    check_passes(under(command, {}, {"kernel_pointer"}));
  }
  check_fails(under("run", nodes, {"host_pointer"}), {line("host_pointer"), "on another node"});
  CHECK(under("run", nodes, {"host_pointer", "fixed"}).status == 139);
  CHECK(under("run", nodes, {"other_null_pointer"}).status == 139);
}

TEST_CASE("such a pointer is blamed only on the lines that it can reach") {
  const Words nodes{"--env", "SHMEMLAB_PES_PER_NODE=2"};
  check_fails(under("run", nodes, {"table_of_pointers"}),
              {line("use_of_table"), line("table"), "off-node-pointer"});
  check_fails(under("run", nodes, {"pointer_as_argument"}), {line("store"), "off-node-pointer"});
  CHECK(under("run", nodes, {"table_of_pointers", "fixed"}).status == 139);
  const Result other = under("run", nodes, {"pointer_for_own_node"});
  CHECK(other.status == 139);
  CHECK(other.err.find("another node") == std::string::npos);
}

TEST_CASE("explore tries node boundaries, unless the user has chosen the nodes") {
  const Result found = under("explore", {"--runs", "10"}, {"kernel_pointer"});
  check_fails(found, {"off-node-pointer", "SHMEMLAB_PES_PER_NODE=4` keeps"});
  const Result again = execute({"/bin/sh", "-c", lines_of(found.err).back()});
  CHECK(again.status == 66);
  check_contains(found.err, {lines_of(again.err).at(0)});
  check_passes(under("explore", {"--runs", "10"}, {"kernel_pointer", "fixed"}));
  check_passes(
      under("explore", {"--runs", "10", "--env", "SHMEMLAB_PES_PER_NODE=4"}, {"kernel_pointer"}));
}

}  // namespace
}  // namespace shmemlab::test::placement_cases
