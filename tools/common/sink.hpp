// Where a command's output goes. A file gets all of it or stays as it was.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "src/settings/output_file.hpp"
#include "src/support/bits.hpp"
#include "tools/common/temporary_folder.hpp"

namespace shmemlab::tools {

/// A hidden folder beside an output, in which the output is built. While it exists, the signals
/// that would end the process are blocked, so that it is always removed.
class StagingFolder {
 public:
  explicit StagingFolder(const std::filesystem::path& output);
  ~StagingFolder();
  StagingFolder(const StagingFolder&) = delete;
  StagingFolder& operator=(const StagingFolder&) = delete;

  [[nodiscard]] std::filesystem::path folder() const { return folder_->path(); }
  /// Throws if such a signal is pending. Long work calls this now and then.
  static void throw_if_interrupted();

 private:
  std::unique_ptr<TemporaryFolder> folder_;
};

class Sink {
 public:
  /// Writes to standard output.
  Sink();
  /// The path "-" is standard output too. Throws a UsageError as check_output() does.
  Sink(const std::string& path, OutputKind kind);
  ~Sink();
  Sink(const Sink&) = delete;
  Sink& operator=(const Sink&) = delete;

  /// Writes `text` out if there is much of it.
  void drain() {
    if (text.size() >= 64 * kib) flush();
  }
  void finish();

  std::string text;

 private:
  void flush();

  std::string name_ = "-";
  std::filesystem::path target_;
  std::optional<StagingFolder> staging_;
  int file_;
};

}  // namespace shmemlab::tools
