// No output takes the place of an input or of another kind of file, and a lost one is an error.

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <array>
#include <fstream>
#include <map>
#include <sstream>

#include "tests/support/programs.hpp"

namespace shmemlab::test::outputs_cases {
namespace {

namespace fs = std::filesystem;

/// Each writes the file that takes the place of the braces.
constexpr std::array writers{
    "shmemlab run -n 2 --trace {} ./app",
    "shmemlab run -n 2 --junit {} ./app",
    "shmemlab check -n 2 --json {} ./app",
    "shmemlab trace dump -o {} old.trace",
    "shmemlab trace stats -o {} old.trace",
    "shmemlab trace path -o {} old.trace",
    "shmemlab trace report -o {} old.trace",
    "shmemlab trace export --format perfetto -o {} old.trace",
};

/// A user's folder, with a program, its source, a trace, a machine and suppressions.
class Project {
 public:
  Project() {
    works(std::string(sanitized() ? "checks=-fsanitize=address,undefined\n" : "checks=\n") +
          R"(printf '#include <shmem.h>\nint main() { shmem_init(); shmem_finalize(); }\n' > app.c
             shmemlab-cc $checks app.c -o app && shmemlab machine mi300x > machine.json &&
             shmemlab run -n 2 --machine machine.json --trace old.trace ./app &&
             echo file:other.c > known.txt && : > none.txt &&
             ln -s old.trace soft.trace && ln old.trace hard.trace)");
  }

  [[nodiscard]] Result shell(const std::string& command) const {
    return execute({"sh", "-c", R"(cd "$0" && PATH="$1:$PATH" && )" + command, folder_,
                    fs::path(tool("shmemlab")).parent_path()});
  }

  void works(const std::string& command) const {
    const Result result = shell(command);
    REQUIRE_MESSAGE(result.status == 0, command, "\n", result.err);
  }

  /// No file may change, and none may appear.
  void refuses(const std::string& command, const std::string& cause) const {
    const auto before = contents();
    const Result result = shell(command);
    INFO(command);
    CHECK(result.status == 2);
    check_contains(result.err, {"error: ", cause});
    CHECK((contents() == before));
  }

 private:
  [[nodiscard]] std::map<fs::path, std::string> contents() const {
    std::map<fs::path, std::string> texts;
    for (const fs::directory_entry& file : fs::directory_iterator(folder_))
      texts[file] = (std::ostringstream() << std::ifstream(file.path()).rdbuf()).str();
    return texts;
  }

  fs::path folder_ = scratch_folder("outputs");
};

std::string writing(const char* writer, const std::string& file) {
  return fmt::format(fmt::runtime(writer), file);
}

TEST_CASE("an output replaces an empty file or its own kind, and nothing else") {
  const Project project;
  for (std::size_t own = 0; own < writers.size(); ++own) {
    const std::string file = fmt::format("output{}", own);
    project.works(": > " + file);
    for (int times = 0; times < 2; ++times) project.works(writing(writers.at(own), file));
    for (const char* other : writers) {
      if (other != writers.at(own)) project.refuses(writing(other, file), "would be lost");
    }
    for (const char* victim : {"app", "app.c", "known.txt", "machine.json"})
      project.refuses(writing(writers.at(own), victim), "would be lost");
  }
  for (const char* command : {"dump", "stats"})
    project.works(
        fmt::format("for form in --json --json ''; do shmemlab trace {0} $form -o {0} "
                    "old.trace || exit; done",
                    command));
  project.refuses("shmemlab explore -n 2 --junit app.c ./app", "not JUnit XML");
  project.refuses("shmemlab replay --trace app.c old.trace", "not a trace");
  project.refuses("shmemlab calibrate -o app.c", "not a machine file");
  project.refuses("shmemlab calibrate --probe app", "not the probe");
  project.refuses("SHMEMLAB_TRACE=app.c ./app", "not a trace");
  project.refuses("SHMEMLAB_CHECK=on SHMEMLAB_JSON=app.c ./app", "not a list of races");
}

TEST_CASE("an input is no output, under any name") {
  const Project project;
  for (const char* name : {"old.trace", "./old.trace", "soft.trace", "hard.trace"}) {
    for (const char* writer :
         {"shmemlab run --replay old.trace --trace {} ./app",
          "shmemlab replay --trace {} old.trace",
          "shmemlab run -n 2 --trace {} ./app --input=old.trace",
          "shmemlab run -n 2 --trace {} ./app < old.trace", "SHMEMLAB_TRACE={} ./app old.trace"})
      project.refuses(writing(writer, name), "it is the input");
  }
  project.refuses("shmemlab check -n 2 --suppress none.txt --json none.txt ./app", "the input");
  project.refuses("shmemlab calibrate --base machine.json -o machine.json", "the input");
  project.refuses("shmemlab check -n 2 --json new --junit ./new ./app", "two outputs");
  project.refuses("shmemlab-cc app.c -o ./app.c", "the input");
  project.refuses("shmemlab-cc -xc /dev/null -c -o app.c", "a source file");
}

TEST_CASE("a command that is refused writes nothing") {
  const Project project;
  project.works("shmemlab check -n 2 --junit a.xml --json a.json --trace a.trace ./app");
  for (const std::string outputs : {"--junit a.xml --json a.json --trace a.trace",
                                    "--junit b.xml --json b.json --trace b.trace"}) {
    project.refuses("shmemlab check -n 2 " + outputs + " --seed x ./app", "--seed");
    project.refuses("shmemlab check -n 2 " + outputs + " --suppress app.c ./app", "app.c");
    project.refuses("shmemlab check -n 2 " + outputs + " ./missing", "no program");
  }
  project.refuses("shmemlab explore -n 2 --junit a.xml --runs x ./app", "--runs");
  project.refuses("shmemlab run -n 2 --junit ./app input", "would be lost");
}

TEST_CASE("an output that is lost gives status 2") {
  const Project project;
  for (const char* writer : writers) {
    project.refuses(writing(writer, "/dev/full"), "cannot write");
    project.refuses(writing(writer, "missing/file"), "No such file");
  }
  project.refuses("shmemlab machine mi300x > /dev/full", "No space");
}

TEST_CASE("an output may be a stream") {
  const Project project;
  const Result result = project.shell(
      "echo first > log && shmemlab check -n 2 --json /dev/stdout ./app >> log && cat log");
  CHECK(result.out.starts_with("first\n{"));
  project.works(
      "echo file:x.c | shmemlab check -n 2 --suppress /dev/stdin --junit /dev/null ./app");
}

}  // namespace
}  // namespace shmemlab::test::outputs_cases
