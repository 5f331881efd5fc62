#include "sim/libc/files.hpp"

#include <fcntl.h>
#include <stdio_ext.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <string>
#include <unordered_map>
#include <vector>

#include "sim/libc/channels.hpp"
#include "sim/libc/descriptors.hpp"
#include "sim/libc/entropy.hpp"
#include "sim/libc/file_locks.hpp"
#include "sim/libc/identity.hpp"
#include "sim/libc/ownership.hpp"
#include "sim/libc/parking.hpp"
#include "sim/libc/streams.hpp"
#include "sim/machine/emulated_job.hpp"
#include "sim/system/interpose.hpp"

// Takes a stream off glibc's list of all streams.
extern "C" [[gnu::weak, gnu::visibility("default")]] void _IO_un_link(std::FILE* file);

namespace shmemlab::sim::libc {
namespace {

struct OpenFiles {
  std::vector<std::FILE*> oldest_first;
};

/// The PE that opened each stream. A system library may close, for one PE or for the job, what it
/// opened for another.
constinit std::unordered_map<std::FILE*, const Process*>* owners = nullptr;

// Moves a new stream from glibc's list to the PE's. On glibc's, each fclose would search all PEs'
// streams, and a forked child would flush them again.
std::FILE* track(std::FILE* file) {
  if (running_task == nullptr || file == nullptr) return file;
  if (_IO_un_link != nullptr) _IO_un_link(file);
  if (owners == nullptr) owners = new std::unordered_map<std::FILE*, const Process*>;
  if (owners->emplace(file, &this_process()).second) {
    PerProcess<OpenFiles>::current().oldest_first.push_back(file);
  }
  return file;
}

void forget(std::FILE* file) {
  if (owners == nullptr) return;
  if (const auto entry = owners->extract(file)) {
    std::erase(PerProcess<OpenFiles>::of(*entry.mapped()).oldest_first, file);
  }
}

std::FILE* adopt(std::FILE* file) {
  if (running_task == nullptr || file == nullptr) return file;
  file->_fileno = own_descriptor(make_parkable(file->_fileno));
  return track(file);
}

int open_at(int directory, const char* path, int flags, mode_t mode) {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(openat)(directory, path, flags, mode);
  publish(events::FileOpened{path, (flags & O_ACCMODE) != O_RDONLY});
  if ((flags & (O_PATH | O_EXCL | O_DIRECTORY)) == 0 && is_fifo(directory, path))
    return open_fifo(directory, path, flags);
  std::string storage;
  const int descriptor =
      adopt_descriptor(SHMEMLAB_SYSTEM(openat)(directory, real_path(path, storage), flags, mode));
  if (descriptor >= 0) mark_entropy_descriptor(descriptor, is_entropy_device(path));
  return descriptor;
}

mode_t mode_argument(int flags, std::va_list rest) {
  return (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
}

std::FILE* reopen_standard(const char* path, const char* mode, std::FILE* stream) {
  if (path == nullptr) return stream;
  std::FILE* file = fopen(path, mode);
  if (file == nullptr) return nullptr;
  const int standard = dup2(fileno(file), fileno(stream));
  fclose(file);
  if (standard == STDIN_FILENO) stdin = track(SHMEMLAB_SYSTEM(fdopen)(STDIN_FILENO, "r"));
  return standard < 0 ? nullptr : standard_stream(standard);
}

int close_standard(std::FILE* stream) {
  const int standard = fileno(stream);
  const int flushed = standard == STDIN_FILENO ? 0 : fflush(stream);
  return close(standard) == 0 ? flushed : EOF;
}

/// Negative for a stream in memory.
int descriptor_of(std::FILE* stream) {
  const int error = errno;
  const int descriptor = fileno(stream);
  errno = error;
  return descriptor;
}

bool is_standard_stream(std::FILE* stream) {
  return is_our_stream(stream) || (running_task != nullptr && is_standard(descriptor_of(stream)));
}

/// Returns the path at which the system has the stream's file.
const char* prepare_to_open(const char* path, const char* mode, std::string& storage) {
  publish(events::FileOpened{path, std::strpbrk(mode, "wa+") != nullptr});
  return real_path(path, storage);
}

}  // namespace

int flush_files(const Process& process) {
  int result = 0;
  if (const OpenFiles* own = PerProcess<OpenFiles>::if_used(process)) {
    for (std::FILE* file : own->oldest_first) {
      if (__fpending(file) != 0 && SHMEMLAB_SYSTEM(fflush)(file) != 0) result = EOF;
    }
  }
  return result;
}

void flush_all_files() {
  if (owners == nullptr) return;
  for (const Process& process : this_job().processes) {
    const OpenFiles* own = PerProcess<OpenFiles>::if_used(process);
    if (own == nullptr || std::ranges::none_of(own->oldest_first, __fpending)) continue;
    unpark_descriptors(process);
    flush_files(process);
  }
}

}  // namespace shmemlab::sim::libc

using namespace shmemlab::sim;
using namespace shmemlab::sim::libc;

SHMEMLAB_EXPORT int open(const char* path, int flags, ...) {
  std::va_list rest;
  va_start(rest, flags);
  const mode_t mode = mode_argument(flags, rest);
  va_end(rest);
  return open_at(AT_FDCWD, path, flags, mode);
}

SHMEMLAB_EXPORT int openat(int directory, const char* path, int flags, ...) {
  std::va_list rest;
  va_start(rest, flags);
  const mode_t mode = mode_argument(flags, rest);
  va_end(rest);
  return open_at(directory, path, flags, mode);
}

SHMEMLAB_EXPORT int creat(const char* path, mode_t mode) {
  return open_at(AT_FDCWD, path, O_WRONLY | O_CREAT | O_TRUNC, mode);
}

SHMEMLAB_EXPORT int mkstemp(char* pattern) {
  return adopt_descriptor(SHMEMLAB_SYSTEM(mkstemp)(pattern));
}

SHMEMLAB_EXPORT std::FILE* fopen(const char* path, const char* mode) {
  if (running_task == nullptr || path == nullptr) return SHMEMLAB_SYSTEM(fopen)(path, mode);
  if (is_entropy_device(path) && *mode == 'r') return fdopen(open(path, O_RDONLY), mode);
  if (is_fifo(AT_FDCWD, path)) {
    const int access = std::strchr(mode, '+') != nullptr ? O_RDWR
                       : *mode == 'r'                    ? O_RDONLY
                                                         : O_WRONLY;
    const int descriptor = open(path, access);
    return descriptor < 0 ? nullptr : fdopen(descriptor, mode);
  }
  std::string storage;
  return adopt(SHMEMLAB_SYSTEM(fopen)(prepare_to_open(path, mode, storage), mode));
}

SHMEMLAB_EXPORT std::FILE* fdopen(int descriptor, const char* mode) noexcept {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(fdopen)(descriptor, mode);
  if (is_standard(descriptor)) return standard_stream(descriptor);
  const bool is_ours =
      is_entropy_descriptor(descriptor) || (is_own_channel(descriptor) && !uses_wide_streams());
  return track(is_ours ? open_stream(descriptor, mode) : SHMEMLAB_SYSTEM(fdopen)(descriptor, mode));
}

SHMEMLAB_EXPORT std::FILE* tmpfile() { return adopt(SHMEMLAB_SYSTEM(tmpfile)()); }

SHMEMLAB_EXPORT std::FILE* freopen(const char* path, const char* mode, std::FILE* stream) {
  if (is_standard_stream(stream)) return reopen_standard(path, mode, stream);
  const int descriptor = descriptor_of(stream);
  forget(stream);
  std::string storage;
  if (running_task != nullptr && path != nullptr) path = prepare_to_open(path, mode, storage);
  std::FILE* result = SHMEMLAB_SYSTEM(freopen)(path, mode, stream);
  if (result == nullptr && running_task != nullptr) note_closed_by_library(descriptor);
  return track(result);
}

SHMEMLAB_EXPORT int fclose(std::FILE* stream) {
  if (is_standard_stream(stream)) return close_standard(stream);
  const int descriptor = descriptor_of(stream);
  forget(stream);
  if (running_task == nullptr || descriptor < 0) return SHMEMLAB_SYSTEM(fclose)(stream);
  const int flushed = __fpending(stream) != 0 ? SHMEMLAB_SYSTEM(fflush)(stream) : 0;
  release_locks_before_closing(descriptor);
  const int result = SHMEMLAB_SYSTEM(fclose)(stream);
  note_closed_by_library(descriptor);
  return flushed == 0 ? result : EOF;
}

SHMEMLAB_EXPORT int fflush(std::FILE* stream) {
  const int result = SHMEMLAB_SYSTEM(fflush)(stream);
  if (stream != nullptr || running_task == nullptr) return result;
  return flush_files(this_process()) == 0 ? result : EOF;
}

// Offsets have 64 bits already, so these are the same functions.
#pragma GCC visibility push(default)
extern "C" {
[[gnu::alias("open")]] int open64(const char* path, int flags, ...);
[[gnu::alias("openat")]] int openat64(int directory, const char* path, int flags, ...);
[[gnu::alias("creat")]] int creat64(const char* path, mode_t mode);
[[gnu::alias("mkstemp")]] int mkstemp64(char* pattern);
[[gnu::alias("fopen")]] std::FILE* fopen64(const char* path, const char* mode);
[[gnu::alias("tmpfile")]] std::FILE* tmpfile64();
[[gnu::alias("freopen")]] std::FILE* freopen64(const char* path, const char* mode, std::FILE* old);
}
#pragma GCC visibility pop
