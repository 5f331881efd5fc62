// Each PE has its own static data, however the program was compiled and linked.

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "tests/support/programs.hpp"

namespace shmemlab::test::images_cases {
namespace {

namespace fs = std::filesystem;

std::string source(const char* name) { return source_path("tests/programs") / name; }

Words operator+(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

Words with_sanitizers(const std::string& driver) {
  return sanitized() ? Words{driver, "-fsanitize=address,undefined"} : Words{driver};
}
Words cc() { return with_sanitizers(tool("shmemlab-cc")); }

void succeeds(const Words& command) {
  const Result result = execute(command);
  INFO(fmt::format("{}\n{}", fmt::join(command, " "), result.err));
  CHECK(result.status == 0);
  CHECK(result.err.empty());
}

/// Runs the command, with `-o` and a new file of that name, and returns the file.
std::string make(const char* name, const Words& command) {
  const std::string output = scratch_folder("made") / name;
  succeeds(command + Words{"-o", output});
  return output;
}

void check_links_and_runs(const Words& command, const Words& arguments = {}) {
  INFO(fmt::format("{}", fmt::join(command, " ")));
  succeeds(Words{tool("shmemlab"), "run", "-n", "3", make("program", command)} + arguments);
}

const std::string& main_object() {
  static const std::string object = make(
      "main.o", cc() + Words{"-c", "-O1", "-DLINKED", "-fdata-sections", source("image_main.c")});
  return object;
}

std::string part(const char* name, const Words& command) {
  return make(name, command + Words{"-O1", source("image_part.c")});
}

TEST_CASE("static data of every kind") {
  for (const char* level : {"-O0", "-O2"}) {
    INFO(std::string(level));
    const Program program("image_data.cpp", {level});
    for (const char* scenario : {"globals", "pointers", "thread_locals"}) {
      program.passes({{scenario}, 3}, 2);
    }
    program.passes({{"large_array"}, sanitized() ? 3 : 64}, 1);
    Words lines = lines_of(program.run({{"constructors"}}).out);
    std::ranges::sort(lines);
    CHECK(lines == Words{"0 abcdDCBA", "1 abcdDCBA"});
  }
}

TEST_CASE("objects and archives, from the driver and from gcc, with each way of linking") {
  for (const Words& compiler : {cc(), Words{"gcc"}}) {
    const std::string object =
        part("part.o", compiler + Words{"-c", "-DLINKED", "-fdata-sections"});
    for (const char* flag : {"-pie", "-no-pie", "-Wl,--gc-sections", "-fuse-ld=lld", "-s"}) {
      check_links_and_runs(cc() + Words{main_object(), object, flag});
    }
    check_links_and_runs(cc() + Words{main_object(), object, "-fuse-ld=lld", "-Wl,--gc-sections"});
    const fs::path folder = scratch_folder("archive");
    succeeds({"ar", "rcs", folder / "libpart.a", object});
    check_links_and_runs(cc() + Words{main_object(), "-L", folder, "-lpart", "-lsma", "-lmpi"});
  }
}

TEST_CASE("an object from g++ shares inline variables") {
  const std::string both = source("image_gxx.cpp");
  const std::string foreign =
      make("foreign.o", {"g++", "-c", "-O1", "-DFOREIGN", "-I", source_path("include"), both});
  check_links_and_runs(with_sanitizers(tool("shmemlab-c++")) + Words{"-O1", both, foreign});
}

TEST_CASE("common symbols") {
  const Words flags{"-c", "-fcommon", "-DCOMMON", "-DLINKED"};
  const std::string object = make("main.o", cc() + flags + Words{source("image_main.c")});
  for (const Words& compiler : {cc(), Words{"gcc"}}) {
    const std::string other = part("part.o", compiler + flags);
    for (const char* linker : {"-fuse-ld=bfd", "-fuse-ld=lld"}) {
      check_links_and_runs(cc() + Words{object, other, linker});
    }
  }
}

TEST_CASE("the program's own shared libraries, linked or loaded") {
  const std::string loader = make("main.o", cc() + Words{"-c", source("image_main.c")});
  for (const Words& compiler : {cc(), Words{"gcc"}}) {
    const Words shared = compiler + Words{"-shared", "-fPIC"};
    const std::string library = part("libpart.so", shared + Words{"-DLINKED"});
    check_links_and_runs(cc() + Words{main_object(), library});
    check_links_and_runs(cc() +
                         Words{"-DLINKED", "-fno-pie", "-no-pie", source("image_main.c"), library});
    check_links_and_runs(cc() + Words{loader, "-ldl"}, {part("libplugin.so", shared)});
  }
}

TEST_CASE("check reports a library's variable that would not be symmetric in production") {
  const auto check = [](const Words& link, const Words& arguments = {}) {
    return execute(Words{tool("shmemlab"), "check", "-n", "2", make("program", cc() + link)} +
                   arguments);
  };
  const Words shared{"-shared", "-fPIC"};
  const Result loaded = check({source("image_main.c")}, {part("libplugin.so", cc() + shared)});
  CHECK(loaded.status == 66);
  check_contains(loaded.err, {"a library from dlopen", "--allow not-symmetric"});
  const Result foreign =
      check({main_object(), part("libpart.so", Words{"gcc", "-DLINKED"} + shared)});
  CHECK(foreign.status == 66);
  check_contains(foreign.err, {"a library that the drivers did not link"});
  CHECK(check({main_object(), part("libpart.so", cc() + shared + Words{"-DLINKED"})}).status == 0);
}

TEST_CASE("dependency files and response files") {
  const fs::path folder = scratch_folder("with space");
  std::ofstream(folder / "inner") << "-DLINKED\n" << fs::path(source("image_part.c"));
  std::ofstream(folder / "outer") << "-c -MD '@" << (folder / "inner").string() << "' -o "
                                  << folder / "part.o";
  succeeds(cc() + Words{"@" + (folder / "outer").string()});
  check_contains(execute({"cat", folder / "part.d"}).out, {"part.o:", "image_part.c"});
  check_links_and_runs(cc() + Words{main_object(), folder / "part.o"});
}

TEST_CASE("the drivers refuse by name what they cannot do") {
  for (const std::string flag : {"-static", "--backend=vulkan", "-fsanitize=thread", "@missing"}) {
    const Result result =
        execute({tool("shmemlab-cc"), flag, "-fsyntax-only", source("image_part.c")});
    CHECK(result.status == 2);
    check_contains(result.err, {flag.substr(flag.size() - 6)});
  }
}

TEST_CASE("an installed copy works after it has been moved") {
  const fs::path folder = scratch_folder("installed");
  succeeds({"cmake", "--install", fs::path(tool("")) / "..", "--prefix", folder / "first"});
  const fs::path moved = folder / "moved here";
  fs::rename(folder / "first", moved);
  const std::string program =
      make("program", with_sanitizers(moved / "bin/shmemlab-cc") +
                          Words{"-DLINKED", source("image_main.c"), source("image_part.c")});
  succeeds({moved / "bin/shmemlab", "run", "-n", "3", program});
  check_contains(execute({"ldd", program}).out, {moved / "lib/shmemlab/libshmemlab_sim.so"});
}

}  // namespace
}  // namespace shmemlab::test::images_cases
