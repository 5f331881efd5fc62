// Memory that can be mapped at several addresses, and by several processes: a file without a name.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "src/support/posix.hpp"

namespace shmemlab::sim {

class MemoryFile {
 public:
  /// Where another process of the machine finds the file, while it is open here.
  struct Location {
    std::int32_t process = 0;
    std::int32_t descriptor = -1;
    std::uint64_t inode = 0;

    [[nodiscard]] std::string path() const;
  };

  MemoryFile() = default;
  // Each gives an empty object if the system refuses.
  static MemoryFile create(std::size_t bytes);
  static MemoryFile open(Location location);
  static MemoryFile open(int descriptor);

  explicit operator bool() const { return static_cast<bool>(file_); }
  [[nodiscard]] int descriptor() const { return file_.get(); }
  [[nodiscard]] Location location() const;
  [[nodiscard]] std::size_t bytes() const;

  /// Puts the start of the file in place of whatever is at these whole pages.
  [[nodiscard]] bool map(std::byte* at, std::size_t bytes, int protection) const;
  /// Copies the bytes at `start + offset` to that offset of the file.
  [[nodiscard]] bool write(const std::byte* start, std::size_t bytes, std::size_t offset = 0) const;
  /// As map(), for private memory whose contents the empty file takes over.
  [[nodiscard]] bool take_over(std::byte* at, std::size_t bytes) const;

  /// Tells others who has the file open. The system forgets it when the file is closed, even if
  /// the process is killed.
  void sign(std::int32_t user) const;
  void withdraw_signature() const;
  /// One who has signed through another MemoryFile.
  [[nodiscard]] std::optional<std::int32_t> other_user() const;

 private:
  explicit MemoryFile(int descriptor) : file_(descriptor) {}

  Descriptor file_;
};

/// Puts fresh private pages in place of a mapping.
void map_private(std::byte* at, std::size_t bytes, int protection);

}  // namespace shmemlab::sim
