// What _FORTIFY_SOURCE turns some calls into. The system's versions would go round the emulator's.

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cstdarg>
#include <cstdio>
#include <cwchar>

#include "sim/system/interpose.hpp"

SHMEMLAB_EXPORT int __open_2(const char* path, int flags) { return open(path, flags, 0); }
SHMEMLAB_EXPORT int __open64_2(const char* path, int flags) { return open(path, flags, 0); }

SHMEMLAB_EXPORT int __openat_2(int directory, const char* path, int flags) {
  return openat(directory, path, flags, 0);
}

SHMEMLAB_EXPORT int __openat64_2(int directory, const char* path, int flags) {
  return openat(directory, path, flags, 0);
}

SHMEMLAB_EXPORT ssize_t __read_chk(int descriptor, void* buffer, std::size_t bytes,
                                   std::size_t room) {
  // The system's version reports the overflow.
  if (bytes > room) return SHMEMLAB_SYSTEM(__read_chk)(descriptor, buffer, bytes, room);
  return read(descriptor, buffer, bytes);
}

SHMEMLAB_EXPORT ssize_t __recv_chk(int descriptor, void* buffer, std::size_t bytes,
                                   std::size_t room, int flags) {
  if (bytes > room) return SHMEMLAB_SYSTEM(__recv_chk)(descriptor, buffer, bytes, room, flags);
  return recv(descriptor, buffer, bytes, flags);
}

SHMEMLAB_EXPORT ssize_t __recvfrom_chk(int descriptor, void* buffer, std::size_t bytes,
                                       std::size_t room, int flags, sockaddr* address,
                                       socklen_t* address_bytes) {
  if (bytes > room) return __recv_chk(descriptor, buffer, bytes, room, flags);
  return recvfrom(descriptor, buffer, bytes, flags, address, address_bytes);
}

SHMEMLAB_EXPORT int __poll_chk(pollfd* descriptors, nfds_t count, int milliseconds,
                               std::size_t room) {
  if (count > room / sizeof(pollfd))
    return SHMEMLAB_SYSTEM(__poll_chk)(descriptors, count, milliseconds, room);
  return poll(descriptors, count, milliseconds);
}

SHMEMLAB_EXPORT int __ppoll_chk(pollfd* descriptors, nfds_t count, const timespec* timeout,
                                const sigset_t* mask, std::size_t room) {
  if (count > room / sizeof(pollfd)) return __poll_chk(descriptors, count, 0, room);
  return ppoll(descriptors, count, timeout, mask);
}

SHMEMLAB_EXPORT int __gethostname_chk(char* name, std::size_t capacity, std::size_t room) noexcept {
  return gethostname(name, std::min(capacity, room));
}

SHMEMLAB_EXPORT int __vdprintf_chk(int descriptor, int /*level*/, const char* format,
                                   std::va_list values) {
  return vdprintf(descriptor, format, values);
}

SHMEMLAB_EXPORT int __dprintf_chk(int descriptor, int /*level*/, const char* format, ...) {
  std::va_list values;
  va_start(values, format);
  const int printed = vdprintf(descriptor, format, values);
  va_end(values);
  return printed;
}

SHMEMLAB_EXPORT int __vfwprintf_chk(std::FILE* stream, int /*level*/, const wchar_t* format,
                                    std::va_list values) {
  return vfwprintf(stream, format, values);
}

SHMEMLAB_EXPORT int __vwprintf_chk(int /*level*/, const wchar_t* format, std::va_list values) {
  return vfwprintf(stdout, format, values);
}

SHMEMLAB_EXPORT int __fwprintf_chk(std::FILE* stream, int /*level*/, const wchar_t* format, ...) {
  std::va_list values;
  va_start(values, format);
  const int printed = vfwprintf(stream, format, values);
  va_end(values);
  return printed;
}

SHMEMLAB_EXPORT int __wprintf_chk(int /*level*/, const wchar_t* format, ...) {
  std::va_list values;
  va_start(values, format);
  const int printed = vfwprintf(stdout, format, values);
  va_end(values);
  return printed;
}
