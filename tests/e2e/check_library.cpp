// `shmemlab check` on the buffers that a program gives to the C and C++ libraries.

#include "tests/support/commands.hpp"

namespace shmemlab::test::check_library_cases {
namespace {

TEST_CASE("a library function reads or writes exactly its bytes, at the caller's line") {
  for (const Words& flags :
       {Words{"-O0", "-std=c++17", "-fsanitize=shmem"},
        Words{"-O2", "-std=c++20", "-D_FORTIFY_SOURCE=2", "-fsanitize=shmem"}}) {
    const Program program("races_library.cpp", flags);
    const auto check = [&](const std::string& mode) {
      return execute({tool("shmemlab"), "check", "-n", "2", program.path(), mode});
    };
    const Result clean = check("clean");
    CHECK_MESSAGE(clean.status == 0, clean.err);
    const int count = std::stoi(check("count").out);
    REQUIRE(count > 60);
    for (int number = 0; number < count; ++number) {
      const Result racy = check(std::to_string(number));
      INFO(flags[0], ", case ", number, " at ", racy.out);
      CHECK(racy.status == 66);
      check_contains(racy.err, {"shmemlab: race: ", racy.out});
    }
  }
}

}  // namespace
}  // namespace shmemlab::test::check_library_cases
