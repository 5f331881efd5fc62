#include <doctest/doctest.h>

#include "tests/support/traces.hpp"

namespace shmemlab::test::hip_sharing_cases {
namespace {

Program sharing() { return Program("hip_sharing.hip", {"-O1", "-fsanitize=shmem"}); }

Result under(const char* command, const Words& arguments, Words options = {}) {
  options.insert(options.begin(), {command, "-n", "2"});
  options.push_back(sharing().path());
  options.insert(options.end(), arguments.begin(), arguments.end());
  return run_command(options);
}

void check_clean(const Result& result) {
  CHECK(result.status == 0);
  CHECK(result.err == "");
}

/// `check` finds the mistake, and nothing once it is fixed.
void check_pair(const std::string& scenario, const Words& parts) {
  CAPTURE(scenario);
  const Result result = under("check", {scenario});
  CHECK(result.status == 66);
  check_contains(result.err, parts);
  check_clean(under("check", {scenario, "fixed"}));
}

TEST_CASE("IPC handles, virtual memory and registered buffers") {
  sharing().passes({{"all"}}, 3);
  sharing().passes({.arguments = {"all"}, .options = {"--machine", "mi300x"}}, 1);
  // It sets bytes past the end of a block, to see the error.
  const Result checked = under("check", {"all"}, {"--allow", "out-of-bounds"});
  CHECK(checked.status == 0);
  CHECK(checked.err.find("race") == std::string::npos);
}

TEST_CASE("a buffer is registered on all PEs or on none") {
  const Result result = sharing().run({{"not_registered"}});
  CHECK(result.status == 0);
  check_contains(result.err, {"PE 1 called rocshmem_buffer_register_symmetric", "virtual memory"});
}

TEST_CASE("a handle works only within a node") {
  const Result result =
      sharing().run({.arguments = {"other_node"}, .pes = 9, .options = {"--machine", "mi300x"}});
  check_contains(result.out, {"7 hipSuccess", "8 hipErrorInvalidDevicePointer"});
  check_contains(result.err, {sharing().line("open"), "on another node"});
}

TEST_CASE("check knows shared memory by any of its addresses") {
  const std::string load = sharing().line("load");
  check_pair("race", {"race: on byte 8 of the 64 bytes from hipMalloc at ",
                      sharing().line("allocation") + " on PE 0", sharing().line("store"), load});
  check_pair("narrow_scope", {"race: ", "scope"});
  check_pair("narrow_swap", {"race: ", "scope"});
  check_pair("exported", {"race: ", sharing().line("create"), sharing().line("store"), load});
  check_pair("pooled", {"race: ", sharing().line("pooled"), sharing().line("store"), load});
  check_pair("registered", {"race: ", sharing().line("put"), load});
}

TEST_CASE("memory that a card could not reach is reported") {
  const std::string load = sharing().line("load");
  check_pair("raw_pointer", {"misuse: ", "foreign-pointer", "is PE 1's", load});
  check_pair("peer_access", {"misuse: ", "device 1 has not enabled peer access", load});
  check_pair("graph_of_devices", {"misuse: ", "device 1 has not enabled peer access", load});
  check_pair("pool_access", {"misuse: ", "hipMemPoolSetAccess has not given device 1", load});
  check_pair("no_access", {"misuse: ", "hipMemSetAccess has not given device 1 access", load});
  check_finding(sharing().run({{"raw_copy"}}), "misuse", {"hipMemcpy", "foreign-pointer"});
  // AddressSanitizer reports the fault in its own words.
  if (sanitized()) return;
  check_contains(sharing().run({{"after_close"}}).err,
                 {"crashed with SIGSEGV", load, sharing().line("close")});
}

TEST_CASE("freeing what a peer has open is a misuse, which a card survives") {
  check_finding(sharing().run({{"early_free"}}), "misuse",
                {sharing().line("early_free"), "PE 1 still has", "free-while-open"});
  CHECK(under("run", {"early_free"}, {"--allow", "free-while-open"}).status == 0);
  sharing().passes({{"free_after_exit"}}, 1);
}

TEST_CASE("explore finds a stale read of a peer's store") {
  const Result result = under("explore", {"stale_read"});
  CHECK(result.status == 66);
  check_contains(result.err, {"expected rank == 1 || loaded(own) == 1"});
}

TEST_CASE("a trace holds a hang on a peer's memory") {
  const Recorded recorded = record(sharing(), Run{{"hang"}});
  const Words parts{sharing().line("spin"), sharing().line("open"), "(memory of PE 1)"};
  check_finding(recorded.result, "deadlock", parts);
  check_contains(run_command({"trace", "stats", "--json", recorded.trace}).out, parts);
}

TEST_CASE("sharing on the mpi backend" * doctest::skip(!has_mpi_backend())) {
  const Program program("hip_sharing.hip", {"-O1", "--backend=mpi"});
  const Result all = launch(program.path(), {{"all"}});
  CHECK_MESSAGE(all.status == 0, all.err);
  check_contains(launch(program.path(), {{"other_node"}, 3, {"SHMEMLAB_PES_PER_NODE=2"}}).out,
                 {"1 hipSuccess", "2 hipErrorInvalidDevicePointer"});
  check_contains(launch(program.path(), {{"early_free"}}).err,
                 {"hipFree", "still has the memory", "free-while-open"});
}

}  // namespace
}  // namespace shmemlab::test::hip_sharing_cases
