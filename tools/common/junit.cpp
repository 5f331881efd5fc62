#include "tools/common/junit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>

#include "src/settings/settings.hpp"

namespace shmemlab::tools {
namespace {

constexpr std::string_view report_lead = "shmemlab: ";

/// Where the first report starts: a finding's, or else any other of a failure.
std::size_t find_report(std::string_view text) {
  std::size_t other = std::string_view::npos;
  for (std::size_t at = 0; at < text.size(); at = std::min(text.find('\n', at), text.size()) + 1) {
    if (!text.substr(at).starts_with(report_lead)) continue;
    const std::string_view rest = text.substr(at + report_lead.size());
    for (const char* finding : {"race:", "deadlock:", "time-out:", "misuse:"}) {
      if (rest.starts_with(finding)) return at;
    }
    if (!rest.starts_with("warning:") && !rest.starts_with("explore:")) other = std::min(other, at);
  }
  return other;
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
  const std::size_t start = find_report(run.messages);
  std::string headline = fmt::format("the run ended with status {}", run.status);
  if (start != std::string::npos) {
    const std::string_view report = std::string_view(run.messages).substr(start);
    headline = report.substr(report_lead.size(), report.find('\n') - report_lead.size());
  }
  std::string kind = headline.substr(0, headline.find(':'));
  if (kind.find(' ') != std::string::npos) kind = "failure";
  return fmt::format("      <{0} type=\"{1}\" message=\"{2}\">{3}</{0}>\n",
                     kind == "error" ? "error" : "failure", xml_escaped(kind),
                     xml_escaped(headline),
                     xml_escaped(run.messages.substr(start != std::string::npos ? start : 0)));
}

}  // namespace

void JunitCase::add_messages(std::string_view text) {
  constexpr std::size_t part = 256 * kib;
  messages += text;
  if (messages.size() <= 4 * part) return;
  const std::size_t tail = messages.size() - part;
  const std::size_t report = std::min(find_report(messages), tail);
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
  const std::string verdict = verdict_of(run);
  const bool error = verdict.starts_with("      <error");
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
                     totals, xml_escaped(run.suite), xml_escaped(run.name), run.seconds, verdict,
                     xml_escaped(run.messages));
}

}  // namespace shmemlab::tools
