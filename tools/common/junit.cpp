#include "tools/common/junit.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "src/settings/settings.hpp"
#include "tools/common/utf8.hpp"

namespace shmemlab::tools {
namespace {

/// Where the run printed the report of its cause, if it did.
std::size_t find_report(const JunitCase& run) {
  if (!run.cause) return std::string::npos;
  return run.messages.find(fmt::format("{}{}\n", report_prefix, title_of(*run.cause)));
}

bool is_error(const JunitCase& run) {
  return run.status != 0 && run.cause && run.cause->kind == Finding::Kind::error;
}

bool is_xml_character(std::string_view character) {
  return character == "\n" || character == "\t" ||
         (character >= " " && character != "\ufffe" && character != "\uffff");
}

std::string verdict_of(const JunitCase& run) {
  if (run.status == 0) return {};
  const Finding cause = run.cause.value_or(
      Finding{.message = fmt::format("the run ended with status {}", run.status)});
  const std::string_view label = label_of(cause.kind);
  // What the run printed after the report, such as later races, belongs to the failure too.
  const std::size_t start = find_report(run);
  const std::string text = start != std::string::npos ? run.messages.substr(start)
                           : run.cause                ? text_of(cause)
                                                      : run.messages;
  return fmt::format("      <{0} type=\"{1}\" message=\"{2}\">{3}</{0}>\n",
                     is_error(run) ? "error" : "failure", label.empty() ? "failure" : label,
                     xml_escaped(title_of(cause)), xml_escaped(text));
}

}  // namespace

void JunitCase::add_finding(Finding finding) {
  if (finding.kind == Finding::Kind::warning || finding.kind == Finding::Kind::body_started) return;
  if (!cause || (finding.is_defect() && !cause->is_defect())) cause = std::move(finding);
}

void JunitCase::add_messages(std::string_view text) {
  constexpr std::size_t part = 256 * kib;
  messages += text;
  if (messages.size() <= 4 * part) return;
  const std::size_t tail = messages.size() - part;
  const std::size_t report = std::min(find_report(*this), tail);
  const std::size_t head = std::min(part, tail - report);
  // A report that runs into the tail stays whole.
  const bool whole = head != 0 && head < part;
  messages = messages.substr(report, head) + (whole ? "" : "\n[...]\n") + messages.substr(tail);
}

std::string xml_escaped(std::string_view text) {
  std::string escaped;
  while (!text.empty()) {
    const std::string_view character = first_character(text);
    const bool is_allowed = is_xml_character(character);
    if (std::string_view("<>&\"\r").find(text.front()) != std::string_view::npos) {
      escaped += fmt::format("&#{};", static_cast<int>(text.front()));
    } else {
      escaped += is_allowed ? character : "\ufffd";
    }
    text.remove_prefix(is_allowed ? character.size() : 1);
  }
  return escaped;
}

std::string junit_xml(const JunitCase& run) {
  const bool error = is_error(run);
  const std::string totals = fmt::format(R"(tests="1" failures="{:d}" errors="{:d}" time="{:.3f}")",
                                         run.status != 0 && !error, error, run.seconds);
  return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites {0}>
  <testsuite name="{1}" {0}>
    <testcase classname="{1}" name="{2}" time="{3:.3f}">
{4}      <system-err>{5}</system-err>
    </testcase>
  </testsuite>
</testsuites>
)",
                     totals, xml_escaped(run.suite), xml_escaped(run.name), run.seconds,
                     verdict_of(run), xml_escaped(run.messages));
}

}  // namespace shmemlab::tools
