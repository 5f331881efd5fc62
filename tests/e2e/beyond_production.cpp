// The emulator reports what a real backend could not carry out.

#include <doctest/doctest.h>

#include "tests/support/programs.hpp"

namespace shmemlab::test::beyond_production_cases {
namespace {

Program program() { return Program("beyond_production.hip"); }

void check_allowable(const std::string& scenario, const std::string& rule, const char* cause) {
  INFO(scenario);
  check_finding(program().run({{scenario}}), "misuse", {cause, "--allow " + rule});
  CHECK(program().run({.arguments = {scenario}, .options = {"--allow", rule}}).status == 0);
}

TEST_CASE("on a GPU, only the heap is symmetric") {
  check_allowable("device_variable", "not-symmetric", "a __device__ variable");
  check_allowable("device_variable_from_host", "not-symmetric", "a __device__ variable");
  check_allowable("host_variable_in_kernel", "not-symmetric", "a variable of the host's");
  check_allowable("scatter_from_registered", "private-buffer", "source is not a symmetric");
  CHECK(program().run({{"own_device_variable"}}).status == 0);
}

TEST_CASE("a job by unique id needs its maker, and no wildcard receive") {
  check_finding(program().run({{"id_of_an_outsider"}, 3}), "misuse", {"PE 0 made the id"});
  check_finding(program().run({{"id_beside_a_wildcard"}}), "misuse", {"MPI_ANY_TAG"});
}

}  // namespace
}  // namespace shmemlab::test::beyond_production_cases
