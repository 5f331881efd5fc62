// A trace file that has been checked from end to end, and the bytes of its streams.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "src/support/posix.hpp"
#include "src/trace/layout.hpp"
#include "src/trace/notes.hpp"

struct ZSTD_DCtx_s;

namespace shmemlab::trace {

/// Whether to read a damaged file as far as it is good.
enum class Salvage : bool { no, yes };
/// As the launcher has passed it to a replay.
Salvage chosen_salvage();

/// Its functions throw a UsageError that names the file and the place.
class Input {
 public:
  explicit Input(const std::string& path, Salvage salvage = Salvage::no);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] const Notes& notes() const { return notes_; }
  [[nodiscard]] const Description& description() const { return notes_.description; }
  [[nodiscard]] std::uint64_t file_bytes() const { return file_bytes_; }
  /// Whether it holds all that the run did: every process closed it, and nothing is damaged.
  [[nodiscard]] bool whole() const { return header_.open_streams == 0 && damage_.empty(); }
  /// What a user of the trace should know: that it was salvaged, that the run was killed, or that
  /// calls were lost.
  [[nodiscard]] std::vector<Finding> warnings() const;

  [[nodiscard]] std::size_t streams() const { return streams_.size(); }
  /// Of all streams, unpacked.
  [[nodiscard]] std::uint64_t record_bytes() const { return record_bytes_; }
  /// Returns false if the stream has no part with this number.
  bool read_part(std::size_t stream, std::size_t part, std::vector<std::byte>& bytes) const;
  /// For records that make no sense, although their checksum holds. It returns only if the file is
  /// being salvaged.
  void reject_part(std::size_t stream, std::size_t part, std::string_view what) const;

 private:
  struct Part {
    std::uint64_t position = 0;
    ChunkHeader chunk;
  };
  struct Stream {
    std::vector<Part> parts;
    std::uint64_t bytes = 0;
    std::vector<std::byte> journal;
  };

  void check_header();
  void scan_chunks();
  void read_journals();
  /// Returns false if it is damaged.
  bool adopt_journal(Stream& stream, std::span<const std::byte> journal);
  /// Whether a run that is still going has added a chunk, or closed a stream, since the header was
  /// read.
  [[nodiscard]] bool has_moved_on() const;
  bool read_at(std::uint64_t offset, void* into, std::size_t bytes) const;
  bool read_run(std::uint64_t position, void* into, std::size_t bytes) const;
  [[noreturn]] void refuse(std::string_view why) const;
  /// Returns only if the file is being salvaged.
  void note_damage(std::uint64_t offset, std::string_view what) const;

  std::string path_;
  Salvage salvage_;
  Descriptor file_;
  std::shared_ptr<ZSTD_DCtx_s> unpacker_;
  std::uint64_t file_bytes_ = 0;
  FileHeader header_;
  Notes notes_;
  std::vector<Stream> streams_;
  std::uint64_t record_bytes_ = 0;
  mutable std::string damage_;
  mutable std::vector<std::byte> stored_;
};

}  // namespace shmemlab::trace
