// `shmemlab check` on kernels whose scopes and lengths are known only at run time.

#include "tests/support/commands.hpp"

namespace shmemlab::test::check_scopes_cases {
namespace {

void check_pair(const Program& program, int step, const Words& parts) {
  CAPTURE(step);
  Words command{tool("shmemlab"), "check", "-n", "1", program.path(), std::to_string(step)};
  const Result racy = execute(command);
  CHECK(racy.status == 66);
  check_contains(racy.err, parts);
  command.emplace_back("fixed");
  output_of(command);
}

Program scopes(const char* level) {
  return Program("races_scopes.hip", {level, "-DSHMEMLAB_LEAN_HEADERS", "-fsanitize=shmem"});
}

constexpr int scoped_steps = 7;

TEST_CASE("a scope that is no constant counts as its value") {
  for (const char* level : {"-O0", "-O2"}) {
    CAPTURE(level);
    const Program program = scopes(level);
    for (int step = 0; step < scoped_steps; ++step)
      check_pair(program, step, {program.line("write"), program.line("read")});
  }
}

TEST_CASE("a kernel's printf reads its text up to the zero") {
  const Program program = scopes("-O2");
  check_pair(program, scoped_steps,
             {program.line("change"), program.line("print"), "read by printf"});
}

}  // namespace
}  // namespace shmemlab::test::check_scopes_cases
