#include "tools/trace/otf2/archive.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "src/settings/settings.hpp"

namespace shmemlab::trace::inspect {
namespace {

namespace fs = std::filesystem;

OTF2_ErrorCode keep_error(void* error, const char* /*file*/, std::uint64_t /*line*/,
                          const char* /*function*/, OTF2_ErrorCode code, const char* /*format*/,
                          va_list /*arguments*/) {
  auto& text = *static_cast<std::string*>(error);
  if (code > OTF2_SUCCESS && text.empty()) text = OTF2_Error_GetDescription(code);
  return code;
}

constexpr OTF2_FlushCallbacks always_flush{[](void*, OTF2_FileType, OTF2_LocationRef, void*,
                                              bool) -> OTF2_FlushType { return OTF2_FLUSH; },
                                           nullptr};

/// A writer gets one chunk, and is made to flush by being refused another.
constexpr OTF2_MemoryCallbacks one_chunk{
    [](void*, OTF2_FileType, OTF2_LocationRef, void** chunk, std::uint64_t bytes) -> void* {
      return *chunk != nullptr ? nullptr : *chunk = std::malloc(bytes);
    },
    [](void*, OTF2_FileType, OTF2_LocationRef, void** chunk, bool) {
      std::free(std::exchange(*chunk, nullptr));
    }};

fs::path sibling(fs::path anchor, const char* extension) {
  return anchor.replace_extension(extension);
}

}  // namespace

Archive::Archive(const std::string& output, int pes) : output_(output), anchor_(output) {
  if (output.empty() || output == "-")
    throw UsageError("--output needs a name for an OTF2 archive");
  std::error_code ignored;
  if (anchor_.extension() != ".otf2" || fs::is_directory(anchor_, ignored)) {
    if (fs::exists(anchor_, ignored) && !fs::is_directory(anchor_, ignored))
      refuse_output(output_, "it is not a folder, and does not end in .otf2");
    anchor_ /= "traces.otf2";
  }
  check_earlier_archive();
  const bool makes_folder = anchor_ != output_ && !fs::exists(anchor_.parent_path(), ignored);
  staging_.emplace(makes_folder ? anchor_.parent_path() : anchor_);

  OTF2_Error_RegisterCallback(keep_error, &error_);
  // A definition must fit in a chunk, and a group's takes up to ten bytes for each member.
  const std::size_t definitions = OTF2_CHUNK_SIZE_MIN + (10 * static_cast<std::size_t>(pes));
  archive_ = OTF2_Archive_Open((staging_->folder() / "new").c_str(), anchor_.stem().c_str(),
                               OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN, definitions,
                               OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
  OTF2_Archive_SetFlushCallbacks(archive_, &always_flush, nullptr);
  OTF2_Archive_SetMemoryCallbacks(archive_, &one_chunk, nullptr);
  OTF2_Archive_SetSerialCollectiveCallbacks(archive_);
  OTF2_Archive_SetCreator(archive_, "shmemlab " SHMEMLAB_VERSION);
}

Archive::~Archive() {
  if (archive_ != nullptr) OTF2_Archive_Close(archive_);
  OTF2_Error_RegisterCallback(nullptr, nullptr);
}

void Archive::check_earlier_archive() const {
  std::error_code ignored;
  for (const fs::path& part : {anchor_, sibling(anchor_, ".def")}) {
    if (is_stream(part)) refuse_output(part, "an archive must be made of regular files");
    if (fs::exists(part, ignored)) check_output({part, OutputKind::otf2});
  }
  const fs::path folder = sibling(anchor_, "");
  const auto is_of_archive = [&](const fs::directory_entry& entry) {
    const fs::path extension = entry.path().extension();
    return entry.is_regular_file(ignored) && (extension == ".evt" || extension == ".def");
  };
  for (const fs::path& part : {folder, sibling(anchor_, ".def")}) {
    if (!fs::exists(fs::symlink_status(part, ignored))) continue;
    if (fs::exists(anchor_, ignored) &&
        (part != folder || (fs::is_directory(part, ignored) &&
                            std::ranges::all_of(fs::directory_iterator(part), is_of_archive))))
      continue;
    refuse_output(output_, fmt::format("the archive needs the name '{}' too, which is taken by "
                                       "something else; choose another name",
                                       part.string()));
  }
}

void Archive::check() const {
  if (!error_.empty()) refuse_output(output_, error_);
}

// The old anchor is removed first and the new one is moved last, so that an anchor never names a
// mixture of two archives.
void Archive::finish() try {
  OTF2_Archive_Close(std::exchange(archive_, nullptr));
  check();
  if (anchor_ != output_) fs::create_directory(output_);
  fs::remove(anchor_);
  const fs::path folder = sibling(anchor_, "");
  if (fs::exists(folder)) fs::rename(folder, staging_->folder() / "old");
  for (const fs::path& part : {folder, sibling(anchor_, ".def"), anchor_})
    fs::rename(staging_->folder() / "new" / part.filename(), part);
} catch (const fs::filesystem_error& error) {
  refuse_output(output_, error.code().message());
}

}  // namespace shmemlab::trace::inspect
