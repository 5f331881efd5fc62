#include "sim/libc/descriptors.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <span>

#include "sim/libc/entropy.hpp"
#include "sim/libc/lines.hpp"
#include "sim/libc/parking.hpp"
#include "sim/libc/streams.hpp"
#include "sim/system/errors.hpp"
#include "sim/system/interpose.hpp"

namespace shmemlab::sim::libc {
namespace {

constexpr std::array standard_descriptors{STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO};

template <class T>
struct PerStandardDescriptor {
  std::array<T, standard_descriptors.size()> values;
  T& operator[](int standard) { return values.at(static_cast<std::size_t>(standard)); }
};

struct Redirection {
  int source = -1;  ///< The descriptor to put in place, or -1 if the PE uses the job's own.
  /// Which of the job's standard descriptors `source` is. Empty if the PE owns it.
  std::optional<int> stream;
  bool closed = false;
};
using Redirections = PerStandardDescriptor<Redirection>;

constinit PerStandardDescriptor<int> job_descriptors{standard_descriptors};
/// A descriptor that refuses reads and writes. It fills a standard number that a PE has closed, so
/// that no other PE gets the number.
int closed_filler = -1;

Redirection redirection_of(const Process& process, int standard) {
  Redirections* own = PerProcess<Redirections>::if_used(process);
  return own != nullptr ? (*own)[standard] : Redirection{};
}

int copy_of(int descriptor) { return fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1); }

void keep_job_descriptors() {
  if (closed_filler >= 0) return;
  for (const int standard : standard_descriptors) job_descriptors[standard] = copy_of(standard);
  closed_filler = SHMEMLAB_SYSTEM(open)("/dev/null", O_PATH | O_CLOEXEC);
}

void forget(Redirection& redirection) {
  const Redirection old = std::exchange(redirection, {});
  if (old.source >= 0 && !old.stream && !old.closed) close_own_descriptor(old.source);
}

void redirect(int standard, const Redirection& to) {
  Process& process = this_process();
  drain_standard_streams();
  process.libc.swaps_files = true;
  Redirection& own = PerProcess<Redirections>::of(process)[standard];
  forget(own);
  own = to;
  SHMEMLAB_SYSTEM(dup2)(to.source, standard);
  if (standard == STDIN_FILENO) follow_redirected_input();
}

/// Which of the job's standard descriptors `source` leads to. Knowing that keeps lines whole after
/// `dup2(1, 2)`, or when a saved descriptor is put back.
std::optional<int> find_job_stream(int standard, int source) {
  if (is_standard(source)) return job_stream(this_process(), source);
  if (is_same_file(source, job_descriptors[standard])) return standard;
  if (standard == STDIN_FILENO) return std::nullopt;
  const int other = standard == STDOUT_FILENO ? STDERR_FILENO : STDOUT_FILENO;
  return is_same_file(source, job_descriptors[other]) ? std::optional(other) : std::nullopt;
}

int redirect_to(int standard, int source) {
  keep_job_descriptors();
  const std::optional<int> stream = find_job_stream(standard, source);
  const int own = stream ? job_descriptors[*stream] : make_parkable(copy_of(source));
  if (own < 0) return -1;
  redirect(standard, {own, stream});
  return standard;
}

int close_standard(int standard) {
  if (redirection_of(this_process(), standard).closed) return fail_with(EBADF);
  keep_job_descriptors();
  redirect(standard, {.source = closed_filler, .closed = true});
  return 0;
}

/// Returns `copy`, which now reads what `source` does.
int note_copy(int source, int copy) {
  if (running_task != nullptr && copy >= 0)
    mark_entropy_descriptor(copy, is_entropy_descriptor(source));
  return copy;
}

bool replaces_standard(int source, int target) {
  return running_task != nullptr && is_standard(target) && source != target;
}

}  // namespace

bool is_pe_output(int descriptor) {
  return running_task != nullptr && (descriptor == STDOUT_FILENO || descriptor == STDERR_FILENO);
}

bool is_same_file(int descriptor, int other) {
  struct stat first{};
  struct stat second{};
  return fstat(descriptor, &first) == 0 && fstat(other, &second) == 0 &&
         first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

int job_descriptor(int standard) { return job_descriptors[standard]; }

std::optional<int> job_stream(const Process& process, int standard) {
  const Redirection redirection = redirection_of(process, standard);
  return redirection.source < 0 ? standard : redirection.stream;
}

int adopt_descriptor(int descriptor) {
  if (running_task == nullptr || descriptor < 0) return descriptor;
  // A process gets the lowest free number.
  for (const int standard : standard_descriptors) {
    if (!redirection_of(this_process(), standard).closed) continue;
    const int result = redirect_to(standard, descriptor);
    SHMEMLAB_SYSTEM(close)(descriptor);
    return result;
  }
  return make_parkable(descriptor);
}

void enter_descriptors(const Process& process) {
  for (const int standard : standard_descriptors) {
    const int source = redirection_of(process, standard).source;
    if (source >= 0) SHMEMLAB_SYSTEM(dup2)(source, standard);
  }
}

void leave_descriptors(const Process& process) {
  for (const int standard : standard_descriptors) {
    if (redirection_of(process, standard).source < 0) continue;
    SHMEMLAB_SYSTEM(dup2)(job_descriptors[standard], standard);
  }
}

void close_redirections(const Process& process) {
  leave_descriptors(process);
  if (Redirections* own = PerProcess<Redirections>::if_used(process)) {
    for (Redirection& redirection : own->values) forget(redirection);
  }
}

}  // namespace shmemlab::sim::libc

using namespace shmemlab::sim;
using namespace shmemlab::sim::libc;

SHMEMLAB_EXPORT ssize_t write(int descriptor, const void* data, std::size_t bytes) {
  if (!is_pe_output(descriptor)) return SHMEMLAB_SYSTEM(write)(descriptor, data, bytes);
  drain_standard_streams();
  if (!write_output(descriptor, {static_cast<const char*>(data), bytes})) return -1;
  return static_cast<ssize_t>(bytes);
}

SHMEMLAB_EXPORT ssize_t writev(int descriptor, const iovec* parts, int count) {
  if (!is_pe_output(descriptor) || count < 0) {
    return SHMEMLAB_SYSTEM(writev)(descriptor, parts, count);
  }
  ssize_t total = 0;
  for (const iovec& part : std::span(parts, static_cast<std::size_t>(count))) {
    if (write(descriptor, part.iov_base, part.iov_len) < 0) return -1;
    total += static_cast<ssize_t>(part.iov_len);
  }
  return total;
}

SHMEMLAB_EXPORT ssize_t read(int descriptor, void* buffer, std::size_t bytes) {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(read)(descriptor, buffer, bytes);
  if (is_entropy_descriptor(descriptor)) {
    fill_with_entropy(buffer, bytes);
    return static_cast<ssize_t>(bytes);
  }
  if (descriptor == STDIN_FILENO && job_stream(this_process(), STDIN_FILENO)) {
    if (this_process().rank != 0) return 0;
    if (isatty(STDIN_FILENO) != 0) {  // Someone is waiting to see the prompt.
      drain_standard_streams();
      release_lines(this_process());
    }
  }
  return SHMEMLAB_SYSTEM(read)(descriptor, buffer, bytes);
}

SHMEMLAB_EXPORT int close(int descriptor) {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(close)(descriptor);
  mark_entropy_descriptor(descriptor, false);
  return is_standard(descriptor) ? close_standard(descriptor) : close_own_descriptor(descriptor);
}

SHMEMLAB_EXPORT int dup(int descriptor) noexcept {
  const int copy = SHMEMLAB_SYSTEM(dup)(descriptor);
  if (running_task == nullptr) return copy;
  // A copy shares its offset, which parking would undo; it can only fill a closed standard number.
  for (const int standard : standard_descriptors) {
    if (redirection_of(this_process(), standard).closed)
      return note_copy(descriptor, adopt_descriptor(copy));
  }
  return note_copy(descriptor, copy);
}

SHMEMLAB_EXPORT int dup2(int source, int target) noexcept {
  return note_copy(source, replaces_standard(source, target)
                               ? redirect_to(target, source)
                               : SHMEMLAB_SYSTEM(dup2)(source, target));
}

SHMEMLAB_EXPORT int dup3(int source, int target, int flags) noexcept {
  return note_copy(source, replaces_standard(source, target)
                               ? redirect_to(target, source)
                               : SHMEMLAB_SYSTEM(dup3)(source, target, flags));
}
