// An OTF2 archive that is being written: NAME.otf2, NAME.def, and a folder NAME. It is built aside,
// and takes the place of an older one when it is complete.
#pragma once

#include <otf2/otf2.h>

#include "tools/common/sink.hpp"

namespace shmemlab::trace::inspect {

/// Its functions throw UsageError.
class Archive {
 public:
  Archive(const std::string& output, int pes);
  ~Archive();
  Archive(const Archive&) = delete;
  Archive& operator=(const Archive&) = delete;

  [[nodiscard]] OTF2_Archive* get() const { return archive_; }
  [[nodiscard]] std::filesystem::path scratch_file() const {
    return staging_->folder() / "scratch";
  }
  /// Throws if the library has reported an error.
  void check() const;
  void finish();

 private:
  void check_earlier_archive() const;

  std::filesystem::path output_;
  std::filesystem::path anchor_;
  std::optional<tools::StagingFolder> staging_;
  OTF2_Archive* archive_ = nullptr;
  std::string error_;
};

}  // namespace shmemlab::trace::inspect
