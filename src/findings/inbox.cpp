// In the file, a finding is three words that each end in a zero byte: its kind's name, its message
// and its repeat command.

#include "src/findings/inbox.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cstring>

namespace shmemlab {
namespace {

/// A job that outlives the inbox's owner must not write to a process that has taken its number.
bool is_inbox(const char* path) {
  std::array<char, 64> target{};
  return readlink(path, target.data(), target.size() - 1) > 0 &&
         std::strstr(target.data(), inbox_variable) != nullptr;
}

iovec with_its_zero(const char* word) { return {const_cast<char*>(word), std::strlen(word) + 1}; }

}  // namespace

FindingInbox::FindingInbox()
    : file_(memfd_create(inbox_variable, MFD_CLOEXEC), "cannot set up a run"),
      path_(fmt::format("/proc/{}/fd/{}", getpid(), file_.get())) {}

std::vector<Finding> FindingInbox::take() {
  unread_ += read_rest(file_);
  std::vector<Finding> findings;
  std::vector<const char*> words;
  std::size_t taken = 0;
  for (std::size_t at = 0, end = 0; (end = unread_.find('\0', at)) != unread_.npos; at = end + 1) {
    words.push_back(&unread_[at]);
    if (words.size() < 3) continue;
    if (const auto kind = find_finding_kind(words[0]))
      findings.push_back({*kind, words[1], words[2]});
    words.clear();
    taken = end + 1;
  }
  unread_.erase(0, taken);
  return findings;
}

void FindingInbox::clear() {
  unread_.clear();
  if (ftruncate(file_.get(), 0) == 0) lseek(file_.get(), 0, SEEK_SET);
}

void send_finding(const char* inbox, const Finding& finding) {
  if (inbox == nullptr || !is_inbox(inbox)) return;
  const int file = open(inbox, O_WRONLY | O_APPEND | O_CLOEXEC);
  if (file < 0) return;
  const std::array words{with_its_zero(name_of(finding.kind)),
                         with_its_zero(finding.message.c_str()),
                         with_its_zero(finding.repeat_command.c_str())};
  // One write keeps the findings of several processes apart. If it fails, the user has the text.
  [[maybe_unused]] const ssize_t written = writev(file, words.data(), words.size());
  close(file);
}

}  // namespace shmemlab
