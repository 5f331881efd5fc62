#include "sim/libc/lines.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <string>

#include "sim/libc/descriptors.hpp"
#include "sim/libc/libc.hpp"
#include "sim/machine/emulated_job.hpp"
#include "sim/system/interpose.hpp"

namespace shmemlab::sim::libc {
namespace {

/// Binary output has no lines, and must not pile up.
constexpr std::size_t longest_line = mib;

template <class T>
struct OutputPair {
  T output{};
  T errors{};
  T& operator[](int descriptor) { return descriptor == STDOUT_FILENO ? output : errors; }
};
using HeldLines = OutputPair<std::string>;

bool holds_lines = true;
constinit OutputPair<bool> ends_in_mid_line;
bool has_reported_failure = false;

bool write_all(int descriptor, std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = SHMEMLAB_SYSTEM(write)(descriptor, text.data(), text.size());
    if (written >= 0) {
      text.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno == EAGAIN) {
      pollfd room{descriptor, POLLOUT, 0};
      SHMEMLAB_SYSTEM(poll)(&room, 1, -1);
    } else if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

// A held line is written long after the call that could have returned the error.
bool write_to_job(int stream, std::string_view text) {
  if (text.empty()) return true;
  ends_in_mid_line[stream] = !text.ends_with('\n');
  if (write_all(job_descriptor(stream), text)) return true;
  const int error = errno;
  if (stream == STDOUT_FILENO && !std::exchange(has_reported_failure, true)) {
    write_message(
        fmt::format("shmemlab: warning: the program's standard output is being lost: {}\n",
                    std::strerror(error)));
  }
  errno = error;
  return false;
}

bool write_lines(const Process& process, int stream, std::string_view text) {
  const std::size_t whole = text.rfind('\n') + 1;
  if (whole == text.size() && PerProcess<HeldLines>::if_used(process) == nullptr) {
    return write_to_job(stream, text);
  }
  std::string& held = PerProcess<HeldLines>::of(process)[stream];
  bool written = true;
  if (whole != 0) {
    written = write_to_job(stream, std::exchange(held, {}).append(text.substr(0, whole)));
  }
  held += text.substr(whole);
  return (held.size() < longest_line || write_to_job(stream, std::exchange(held, {}))) && written;
}

}  // namespace

bool write_output(int descriptor, std::string_view text) {
  if (running_task == nullptr || !holds_lines) {
    const bool is_the_jobs = job_descriptor(descriptor) == descriptor;
    return is_the_jobs ? write_to_job(descriptor, text) : write_all(descriptor, text);
  }
  const std::optional<int> stream = job_stream(this_process(), descriptor);
  if (!stream) return write_all(descriptor, text);
  if (this_job().options.pes == 1) return write_to_job(*stream, text);
  return write_lines(this_process(), *stream, text);
}

void release_lines(const Process& process) {
  HeldLines* held = PerProcess<HeldLines>::if_used(process);
  if (held == nullptr) return;
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    write_to_job(stream, (*held)[stream]);
    // The buffer is not freed: this may be a crash that has damaged the allocator.
    (*held)[stream].clear();
  }
}

void stop_holding_lines() { holds_lines = false; }

void write_message(std::string_view text) {
  const int errors = job_descriptor(STDERR_FILENO);
  if (ends_in_mid_line.errors ||
      (ends_in_mid_line.output && is_same_file(job_descriptor(STDOUT_FILENO), errors))) {
    write_all(errors, "\n");
    ends_in_mid_line = {};
  }
  write_all(errors, text);
}

}  // namespace shmemlab::sim::libc
