// PE 1 gives a buffer to functions of the C and C++ libraries, while PE 0 uses one byte of it.
//
//   races_library count      prints the number of cases
//   races_library NUMBER     PE 0 conflicts with the last byte that this case uses; prints its line
//   races_library clean      PE 0 writes the byte after each case's last, and reads what it only
//   reads
// clang-format off: a case must stay on one line.
#include <fcntl.h>
#include <shmem.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <cstdarg>
#include <cwchar>
#include <fstream>
#include <iterator>
#include <sstream>

#include "scenario.h"

namespace {

using Buffer = char[256];
struct Case {
  int line;
  bool writes;
  std::size_t bytes;
  void (*use)(Buffer& b);
};

constexpr char initial[] = "12 ab,cd";
int file, sockets[2];
volatile std::size_t three = 3;
char scratch[64];

// The report names the line of the library's own function, which is here for these two.
constexpr int print_line = __LINE__ + 1;
int print(const char* format, ...) { va_list v; va_start(v, format); const int n = vsnprintf(scratch, 64, format, v); va_end(v); return n; }
constexpr int scan_line = __LINE__ + 1;
int scan(const char* text, const char* format, ...) { va_list v; va_start(v, format); const int n = vsscanf(text, format, v); va_end(v); return n; }

int with_mail() { EXPECT(write(sockets[1], "hello", 5) == 5); return sockets[0]; }
FILE* input() { static char text[] = "one\ntwo\n"; return fmemopen(text, 8, "r"); }
FILE* output() { static FILE* const stream = fopen("/dev/null", "w"); return stream; }
template <class T> T* as(Buffer& b) { return reinterpret_cast<T*>(b); }
constexpr int by_letter_line = __LINE__ + 1;
int by_letter(const void* key, const void* element) { return *(const char*)key - *(const char*)element; }
const auto by_text = reinterpret_cast<int (*)(const void*, const void*)>(strcmp);
void* (*volatile copy)(void*, const void*, std::size_t) = memcpy;
ssize_t (*volatile receive)(int, void*, std::size_t) = read;
int (*volatile format)(char*, const char*, ...) = sprintf;

#define CASE(line, writes, bytes, ...) {line, writes, bytes, [](Buffer& b) { __VA_ARGS__; }}
#define READS(bytes, ...) CASE(__LINE__, false, bytes, __VA_ARGS__)
#define WRITES(bytes, ...) CASE(__LINE__, true, bytes, __VA_ARGS__)
const Case cases[] = {
  READS(5, EXPECT(write(file, b, 5) == 5)),
  READS(3, EXPECT(pwrite(file, b, three, 0) == 3)),
  WRITES(5, EXPECT(read(with_mail(), b, 97 + three) == 5)),
  WRITES(2, EXPECT(pread(file, b, 99, 8) == 2)),
  READS(7, iovec v[] = {{scratch, 2}, {b, 7}}; EXPECT(writev(sockets[0], v, 2) == 9)),
  WRITES(3, iovec v[] = {{scratch, 2}, {b, 7}}; EXPECT(readv(with_mail(), v, 2) == 5)),
  READS(4, EXPECT(send(sockets[0], b, 4, 0) == 4)),
  WRITES(3, EXPECT(recv(with_mail(), b, three, MSG_TRUNC) == 5)),
  WRITES(1, socklen_t room = 1; EXPECT(getsockname(sockets[0], as<sockaddr>(b), &room) == 0 && room > 1)),
  WRITES(5, iovec v{b, 50}; msghdr m{}; m.msg_iov = &v; m.msg_iovlen = 1; EXPECT(recvmsg(with_mail(), &m, 0) == 5)),
  READS(6, iovec v{b, 6}; mmsghdr m{}; m.msg_hdr.msg_iov = &v; m.msg_hdr.msg_iovlen = 1; EXPECT(sendmmsg(sockets[0], &m, 1, 0) == 1)),
  READS(1, EXPECT(read(-1, b, 8) == -1 && errno == EBADF && write(file, b, 1) == 1)),
  WRITES(sizeof(struct stat), EXPECT(fstat(file, as<struct stat>(b)) == 0)),
  READS(9, EXPECT(fopen(b, "r") == nullptr)),
  WRITES(6, EXPECT(fread(b, three, 50, input()) == 2)),
  READS(6, EXPECT(fwrite(b, 2, three, output()) == 3)),
  WRITES(5, EXPECT(fgets(b, 96 + three, input()))),
  WRITES(5, char* line = b; size_t room = 99; EXPECT(getline(&line, &room, input()) == 4)),
  READS(9, fputs(b, output())),

  READS(9, fprintf(output(), "%d %f %s", 1, 2.0, b)),
  READS(4, fprintf(output(), "%%s %*d %.4s", 2, 1, b)),
  READS(3, snprintf(scratch, 64, "%2$.*1$s", 3, b)),
  READS(9, fprintf(output(), b, 0)),
  WRITES(2, fprintf(output(), "abc%hn", as<short>(b))),
  WRITES(6, sprintf(b, "%c%c%zu00", 'a', 0, three)),
  WRITES(3, snprintf(b, three, "%d", 123456)),
  WRITES(12, swprintf(as<wchar_t>(b), 9, L"%d", 42)),
  CASE(print_line, false, 5, print("%Lf %g %d %d %d %d %d %.5s", 1.0L, 2.0, 1, 2, 3, 4, 5, b)),
  READS(9, int n; EXPECT(sscanf(b, "%d", &n) == 1)),
  WRITES(8, EXPECT(sscanf("1 2.5 x", "%*d %lf %d", as<double>(b), as<int>(b) + 2) == 1)),
  WRITES(4, EXPECT(sscanf("a]%b", "%[]a%]", b) == 1)),
  WRITES(2, EXPECT(fscanf(input(), "%2c", b) == 1)),
  WRITES(4, int n; EXPECT(sscanf("7", "%d%n", &n, as<int>(b)) == 1)),
  CASE(scan_line, true, 1, int n; EXPECT(scan("1 2", "%d %hhd", &n, b) == 2)),

  READS(9, EXPECT(strlen(b) == 8)),
  READS(4, EXPECT(strcmp(b, "12 xy") < 0)),
  READS(5, EXPECT(strncasecmp("12 AB;", b, 5) == 0)),
  READS(6, EXPECT(strchr(b, ',') == b + 5)),
  READS(9, EXPECT(strchr(b, 'x') == nullptr)),
  READS(4, EXPECT(memchr(b, 'a', 99) == b + 3)),
  READS(5, EXPECT(strstr(b, "ab") == b + 3)),
  READS(3, EXPECT(strspn(b, "0123") == 2)),
  READS(3, EXPECT(strtol(b, nullptr, 10) == 12)),
  READS(3, EXPECT(atof(b) == 12)),
  WRITES(8, EXPECT(strtoul("5", as<char*>(b), 0) == 5)),
  WRITES(3, strcpy(b, "xy")),
  WRITES(11, strcat(b, "xy")),
  WRITES(3, EXPECT(strtok(b, " ") == b)),
  READS(9, char* rest; EXPECT(strtok_r(b, ";", &rest) == b)),
  WRITES(6, char* rest = b; EXPECT(strsep(&rest, ",") == b)),
  WRITES(2, qsort(b, 2, 1, [](const void*, const void*) { return 0; })),
  READS(3, EXPECT(bsearch("12x", b, 1, 16, by_text) == nullptr)),
  CASE(by_letter_line, false, 1, EXPECT(bsearch("1", b, 1, 16, by_letter) == b)),
  WRITES(sizeof(timespec), clock_gettime(CLOCK_MONOTONIC, as<timespec>(b))),

  READS(5, std::ofstream("/dev/null").write(b, 5)),
  READS(9, std::ostringstream out; out << b),
  READS(4, std::ostringstream out; out << std::string_view(b, 4)),
  WRITES(3, std::istringstream("abc").read(b, 50)),
  WRITES(4, std::istringstream("abc\nd").getline(b, 50)),
  WRITES(8, std::istringstream in("2.5"); in >> *as<double>(b) >> as<int>(b)[2]),
  WRITES(3, std::istringstream in("ab c"); in >> b),
  WRITES(2, EXPECT(std::stringbuf("ab").sgetn(b, 50) == 2)),
  READS(7, EXPECT(std::string(b, 7).size() == 7)),
  READS(6, std::string text; EXPECT(text.append(b, 6).size() == 6)),

  READS(8, std::wostringstream().write(as<wchar_t>(b), 2)),
  READS(12, std::wostringstream out; out << as<wchar_t>(b)),
  WRITES(12, std::wistringstream(L"abc").read(as<wchar_t>(b), 50)),
  WRITES(16, std::wistringstream(L"abc\nd").getline(as<wchar_t>(b), 50)),
  WRITES(8, std::wistringstream in(L"2.5"); in >> *as<double>(b)),

  READS(5, copy(scratch, b, 5)),
  WRITES(5, EXPECT(receive(with_mail(), b, 99) == 5)),
  WRITES(4, format(b, "%d", 123)),
};

alignas(16) Buffer buffers[std::size(cases)];

void disturb(Buffer& buffer, std::size_t offset, bool writes) {
  if (writes) shmem_char_p(buffer + offset, buffer[offset], 1);
  else shmem_char_g(buffer + offset, 1);
}

}  // namespace

int main(int, char** argv) {
  shmem_init();
  const bool is_user = shmem_my_pe() == 1;
  const std::string_view mode = argv[1];
  file = fileno(tmpfile());
  EXPECT(write(file, "0123456789", 10) == 10 && lseek(file, 0, SEEK_SET) == 0);
  EXPECT(socketpair(AF_UNIX, SOCK_DGRAM, 0, sockets) == 0);
  for (Buffer& buffer : buffers) strcpy(buffer, initial);
  shmem_barrier_all();
  if (mode == "count") {
    if (is_user) printf("%zu\n", std::size(cases));
  } else if (mode == "clean") {
    for (std::size_t i = 0; i < std::size(cases); ++i) {
      if (is_user) cases[i].use(buffers[i]);
      else disturb(buffers[i], cases[i].bytes, true);
      if (!is_user && !cases[i].writes) shmem_getmem(scratch, buffers[i], cases[i].bytes, 1);
    }
  } else {
    const Case& chosen = cases[atoi(argv[1])];
    if (is_user) chosen.use(buffers[0]);
    else disturb(buffers[0], chosen.bytes - 1, !chosen.writes);
    if (is_user) printf("races_library.cpp:%d", chosen.line);
  }
  shmem_finalize();
}
