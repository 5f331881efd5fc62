#pragma once

#include <cstdlib>
#include <filesystem>
#include <system_error>
#include "src/support/posix.hpp"

namespace shmemlab::tools {

/// A new folder, which is removed with all it holds when this object is destroyed.
class TemporaryFolder {
 public:
  /// Its path is `prefix` and six random characters. Throws std::system_error.
  explicit TemporaryFolder(const std::string& prefix) : path_(prefix + "XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr) throw_errno("cannot make " + path_);
  }
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  [[nodiscard]] std::filesystem::path path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace shmemlab::tools
