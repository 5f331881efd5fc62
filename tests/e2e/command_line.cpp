// What the commands say of themselves, their JUnit files, and the pages that are made or followed.

#include <regex>

#include "src/settings/settings.hpp"
#include "tests/support/commands.hpp"

namespace shmemlab::test::command_line_cases {
namespace {

namespace fs = std::filesystem;

Words candidates_after(Words words) {
  words.insert(words.begin(), {tool("shmemlab"), "complete", "--"});
  Words candidates = lines_of(output_of(words));
  for (std::string& line : candidates) line = line.substr(0, line.find('\t'));
  return candidates;
}

std::string man_page(const std::string& name) {
  return std::regex_replace(contents_of(build_prefix() / "share/man/man1" / (name + ".1")),
                            std::regex(R"(\\-)"), "-");
}

void check_documented(const Words& path) {
  Words command{tool("shmemlab")};
  command.insert(command.end(), path.begin(), path.end());
  command.emplace_back("--help");
  const std::string help = output_of(command);
  const std::string page =
      man_page(fmt::format("shmemlab{}{}", path.empty() ? "" : "-", fmt::join(path, "-")));
  check_contains(help, {"Example"});
  check_contains(page, {".SH EXAMPLES"});
  Words typed = path;
  typed.emplace_back("-");
  for (const std::string& option : candidates_after(typed)) {
    check_contains(help, {option});
    check_contains(page, {option});
  }
  if (help.find("\nSubcommands:") == std::string::npos &&
      help.find("\nSUBCOMMANDS:") == std::string::npos)
    return;
  typed.back() = "";
  for (const std::string& subcommand : candidates_after(typed)) {
    typed.back() = subcommand;
    check_documented(typed);
  }
}

void check_link(const fs::path& page, const std::string& link) {
  INFO(fmt::format("{} links to {}", page.string(), link));
  const std::size_t mark = link.find('#');
  const fs::path target = mark == 0 ? page : page.parent_path() / link.substr(0, mark);
  CHECK(exists(target));
  if (mark == std::string::npos) return;
  std::set<std::string> anchors;
  for (const std::string& line : lines_of(contents_of(target))) {
    if (!line.starts_with('#')) continue;
    std::string anchor;
    for (const char letter : line.substr(line.find(' ') + 1)) {
      if (std::isalnum(letter) != 0 || letter == '_')
        anchor += static_cast<char>(std::tolower(letter));
      if (letter == ' ' || letter == '-') anchor += '-';
    }
    anchors.insert(anchor);
  }
  CHECK(anchors.contains(link.substr(mark + 1)));
}

TEST_CASE("every command has examples, and its help, man page and completion agree") {
  check_documented({});
  for (const char* driver : {"shmemlab-cc", "shmemlab-c++", "shmemlab-hipcc"}) {
    check_contains(output_of({tool(driver), "--help"}),
                   {"--backend", fmt::format("  {} -O2", driver)});
    check_contains(output_of({tool(driver), "--version"}),
                   {"clang version", "shmemlab " SHMEMLAB_VERSION});
    check_contains(man_page(driver), {"--backend"});
  }
}

TEST_CASE("info and the man page show each setting") {
  const std::string info = output_of({tool("shmemlab"), "info"}, {"SHMEMLAB_STACK_SIZE=1"});
  check_contains(info, {"the emulator, with ", "8 MiB by default; from 64 KiB to 64 GiB",
                        "SHMEMLAB_STACK_SIZE is '1'"});
  const std::string table = contents_of(source_path("src/settings/settings.hpp"));
  const std::regex definition(R"x(Setting \w+\{\s*(?:\.name = )?"(\w+)")x");
  Words names;
  for (std::sregex_iterator found(table.begin(), table.end(), definition), end; found != end;
       ++found)
    names.push_back((*found)[1]);
  CHECK(names.size() > settings::tunables.size());
  check_contains(info, names);
  check_contains(man_page("shmemlab"), names);
}

TEST_CASE("the table of API coverage is what tools/api-table prints") {
  CHECK(output_of({source_path("tools/api-table")}) == contents_of(source_path("docs/api.md")));
}

TEST_CASE("the README lists each page of the manual, and each link leads to a heading") {
  std::vector<fs::path> pages(fs::directory_iterator(source_path("docs")), {});
  std::erase_if(pages, [](const fs::path& page) { return page.extension() != ".md"; });
  for (const fs::path& page : pages)
    check_contains(contents_of(source_path("README.md")), {"(docs/" + page.filename().string()});
  pages.push_back(source_path("README.md"));
  for (const fs::path& page : pages) {
    const std::string text = contents_of(page);
    for (std::size_t at = 0; (at = text.find("](", at)) != std::string::npos;) {
      at += 2;
      const std::string link = text.substr(at, text.find(')', at) - at);
      if (link.find_first_of(": ,&") == std::string::npos) check_link(page, link);
    }
  }
}

TEST_CASE("the tutorial's commands print what it shows" * doctest::skip(sanitized())) {
  const fs::path folder = scratch_folder("tutorial");
  fs::copy(source_path("examples"), folder);
  std::optional<std::string> printed;
  int commands = 0;
  for (const std::string& line : lines_of(contents_of(source_path("docs/tutorial.md")))) {
    INFO(line);
    if (line.starts_with("$ ")) {
      ++commands;
      const Result result = execute(
          {"sh", "-c", R"(cd "$0" && PATH=$1:$PATH && )" + line.substr(2), folder, tool("")});
      printed = result.out + result.err;
      CHECK_MESSAGE((result.status == 0 || result.err.find("To repeat") != std::string::npos),
                    *printed);
    } else if (line.starts_with("```")) {
      printed.reset();
    } else if (printed) {
      check_contains(*printed, {line.substr(0, line.find("..."))});
    }
  }
  CHECK(commands > 8);
}

TEST_CASE("completion follows the words before the cursor") {
  CHECK(candidates_after({"ch"}) == Words{"check"});
  CHECK(candidates_after({"run", "--delivery", ""}) == Words{"any", "ordered", "eager"});
  CHECK(candidates_after({"run", "--delivery=o"}) == Words{"--delivery=ordered"});
  CHECK(candidates_after({"run", "--delivery", "=", "o"}) == Words{"ordered"});
  CHECK(candidates_after({"run", "--env", "A", "=", "b", "--allow", "mis"}) == Words{"misaligned"});
  CHECK(candidates_after({"check", "--json", ""}) == Words{":files"});
  CHECK(candidates_after({"run", "-n", "2", "./app", "--s"}) == Words{":files"});
  CHECK(
      output_of({"bash", "-c",
                 R"sh(source <("$0" completion bash); COMP_WORDS=("$0" explore --exh); COMP_CWORD=2
        _shmemlab; echo "${COMPREPLY[@]}")sh",
                 tool("shmemlab")}) == "--exhaustive\n");
  check_refused({tool("shmemlab"), "completion", "csh"}, {"'csh'"});
}

TEST_CASE("--junit writes XML that holds the finding") {
  const Program program(source_path("examples/handoff.c"), {"-g", "-fsanitize=shmem"});
  const std::string file = scratch_folder("junit") / "result.xml";
  const auto summary = [&](Words words, int status) {
    words.insert(words.begin(), tool("shmemlab"));
    words.insert(words.end(), {"-n", "2", "--junit", file, program.path(), "<&\"\x01\xff"});
    const Result result = execute(words);
    CHECK(result.status == status);
    CHECK(result.err.empty() == (status == 0));
    return output_of({"python3", "-c", R"(
import sys, xml.etree.ElementTree as xml
root = xml.parse(sys.argv[1]).getroot()
print(root.get("failures"), root.get("errors"), ascii(root.find("*/testcase").get("name")))
for each in root.iterfind("*/testcase/*[@type]"): print(each.get("type"), ascii(each.text)))",
                      file});
  };
  check_contains(summary({"check"}, 66),
                 {"1 0 ", R"(<&"\ufffd\ufffd on 2 PEs)", "\nrace ", "handoff.c:14", "To repeat"});
  check_contains(summary({"explore"}, 66), {"1 0 ", "\nfailure ", "--schedule"});
  check_contains(summary({"run", "--delivery", "eager"}, 0), {"0 0 "});
  check_contains(summary({"check", "--env", "SHMEMLAB_STACK_SIZE=x"}, 2), {"0 1 ", "\nerror "});
  check_refused({tool("shmemlab"), "check", "-n", "2", "--junit", file + "/x", program.path()},
                {"cannot write"});
}

TEST_CASE("the launchers pass a finding on, and refuse what they cannot do") {
  const Program program(source_path("examples/handoff.c"), {"-g", "-fsanitize=shmem"});
  const std::string oshrun = build_prefix() / "lib/shmemlab/compat/bin/oshrun";
  const Result checked = execute({oshrun, "-np", "2", program.path()}, {"SHMEMLAB_CHECK=on"});
  CHECK(checked.status == 66);
  check_contains(checked.err, {tool("shmemlab") + " check -n 2 --seed 1"});
  check_refused({"env", "PMI_SIZE=4", program.path()}, {"a real launcher has started 4 copies"});
  check_refused({oshrun, "--frobnicate", program.path()}, {"'--frobnicate'"});
  check_refused({oshrun, "-n", "1", program.path(), ":", "-n", "1", program.path()}, {"':'"});
  check_refused({oshrun, "-wdir", "/nowhere", program.path()}, {"'/nowhere'"});
  check_refused({oshrun, "-np"}, {"-np needs a value"});
}

}  // namespace
}  // namespace shmemlab::test::command_line_cases
