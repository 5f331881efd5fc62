#include "sim/libc/iostreams.hpp"

#include <ext/stdio_sync_filebuf.h>

#include <cstdio>
#include <iostream>

#include "sim/machine/emulated_job.hpp"
#include "sim/system/interpose.hpp"

namespace shmemlab::sim::libc {
namespace {

/// Reads whatever `stdin` is for the running PE, and keeps nothing back from it.
class StandardInput final : public std::streambuf {
  int_type underflow() override { return std::ungetc(std::getc(stdin), stdin); }
  int_type uflow() override { return last_read() = std::getc(stdin); }
  int_type pbackfail(int_type letter) override {
    const int_type last = std::exchange(last_read(), EOF);
    return std::ungetc(letter != EOF ? letter : last, stdin);
  }

  std::streamsize xsgetn(char* buffer, std::streamsize count) override {
    const std::size_t got = std::fread(buffer, 1, static_cast<std::size_t>(count), stdin);
    last_read() = got == 0 ? EOF : traits_type::to_int_type(buffer[got - 1]);
    return static_cast<std::streamsize>(got);
  }

  pos_type seekoff(off_type offset, std::ios::seekdir from, std::ios::openmode) override {
    const int whence = from == std::ios::beg   ? SEEK_SET
                       : from == std::ios::cur ? SEEK_CUR
                                               : SEEK_END;
    return fseeko(stdin, offset, whence) == 0 ? ftello(stdin) : -1;
  }
  pos_type seekpos(pos_type position, std::ios::openmode mode) override {
    return seekoff(position, std::ios::beg, mode);
  }

  struct LastRead {
    int_type letter = EOF;
  };
  int_type& last_read() {
    return (running_task != nullptr ? PerProcess<LastRead>::current() : outside_pes_).letter;
  }
  LastRead outside_pes_;
};

struct Buffers {
  StandardInput input;
  __gnu_cxx::stdio_sync_filebuf<char> output{stdout};
  __gnu_cxx::stdio_sync_filebuf<char> errors{stderr};
  __gnu_cxx::stdio_sync_filebuf<wchar_t> wide_output{stdout};
  __gnu_cxx::stdio_sync_filebuf<wchar_t> wide_errors{stderr};
};
// Never destroyed: the streams are flushed after all destructors.
constinit Buffers* buffers = nullptr;

struct Synchronized {
  bool with_stdio = true;
};

template <class Stream, class Buffer>
void connect(Stream& stream, Buffer& buffer) {
  stream.rdbuf(&buffer);
  Image& image = this_job().image;
  if (image.may_use(&stream)) image.swap_too(std::as_writable_bytes(std::span(&stream, 1)));
}

}  // namespace

void connect_iostreams() {
  buffers = new Buffers;
  connect(std::cin, buffers->input);
  connect(std::cout, buffers->output);
  connect(std::cerr, buffers->errors);
  connect(std::clog, buffers->errors);
  connect(std::wcout, buffers->wide_output);
  connect(std::wcerr, buffers->wide_errors);
  connect(std::wclog, buffers->wide_errors);
}

}  // namespace shmemlab::sim::libc

using namespace shmemlab::sim;

// std::ios_base::sync_with_stdio(bool), which would give the streams buffers that all PEs share.
SHMEMLAB_EXPORT bool _ZNSt8ios_base15sync_with_stdioEb(bool wanted) {
  if (running_task == nullptr) return SHMEMLAB_SYSTEM(_ZNSt8ios_base15sync_with_stdioEb)(wanted);
  bool& synchronized = PerProcess<libc::Synchronized>::current().with_stdio;
  return std::exchange(synchronized, synchronized && wanted);
}
