#include "tools/common/junit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>

#include "src/settings/settings.hpp"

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

/// The bytes of the first character, or zero if XML has no such character.
std::size_t character_length(std::string_view text) {
  const auto first = static_cast<unsigned char>(text.front());
  if (first < 0x80) return first >= ' ' || first == '\n' || first == '\t' ? 1 : 0;
  const auto length = static_cast<std::size_t>(std::countl_one(first));
  if (length < 2 || length > 4 || length > text.size()) return 0;
  std::uint32_t code = first & (0x7fU >> length);
  for (const char byte : text.substr(1, length - 1)) {
    if (std::countl_one(static_cast<unsigned char>(byte)) != 1) return 0;
    code = (code << 6U) | (static_cast<unsigned char>(byte) & 0x3fU);
  }
  constexpr std::array<std::uint32_t, 5> least{0, 0, 0x80, 0x800, 0x10000};
  const bool excluded = (code >= 0xd800 && code < 0xe000) || code == 0xfffe || code == 0xffff;
  return code >= least.at(length) && code <= 0x10ffff && !excluded ? length : 0;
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
    const std::size_t length = character_length(text);
    if (std::string_view("<>&\"\r").find(text.front()) != std::string_view::npos) {
      escaped += fmt::format("&#{};", static_cast<int>(text.front()));
    } else {
      escaped += length != 0 ? text.substr(0, length) : "\ufffd";
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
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
