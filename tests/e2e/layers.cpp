// The check that includes only go down.

#include <doctest/doctest.h>

#include <fstream>

#include "tests/support/programs.hpp"

namespace shmemlab::test::layers_cases {
namespace {

Result check_tree(const std::string& declarations, const std::string& low_source) {
  const std::filesystem::path root = scratch_folder("layers");
  for (const char* folder : {"src/low", "src/high"}) create_directories(root / folder);
  std::ofstream(root / "src/CMakeLists.txt") << declarations;
  std::ofstream(root / "src/high/high.cpp") << "#include \"src/low/low.hpp\"\n";
  std::ofstream(root / "src/low/low.hpp") << low_source;
  return execute({source_path("tools/layers"), root});
}

TEST_CASE("an include that goes up, a circle and an undeclared folder are named") {
  const std::string high = "shmemlab_folder(src/high USES src/low)\n";
  const std::string both = "shmemlab_folder(src/low)\n" + high;
  CHECK(check_tree(both, "").status == 0);
  const Result upwards = check_tree(both, "#include \"src/high/high.hpp\"\n");
  CHECK(upwards.status == 1);
  CHECK(upwards.err == "src/low/low.hpp:1: src/high is not below src/low\n");
  check_contains(check_tree("shmemlab_folder(src/low USES src/high)\n" + high, "").err,
                 {"use each other"});
  check_contains(check_tree(high, "").err, {"no CMakeLists.txt declares the folder src/low"});
}

}  // namespace
}  // namespace shmemlab::test::layers_cases
