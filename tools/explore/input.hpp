#pragma once

#include "src/support/posix.hpp"

namespace shmemlab::tools {

/// Gives every run the same standard input.
///
/// Our own standard input may never end, so it is not read until the program reads its own. Until
/// then runs get one placeholder byte, and a run that has read it must be repeated.
class Input {
 public:
  Input();

  /// Returns a new reader, with a file position of its own.
  [[nodiscard]] Descriptor open() const;
  [[nodiscard]] bool has_read_placeholder(const Descriptor& reader) const;
  /// Reads our own input to its end. Throws UsageError if it is too long.
  void load();
  [[nodiscard]] bool is_loaded() const { return loaded_; }
  [[nodiscard]] bool has_data() const { return bytes_ != 0; }

 private:
  void append(const char* data, std::size_t bytes) const;

  Descriptor copy_;
  bool loaded_ = false;
  std::size_t bytes_ = 0;
};

}  // namespace shmemlab::tools
