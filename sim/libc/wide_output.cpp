// glibc's custom streams take no wide characters, so these convert them for stdout and stderr.

#include <bit>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cwchar>

#include "sim/libc/streams.hpp"
#include "sim/system/interpose.hpp"

using shmemlab::sim::libc::is_our_stream;

SHMEMLAB_EXPORT std::wint_t fputwc(wchar_t letter, std::FILE* stream) {
  if (!is_our_stream(stream)) return SHMEMLAB_SYSTEM(fputwc)(letter, stream);
  const auto wide = std::bit_cast<std::wint_t>(letter);
  // A wide stream, too, writes a question mark for what the locale cannot encode.
  return std::fprintf(stream, "%lc", wide) >= 0 || std::fputc('?', stream) != EOF ? wide : WEOF;
}

SHMEMLAB_EXPORT std::wint_t putwc(wchar_t letter, std::FILE* stream) {
  return fputwc(letter, stream);
}

SHMEMLAB_EXPORT std::wint_t putwchar(wchar_t letter) { return fputwc(letter, stdout); }

SHMEMLAB_EXPORT int fputws(const wchar_t* text, std::FILE* stream) {
  if (!is_our_stream(stream)) return SHMEMLAB_SYSTEM(fputws)(text, stream);
  for (; *text != L'\0'; ++text) {
    if (fputwc(*text, stream) == WEOF) return -1;
  }
  return 1;
}

SHMEMLAB_EXPORT int vfwprintf(std::FILE* stream, const wchar_t* format, std::va_list values) {
  if (!is_our_stream(stream)) return SHMEMLAB_SYSTEM(vfwprintf)(stream, format, values);
  wchar_t* text = nullptr;
  std::size_t length = 0;
  std::FILE* memory = open_wmemstream(&text, &length);
  if (memory == nullptr) return -1;
  const int printed = SHMEMLAB_SYSTEM(vfwprintf)(memory, format, values);
  const bool written = std::fclose(memory) == 0 && fputws(text, stream) >= 0;
  std::free(text);
  return written ? printed : -1;
}

SHMEMLAB_EXPORT int vwprintf(const wchar_t* format, std::va_list values) {
  return vfwprintf(stdout, format, values);
}

SHMEMLAB_EXPORT int fwprintf(std::FILE* stream, const wchar_t* format, ...) {
  std::va_list values;
  va_start(values, format);
  const int printed = vfwprintf(stream, format, values);
  va_end(values);
  return printed;
}

SHMEMLAB_EXPORT int wprintf(const wchar_t* format, ...) {
  std::va_list values;
  va_start(values, format);
  const int printed = vfwprintf(stdout, format, values);
  va_end(values);
  return printed;
}
