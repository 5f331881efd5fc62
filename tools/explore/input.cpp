#include "tools/explore/input.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/mman.h>

#include <vector>

#include "src/settings/settings.hpp"
#include "src/support/parse.hpp"
#include "tools/common/status_line.hpp"

namespace shmemlab::tools {

Input::Input() : copy_(memfd_create("input", MFD_CLOEXEC), "cannot set up a run") {
  append("\n", 1);
}

Descriptor Input::open() const {
  const std::string path = fmt::format("/proc/self/fd/{}", copy_.get());
  return {::open(path.c_str(), O_RDONLY | O_CLOEXEC), "cannot set up a run"};
}

bool Input::has_read_placeholder(const Descriptor& reader) const {
  return !loaded_ && lseek(reader.get(), 0, SEEK_CUR) > 0;
}

void Input::load() {
  constexpr std::size_t most_bytes = gib;
  constexpr int patient_milliseconds = 1000;
  loaded_ = true;
  if (ftruncate(copy_.get(), 0) != 0 || lseek(copy_.get(), 0, SEEK_SET) != 0)
    throw_errno("cannot copy the standard input");
  std::vector<char> buffer(64 * kib);
  pollfd source{STDIN_FILENO, POLLIN, 0};
  for (bool said = false;;) {
    if (poll(&source, 1, said ? -1 : patient_milliseconds) == 0) {
      say("explore: the program reads its input; waiting for all of it");
      said = true;
      continue;
    }
    const ssize_t count = read(STDIN_FILENO, buffer.data(), buffer.size());
    if (count <= 0) return;
    append(buffer.data(), static_cast<std::size_t>(count));
    if ((bytes_ += static_cast<std::size_t>(count)) > most_bytes) {
      throw UsageError(fmt::format("each run needs the standard input again, and it is over {}",
                                   format_size(most_bytes)));
    }
  }
}

void Input::append(const char* data, std::size_t bytes) const {
  if (write(copy_.get(), data, bytes) != static_cast<ssize_t>(bytes))
    throw_errno("cannot copy the standard input");
}

}  // namespace shmemlab::tools
