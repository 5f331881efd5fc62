// Where a command's output goes. A file gets all of it or stays as it was.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "src/settings/output_file.hpp"
#include "src/support/bits.hpp"

namespace shmemlab::tools {

/// A hidden folder beside an output, in which that is built. It goes when this does, and a signal
/// that would end the process waits for that.
class Workshop {
 public:
  explicit Workshop(const std::filesystem::path& output);
  ~Workshop();
  Workshop(const Workshop&) = delete;
  Workshop& operator=(const Workshop&) = delete;

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  /// Long work calls this now and then. It throws if a signal is waiting.
  static void heed_signals();

 private:
  std::filesystem::path folder_;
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
  std::optional<Workshop> workshop_;
  int file_;
};

}  // namespace shmemlab::tools
