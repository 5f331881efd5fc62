#include "tools/explore/trial.hpp"

#include <algorithm>

namespace shmemlab::tools {
namespace {

/// Calls `visit` with each part of a verdict that has a fixed size or is a string.
template <class AnyVerdict, class Visit>
void visit_parts(AnyVerdict& verdict, const Visit& visit) {
  visit(verdict.status);
  visit(verdict.timed_out);
  visit(verdict.seconds);
  visit(verdict.tally);
  for (auto* output : {&verdict.out, &verdict.errors}) {
    visit(output->tail);
    visit(output->bytes);
    visit(output->hash);
  }
  for (auto& finding : verdict.findings) {
    visit(finding.kind);
    visit(finding.message);
    visit(finding.repeat_command);
  }
}

struct PartWriter {
  std::string& bytes;

  template <class Value>
  void operator()(const Value& value) const {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
  void operator()(const std::string& text) const {
    (*this)(text.size());
    bytes += text;
  }
};

struct PartReader {
  std::string_view& bytes;

  [[nodiscard]] std::string_view take(std::size_t count) const {
    const std::string_view part = bytes.substr(0, count);
    bytes.remove_prefix(part.size());
    return part;
  }
  template <class Value>
  void operator()(Value& value) const {
    std::ranges::copy(take(sizeof value), reinterpret_cast<char*>(&value));
  }
  void operator()(std::string& text) const {
    std::size_t length = 0;
    (*this)(length);
    text = take(length);
  }
};

}  // namespace

std::string packed(const Verdict& verdict) {
  std::string bytes;
  const PartWriter write{bytes};
  write(verdict.findings.size());
  visit_parts(verdict, write);
  return bytes;
}

Verdict unpacked_verdict(std::string_view bytes) {
  const PartReader read{bytes};
  std::size_t findings = 0;
  read(findings);
  Verdict verdict;
  verdict.findings.resize(findings);
  visit_parts(verdict, read);
  return verdict;
}

}  // namespace shmemlab::tools
