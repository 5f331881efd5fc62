#include "sim/libc/descriptors.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstdarg>
#include <map>
#include <span>
#include <utility>

#include "sim/libc/channels.hpp"
#include "sim/libc/entropy.hpp"
#include "sim/libc/file_locks.hpp"
#include "sim/libc/lines.hpp"
#include "sim/libc/ownership.hpp"
#include "sim/libc/parking.hpp"
#include "sim/libc/streams.hpp"
#include "sim/system/errors.hpp"
#include "sim/system/interpose.hpp"
#include "src/backend/backend.hpp"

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

/// Our own copies keep clear of the small numbers that programs ask for.
int copy_of(int descriptor) {
  constexpr int first_number = 256;
  const int copy = SHMEMLAB_SYSTEM(fcntl)(descriptor, F_DUPFD_CLOEXEC, first_number);
  return copy >= 0 ? copy : SHMEMLAB_SYSTEM(fcntl)(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
}

/// A number above 2 that the PE has asked for, and that is not its alone.
struct BorrowedNumber {
  int other = -1;  ///< The number's usual file while the PE runs, and the PE's at other times.
  int other_flags = 0;
};
using BorrowedNumbers = std::map<int, BorrowedNumber>;

void move_to_number(int number, const BorrowedNumber& borrowed) {
  SHMEMLAB_SYSTEM(dup3)(borrowed.other, number, borrowed.other_flags != 0 ? O_CLOEXEC : 0);
  SHMEMLAB_SYSTEM(close)(borrowed.other);
}

void exchange_borrowed(const Process& process) {
  BorrowedNumbers* own = PerProcess<BorrowedNumbers>::if_used(process);
  if (own == nullptr) return;
  for (auto& [number, borrowed] : *own) {
    const BorrowedNumber present{copy_of(number), SHMEMLAB_SYSTEM(fcntl)(number, F_GETFD)};
    move_to_number(number, std::exchange(borrowed, present));
  }
}

/// Returns false unless the running PE has borrowed the number.
bool give_back(int number) {
  BorrowedNumbers* own = PerProcess<BorrowedNumbers>::if_used(this_process());
  if (own == nullptr || !own->contains(number)) return false;
  move_to_number(number, own->extract(number).mapped());
  return true;
}

void keep_job_descriptors() {
  if (closed_filler >= 0) return;
  for (const int standard : standard_descriptors) job_descriptors[standard] = copy_of(standard);
  const int nothing = SHMEMLAB_SYSTEM(open)("/dev/null", O_PATH | O_CLOEXEC);
  closed_filler = copy_of(nothing);
  SHMEMLAB_SYSTEM(close)(nothing);
}

void forget(Redirection& redirection) {
  const Redirection old = std::exchange(redirection, {});
  if (old.source < 0 || old.stream || old.closed) return;
  close_own_descriptor(old.source);
  disown_descriptor(old.source);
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
  if (!stream) {
    own_copy_of(source, own);
    find_own(own)->is_hidden = true;
  }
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
  if (running_task == nullptr || copy < 0) return copy;
  mark_entropy_descriptor(copy, is_entropy_descriptor(source));
  own_copy_of(source, copy);
  return copy;
}

void refuse_to_copy_parkable(int source) {
  if (running_task != nullptr && is_parkable(source)) refuse_scarce("copy a descriptor");
}

/// Makes it safe for the running PE to put a file of its own at a number above 2.
void borrow(int number) {
  keep_job_descriptors();
  BorrowedNumbers& own = PerProcess<BorrowedNumbers>::current();
  if (own.contains(number) || find_own(number) != nullptr) return;
  // A free number is filled for good, so that the system gives it to no other PE.
  if (SHMEMLAB_SYSTEM(fcntl)(number, F_GETFD) < 0 &&
      SHMEMLAB_SYSTEM(dup3)(closed_filler, number, O_CLOEXEC) < 0)
    return;
  const int flags = SHMEMLAB_SYSTEM(fcntl)(number, F_GETFD);
  if (flags != 0 && !has_owner(number) && !is_same_file(number, closed_filler)) {
    backend::reject_usage(
        fmt::format("PE {} cannot have descriptor {}, which the emulator uses for {}",
                    this_process().rank, number, describe_descriptor(number)));
  }
  own[number] = {copy_of(number), flags};
  this_process().libc.swaps_files = true;
}

int duplicate(int source, int target, int flags) {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(dup3)(source, target, flags);
  if (source == target || SHMEMLAB_SYSTEM(fcntl)(source, F_GETFD) < 0)
    return fail_with(source == target ? EINVAL : EBADF);
  if (is_standard(target)) return note_copy(source, redirect_to(target, source));
  refuse_to_copy_parkable(source);
  if (find_own(target) != nullptr) release_locks_before_closing(target);
  borrow(target);
  return note_copy(source, SHMEMLAB_SYSTEM(dup3)(source, target, flags));
}

ssize_t write_parts(const char* call, int descriptor, std::span<const iovec> parts) {
  if (is_pe_output(descriptor)) drain_standard_streams();
  if (is_own_channel(descriptor)) return write_to_channel(call, descriptor, parts);
  ssize_t total = 0;
  for (const iovec& part : parts) {
    if (!write_output(descriptor, {static_cast<const char*>(part.iov_base), part.iov_len}))
      return -1;
    total += static_cast<ssize_t>(part.iov_len);
  }
  return total;
}

}  // namespace

bool is_pe_output(int descriptor) {
  return running_task != nullptr && (descriptor == STDOUT_FILENO || descriptor == STDERR_FILENO);
}

bool is_same_file(int descriptor, int other) {
  const std::optional<FileId> file = file_at(descriptor);
  return file && file == file_at(other);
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
  return own_descriptor(make_parkable(descriptor));
}

void note_closed_by_library(int descriptor) {
  if (find_own(descriptor) == nullptr) return;
  if (!give_back(descriptor)) note_closed(descriptor);
  disown_descriptor(descriptor);
}

void enter_descriptors(const Process& process) {
  exchange_borrowed(process);
  for (const int standard : standard_descriptors) {
    const int source = redirection_of(process, standard).source;
    if (source >= 0) SHMEMLAB_SYSTEM(dup2)(source, standard);
  }
}

void leave_descriptors(const Process& process) {
  exchange_borrowed(process);
  for (const int standard : standard_descriptors) {
    if (redirection_of(process, standard).source < 0) continue;
    SHMEMLAB_SYSTEM(dup2)(job_descriptors[standard], standard);
  }
}

void close_redirections(const Process& process) {
  for (const auto* own = PerProcess<BorrowedNumbers>::if_used(process);
       own != nullptr && !own->empty();)
    give_back(own->begin()->first);
  leave_descriptors(process);
  if (Redirections* own = PerProcess<Redirections>::if_used(process)) {
    for (Redirection& redirection : own->values) forget(redirection);
  }
}

}  // namespace shmemlab::sim::libc

using namespace shmemlab::sim;
using namespace shmemlab::sim::libc;

SHMEMLAB_EXPORT ssize_t write(int descriptor, const void* data, std::size_t bytes) {
  if (!is_pe_output(descriptor) && !is_own_channel(descriptor))
    return SHMEMLAB_SYSTEM(write)(descriptor, data, bytes);
  return write_parts(__func__, descriptor, std::array{iovec{const_cast<void*>(data), bytes}});
}

SHMEMLAB_EXPORT ssize_t writev(int descriptor, const iovec* parts, int count) {
  if ((!is_pe_output(descriptor) && !is_own_channel(descriptor)) || count < 0)
    return SHMEMLAB_SYSTEM(writev)(descriptor, parts, count);
  return write_parts(__func__, descriptor, {parts, static_cast<std::size_t>(count)});
}

SHMEMLAB_EXPORT ssize_t read(int descriptor, void* buffer, std::size_t bytes) {
  const auto receive = [&] { return SHMEMLAB_SYSTEM(read)(descriptor, buffer, bytes); };
  if (running_task == nullptr || bytes == 0) return receive();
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
  return read_when_ready(__func__, descriptor, receive);
}

SHMEMLAB_EXPORT ssize_t readv(int descriptor, const iovec* parts, int count) {
  const auto receive = [&] { return SHMEMLAB_SYSTEM(readv)(descriptor, parts, count); };
  return running_task == nullptr ? receive() : read_when_ready(__func__, descriptor, receive);
}

SHMEMLAB_EXPORT int close(int descriptor) {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(close)(descriptor);
  mark_entropy_descriptor(descriptor, false);
  release_locks_before_closing(descriptor);
  const int result = is_standard(descriptor) ? close_standard(descriptor)
                     : give_back(descriptor) ? 0
                                             : close_own_descriptor(descriptor);
  disown_descriptor(descriptor);
  return result;
}

SHMEMLAB_EXPORT int close_range(unsigned first, unsigned last, int flags) noexcept {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(close_range)(first, last, flags);
  for_each_own_descriptor([&](int descriptor) {
    if (std::cmp_less(descriptor, first) || std::cmp_greater(descriptor, last)) return;
    (static_cast<unsigned>(flags) & CLOSE_RANGE_CLOEXEC) != 0
        ? fcntl(descriptor, F_SETFD, FD_CLOEXEC)
        : close(descriptor);
  });
  return 0;
}

SHMEMLAB_EXPORT void closefrom(int first) noexcept {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(closefrom)(first);
  close_range(static_cast<unsigned>(first), UINT_MAX, 0);
}

SHMEMLAB_EXPORT int dup(int descriptor) noexcept {
  refuse_to_copy_parkable(descriptor);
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
  return source == target ? SHMEMLAB_SYSTEM(dup2)(source, target) : duplicate(source, target, 0);
}

SHMEMLAB_EXPORT int dup3(int source, int target, int flags) noexcept {
  return duplicate(source, target, flags);
}

// It reads one argument, as the system's own does, whether or not the command has one.
SHMEMLAB_EXPORT [[gnu::no_sanitize_address]] int fcntl(int descriptor, int command, ...) {
  std::va_list rest;
  va_start(rest, command);
  void* argument = va_arg(rest, void*);
  va_end(rest);
  if (running_task != nullptr && is_lock_command(command))
    return control_lock(__func__, descriptor, command, static_cast<struct flock*>(argument));
  const bool copies = command == F_DUPFD || command == F_DUPFD_CLOEXEC;
  if (copies) refuse_to_copy_parkable(descriptor);
  const int result = SHMEMLAB_SYSTEM(fcntl)(descriptor, command, argument);
  return copies ? note_copy(descriptor, result) : result;
}

SHMEMLAB_EXPORT [[gnu::alias("fcntl")]] int fcntl64(int descriptor, int command, ...);
