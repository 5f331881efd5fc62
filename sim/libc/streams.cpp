#include "sim/libc/streams.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdarg>
#include <cstdint>

#include "sim/image/modules.hpp"
#include "sim/libc/descriptors.hpp"
#include "sim/libc/iostreams.hpp"
#include "sim/libc/lines.hpp"
#include "sim/system/interpose.hpp"
#include "src/support/bits.hpp"

namespace shmemlab::sim::libc {
namespace {

std::FILE* first_input = nullptr;  ///< The standard input of PE 0.
std::FILE* no_input = nullptr;
std::FILE* output = nullptr;
std::FILE* errors = nullptr;

int descriptor_in(void* cookie) { return static_cast<int>(address_of(cookie)); }

ssize_t write_cookie(void* cookie, const char* data, std::size_t bytes) {
  const int descriptor = descriptor_in(cookie);
  if (!is_standard(descriptor)) return std::max<ssize_t>(write(descriptor, data, bytes), 0);
  return write_output(descriptor, {data, bytes}) ? static_cast<ssize_t>(bytes) : 0;
}

ssize_t read_cookie(void* cookie, char* buffer, std::size_t bytes) {
  return read(descriptor_in(cookie), buffer, bytes);
}

int seek_cookie(void* cookie, off64_t* offset, int whence) {
  *offset = lseek(descriptor_in(cookie), *offset, whence);
  return *offset < 0 ? -1 : 0;
}

int close_cookie(void* cookie) { return close(descriptor_in(cookie)); }

// Even stderr is line-buffered: printf on an unbuffered stream puts a buffer on the stack, which
// would cost each PE more pages.
std::FILE* open_output_stream(int descriptor) {
  std::FILE* stream = open_stream(descriptor, "w");
  SHMEMLAB_SYSTEM(setvbuf)(stream, nullptr, _IOLBF, BUFSIZ);
  return stream;
}

void drain(std::FILE* stream) {
  if (stream->_IO_write_ptr == stream->_IO_write_base) return;
  const int error = errno;
  SHMEMLAB_SYSTEM(fflush)(stream);
  errno = error;
}

int print_to(int descriptor, const char* format, std::va_list values) {
  std::FILE* stream = standard_stream(descriptor);
  const int printed = std::vfprintf(stream, format, values);
  return std::fflush(stream) == 0 ? printed : -1;
}

}  // namespace

void replace_standard_streams() {
  std::fflush(nullptr);
  // At a terminal, reading must first show the prompt. On a pipe, it must let other PEs run.
  const bool may_block = lseek(STDIN_FILENO, 0, SEEK_CUR) < 0 && !uses_wide_streams();
  first_input = may_block || isatty(STDIN_FILENO) != 0 ? open_stream(STDIN_FILENO, "r") : stdin;
  no_input = open_stream(STDIN_FILENO, "r");
  stdout = output = open_output_stream(STDOUT_FILENO);
  stderr = errors = open_output_stream(STDERR_FILENO);
  connect_iostreams();
}

void assign_standard_streams(Process& process) {
  process.libc.input = process.rank == 0 ? first_input : no_input;
  process.libc.output = output;
  process.libc.errors = errors;
}

void drain_standard_streams() {
  drain(output);
  drain(errors);
}

std::FILE* standard_stream(int standard) {
  if (standard == STDIN_FILENO) return stdin;
  return standard == STDOUT_FILENO ? output : errors;
}

bool is_our_stream(const std::FILE* stream) {
  return stream != nullptr && (stream == output || stream == errors || stream == no_input);
}

void follow_redirected_input() {
  if (stdin == no_input) stdin = open_stream(STDIN_FILENO, "r");
}

std::FILE* open_stream(int descriptor, const char* mode) {
  std::FILE* stream = fopencookie(reinterpret_cast<void*>(std::intptr_t{descriptor}), mode,
                                  {read_cookie, write_cookie, seek_cookie, close_cookie});
  if (stream != nullptr) stream->_fileno = descriptor;  // For fileno.
  return stream;
}

bool uses_wide_streams() {
  constexpr std::array names{"getwc", "getws", "wscanf", "putwc", "putws", "_ZSt4wcin"};
  return std::ranges::any_of(LoadedObject::all(), [&](const LoadedObject& object) {
    const auto is_used = [&](const char* name) {
      return object.names().find(name) != std::string_view::npos;
    };
    return !notes_of(object, abi::Note::unit).empty() && std::ranges::any_of(names, is_used);
  });
}

}  // namespace shmemlab::sim::libc

using namespace shmemlab::sim;
using namespace shmemlab::sim::libc;

// The PEs share their output streams, so one PE's buffer must not become that of all.
SHMEMLAB_EXPORT int setvbuf(std::FILE* stream, char* buffer, int mode, std::size_t bytes) noexcept {
  return is_our_stream(stream) ? 0 : SHMEMLAB_SYSTEM(setvbuf)(stream, buffer, mode, bytes);
}

SHMEMLAB_EXPORT void setbuffer(std::FILE* stream, char* buffer, std::size_t bytes) noexcept {
  if (!is_our_stream(stream)) SHMEMLAB_SYSTEM(setbuffer)(stream, buffer, bytes);
}

SHMEMLAB_EXPORT void setbuf(std::FILE* stream, char* buffer) noexcept {
  setbuffer(stream, buffer, BUFSIZ);
}

SHMEMLAB_EXPORT int vdprintf(int descriptor, const char* format, std::va_list values) {
  if (is_pe_output(descriptor)) return print_to(descriptor, format, values);
  return SHMEMLAB_SYSTEM(vdprintf)(descriptor, format, values);
}

SHMEMLAB_EXPORT int dprintf(int descriptor, const char* format, ...) {
  std::va_list values;
  va_start(values, format);
  const int printed = vdprintf(descriptor, format, values);
  va_end(values);
  return printed;
}
