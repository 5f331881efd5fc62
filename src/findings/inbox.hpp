// How a job hands its findings to the process that started it.
//
// That process owns an inbox, which is a file in memory, and puts its path in the job's
// environment. The job opens the file anew for each finding, so it holds no descriptor that the
// program could see or close.
#pragma once

#include <string>
#include <vector>

#include "src/findings/finding.hpp"
#include "src/support/posix.hpp"

namespace shmemlab {

/// Holds the path. It is no setting of the user's, so it is not among the `SHMEMLAB_` variables.
inline constexpr const char* inbox_variable = "_SHMEMLAB_INBOX";

class FindingInbox {
 public:
  /// Throws std::system_error.
  FindingInbox();

  [[nodiscard]] const std::string& path() const { return path_; }
  /// The findings that have come since the last call, in order.
  std::vector<Finding> take();
  /// Drops all findings and frees their memory. No job may be sending.
  void clear();

 private:
  Descriptor file_;
  std::string path_;
  std::string unread_;  ///< The start of a finding that is still being written.
};

/// Does nothing if `inbox` is null or its owner has gone. It allocates no memory, so a signal
/// handler may call it.
void send_finding(const char* inbox, const Finding& finding);

}  // namespace shmemlab
