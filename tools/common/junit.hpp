// A run's result as JUnit XML, which CI servers show.
#pragma once

#include <string>
#include <string_view>

#include "src/findings/finding.hpp"

namespace shmemlab::tools {

struct JunitCase {
  std::string suite;
  std::string name;
  int status = 0;
  double seconds = 0;
  std::string messages;  ///< The run's standard error.
  /// Why it failed: its first defect, or else its first finding that is no warning.
  std::optional<Finding> cause;

  void add_finding(Finding finding);
  /// Of a long text it keeps the start of the cause's report, and the end.
  void add_messages(std::string_view text);
};

std::string junit_xml(const JunitCase& run);

/// For an element or an attribute. What XML cannot hold, such as bad UTF-8, becomes U+FFFD.
std::string xml_escaped(std::string_view text);

}  // namespace shmemlab::tools
