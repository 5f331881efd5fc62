// Small wrappers of the system's calls.
#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <optional>
#include <string>
#include <system_error>
#include <utility>

namespace shmemlab {

[[noreturn]] inline void throw_errno(const std::string& what) {
  throw std::system_error(errno, std::generic_category(), what);
}

/// Owns a file descriptor. A negative number, as a failed call returns it, stands for none.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  /// Throws std::system_error, with the text `failure`, if the number is negative.
  Descriptor(int number, const char* failure) : number_(number) {
    if (number < 0) throw_errno(failure);
  }
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  explicit operator bool() const { return number_ >= 0; }
  [[nodiscard]] int get() const { return number_; }

 private:
  int number_ = -1;
};

/// At most the first `most` bytes, since a file may have no end. On failure, `errno` says why.
std::optional<std::string> read_start(const std::string& path, std::size_t most);
/// All from the file's position to its end, or to the first error.
std::string read_rest(const Descriptor& file);

inline std::size_t page_size() { return static_cast<std::size_t>(getpagesize()); }

/// The exit status that a shell would give for a status from waitpid().
inline int shell_status(int wait_status) {
  return WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : 128 + WTERMSIG(wait_status);
}

}  // namespace shmemlab
