#include <doctest/doctest.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include "src/findings/inbox.hpp"
#include "src/trace/notes.hpp"

namespace shmemlab::test {
namespace {

using namespace std::string_literals;
using enum Finding::Kind;

void check_same(const Finding& found, const Finding& wanted) {
  CHECK(found.kind == wanted.kind);
  CHECK(found.message == wanted.message);
  CHECK(found.repeat_command == wanted.repeat_command);
}

Finding read_note(const std::string& note) {
  trace::Notes notes;
  REQUIRE(notes.add(note));
  REQUIRE(notes.findings.size() == 1);
  return notes.findings[0];
}

TEST_CASE("the message note of an older trace becomes a finding that prints the same") {
  const std::vector<std::pair<std::string, Finding>> reports{
      {"shmemlab: deadlock: no PE can go on\n  PE 0: waits\n  To repeat the run:\nshmemlab run "
       "./a\n",
       {deadlock, "no PE can go on\n  PE 0: waits\n", "shmemlab run ./a"}},
      {"shmemlab: race: on `x`\n", {race, "on `x`\n"}},
      {"shmemlab: time-out: late\n", {time_out, "late\n"}},
      {"shmemlab: misuse: error: of a call\n", {misuse, "error: of a call\n"}},
      {"shmemlab: warning: race: none\n", {warning, "race: none\n"}},
      {"shmemlab: error: no memory\n", {error, "no memory\n"}},
      {"shmemlab: test: PE 1 failed\n", {failed_check, "PE 1 failed\n"}},
      {"shmemlab: PE 2 crashed: race: no\n", {failure, "PE 2 crashed: race: no\n"}}};
  for (const auto& [text, wanted] : reports) {
    const Finding found = read_note("message\0"s + text + '\0');
    check_same(found, wanted);
    CHECK(text_of(found) == text);
  }
}

TEST_CASE("a trace keeps a finding's kind, whatever its words look like") {
  const Finding finding{failure, "race: none\n  To repeat the run:\nnothing\n", "./a\nb"};
  check_same(read_note(trace::note_of(finding)), finding);
  check_same(read_note(trace::note_of(Finding{misuse, "cut\0here"s, "./a"})),
             {misuse, "cut", "./a"});
  check_same(read_note("finding\0later-kind\0words\0\0"s), {failure, "words"});
  CHECK_FALSE(trace::Notes().add("finding\0race\0"s));
}

TEST_CASE("an inbox gives each finding once, whole and in order") {
  FindingInbox inbox;
  const Finding first{warning, std::string(100'000, 'x')};
  const Finding second{race, "on `x`\n", "./a"};
  send_finding(inbox.path().c_str(), first);
  send_finding(inbox.path().c_str(), second);
  const std::vector<Finding> taken = inbox.take();
  REQUIRE(taken.size() == 2);
  check_same(taken[0], first);
  check_same(taken[1], second);

  const int sender = open(inbox.path().c_str(), O_WRONLY | O_APPEND);
  REQUIRE(write(sender, "race\0ha", 7) == 7);
  CHECK(inbox.take().empty());
  REQUIRE(write(sender, "lf\0\0", 4) == 4);
  close(sender);
  check_same(inbox.take().at(0), {race, "half"});

  send_finding(inbox.path().c_str(), first);
  inbox.clear();
  send_finding(inbox.path().c_str(), second);
  check_same(inbox.take().at(0), second);
}

TEST_CASE("a finding is not written to a file that is no inbox") {
  const int file = memfd_create("other", 0);
  send_finding(fmt::format("/proc/self/fd/{}", file).c_str(), {race, "on `x`\n"});
  CHECK(lseek(file, 0, SEEK_END) == 0);
  close(file);
}

}  // namespace
}  // namespace shmemlab::test
